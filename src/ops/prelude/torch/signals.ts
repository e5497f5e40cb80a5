# Windows that need a Bessel function, and the short-time Fourier transform and its inverse.


# exp(-x) I0(x) for x >= 0, in float64: the power series up to 20, and the asymptotic series beyond.
def _scaled_bessel(x: Tensor) -> Tensor:
    near, far = torch.ones_like(x), torch.ones_like(x)
    # Each series stays in its own range, where its slope is finite too.
    small, large = x.clamp_max(20.0), x.clamp_min(20.0)
    quarter_square = small * small / 4
    for k in range(40, 0, -1):
        near = 1 + near * quarter_square / (k * k)
    for k in range(25, 0, -1):
        far = 1 + far * ((2 * k - 1) * (2 * k - 1) / (8 * k)) / large
    return torch.where(x <= 20, near * torch.exp(-x), far / torch.sqrt(2 * math.pi * large))


def i0(self: Tensor) -> Tensor:
    x = _real_double(self).abs()
    return _cast(_scaled_bessel(x) * x.exp(), _real_dtype(self))


def kaiser_window(
    window_length: int,
    periodic: bool = True,
    beta: float = 12.0,
    *,
    dtype: Optional[dtype] = None,
    layout: Optional[int] = None,
    device: Optional[device] = None,
    pin_memory: Optional[bool] = None,
    requires_grad: bool = False,
) -> Tensor:
    stored = _dtype_or(dtype, torch.float32)
    offsets = 2 * _window_phases("kaiser_window", window_length, periodic, stored, device) - 1
    return _cast(torch.i0(beta * (1 - offsets * offsets).sqrt()) / torch.i0(offsets.new_full([], beta)), stored)


# Centred in n_fft samples.
def _frame_window(name: str, window: Optional[Tensor], win_length: Optional[int], n_fft: int, model: Tensor) -> Tensor:
    width = n_fft if win_length is None else win_length
    if window is None:
        window = model.new_ones([width])
    if width < 1 or width > n_fft or window.shape != [width]:
        raise RuntimeError(f"{name}: the window must have win_length ({width}) samples, from 1 to n_fft ({n_fft})")
    before = (n_fft - width) // 2
    return F.pad(window, [before, n_fft - width - before])


def stft(
    self: Tensor,
    n_fft: int,
    hop_length: Optional[int] = None,
    win_length: Optional[int] = None,
    window: Optional[Tensor] = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: Optional[bool] = None,
    return_complex: Optional[bool] = None,
    align_to_window: Optional[bool] = None,
) -> Tensor:
    is_complex = self.is_complex() or (window is not None and window.is_complex())
    if return_complex is None and not is_complex:
        raise RuntimeError("stft: return_complex must be given for a real input")
    if center and align_to_window is not None:
        raise RuntimeError("stft: align_to_window needs center=False")
    _require_floating("stft", self.real.dtype)
    _require_rank_between("stft", self, 1, 2)
    weights = _frame_window("stft", window, win_length, n_fft, self.real)
    signal = F.pad(self.unsqueeze(0), [n_fft // 2, n_fft // 2], pad_mode)[0] if center else self
    if align_to_window is not None and align_to_window and win_length is not None:
        signal = F.pad(signal, [(n_fft - win_length) // 2, (n_fft - win_length + 1) // 2])
    frames = _fourier_operand(signal.unfold(-1, n_fft, n_fft // 4 if hop_length is None else hop_length) * weights)
    if is_complex and onesided is not None and onesided:
        raise RuntimeError("stft: a complex input has no one-sided transform")
    if is_complex or (onesided is not None and not onesided):
        spectrum = _whole_spectrum(frames, None, -1, int(normalized), False).mT
    else:
        spectrum = _transform_reals(frames, int(normalized)).mT
    return spectrum if return_complex is None or return_complex else torch.view_as_real(spectrum)


# As archives call it, after they have padded the signal.
def stft(
    self: Tensor,
    n_fft: int,
    hop_length: Optional[int],
    win_length: Optional[int],
    window: Optional[Tensor],
    normalized: bool,
    onesided: Optional[bool],
    return_complex: Optional[bool] = None,
    align_to_window: Optional[bool] = None,
) -> Tensor:
    return self.stft(
        n_fft, hop_length, win_length, window, False, "constant", normalized, onesided, return_complex, align_to_window
    )


# Sums [..., frames, n_fft] into a signal. The pieces of one hop's length do not overlap, so each is one addition.
def _overlap_frames(frames: Tensor, hop: int) -> Tensor:
    count, width = frames.size(-2), frames.size(-1)
    pieces = (width + hop - 1) // hop
    hops = frames.new_zeros(frames.shape[:-2] + [count + pieces - 1, hop])
    for piece in range(pieces):
        part = frames[..., piece * hop : (piece + 1) * hop]
        hops[..., piece : piece + count, : part.size(-1)].add_(part)
    return hops.flatten(-2)[..., : width + hop * (count - 1)]


def istft(
    self: Tensor,
    n_fft: int,
    hop_length: Optional[int] = None,
    win_length: Optional[int] = None,
    window: Optional[Tensor] = None,
    center: bool = True,
    normalized: bool = False,
    onesided: Optional[bool] = None,
    length: Optional[int] = None,
    return_complex: bool = False,
) -> Tensor:
    _require_rank_between("istft", self, 2, 3)
    if not self.is_complex():
        raise RuntimeError(f"istft: needs a complex spectrogram, but got {self.dtype}")
    is_half = self.size(-2) != n_fft if onesided is None else onesided
    if self.size(-2) != (n_fft // 2 + 1 if is_half else n_fft) or self.numel() == 0 or (is_half and return_complex):
        raise RuntimeError(f"istft: a spectrogram of shape {list(self.shape)} does not fit these arguments")
    weights = _frame_window("istft", window, win_length, n_fft, self.real)
    if weights.is_complex() and not return_complex:
        raise RuntimeError("istft: a complex window needs return_complex=True")
    norm = 1 if normalized else 2
    if return_complex:
        frames = _transform_complex(self.mT, norm, True)
    else:
        frames = _restore_reals(self.mT[..., : n_fft // 2 + 1], norm, n_fft)
    hop = n_fft // 4 if hop_length is None else hop_length
    if hop < 1 or hop > (n_fft if win_length is None else win_length):
        raise RuntimeError(f"istft: hop_length must be from 1 to win_length, got {hop}")
    signal = _overlap_frames(frames * weights, hop)
    envelope = _overlap_frames(weights.square().expand(self.size(-1), n_fft), hop)
    start = n_fft // 2 if center else 0
    end = envelope.size(0) - start if length is None else start + length
    if bool((envelope[start:end].abs() < 1e-11).any()):
        raise RuntimeError("istft: the windows leave some samples uncovered")
    signal = signal[..., start:end] / envelope[start:end]
    return F.pad(signal, [0, end - start - signal.size(-1)])
