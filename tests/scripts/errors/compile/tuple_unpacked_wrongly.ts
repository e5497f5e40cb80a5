def main() -> None:
    a, b = 1, 2, 3
    print(a, b)
