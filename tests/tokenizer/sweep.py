#!/usr/bin/env python3
"""Sends code points through each part of a tokeniser that has tables of Unicode, and checks the ids against digests of
what the `tokenizers` package gave.

With that package installed, --record rewrites swept.txt. --live compares every code point with the package itself,
and names those that differ. It also takes published files, in place of the small ones."""

import argparse
import importlib
import itertools
import json
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from cases import BYTE_TOKENS, WORDS, Json, added, bert_normalizer, byte_level, part, replace, split
from chars_map import chars_map

PROGRAM = Path(__file__).with_name("uses.py")
EXPECTED = Path(__file__).with_name("swept.txt")
PART = 4096
# Blocks that are full of characters of one kind, or far from any that is in use. Only --live takes all of them.
UNIFORM = [(0x3400, 0x9FFF), (0xAC00, 0xD7A3), (0xE000, 0xF8FF), (0x20000, 0x2B6FF), (0x33500, 0x10FFFF)]
CATEGORIES = "Lu Ll Lt Lm Lo Mn Mc Me Nd Nl No Pc Pd Ps Pe Pi Pf Po Sm Sc Sk So Z Cf Co Cn"
SCRIPTS = "Han Latn arabic Cyrillic Egyptian_Hieroglyphs Deva Myanmar Hira Yi Inherited Common Unknown"
# Beside letters, digits and signs; between marks of a high and a low class; after and before what SentencePiece maps.
PUBLISHED_TEXT = "a@a 1@1 !@! @'s x\u0345@\u0334 \xaa@ @\xaa\u0301 @\u0307"

Ids = list[list[int]]
Case = tuple[Json, str]  # A file, and a text in which each code point takes the place of the @.


def spelling(text: str, *normalizers: Json) -> Case:
    """Its ids are the bytes of the normalised text."""
    vocabulary = {token: i for i, token in enumerate(BYTE_TOKENS)}
    model = part("BPE", vocab=vocabulary, merges=[], byte_fallback=True)
    return {"version": "1.0", "model": model, "normalizer": part("Sequence", normalizers=normalizers)}, text


def cutting(text: str, **fields: object) -> Case:
    """It has an id for each word."""
    model = part("WordLevel", vocab={"?": 0, "a": 1, "1": 2, "!": 3}, unk_token="?")
    return {"version": "1.0", "model": model, **fields}, text


def naming(properties: str) -> Case:
    return spelling("@;", *(replace("Regex", rf"\p{{{name}}};", name) for name in properties.split()))


def small_cases() -> dict[str, Case]:
    precompiled = part("Precompiled", precompiled_charsmap=chars_map({"a": "b"}))
    cutters = {
        "bert words": part("BertPreTokenizer"),
        "whitespace": part("Whitespace"),
        "digits": part("Digits", individual_digits=True),
        "byte level": byte_level(),
        "llama": split("Regex", WORDS),
        "classes": split("Regex", r"[^\P{L}\x{11f00}-\x{11f10}]+|[\d\p{S}\x{1e4d0}]+|\D"),
        "boundaries": split("Regex", r"\b"),
    }
    return {
        **{form: spelling("x\u0345@\u0334 @\u0307@@", part(form)) for form in ("NFC", "NFKD")},
        **{kind: spelling("@", part(kind)) for kind in ("Lowercase", "StripAccents")},
        "bert": spelling("@", bert_normalizer()),
        "graphemes": spelling("a@\n@a\u0301\n@\u0301", precompiled),
        "categories": naming(CATEGORIES),
        "scripts": naming(SCRIPTS),
        "single word": cutting("@a", added_tokens=[added("a", "single_word")]),
        **{name: cutting("a@1@!", pre_tokenizer=cutter) for name, cutter in cutters.items()},
    }


def code_points(takes_all: bool) -> list[int]:
    codes = set(range(sys.maxunicode + 1)).difference(range(0xD800, 0xE000))
    for first, last in [] if takes_all else UNIFORM:
        codes -= set(range(first, last)).difference(range(first, last, 997))
    return sorted(codes)


def in_tsi(tsi: Path, file: Path, parts: list[list[str]]) -> Iterator[Ids]:
    command = [str(tsi), "batch", str(PROGRAM), "--entry", "ids_of_each", f"tokenizer={file}", "--examples", "-"]
    lines = "\n".join(json.dumps({"texts": texts}, ensure_ascii=False) for texts in parts)
    done = subprocess.run([*command, "--threads", "2"], input=lines.encode(), capture_output=True)
    if done.returncode != 0:
        sys.exit(f"tsi gave status {done.returncode}: {done.stderr.decode()}{done.stdout[:300].decode()}")
    return (json.loads(line)["result"] for line in done.stdout.splitlines())


def in_python(file: Path, parts: list[list[str]]) -> Iterator[Ids]:
    tokenizer = importlib.import_module("tokenizers").Tokenizer.from_file(str(file))
    return ([encoding.ids for encoding in tokenizer.encode_batch_fast(texts)] for texts in parts)


def digest(ids: Ids) -> str:
    return f"{zlib.crc32(json.dumps(ids).encode()) & 0xFFFFF:05x}"


def spans(codes: list[int]) -> str:
    runs = [[code for _, code in run] for _, run in itertools.groupby(enumerate(codes), lambda at: at[1] - at[0])]
    return " ".join(f"{run[0]:X}-{run[-1]:X}" if len(run) > 1 else f"{run[0]:X}" for run in runs)


def agrees_live(name: str, codes: list[int], got: Iterator[Ids], expected: Iterator[Ids]) -> bool:
    rows = zip(codes, itertools.chain.from_iterable(got), itertools.chain.from_iterable(expected), strict=True)
    differing = [code for code, ours, theirs in rows if ours != theirs]
    if differing:
        print(f"FAIL {name}: {len(differing)} code points differ: {spans(differing)}")
    return not differing


def agrees_recorded(name: str, codes: list[int], got: Iterator[Ids], digests: list[str]) -> bool:
    rows = zip(codes[::PART], got, digests, strict=True)
    starts = [f"{start:X}" for start, ids, expected in rows if digest(ids) != expected]
    if starts:
        print(f"FAIL {name}: ids differ in the parts that start at {', '.join(starts)}")
    return not starts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tsi", type=Path, default=Path("build/tsi"))
    parser.add_argument("--record", action="store_true")
    parser.add_argument("--live", nargs="*", type=Path, metavar="FILE")
    options = parser.parse_args()
    is_live = options.live is not None
    published = {str(file): (json.loads(file.read_bytes()), PUBLISHED_TEXT) for file in options.live or []}
    cases, codes = published or small_cases(), code_points(is_live)
    recorded = {} if options.record else dict(line.split(": ") for line in EXPECTED.read_text().splitlines())
    passed = 0
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "tokenizer.json")
        for name, (contents, text) in cases.items():
            file.write_text(json.dumps(contents))
            texts = [text.replace("@", chr(code)) for code in codes]
            parts = [texts[start : start + PART] for start in range(0, len(texts), PART)]
            if options.record:
                recorded[name] = " ".join(map(digest, in_python(file, parts)))
            got = in_tsi(options.tsi, file, parts)
            if is_live:
                passed += agrees_live(name, codes, got, in_python(file, parts))
            else:
                passed += agrees_recorded(name, codes, got, recorded[name].split())
    if options.record:
        EXPECTED.write_text("".join(f"{name}: {digests}\n" for name, digests in recorded.items()))
    print(f"{passed} passed, {len(cases) - passed} failed")
    return passed < len(cases)


if __name__ == "__main__":
    sys.exit(main())
