# Packed sequences: the rows of all sequences that reach step 0, then of those that reach step 1, and so on. Sequences
# are sorted from the longest, and `batch_sizes` counts the rows of each step. It lives on the CPU, as in PyTorch.


def _step_counts(name: str, batch_sizes: Tensor, data: Tensor) -> List[int]:
    _require_rank(name, batch_sizes, 1)
    counts: List[int] = batch_sizes.tolist()
    if sum(counts) != data.size(0):
        raise RuntimeError(f"{name}: batch_sizes counts {sum(counts)} rows, but the data has {data.size(0)}")
    return counts


@public
def _pack_padded_sequence(input: Tensor, lengths: Tensor, batch_first: bool) -> Tuple[Tensor, Tensor]:
    name = "pack_padded_sequence"
    _require_rank(name, lengths, 1)
    _require_rank_at_least(name, input, 2)
    lengths = lengths.cpu()
    padded = input.transpose(0, 1) if batch_first else input
    if padded.numel() == 0:
        raise RuntimeError(f"{name}: cannot pack an empty tensor")
    if lengths.size(0) != padded.size(1):
        raise RuntimeError(f"{name}: expected {padded.size(1)} lengths, got {lengths.size(0)}")
    if bool((lengths[1:] > lengths[:-1]).any()):
        raise RuntimeError(f"{name}: lengths must be sorted in decreasing order when enforce_sorted is True")
    longest = int(lengths[0])
    if int(lengths[-1]) <= 0 or longest > padded.size(0):
        raise RuntimeError(f"{name}: every length must be from 1 to the input's {padded.size(0)} steps")
    present = prim.iota(longest, lengths.device).unsqueeze(1) < lengths
    return padded[:longest][present.to(input.device)], present.sum(1)


@public
def _pad_packed_sequence(
    data: Tensor, batch_sizes: Tensor, batch_first: bool, padding_value: Scalar, total_length: int
) -> Tuple[Tensor, Tensor]:
    steps = batch_sizes.size(0)
    if 0 < total_length and total_length < steps:
        raise RuntimeError(f"pad_packed_sequence: total_length {total_length} is less than the longest, {steps}")
    sequences = int(batch_sizes[0])
    present = prim.iota(sequences, batch_sizes.device) < batch_sizes.unsqueeze(1)
    padded = data.new_full([max(steps, total_length), sequences] + data.shape[1:], padding_value)
    padded[:steps][present.to(data.device)] = data
    return padded.transpose(0, 1) if batch_first else padded, present.sum(0)


def lstm(
    data: Tensor,
    batch_sizes: Tensor,
    hx: List[Tensor],
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor, Tensor]:
    return _recurrent_layers(
        "lstm", data, batch_sizes, hx, params, has_biases, num_layers, dropout * train, bidirectional, False
    )


def gru(
    data: Tensor,
    batch_sizes: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor]:
    return _recurrent_layers(
        "gru", data, batch_sizes, [hx, hx], params, has_biases, num_layers, dropout * train, bidirectional, False
    )[:2]


def rnn_tanh(
    data: Tensor,
    batch_sizes: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor]:
    return _recurrent_layers(
        "rnn_tanh", data, batch_sizes, [hx, hx], params, has_biases, num_layers, dropout * train, bidirectional, False
    )[:2]


def rnn_relu(
    data: Tensor,
    batch_sizes: Tensor,
    hx: Tensor,
    params: List[Tensor],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
) -> Tuple[Tensor, Tensor]:
    return _recurrent_layers(
        "rnn_relu", data, batch_sizes, [hx, hx], params, has_biases, num_layers, dropout * train, bidirectional, False
    )[:2]
