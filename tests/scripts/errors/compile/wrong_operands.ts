def main() -> None:
    print("one" + 1)
