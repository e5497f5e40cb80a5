"""Seeded lines of mixed scripts, emoji, odd spaces and special tokens."""

import random

SENTENCES = [
    "The ferry doesn't leave until 7:45, so we'll wait; they've said it's late, and I'm sure you're cold.",
    "DON'T SHOUT: THE BOAT'S ENGINE COST $12,499.50 (that's 30% more than in 2019)!",
    "Où est la bibliothèque ? L'été dernier, Zoë a goûté des œufs à la crème.",
    "Über die Straße läuft ein großer Bär, der Äpfel und Öl trägt.",
    "¿Cuántos años tiene el niño? ¡Mañana cumple once!",
    "İstanbul'da ılık bir yağmur yağıyor, IŞIKLAR yanıyor.",
    "Hôm nay trời đẹp, chúng tôi đi dạo quanh hồ.",
    "Паром отходит вечером, и ёжик уже собрал свой рюкзак.",
    "Η ΟΔΟΣ είναι στενή, όμως ο ήλιος λάμπει.",
    "الطقس جميلٌ اليومَ، والسفينة تغادر في الساعة ٧.",
    "הַסְּפִינָה יוצאת בערב, והים שקט.",
    "नाव शाम को निकलेगी, क्षितिज पर बादल हैं। १२३",
    "நாளை காலை படகு புறப்படும்.",
    "วันนี้อากาศดีมาก เราจะไปเที่ยวทะเลน้ำใส",
    "今天的渡船晚了十分钟，我们在码头等着。𠮷野的猫很胖。",
    "フェリーは七時に出ます。ｶﾞｲﾄﾞブックをＡ４で印刷した。",
    "배는 저녁에 떠납니다. \u1112\u1161\u11ab\u1100\u1173\u11af ㄱㄴㄷ",
    "ጀልባው ምሽት ላይ ይነሳል። ბორანი საღამოს გადის. Նավը մեկնում է։",
    "def area(r):\n\treturn 3.14159 * r ** 2  # x_1 != y[0]\r\n",
    "see docs/a_b.html?q=1&r=%20#top or ask me@host",
    "ﬁne ﬂour ½ cup ① ㈱ ㎏ x² Ⅻ ™ Å ǅ ﷺ 𝔘𝔫𝔦 ⓐ",
    "e\u0301 a\u0323\u0308 o\u0308\u0323 \u0301 Z\u0351\u036b\u0343a\u0316\u0300 q\u20dd",
    "wait...... what?!?! ---- ____ ==== “quoted” ‘so’ — «là» … ## ##ing",
    "aaaaaaaaaaa hahahahaha 0000000 1111111111 supercalifragilisticexpialidocious",
]
EMOJI = ["😀", "👍🏽", "👩\u200d👩\u200d👧", "🇯🇵🇫🇷", "❤\ufe0f", "1\ufe0f\u20e3", "🫠", "🏳\ufe0f\u200d🌈", "☃", "🦩"]
SPACES = [
    *[" "] * 12,
    *["", "", "  ", "     ", "\t", "\n", "\r\n", " \n ", "\n\n", "\v", "\f", "\x1c", "\x85", "\xa0", "\u1680"],
    *["\u180e", "\u2003", "\u2009", "\u200b", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000", "\ufeff"],
]
ODDITIES = ["\0", "\x01", "\x7f", "\xad", "\ufffd", "\ue000", "\u200e", "\u202e", "▁", "Ġ", "\U0010ffff", "<0x41>"]
ODDITIES += ["\u32ff", "a\u1df6\u0323", "\u2e4f", "\u0890", "\u166d"]  # The package's old tables differ on these.
ODDITIES += ["\U0001fae9", "\U00031350", "\U000105d2\u0307", "\U0001e5f1", "a\u0897", "\u088f"]  # After Unicode 14.
SPECIAL_TOKENS = [
    *["[CLS]", "[SEP]", "[MASK]", "[UNK]", "[PAD]", "[mask]", "<s>", "</s>", "<unk>", "<pad>", "<mask>"],
    *["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<extra_id_0>", "<extra_id_17>", "<|startoftranscript|>"],
    *["<|en|>", "<|0.00|>", "<|12.34|>", "<|endoftext", "<<s>>", "</w>"],
]


def fragment(rng: random.Random) -> str:
    kind = rng.random()
    if kind < 0.3:
        return rng.choice(EMOJI if kind < 0.12 else SPECIAL_TOKENS if kind < 0.24 else ODDITIES)
    sentence = rng.choice(SENTENCES)
    start = 0 if rng.random() < 0.4 else rng.randrange(len(sentence))
    part = sentence[start : start + rng.randint(1, 60)]
    return part.upper() if kind > 0.96 else part


def mixed_lines(count: int, seed: int = 0) -> list[str]:
    rng = random.Random(seed)
    lines = ["", " ", "\n", "a" * 101, " " * 40 + "x"]
    while len(lines) < count:
        parts = [fragment(rng) + rng.choice(SPACES) for _ in range(rng.randint(1, 8))]
        lines.append((rng.choice(SPACES) if rng.random() < 0.3 else "") + "".join(parts))
    return lines[:count]
