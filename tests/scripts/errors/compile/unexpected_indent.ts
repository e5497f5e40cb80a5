def main() -> None:
    a = 1
        print(a)
