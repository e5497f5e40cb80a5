# What the transforms of torch.func are lowered to. The state is a moment on the tape, doubled, plus the gradient mode.


def _differentiate_begin() -> int:
    return prim.tape_moment() * 2 + int(prim.swap_grad_mode(True))


# A tensor of the function's own, so that other uses of `x` add nothing to its gradient.
def _differentiable(x: Tensor, state: int) -> Tensor:
    if x.requires_grad and state % 2 == 1:
        return x.view(x.shape)
    return x.detach().requires_grad_()


# Whether something outside may in turn ask for the gradient of these.
def _is_watched(outputs: List[Tensor], state: int) -> bool:
    return state % 2 == 1 and prim.predates(outputs, state // 2)


def _gradients(output: Tensor, inputs: List[Tensor], state: int) -> List[Tensor]:
    if output.dim() != 0:
        raise RuntimeError(f"grad: the function must return a 0-d tensor, not one of shape {list(output.shape)}")
    _check_output(output)
    watched = _is_watched([output], state)
    found = prim.differentiate([output], [torch.ones_like(output)], watched, watched, False, inputs)
    prim.swap_grad_mode(state % 2 == 1)
    return [_zero_gradient(x) if share is None else _viewable(_conjugated(share), x) for x, share in zip(inputs, found)]


# Rows `start` to `stop` of the Jacobians of the flattened output.
def _jacobian_rows(output: Tensor, inputs: List[Tensor], start: int, stop: int, watched: bool) -> List[Tensor]:
    chosen = prim.iota(stop - start, output.device).unsqueeze(1) + start == prim.iota(output.numel(), output.device)
    seeds = chosen.to(output.dtype).view([stop - start] + output.shape)
    found = prim.differentiate([output], [seeds], True, watched, True, inputs)
    return [
        _stacked_zero_gradient(input, stop - start) if rows is None else rows for input, rows in zip(inputs, found)
    ]


def _flat_jacobians(output: Tensor, inputs: List[Tensor], chunk_size: int, watched: bool) -> List[Tensor]:
    count = output.numel()
    if 0 < count and count <= chunk_size:
        return _jacobian_rows(output, inputs, 0, count, watched)
    jacobians = [_stacked_zero_gradient(input, count) for input in inputs]
    for start in range(0, count, chunk_size):
        stop = min(start + chunk_size, count)
        for jacobian, rows in zip(jacobians, _jacobian_rows(output, inputs, start, stop, watched)):
            jacobian[start:stop] = rows
    return jacobians


def _jacobians(outputs: List[Tensor], inputs: List[Tensor], chunk_size: Optional[int], state: int) -> List[Tensor]:
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"jacrev: chunk_size must be positive, but is {chunk_size}")
    for tensor in outputs + inputs:
        if tensor.is_complex():
            raise RuntimeError("jacrev: the inputs and the outputs must be real")
    watched = _is_watched(outputs, state)
    jacobians: List[Tensor] = []
    for output in outputs:
        flat = _flat_jacobians(output, inputs, max(output.numel(), 1) if chunk_size is None else chunk_size, watched)
        for input, jacobian in zip(inputs, flat):
            jacobians.append(jacobian.reshape(output.shape + input.shape))
    prim.swap_grad_mode(state % 2 == 1)
    return jacobians


def _differentiate_result(x: Tensor, state: int) -> Tensor:
    return x if _is_watched([x], state) else x.detach()


# The gradient is linear in its seeds, so its own derivative by them, along the tangents, is the forward one.
def _directional_derivatives(
    outputs: List[Tensor], inputs: List[Tensor], tangents: List[Tensor], strict: bool, state: int
) -> List[Tensor]:
    if len(inputs) == 0 or [x.shape for x in inputs] != [tangent.shape for tangent in tangents]:
        raise RuntimeError("jvp: needs at least one primal, and for each a tangent of its shape")
    watched = _is_watched(outputs + tangents, state)
    ends = [output for output in outputs if output.requires_grad]
    if strict and len(ends) < len(outputs):
        raise RuntimeError("jvp: with strict=True, every output must depend on the primals")
    seeds = [torch.zeros_like(end).requires_grad_() for end in ends]
    gradients: List[Tensor] = []
    directions: List[Tensor] = []
    for gradient, tangent in zip(prim.differentiate(ends, seeds, True, True, False, inputs), tangents):
        if gradient is not None:
            gradients.append(gradient)
            directions.append(tangent.to(gradient.dtype))
    found = prim.differentiate(gradients, directions, True, watched, False, seeds)
    prim.swap_grad_mode(state % 2 == 1)
    slopes = [found.pop(0) if output.requires_grad else None for output in outputs]
    return [torch.zeros_like(y) if slope is None else _viewable(slope, y) for y, slope in zip(outputs, slopes)]
