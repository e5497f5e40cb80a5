class Number:
    def _has_instance(value):
        return isinstance(value, (int, float))


Complex = Real = Number


class Integral(Number):
    def _has_instance(value):
        return isinstance(value, int)
