"""There is one process, and it has joined no group."""


def is_available():
    return True


def is_initialized():
    return False


def get_rank(group=None):
    raise ValueError("Default process group has not been initialized")


get_world_size = get_rank
