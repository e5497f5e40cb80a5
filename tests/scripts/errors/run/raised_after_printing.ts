def main() -> None:
    for n in [1, -1, 2]:
        if n < 0:
            raise ValueError(f"{n} is negative")
        print(n)
