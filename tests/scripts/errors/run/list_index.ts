def main() -> None:
    print([1, 2, 3][3])
