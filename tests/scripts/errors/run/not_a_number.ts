def main() -> None:
    print(int("one"))
