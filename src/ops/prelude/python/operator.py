def add(a, b):
    return a + b


def sub(a, b):
    return a - b


def mul(a, b):
    return a * b


def truediv(a, b):
    return a / b


def index(a):
    return int(a)


def itemgetter(key):
    return lambda container: container[key]


def attrgetter(name):
    return lambda value: getattr(value, name)
