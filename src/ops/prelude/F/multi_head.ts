# The function behind nn.MultiheadAttention. Sequences are [length, batch, features].


def _head_projection(
    x: Tensor, part: int, packed: Optional[Tensor], own: Optional[Tensor], bias: Optional[Tensor], separate: bool
) -> Tensor:
    weight = own if separate else packed
    if weight is None:
        raise RuntimeError("multi_head_attention_forward: a projection's weight is missing")
    if not separate:
        weight = weight.chunk(3)[part]
    return F.linear(x if x.dim() == 3 else x.unsqueeze(1), weight, None if bias is None else bias.chunk(3)[part])


# To [batch, heads, length, features of a head].
def _split_heads(x: Tensor, heads: int) -> Tensor:
    return x.unflatten(2, [heads, x.size(2) // heads]).permute(1, 2, 0, 3)


def _key_heads(x: Tensor, heads: int, extra: Optional[Tensor], static: Optional[Tensor], add_zeros: bool) -> Tensor:
    if extra is not None:
        x = torch.cat([x, extra.expand(1, x.size(1), -1)])
    x = _split_heads(x, heads) if static is None else static.unflatten(0, [x.size(1), heads])
    return F.pad(x, [0, 0, 0, 1]) if add_zeros else x


# Here True hides a key. Keys that were added to the sequence are never hidden.
def _hiding_bias(mask: Tensor, query: Tensor, keys: int, added: int) -> Tensor:
    if mask.size(-1) + added != keys:
        raise RuntimeError(f"multi_head_attention_forward: a mask covers {mask.size(-1)} keys of {keys - added}")
    if mask.dtype == torch.bool:
        mask = torch.where(mask, -math.inf, 0.0)
    _require_floating("multi_head_attention_forward", mask.dtype)
    return F.pad(mask.to(query.dtype), [0, added])


def _heads_bias(
    mask: Optional[Tensor], padding: Optional[Tensor], q: Tensor, keys: int, added: int
) -> Optional[Tensor]:
    bias: Optional[Tensor] = None
    if mask is not None:
        bias = _hiding_bias(mask.unflatten(0, q.shape[:2]) if mask.dim() == 3 else mask, q, keys, added)
    if padding is None:
        return bias
    hidden = _hiding_bias(padding, q, keys, added).view(q.size(0), 1, 1, keys)
    return hidden if bias is None else bias + hidden


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Optional[Tensor],
    in_proj_bias: Optional[Tensor],
    bias_k: Optional[Tensor],
    bias_v: Optional[Tensor],
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Optional[Tensor],
    training: bool = True,
    key_padding_mask: Optional[Tensor] = None,
    need_weights: bool = True,
    attn_mask: Optional[Tensor] = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Optional[Tensor] = None,
    k_proj_weight: Optional[Tensor] = None,
    v_proj_weight: Optional[Tensor] = None,
    static_k: Optional[Tensor] = None,
    static_v: Optional[Tensor] = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> Tuple[Tensor, Optional[Tensor]]:
    _require_rank_between("multi_head_attention_forward", query, 2, 3)
    if query.size(-1) != embed_dim_to_check or num_heads < 1 or embed_dim_to_check % num_heads != 0:
        raise RuntimeError(f"multi_head_attention_forward: expected {embed_dim_to_check} features in {num_heads} heads")
    if is_causal and attn_mask is None:
        raise RuntimeError("multi_head_attention_forward: is_causal only describes attn_mask, which is missing")
    q = _head_projection(query, 0, in_proj_weight, q_proj_weight, in_proj_bias, use_separate_proj_weight)
    k = _head_projection(key, 1, in_proj_weight, k_proj_weight, in_proj_bias, use_separate_proj_weight)
    v = _head_projection(value, 2, in_proj_weight, v_proj_weight, in_proj_bias, use_separate_proj_weight)
    q = _split_heads(q, num_heads)
    k = _key_heads(k, num_heads, bias_k, static_k, add_zero_attn)
    v = _key_heads(v, num_heads, bias_v, static_v, add_zero_attn)
    bias = _heads_bias(attn_mask, key_padding_mask, q, k.size(2), int(bias_k is not None) + int(add_zero_attn))
    rate = dropout_p if training else 0.0
    weights: Optional[Tensor] = None
    if need_weights:
        scores = torch.matmul(q / math.sqrt(q.size(-1)), k.transpose(-1, -2))
        shares = F.dropout(torch.softmax(scores if bias is None else scores + bias, -1), rate)
        mixed = torch.matmul(shares, v)
        shares = shares.mean(1) if average_attn_weights else shares
        weights = shares if query.dim() == 3 else shares[0]
    else:
        mixed = F.scaled_dot_product_attention(q, k, v, bias, rate)
    output = F.linear(mixed.permute(2, 0, 1, 3).flatten(2), out_proj_weight, out_proj_bias)
    return output if query.dim() == 3 else output.squeeze(1), weights
