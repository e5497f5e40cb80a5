def sign(n: int) -> int:
    if n > 0:
        return 1


def main() -> None:
    print(sign(1))
