# The fused operators that transformer layers choose when no gradient is needed. Sequences are [batch, length, features].


# Any value but zero hides a key. The types are 0 for [length, length], 1 for [batch, length], and 2 for any other.
def _hidden_keys(mask: Tensor, mask_type: Optional[int]) -> Tensor:
    if mask.dim() == 2 and mask_type is not None and mask_type == 1:
        return (mask != 0).unsqueeze(1).unsqueeze(1)
    return mask != 0


def _projected_heads(x: Tensor, weight: Tensor, bias: Tensor, part: int, heads: int) -> Tensor:
    _require_rank("multi-head attention", x, 3)
    return F.linear(x, weight.chunk(3)[part], bias.chunk(3)[part]).unflatten(2, [heads, -1]).transpose(1, 2)


# Without need_weights, the second result is empty.
@public
def _native_multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim: int,
    num_head: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    proj_weight: Tensor,
    proj_bias: Tensor,
    mask: Optional[Tensor] = None,
    need_weights: bool = True,
    average_attn_weights: bool = True,
    mask_type: Optional[int] = None,
) -> Tuple[Tensor, Tensor]:
    if query.size(-1) != embed_dim:
        raise RuntimeError(f"multi-head attention: expected {embed_dim} features, got {query.size(-1)}")
    q = _projected_heads(query, qkv_weight, qkv_bias, 0, num_head)
    k = _projected_heads(key, qkv_weight, qkv_bias, 1, num_head)
    v = _projected_heads(value, qkv_weight, qkv_bias, 2, num_head)
    hidden = None if mask is None else _hidden_keys(mask, mask_type)
    if need_weights:
        scores = torch.matmul(q / math.sqrt(q.size(-1)), k.transpose(-1, -2))
        weights = torch.softmax(scores if hidden is None else torch.where(hidden, -math.inf, scores), -1)
        mixed = torch.matmul(weights, v)
        weights = weights.mean(1) if average_attn_weights else weights
    else:
        weights = query.new_zeros([0])
        mixed = F.scaled_dot_product_attention(q, k, v, None if hidden is None else ~hidden)
        if hidden is not None:
            mixed = torch.where(hidden.all(-1, True), math.nan, mixed)
    return F.linear(mixed.transpose(1, 2).flatten(2), proj_weight, proj_bias), weights


@public
def _transformer_encoder_layer_fwd(
    src: Tensor,
    embed_dim: int,
    num_heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    proj_weight: Tensor,
    proj_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    eps: float,
    norm_weight_1: Tensor,
    norm_bias_1: Tensor,
    norm_weight_2: Tensor,
    norm_bias_2: Tensor,
    ffn_weight_1: Tensor,
    ffn_bias_1: Tensor,
    ffn_weight_2: Tensor,
    ffn_bias_2: Tensor,
    mask: Optional[Tensor] = None,
    mask_type: Optional[int] = None,
) -> Tensor:
    if src.numel() == 0:
        return src.clone()
    x = F.layer_norm(src, [embed_dim], norm_weight_1, norm_bias_1, eps) if norm_first else src
    attended, _ = torch._native_multi_head_attention(
        x, x, x, embed_dim, num_heads, qkv_weight, qkv_bias, proj_weight, proj_bias, mask, False, True, mask_type
    )
    residual = attended + src
    if norm_first:
        x = F.layer_norm(residual, [embed_dim], norm_weight_2, norm_bias_2, eps)
    else:
        residual = F.layer_norm(residual, [embed_dim], norm_weight_1, norm_bias_1, eps)
        x = residual
    x = F.linear(x, ffn_weight_1, ffn_bias_1)
    x = F.linear(F.gelu(x) if use_gelu else x.relu(), ffn_weight_2, ffn_bias_2) + residual
    return x if norm_first else F.layer_norm(x, [embed_dim], norm_weight_2, norm_bias_2, eps)
