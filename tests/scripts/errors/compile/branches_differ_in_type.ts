def pick(flag: bool) -> None:
    if flag:
        n = 1
    else:
        n = "one"
    print(n)


def main() -> None:
    pick(True)
