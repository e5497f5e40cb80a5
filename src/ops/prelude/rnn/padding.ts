# torch.nn.utils.rnn


def pad_sequence(
    sequences: List[Tensor], batch_first: bool = False, padding_value: float = 0.0, padding_side: str = "right"
) -> Tensor:
    if len(sequences) == 0:
        raise RuntimeError("pad_sequence: needs at least one sequence")
    if padding_side != "left" and padding_side != "right":
        raise ValueError(f"pad_sequence: padding_side must be 'left' or 'right', not '{padding_side}'")
    longest = max([sequence.size(0) for sequence in sequences])
    outer = [len(sequences), longest] if batch_first else [longest, len(sequences)]
    padded = sequences[0].new_full(outer + list(sequences[0].shape[1:]), padding_value)
    for i, sequence in enumerate(sequences):
        start = longest - sequence.size(0) if padding_side == "left" else 0
        padded.select(0 if batch_first else 1, i).narrow(0, start, sequence.size(0)).copy_(sequence)
    return padded
