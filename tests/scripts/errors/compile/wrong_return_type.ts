def main() -> int:
    return "one"
