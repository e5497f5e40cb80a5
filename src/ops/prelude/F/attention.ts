# Attention, and the other layers that are only products.


def _attention_bias(mask: Optional[Tensor], query: Tensor) -> Optional[Tensor]:
    if mask is None:
        return None
    if mask.dtype == torch.bool:
        return torch.where(mask, 0.0, -math.inf).to(query.dtype)
    if mask.dtype != torch.float32:
        _require_same_dtype("scaled_dot_product_attention", query, mask)
    return mask.to(query.dtype)


# Gives each of a group of query heads its own key or value head. The pass `grouped_attention` saves the copy.
def _repeat_heads(x: Tensor, heads: int) -> Tensor:
    own = x.size(-3)
    if own != heads and (own == 0 or heads % own != 0):
        raise RuntimeError(f"scaled_dot_product_attention: {heads} query heads cannot share {own} heads evenly")
    if x.is_nested:
        return x
    batch, matrix = list(x.shape[:-3]), list(x.shape[-2:])
    return x.unsqueeze(-3).expand(batch + [own, heads // max(own, 1)] + matrix).reshape(batch + [heads] + matrix)


def _attention_weights(query: Tensor, key: Tensor, bias: Optional[Tensor], scale: float, causal: bool) -> Tensor:
    scores = torch.matmul(query, key.transpose(-1, -2)) * scale
    if bias is not None:
        scores = scores + bias
    if causal:
        future = prim.iota(key.size(-2), query.device) > prim.iota(query.size(-2), query.device).unsqueeze(1)
        scores = torch.where(future, -math.inf, scores)
    if bias is None:
        return torch.softmax(scores, -1)
    sees_nothing = (scores == -math.inf).all(-1, True)
    return torch.where(sees_nothing, 0.0, torch.softmax(torch.where(sees_nothing, 0.0, scores), -1))


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Optional[Tensor] = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: Optional[float] = None,
    enable_gqa: bool = False,
) -> Tensor:
    if scale is None:
        scale = 1.0 / math.sqrt(max(query.size(-1), 1))
    if enable_gqa:
        key = _repeat_heads(key, query.size(-3))
        value = _repeat_heads(value, query.size(-3))
    bias = _attention_bias(attn_mask, query)
    if dropout_p == 0.0:
        return prim.attention(query, key, value, bias, scale, is_causal)
    return torch.matmul(F.dropout(_attention_weights(query, key, bias, scale, is_causal), dropout_p), value)


def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Optional[Tensor] = None) -> Tensor:
    _require_rank("bilinear", weight, 3)
    if input1.shape[:-1] != input2.shape[:-1] or input1.size(-1) != weight.size(1):
        raise RuntimeError(
            f"bilinear: shapes {list(input1.shape)} and {list(input2.shape)} do not fit a weight {list(weight.shape)}"
        )
    mixed = F.linear(input2, weight.flatten(0, 1)).unflatten(-1, weight.shape[:2])
    result = torch.matmul(mixed, input1.unsqueeze(-1)).squeeze(-1)
    if bias is None:
        return result
    _check_bias(bias, weight.size(0), result, "bilinear")
    return result + bias
