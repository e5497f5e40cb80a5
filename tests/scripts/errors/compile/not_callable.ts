def main() -> None:
    n = 1
    print(n(2))
