# The operators that F.interpolate calls in archives. Each has two forms: with a size or a list of factors, and with a
# size and, for each dimension, the factor that it came from. In the second, `scales` is the first of those.


def _upsample(
    input: Tensor,
    output_size: Optional[List[int]],
    scales: Optional[List[float]],
    later_scales: List[Optional[float]],
    mode: str,
    align_corners: Optional[bool] = None,
    antialias: bool = False,
) -> Tensor:
    rank = len(later_scales) + 1
    _require_rank("upsample", input, rank + 2)
    _check_resize_mode(input, mode, align_corners, antialias)
    sizes = _resized_sizes(input, None, scales) if output_size is None else output_size
    factors = [0.0] * rank if scales is None else _resize_factors(input, scales)
    if output_size is not None:
        factors = factors[:1] + [0.0 if scale is None else scale for scale in later_scales]
    return _resize_all(input, sizes, factors, mode, align_corners is not None and align_corners, antialias)


def upsample_nearest1d(input: Tensor, output_size: Optional[List[int]], scales: Optional[List[float]] = None) -> Tensor:
    return _upsample(input, output_size, scales, [], "nearest")


def upsample_nearest2d(
    input: Tensor,
    output_size: Optional[List[int]],
    scales: Optional[List[float]] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_w], "nearest")


def upsample_nearest3d(
    input: Tensor,
    output_size: Optional[List[int]],
    scales: Optional[List[float]] = None,
    scales_h: Optional[float] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_h, scales_w], "nearest")


@public
def _upsample_nearest_exact1d(
    input: Tensor, output_size: Optional[List[int]], scales: Optional[List[float]] = None
) -> Tensor:
    return _upsample(input, output_size, scales, [], "nearest-exact")


@public
def _upsample_nearest_exact2d(
    input: Tensor,
    output_size: Optional[List[int]],
    scales: Optional[List[float]] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_w], "nearest-exact")


@public
def _upsample_nearest_exact3d(
    input: Tensor,
    output_size: Optional[List[int]],
    scales: Optional[List[float]] = None,
    scales_h: Optional[float] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_h, scales_w], "nearest-exact")


def upsample_linear1d(
    input: Tensor, output_size: Optional[List[int]], align_corners: bool, scales: Optional[List[float]] = None
) -> Tensor:
    return _upsample(input, output_size, scales, [], "linear", align_corners)


def upsample_bilinear2d(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scales: Optional[List[float]] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_w], "bilinear", align_corners)


@public
def _upsample_bilinear2d_aa(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scales: Optional[List[float]] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_w], "bilinear", align_corners, True)


def upsample_bicubic2d(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scales: Optional[List[float]] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_w], "bicubic", align_corners)


@public
def _upsample_bicubic2d_aa(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scales: Optional[List[float]] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_w], "bicubic", align_corners, True)


def upsample_trilinear3d(
    input: Tensor,
    output_size: Optional[List[int]],
    align_corners: bool,
    scales: Optional[List[float]] = None,
    scales_h: Optional[float] = None,
    scales_w: Optional[float] = None,
) -> Tensor:
    return _upsample(input, output_size, scales, [scales_h, scales_w], "trilinear", align_corners)
