"""Entries for the tests of the command line, the C library and the Python package."""

import tokenizers
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor


def ids(text: str, tokenizer: Tokenizer) -> list[int]:
    return tokenizer.encode(text).ids


def round_trip(text: str, tokenizer: tokenizers.Tokenizer) -> str:
    return tokenizer.decode(tokenizer.encode(text).ids)


def optional(text: str, tokenizer: Tokenizer | None = None) -> int:
    return len(text) if tokenizer is None else len(tokenizer.encode(text))


def own_settings(text: str, length: int, tokenizer: Tokenizer) -> list[int]:
    if length > 0:
        tokenizer.enable_truncation(length, direction="left")
        tokenizer.no_padding()
    elif length < 0:
        tokenizer.no_truncation()
        tokenizer.enable_padding(length=-length, pad_id=7, direction="left")
    return tokenizer.encode(text).ids


def as_text(text: str, tokenizer: Tokenizer) -> list[str]:
    tokenizer.encode_special_tokens = True
    return tokenizer.encode(text, add_special_tokens=False).tokens[:3]


def pairs(first: str, second: str, tokenizer: Tokenizer) -> list[list[int]]:
    tokenizer.enable_padding()
    return [encoding.type_ids for encoding in tokenizer.encode_batch([(first, second), (second, second)])]


def from_tensor(ids: Tensor, tokenizer: Tokenizer) -> str:
    return tokenizer.decode(ids.tolist())


def from_tokens(tokens: list[str], tokenizer: Tokenizer):
    ids = [tokenizer.token_to_id(token) for token in tokens]
    return tokenizer.decode(ids), torch.tensor(ids).sum().item()


def repeated(unit: str, count: int, tokenizer: Tokenizer) -> int:
    tokenizer.no_truncation()
    return len(tokenizer.decode(tokenizer.encode("a" + unit * count + "a").ids))


def encoding(tokenizer: Tokenizer) -> Encoding:
    return tokenizer.encode("a")


def overflowing(tokenizer: Tokenizer) -> int:
    return len(tokenizer.encode("a").overflowing)


def from_file() -> int:
    return Tokenizer.from_file("tokenizer.json").get_vocab_size()


def ids_of_each(texts: list[str], tokenizer: Tokenizer) -> list[list[int]]:
    return [tokenizer.encode(text).ids for text in texts]
