def main() -> None:
    total = 0
    for i in range(3):
        total = str(i)
    print(total)
