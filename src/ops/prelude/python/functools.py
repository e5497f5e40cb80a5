import builtins


class partial:
    def __init__(self, func, *args, **keywords):
        self.func, self.args, self.keywords = func, args, keywords

    def __call__(self, *args, **keywords):
        return self.func(*self.args, *args, **{**self.keywords, **keywords})


def wraps(wrapped):
    def decorate(wrapper):
        wrapper.__wrapped__, wrapper.__name__ = wrapped, getattr(wrapped, "__name__", "")
        return wrapper

    return decorate


def reduce(function, items, *initial):
    items = [*initial, *items]
    result = items[0]
    for item in items[1:]:
        result = function(result, item)
    return result


def lru_cache(maxsize=128, typed=False):
    """Nothing is kept: the function runs at each call."""
    return maxsize if callable(maxsize) else lambda function: function


cache = lru_cache
cached_property = builtins._Computed


class partialmethod(partial):
    def __get__(self, instance, owner):
        return partial(self.func, *([] if instance is None else [instance]), *self.args, **self.keywords)


def update_wrapper(wrapper, wrapped):
    return wraps(wrapped)(wrapper)
