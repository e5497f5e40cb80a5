def double(n):
    return 2 * n


def main() -> None:
    print(double([1]))
