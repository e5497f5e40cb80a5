# Whether this run is on a GPU, so that a program which picks its own device picks that of its inputs.


def is_available() -> bool:
    return prim.iota(0, None).is_cuda
