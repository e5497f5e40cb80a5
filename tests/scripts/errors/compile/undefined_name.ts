def main() -> None:
    total = 1
    print(totl)
