"""A pattern is known at compile time, so only the arithmetic on sizes is left to run."""

import math

import torch

_REDUCTIONS = {"min": torch.amin, "max": torch.amax, "sum": torch.sum, "mean": torch.mean}


class EinopsError(RuntimeError):
    pass


def _parse(side, lengths):
    """Gives a list of axes for each dimension. A number becomes an axis of its own, with its length in `lengths`."""
    groups, is_inside = [], False
    for word in side.replace("(", " ( ").replace(")", " ) ").replace("...", " ... ").split():
        if word == ")":
            is_inside = False
            continue
        if not is_inside:
            groups.append("..." if word == "..." else [])
        is_inside = is_inside or word == "("
        if word.isdigit() and word != "1":
            lengths[f"#{len(lengths)}"] = int(word)
            groups[-1].append(f"#{len(lengths) - 1}")
        elif word not in ("(", "1") and groups[-1] != "...":
            groups[-1].append(word)
    return groups


def _axes(groups):
    return [axis for group in groups for axis in ([group] if group == "..." else group)]


def _infer(size, group, lengths, pattern):
    unknown = [axis for axis in group if axis not in lengths]
    known = math.prod([lengths[axis] for axis in group if axis in lengths])
    if len(unknown) > 1:
        raise EinopsError(f"'{pattern}' needs the length of one of {unknown}")
    if size % known != 0 if unknown else size != known:
        raise EinopsError(f"a dimension of size {size} does not fit {group} in '{pattern}'")
    if unknown:
        lengths[unknown[0]] = size // known


def _measure(tensor, groups, lengths, pattern):
    """Completes `lengths`, where the ellipsis counts as one axis. Returns the sizes that it covers."""
    start = groups.index("...") if "..." in groups else len(groups)
    if tensor.dim() < len(groups) - 1 if "..." in groups else tensor.dim() != len(groups):
        raise EinopsError(f"a tensor of {tensor.dim()} dimensions does not fit '{pattern}'")
    for i, group in enumerate(groups):
        if i != start:
            _infer(tensor.size(i if i < start else i - len(groups)), group, lengths, pattern)
    if "..." not in groups:
        return []
    covered = list(tensor.shape[start : tensor.dim() - len(groups) + start + 1])
    lengths["..."] = math.prod(covered)
    return covered


def _reduced(tensor, dims, reduction):
    if callable(reduction):
        return reduction(tensor, tuple(dims))
    if reduction in _REDUCTIONS:
        return _REDUCTIONS[reduction](tensor, dims)
    if reduction not in ("prod", "any", "all"):
        raise EinopsError(f"unknown reduction '{reduction}'")
    for dim in reversed(dims):
        tensor = getattr(tensor, reduction)(dim)
    return tensor


def reduce(tensor, pattern, reduction, **axes_lengths):
    tensor = torch.stack(tensor) if isinstance(tensor, (list, tuple)) else tensor
    if not isinstance(tensor, torch.Tensor):
        return reduce(torch.from_numpy(tensor), pattern, reduction, **axes_lengths).numpy()
    lengths = {axis: int(length) for axis, length in axes_lengths.items()}
    left, right = [_parse(side, lengths) for side in pattern.split("->")]
    before, after = _axes(left), _axes(right)
    dropped, added = [axis for axis in before if axis not in after], [axis for axis in after if axis not in before]
    if (dropped and reduction in ("rearrange", "repeat")) or (added and reduction != "repeat"):
        raise EinopsError(f"{dropped + added} are on only one side of '{pattern}'")
    if len(set(before)) < len(before) or len(set(after)) < len(after):
        raise EinopsError(f"'{pattern}' names an axis twice")
    covered = _measure(tensor, left, lengths, pattern)
    tensor = tensor.reshape([lengths[axis] for axis in before])
    if dropped:
        tensor = _reduced(tensor, [before.index(axis) for axis in dropped], reduction)
    kept = [axis for axis in before if axis in after]
    tensor = tensor.permute([kept.index(axis) for axis in after if axis in kept])
    if added:
        tensor = tensor[tuple([None if axis in added else slice(None) for axis in after])]
        tensor = tensor.expand([lengths[axis] for axis in after])
    sizes = []
    for group in right:
        sizes += covered if group == "..." else [math.prod([lengths[axis] for axis in group])]
    return tensor.reshape(sizes)


def rearrange(tensor, pattern, **axes_lengths):
    return reduce(tensor, pattern, "rearrange", **axes_lengths)


def repeat(tensor, pattern, **axes_lengths):
    return reduce(tensor, pattern, "repeat", **axes_lengths)


def parse_shape(x, pattern):
    words = pattern.split()
    start = words.index("...") if "..." in words else len(words)
    if "..." not in words and x.dim() != len(words):
        raise EinopsError(f"a tensor of {x.dim()} dimensions does not fit '{pattern}'")
    names = [(i, word) for i, word in enumerate(words) if word not in ("_", "...") and not word.isdigit()]
    return {word: x.size(i if i < start else i - len(words)) for i, word in names}


def einsum(*tensors_and_pattern):
    *tensors, pattern = tensors_and_pattern
    letters = {mark: mark for mark in (",", "->", "...")}
    for mark in list(letters):
        pattern = pattern.replace(mark, f" {mark} ")
    for word in pattern.split():
        letters.setdefault(word, chr(ord("a") + len(letters) - 3))
    return torch.einsum("".join([letters[word] for word in pattern.split()]), tensors)


def _around_star(pattern):
    words = pattern.split()
    return words.index("*"), len(words) - words.index("*") - 1


def pack(tensors, pattern):
    before, after = _around_star(pattern)
    shapes = [tensor.shape[before : tensor.dim() - after] for tensor in tensors]
    parts = [t.reshape([*t.shape[:before], -1, *t.shape[t.dim() - after :]]) for t in tensors]
    return torch.cat(parts, before), shapes


def unpack(tensor, packed_shapes, pattern):
    before, _ = _around_star(pattern)
    counts = [math.prod(shape) for shape in packed_shapes]
    rest = tensor.size(before) - sum([max(count, 0) for count in counts])
    parts = tensor.split([rest if count < 0 else count for count in counts], before)
    return [
        parts[i].reshape([*tensor.shape[:before], *shape, *tensor.shape[before + 1 :]])
        for i, shape in enumerate(packed_shapes)
    ]
