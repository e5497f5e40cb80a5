"""Draws come from tsi's generator, in methods only: at load, a seed might have fixed other ones."""

import _tsi
import torch


def seed(a=None):
    if not _tsi.loading():
        _tsi.refuse("Python's random numbers after random.seed are not supported")


def _draw(function, *arguments, **options):
    if _tsi.loading():
        _tsi.refuse("Python's random numbers are not supported while a model loads")
    return function(*arguments, **options)


def random():
    return float(_draw(torch.rand, (), dtype=torch.float64))


def uniform(a, b):
    return a + (b - a) * random()


def gauss(mu=0.0, sigma=1.0):
    return mu + sigma * float(_draw(torch.randn, (), dtype=torch.float64))


normalvariate = gauss


def randrange(*bounds):
    options = range(*bounds)
    return options._item(int(_draw(torch.randint, len(options), ())))


def randint(a, b):
    return randrange(a, b + 1)


def choice(seq):
    return seq[randrange(len(seq))]


def sample(population, k):
    if not 0 <= k <= len(population):
        raise ValueError("Sample larger than population or is negative")
    order = _draw(torch.randperm, len(population))
    return [population[int(order[i])] for i in range(k)]


def shuffle(x):
    x[:] = sample(x, len(x))
