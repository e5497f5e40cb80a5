# The casts that freezing leaves in a model that was traced or scripted under autocast.


def _is_autocast(x: Tensor, on_cuda: bool, on_cpu: bool) -> bool:
    return on_cuda if x.is_cuda else on_cpu


def _autocast_down(x: Tensor, on_cuda: bool, on_cpu: bool, cuda_dtype: dtype, cpu_dtype: dtype) -> Tensor:
    if x.dtype == torch.float32 and _is_autocast(x, on_cuda, on_cpu):
        return x.to(cuda_dtype if x.is_cuda else cpu_dtype)
    return x


def _autocast_up(x: Tensor, on_cuda: bool, on_cpu: bool) -> Tensor:
    if (x.dtype == torch.float16 or x.dtype == torch.bfloat16) and _is_autocast(x, on_cuda, on_cpu):
        return x.float()
    return x
