def main() -> None:
    stack = [1]
    stack.pop()
    stack.pop()
