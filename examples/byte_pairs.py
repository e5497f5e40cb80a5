"""GPT-2's byte-level tokeniser, from a model's vocab.json and the lines of its merges.txt."""

import unicodedata

CONTRACTIONS = ("'s", "'t", "'re", "'ve", "'m", "'ll", "'d")

# The files spell each byte as one character: a printable byte as itself, and the others from U+0100 on.
PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
OTHERS = [*range(33), *range(127, 161), 173]
BYTE_OF = {chr(byte): byte for byte in PRINTABLE} | {chr(256 + i): byte for i, byte in enumerate(OTHERS)}
SPELLING_OF = {byte: spelling for spelling, byte in BYTE_OF.items()}


def to_utf8(text: str) -> list[int]:
    data = []
    for character in text:
        code = ord(character)
        extra = int(code >= 0x80) + int(code >= 0x800) + int(code >= 0x10000)
        data.append([0, 0xC0, 0xE0, 0xF0][extra] | code >> 6 * extra)
        for i in range(extra - 1, -1, -1):
            data.append(0x80 | code >> 6 * i & 0x3F)
    return data


def from_utf8(data: list[int]) -> str:
    """A token may end within a character, so bytes that make none become U+FFFD."""
    characters = []
    at = 0
    while at < len(data):
        lead = data[at]
        extra = int(lead >= 0xC0) + int(lead >= 0xE0) + int(lead >= 0xF0)
        code, missing = lead - [0, 0xC0, 0xE0, 0xF0][extra], extra
        at += 1
        while missing > 0 and at < len(data) and data[at] >> 6 == 2:
            code = code << 6 | data[at] & 0x3F
            missing -= 1
            at += 1
        in_range = [0, 0x80, 0x800, 0x10000][extra] <= code < [0x80, 0x800, 0x10000, 0x110000][extra]
        characters.append(chr(code) if missing == 0 and in_range and code >> 11 != 0x1B else "\ufffd")
    return "".join(characters)


def kind_of(character: str) -> str:
    """L for a letter, N for a number, Z for a space, and P for all else."""
    kind = "Z" if character in "\t\n\v\f\r\x85" else unicodedata.category(character)[0]
    return kind if kind in "LNZ" else "P"


def word_end(text: str, start: int) -> int:
    """A word is a contraction, or a run of one kind of character with the space before it."""
    for contraction in CONTRACTIONS:
        if text[start : start + len(contraction)] == contraction:
            return start + len(contraction)
    end = start + 1 if text[start] == " " and start + 1 < len(text) else start
    kind = kind_of(text[end])
    while end < len(text) and kind_of(text[end]) == kind:
        end += 1
    return end - 1 if kind == "Z" and start + 1 < end < len(text) else end


def split_digits(text: str) -> list[str]:
    """Each digit alone, and the text between them."""
    parts = [""]
    for character in text:
        if kind_of(character) == "N":
            parts += [character, ""]
        else:
            parts[-1] += character
    return parts


class Tokenizer:
    def __init__(self, vocab: dict[str, int], merges: list[str], splits_digits: bool = False) -> None:
        """If the arguments are shared, `tsi batch` does this once, not for each example."""
        self.id_of = vocab
        self.piece_of = {token: piece for piece, token in vocab.items()}
        self.rank_of = {pair: rank for rank, pair in enumerate(merges)}
        self.splits_digits = splits_digits

    def merge_pairs(self, pieces: list[str]) -> list[str]:
        """The merge that comes first in merges.txt is made first."""
        never = len(self.rank_of)
        while len(pieces) > 1:
            ranks = [self.rank_of.get(f"{pieces[i]} {pieces[i + 1]}", never) for i in range(len(pieces) - 1)]
            if min(ranks) == never:
                break
            at = ranks.index(min(ranks))
            pieces = [*pieces[:at], pieces[at] + pieces[at + 1], *pieces[at + 2 :]]
        return pieces

    def encode(self, text: str) -> list[int]:
        """Text that looks like a special token stays text. A byte that has no token is left out."""
        ids = []
        for part in split_digits(text) if self.splits_digits else [text]:
            start = 0
            while start < len(part):
                end = word_end(part, start)
                spellings = [SPELLING_OF[byte] for byte in to_utf8(part[start:end])]
                pieces = self.merge_pairs([spelling for spelling in spellings if spelling in self.id_of])
                ids += [self.id_of[piece] for piece in pieces]
                start = end
        return ids

    def decode(self, ids: list[int]) -> str:
        return from_utf8([BYTE_OF[spelling] for token in ids for spelling in self.piece_of[token]])
