def warn(*args, **kwargs):
    pass


filterwarnings = simplefilter = warn


def catch_warnings(**options):
    import contextlib

    return contextlib.nullcontext()
