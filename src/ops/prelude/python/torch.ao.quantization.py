"""The marks that a model has before it is quantised, which do nothing."""

from torch.nn.modules.linear import Identity


class QuantStub(Identity):
    pass


class DeQuantStub(Identity):
    pass
