# Fake quantisation as prepare_qat() leaves it: one operator that tracks a range, and rounds to the grid that fits it.


def _track(running: Tensor, seen: Tensor, rate: float) -> None:
    running.copy_(torch.where(running.isinf(), seen, running + rate * (seen - running)))


def _observed_grid(low: Tensor, high: Tensor, least: int, most: int, symmetric: bool) -> Tuple[Tensor, Tensor]:
    if not symmetric:
        return _fitted_grid(low, high, least, most)
    straddles, half = (low < 0) & (high > 0), (most - least) // 2
    step = torch.maximum(low / -(half + 1), high / half)
    start, end = torch.where(straddles, step * -(half + 1), low), torch.where(straddles, step * half, high)
    scale, zero_point = _fitted_grid(start, end, least, most)
    return scale, torch.where(straddles, _float32_like((least + most) / 2, low).round(), zero_point)


def _observe_and_fake_quantize(
    x: Tensor,
    observer_on: Tensor,
    fake_quant_on: Tensor,
    low: Tensor,
    high: Tensor,
    scale: Tensor,
    zero_point: Tensor,
    rate: float,
    least: int,
    most: int,
    axis: int,
    by_channel: bool,
    symmetric: bool,
) -> Tensor:
    if by_channel and axis != 0:
        raise RuntimeError("fused_moving_avg_obs_fake_quant: the channels must be dimension 0")
    if by_channel and low.numel() == 0:
        low.resize_([x.size(0)]).fill_(math.inf)
        high.resize_([x.size(0)]).fill_(-math.inf)
        scale.resize_([x.size(0)])
        zero_point.resize_([x.size(0)])
    if bool(observer_on):
        rows = x.detach().reshape([x.size(0), -1]) if by_channel else x.detach().flatten()
        _track(low, rows.amin([-1]), rate)
        _track(high, rows.amax([-1]), rate)
    if not bool(fake_quant_on):
        return x.clone()
    step, zero = _observed_grid(low, high, least, most, symmetric)
    scale.copy_(step)
    zero_point.copy_(zero)
    if by_channel:
        return torch.fake_quantize_per_channel_affine(x, step, zero, axis, least, most)
    return _fake_quantized(x, step.reshape([]), zero.reshape([]), least, most)
