import collections

maxsize, platform, version = 9223372036854775807, "linux", "3.12.0"
version_info = collections.namedtuple("version_info", "major minor micro releaselevel serial")(3, 12, 0, "final", 0)
float_info = collections.namedtuple("float_info", "max min epsilon")(
    1.7976931348623157e308, 2.2250738585072014e-308, 2.220446049250313e-16
)
argv, path = [""], []  # Imports do not read `path`.


class _Stream:
    def write(self, text):
        print(text, end="")

    def flush(self):
        pass


stdout = stderr = _Stream()
exit = exit


def setrecursionlimit(limit):
    pass
