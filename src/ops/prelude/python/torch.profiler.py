import contextlib


class record_function(contextlib.nullcontext, contextlib.ContextDecorator):
    def __init__(self, name, args=None):
        super().__init__(self)
