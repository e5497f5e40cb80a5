import torch


def device_count():
    return int(torch.cuda.is_available())


def current_device():
    return torch.zeros(0).cuda().get_device()


def empty_cache():
    pass


def synchronize(device=None):
    pass


def manual_seed(seed):
    """One generator serves all devices, and torch.manual_seed sets it."""


manual_seed_all = manual_seed
FloatTensor, DoubleTensor, HalfTensor, LongTensor, IntTensor, ByteTensor, BoolTensor = [
    torch._legacy_class(name, "cuda") for name in ("Float", "Double", "Half", "Long", "Int", "Byte", "Bool")
]
