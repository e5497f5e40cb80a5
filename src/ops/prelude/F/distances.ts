# Distances and similarities between vectors.


def pairwise_distance(x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False) -> Tensor:
    return torch.linalg.vector_norm(x1 - x2 + eps, p, [-1], keepdim)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    common = torch.result_type(x1, x2)
    _refuse_complex("cosine_similarity", common)
    pair = torch.broadcast_tensors([x1.to(common), x2.to(common)])
    return (F.normalize(pair[0], 2.0, [dim], eps) * F.normalize(pair[1], 2.0, [dim], eps)).sum(dim)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    _require_rank("pdist", input, 2)
    _refuse_complex("pdist", input.dtype)
    if p < 0.0:
        raise RuntimeError(f"pdist: p must not be negative, got {p}")
    pairs = torch.triu_indices(input.size(0), input.size(0), 1, device=input.device)
    return torch.linalg.vector_norm(input.index_select(0, pairs[0]) - input.index_select(0, pairs[1]), p, [1])
