class ABC:
    pass


class ABCMeta:
    pass


def abstractmethod(function):
    return function


abstractproperty, abstractstaticmethod, abstractclassmethod = property, staticmethod, classmethod
