"""A model sees an empty environment, and no files."""

environ, name, sep, linesep = {}, "posix", "/", "\n"


def getenv(key, default=None):
    return environ.get(key, default)
