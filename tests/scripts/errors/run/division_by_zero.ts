def main(n: int = 0) -> None:
    print(1 // n)
