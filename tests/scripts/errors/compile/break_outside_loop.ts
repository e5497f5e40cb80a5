def main() -> None:
    break
