"""BERT's uncased tokeniser, from the lines of a model's vocab.txt."""

import unicodedata

MAX_WORD_LENGTH = 100
SPECIAL_TOKENS = ("[CLS]", "[SEP]", "[MASK]", "[UNK]", "[PAD]")


def is_ideograph(character: str) -> bool:
    code = ord(character)
    if code < 0x20000:
        return 0x3400 <= code <= 0x4DBF or 0x4E00 <= code <= 0x9FFF or 0xF900 <= code <= 0xFAFF
    return code <= 0x2A6DF or 0x2A700 <= code <= 0x2CEAF or 0x2F800 <= code <= 0x2FA1F


def split_words(text: str) -> list[str]:
    """Lower-case words without accents. Each punctuation mark and ideograph is a word of its own."""
    spaced = []
    for character in unicodedata.normalize("NFD", text):
        category = unicodedata.category(character)
        if character in "\t\n\r" or category.startswith("Z"):
            spaced.append(" ")
        elif category.startswith("P") or character in "$+<=>^`|~" or is_ideograph(character):
            spaced.append(f" {character} ")
        elif category not in ("Mn", "Cc", "Cf", "Co") and character != "\ufffd":
            spaced.append(character.lower())
    return "".join(spaced).split()


class Tokenizer:
    def __init__(self, vocab: list[str]) -> None:
        """If `vocab` is a shared argument, `tsi batch` does this once, not for each example."""
        self.id_of = {piece: i for i, piece in enumerate(vocab)}
        self.start = self.id_of["[CLS]"]
        self.separator = self.id_of["[SEP]"]

    def word_pieces(self, word: str) -> list[int]:
        """Covers the word with the vocabulary's pieces, taking the longest each time."""
        if len(word) > MAX_WORD_LENGTH:
            return [self.id_of["[UNK]"]]
        ids = []
        start = 0
        while start < len(word):
            mark = "##" if start > 0 else ""
            end = len(word)
            while end > start and mark + word[start:end] not in self.id_of:
                end -= 1
            if end == start:
                return [self.id_of["[UNK]"]]
            ids.append(self.id_of[mark + word[start:end]])
            start = end
        return ids

    def encode(self, text: str) -> list[int]:
        """Special tokens that are written in the text stay whole."""
        for special in SPECIAL_TOKENS:
            text = text.replace(special, f" {special} ")
        ids = []
        for chunk in text.split(" "):
            if chunk in SPECIAL_TOKENS:
                ids.append(self.id_of[chunk])
            else:
                for word in split_words(chunk):
                    ids.extend(self.word_pieces(word))
        return ids
