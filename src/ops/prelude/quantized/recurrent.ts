# Dynamically quantised recurrent layers. As in PyTorch, a layer's whole input has one scale, and each step's state its
# own. The biases are those in the packed weights.


class _DynamicWeight(NamedTuple):
    packed: _PackedLinear
    reduce_range: bool


class _PackedCell:
    def __init__(self, weights: List[_DynamicWeight]):
        self.weights = weights

    def __setstate__(self, state: Tuple[str, List[Tensor], List[float], List[int], List[_PackedLinear]]) -> None:
        kind, _, _, flags, products = state
        if kind != "quantized_dynamic" and kind != "quantized_fp16":
            raise NotImplementedError(f"recurrent weights that are packed as '{kind}' are not supported")
        if len(products) != 2:
            raise RuntimeError("a packed recurrent layer needs two weights")
        self.weights = [_DynamicWeight(packed, len(flags) > 0 and flags[0] != 0) for packed in products]


def _hidden_product(h: Tensor, w_hh: _DynamicWeight, added: Optional[Tensor]) -> Tensor:
    product = _dynamic_linear(h, w_hh.packed, w_hh.reduce_range)
    return product if added is None else product + added


def _recurrent_pass(
    kind: str,
    x: Tensor,
    counts: Optional[List[int]],
    h: Tensor,
    c: Tensor,
    weights: List[_DynamicWeight],
    backwards: bool,
) -> Tuple[Tensor, Tensor, Tensor]:
    projected = _dynamic_linear(x, weights[0].packed, weights[0].reduce_range)
    return _recurrent_steps(kind, projected, counts, h, c, weights[1], None, None, backwards)


def _dynamic_layers(
    kind: str,
    input: Tensor,
    batch_sizes: Optional[Tensor],
    hx: List[Tensor],
    cells: List[_PackedCell],
    layers: int,
    dropout: float,
    bidirectional: bool,
    batch_first: bool,
) -> Tuple[Tensor, Tensor, Tensor]:
    weights = [weight for cell in cells for weight in cell.weights]
    return _recurrent_layers(kind, input, batch_sizes, hx, weights, False, layers, dropout, bidirectional, batch_first)


def _dynamic_lstm_cell(
    input: Tensor, hx: List[Tensor], w_ih: _PackedLinear, w_hh: _PackedLinear
) -> Tuple[Tensor, Tensor]:
    h, c = hx
    return _lstm_step(_dynamic_linear(input, w_ih, True), h, c, _DynamicWeight(w_hh, True))


def _dynamic_cell(kind: str, input: Tensor, hx: Tensor, w_ih: _PackedLinear, w_hh: _PackedLinear) -> Tensor:
    return _recurrent_step(kind, _dynamic_linear(input, w_ih, True), hx, _DynamicWeight(w_hh, True), None)
