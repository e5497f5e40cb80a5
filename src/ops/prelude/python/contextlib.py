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

    def __exit__(self, kind, exception, traceback):
        is_suppressed = False
        while self._managers:
            if self._managers.pop().__exit__(kind, exception, traceback) and kind is not None:
                kind, exception, is_suppressed = None, None, True
        return is_suppressed


class suppress(AbstractContextManager):
    def __init__(self, *kinds):
        self._kinds = kinds

    def __exit__(self, kind, exception, traceback):
        return kind is not None and issubclass(kind, self._kinds)


class _GeneratorManager(ContextDecorator):
    def __init__(self, start):
        self._start, self._generators = start, []

    def __enter__(self):
        self._generators.append(self._start())
        return next(self._generators[-1])

    def __exit__(self, kind, exception, traceback):
        generator = self._generators.pop()
        if kind is None:
            for _ in generator:
                raise RuntimeError("the generator did not stop")
            return False
        try:
            generator.throw(exception)
        except StopIteration:
            return True
        except BaseException as raised:
            if raised is not exception:
                raise
            return False
        raise RuntimeError("the generator did not stop")


def contextmanager(function):
    return lambda *args, **kwargs: _GeneratorManager(lambda: function(*args, **kwargs))
