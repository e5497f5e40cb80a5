def count(n: int):
    yield n


def main() -> None:
    print(count(1))
