def main() -> None:
    pair = (1, "one")
    print(pair[2])
