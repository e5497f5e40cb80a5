class Point:
    def __init__(self, x: int):
        self.x = x


def main() -> None:
    print(Point(1).y)
