# For a host that asks for the gradient of an entry's result: see src/model/gradient_entry.h.


def _present_part(part: Optional[T], what: str) -> T:
    if part is None:
        raise RuntimeError(f"{what} is None, so there is no gradient")
    return part


def _floating_part(part: Any, what: str) -> Tensor:
    if not isinstance(part, Tensor):
        raise RuntimeError(f"{what} is no tensor, so there is no gradient")
    if not _is_inexact(part.dtype):
        raise RuntimeError(f"{what} is {part.dtype}, but a gradient needs a floating-point tensor")
    return part


def _named_gradients(output: Tensor, inputs: List[Tensor], names: List[str]) -> Dict[str, Tensor]:
    _check_output(output)
    found = torch.autograd.grad([output], inputs, torch.ones_like(output), materialize_grads=True)
    return {names[i]: _present_gradient(found[i]) for i in range(len(names))}
