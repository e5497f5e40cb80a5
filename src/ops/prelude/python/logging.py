"""Nothing is logged."""

NOTSET, DEBUG, INFO, WARNING, ERROR, CRITICAL = range(0, 60, 10)


def debug(*args, **kwargs):
    pass


info = warn = warning = error = critical = exception = log = basicConfig = debug


class Logger:
    debug = info = warn = warning = error = critical = exception = log = setLevel = debug


def getLogger(name=None):
    return Logger()
