"""Only what needs no file system."""

sep = "/"


def join(path, *parts):
    for part in parts:
        path = part if part.startswith("/") else path + part if path == "" or path.endswith("/") else path + "/" + part
    return path


def split(path):
    head, slash, tail = path.rpartition("/")
    return head.rstrip("/") or head + slash, tail


def dirname(path):
    return split(path)[0]


def basename(path):
    return split(path)[1]


def splitext(path):
    stem, dot, extension = path.rpartition(".")
    return (stem, dot + extension) if "." in basename(path).lstrip(".") else (path, "")
