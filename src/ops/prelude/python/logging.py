"""Nothing is logged."""

DEBUG, INFO, WARNING, ERROR = 10, 20, 30, 40


def debug(*args, **kwargs):
    pass


info = warn = warning = error = basicConfig = debug


class Logger:
    debug = info = warn = warning = error = setLevel = debug


def getLogger(name=None):
    return Logger()
