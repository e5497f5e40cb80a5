def deeper(n: int) -> int:
    return deeper(n + 1) + 1


def main() -> None:
    print(deeper(0))
