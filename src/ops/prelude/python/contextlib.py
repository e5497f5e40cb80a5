import _tsi


class AbstractContextManager:
    def __enter__(self):
        return self


class ContextDecorator:
    def __call__(self, function):
        def decorated(*args, **kwargs):
            with self:
                return function(*args, **kwargs)

        decorated.__wrapped__ = function
        return decorated


class nullcontext:
    def __init__(self, enter_result=None):
        self.enter_result = enter_result

    def __enter__(self):
        return self.enter_result

    def __exit__(self, *exception):
        pass


class ExitStack(AbstractContextManager):
    def __init__(self):
        self._managers = []

    def enter_context(self, manager):
        self._managers.append(manager)
        return manager.__enter__()

    def __exit__(self, *exception):
        while self._managers:
            self._managers.pop().__exit__(*exception)


def contextmanager(function):
    """A generator here runs to its end at once, so it cannot wait for the body of a `with`."""
    return lambda *args, **kwargs: _tsi.refuse("@contextmanager is not supported; define __enter__ and __exit__")
