def main() -> None:
    for i in 3:
        print(i)
