def double(n: int) -> int:
    return 2 * n


def main() -> None:
    print(double(1, 2))
