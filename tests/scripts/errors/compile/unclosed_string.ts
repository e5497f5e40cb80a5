def main() -> None:
    print("one)
