def main(n: Integer = 1) -> None:
    print(n)
