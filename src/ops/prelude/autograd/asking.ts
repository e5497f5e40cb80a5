# The ways to ask for a gradient.


def _tensor_list(tensors: Union[Tensor, List[Tensor]]) -> List[Tensor]:
    if isinstance(tensors, Tensor):
        return [tensors]
    return tensors


def _seed_list(seeds: Union[Tensor, List[Optional[Tensor]], None], count: int) -> List[Optional[Tensor]]:
    listed: List[Optional[Tensor]] = []
    if seeds is None:
        for _ in range(count):
            listed.append(None)
    elif isinstance(seeds, Tensor):
        listed.append(seeds)
    else:
        listed.extend(seeds)
    if len(listed) != count:
        raise RuntimeError(f"there are {count} outputs, but {len(listed)} gradients for them")
    return listed


def _check_output(output: Tensor) -> None:
    if output.is_complex():
        raise RuntimeError("a complex output needs a gradient to start from; or take its .real or .abs()")


def _seed(output: Tensor, given: Optional[Tensor], stacked: bool) -> Tensor:
    if not output.requires_grad:
        raise RuntimeError("the output does not depend on any tensor that requires a gradient")
    if given is not None and given.is_complex() != output.is_complex():
        raise RuntimeError(f"a gradient of {given.dtype} does not fit an output of {output.dtype}")
    if output.is_nested:
        if given is None or stacked or not _same_components(given, output):
            raise RuntimeError("a nested output needs one nested gradient of the same sizes to start from")
        return given
    if given is None:
        _check_output(output)
        if output.numel() != 1 or stacked:
            raise RuntimeError(f"an output of shape {list(output.shape)} needs a gradient to start from")
        return prim.full_like(output, 1, output.dtype, None)
    if given.dim() < int(stacked) or given.shape[int(stacked) :] != output.shape:
        raise RuntimeError(f"a gradient of shape {list(given.shape)} does not fit an output of {list(output.shape)}")
    return given


# Between PyTorch's gradients and those of the walk: see src/grad/rules.h. The walk decides what is recorded.
def _conjugated(gradient: Tensor) -> Tensor:
    if not gradient.is_complex():
        return gradient
    mode = prim.swap_grad_mode(True)
    conjugate = torch._conjugate(gradient)
    prim.swap_grad_mode(mode)
    return conjugate


def _seeds(outputs: List[Tensor], given: Union[Tensor, List[Optional[Tensor]], None], stacked: bool) -> List[Tensor]:
    listed = _seed_list(given, len(outputs))
    seeds = [_conjugated(_seed(outputs[i], listed[i], stacked)) for i in range(len(outputs))]
    if stacked:
        for seed in seeds:
            if seed.size(0) != seeds[0].size(0) or seed.size(0) == 0:
                raise RuntimeError("with is_grads_batched, the gradients need one first size, of at least 1")
    return seeds


def _require_tracked(inputs: List[Tensor]) -> None:
    if len(inputs) == 0:
        raise RuntimeError("a gradient needs at least one input")
    for input in inputs:
        if not input.requires_grad:
            raise RuntimeError("a gradient is asked for a tensor that requires none; call requires_grad_() first")


# Scripts call view() on the gradient of a contiguous tensor.
def _viewable(share: Tensor, input: Tensor) -> Tensor:
    if share.is_contiguous() or not input.is_contiguous():
        return share
    mode = prim.swap_grad_mode(True)
    copy = share.contiguous()
    prim.swap_grad_mode(mode)
    return copy


# The sixth argument is TorchScript's.
def grad(
    outputs: Union[Tensor, List[Tensor]],
    inputs: Union[Tensor, List[Tensor]],
    grad_outputs: Union[Tensor, List[Optional[Tensor]], None] = None,
    retain_graph: Optional[bool] = None,
    create_graph: bool = False,
    allow_unused: Optional[bool] = None,
    *,
    only_inputs: bool = True,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> List[Gradient]:
    ends = _tensor_list(outputs)
    starts = _tensor_list(inputs)
    seeds = _seeds(ends, grad_outputs, is_grads_batched)
    _require_tracked(starts)
    retain = create_graph if retain_graph is None else retain_graph
    found = prim.differentiate(ends, seeds, retain, create_graph, is_grads_batched, starts)
    for i in range(len(found)):
        share = found[i]
        if share is not None:
            found[i] = _viewable(_conjugated(share), starts[i])
        elif materialize_grads and (allow_unused is None or allow_unused):
            found[i] = torch.zeros_like(starts[i]).requires_grad_(create_graph)
        elif allow_unused is None or not allow_unused:
            raise RuntimeError(f"the outputs do not depend on input {i}; pass allow_unused=True to get None for it")
    return found


def backward(
    tensors: Union[Tensor, List[Tensor]],
    grad_tensors: Union[Tensor, List[Optional[Tensor]], None] = None,
    retain_graph: Optional[bool] = None,
    create_graph: bool = False,
    *,
    inputs: Union[Tensor, List[Tensor], None] = None,
) -> None:
    ends = _tensor_list(tensors)
    seeds = _seeds(ends, grad_tensors, False)
    retain = create_graph if retain_graph is None else retain_graph
    if inputs is None:
        prim.accumulate(ends, seeds, retain, create_graph)
        return
    starts = _tensor_list(inputs)
    _require_tracked(starts)
    for start, share in zip(starts, prim.differentiate(ends, seeds, retain, create_graph, False, starts)):
        if share is not None:
            with torch.set_grad_enabled(create_graph):
                prim.set_grad(start, _accumulated_gradient(prim.get_grad(start), share, start, not create_graph))


@method
def backward(
    self: Tensor,
    gradient: Optional[Tensor] = None,
    retain_graph: Optional[bool] = None,
    create_graph: bool = False,
    inputs: Union[Tensor, List[Tensor], None] = None,
) -> None:
    torch.autograd.backward(self, gradient, retain_graph, create_graph, inputs=inputs)


@getter
def grad(self: Tensor) -> Gradient:
    return prim.get_grad(self)


@setter
def grad(self: Tensor, grad: Optional[Tensor]) -> None:
    if grad is not None and (grad.shape != self.shape or grad.dtype != self.dtype):
        raise RuntimeError(f"the gradient of a {self.dtype} tensor of shape {list(self.shape)} must be one too")
    prim.set_grad(self, grad)


@method
def retain_grad(self: Tensor) -> None:
    prim.retain_grad(self)
