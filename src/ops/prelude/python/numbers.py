class Number:
    def _has_instance(value):
        return isinstance(value, (int, float, complex))


Complex = Number


class Real(Number):
    def _has_instance(value):
        return isinstance(value, (int, float))


class Integral(Real):
    def _has_instance(value):
        return isinstance(value, int)
