from typing import Optional


def successor(n: Optional[int]) -> int:
    return n + 1


def main() -> None:
    print(successor(1))
