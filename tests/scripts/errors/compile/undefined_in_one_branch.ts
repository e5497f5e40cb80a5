def pick(flag: bool) -> int:
    if flag:
        n = 1
    return n


def main() -> None:
    print(pick(True))
