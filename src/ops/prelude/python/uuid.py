"""Models use these as keys, so they need only differ from each other."""

_count = 0


class UUID:
    def __init__(self, number):
        self.hex = f"00000000000040008000{number:012x}"

    def __str__(self):
        return "-".join([self.hex[:8], self.hex[8:12], self.hex[12:16], self.hex[16:20], self.hex[20:]])


def uuid4():
    global _count
    _count += 1
    return UUID(_count)
