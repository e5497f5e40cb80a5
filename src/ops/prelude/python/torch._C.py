from torch.jit import is_tracing as _is_tracing  # noqa: F401


def _get_tracing_state():
    return None


def _log_api_usage_once(name):
    pass
