from dataclasses import dataclass


class Plain:
    def __init__(self, n: int):
        self.n = n


@dataclass
class Record:
    n: int


@dataclass(eq=False)
class Token:
    n: int


def main() -> None:
    records = [Record(n) for n in range(3)]
    plain = [Plain(n) for n in range(3)]
    tokens = [Token(n) for n in range(3)]
    for n in range(2, 4):
        print(records[2] == Record(n), records[2] != Record(n), Record(n) in records, records.count(Record(n)))
        print(plain[2] == Plain(n), Plain(n) in plain, plain[2] in plain, Token(n) in tokens)
