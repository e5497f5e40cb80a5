import torch
from torch import Tensor


def reads(z: Tensor):
    c = z.conj()
    flags = [c.is_conj(), c.t().is_conj(), c.clone().is_conj(), c.conj().is_conj(), c.imag.is_neg(), c.real.is_neg()]
    taken = [c, c.imag, c.real, c.t().reshape(-1), c[[1, 0]], torch.cat([c, z]), c * z, c.imag.relu(), c.imag.sort()[0]]
    return flags, taken, float(c.imag[0, 1]), torch.view_as_real(c.resolve_conj())


def sees_later_writes(z: Tensor):
    base = z.clone()
    c = base.conj()
    parts = c.imag
    base.mul_(2j)
    return c, parts


def writes(z: Tensor):
    base = z.clone()
    c = base.mH
    c[0] = 1 + 2j
    c[1].add_(z[:, 0])
    c.imag[:, 0].clamp_(min=0.0)
    c.index_add_(1, torch.tensor([1]), z.t()[:, :1])
    return base


# Examples differ in whether they hold a conjugate.
def chooses(z: Tensor):
    c = z.conj() if bool(z.real.sum() > 0) else z
    return c * 1j, c.is_conj()


def pairs(z: Tensor):
    return torch.view_as_real(z.conj())
