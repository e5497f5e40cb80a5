def main() -> None:
    sizes = [1, 2]
    sizes.append("three")
