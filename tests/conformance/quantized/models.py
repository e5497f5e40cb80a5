"""Quantises these modules, saves them beside this file, and records PyTorch's answers for their cases."""

import io
import sys
import warnings
import zipfile
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.ao import quantization
from torch.utils.mobile_optimizer import optimize_for_mobile

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
import record  # noqa: E402


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(3, 4, 2, bidirectional=True)
        self.gru = nn.GRU(8, 4)
        self.head = nn.Linear(4, 2)

    def forward(self, x: Tensor):
        return self.head(self.gru(self.lstm(x)[0])[0])


class Branches(nn.Module):
    """Its quantised tensors pass through a list and an Optional, which its code says hold plain ones."""

    def __init__(self):
        super().__init__()
        self.left = nn.Conv2d(4, 2, 1)
        self.right = nn.Conv2d(4, 2, 3, padding=(1, 2), dilation=(1, 2), groups=2, padding_mode="reflect")
        self.join, self.skip = nn.quantized.FloatFunctional(), nn.quantized.FloatFunctional()

    def both(self, x: Tensor) -> list[Tensor]:
        return [self.left(x), self.right(x)]

    def merge(self, parts: list[Tensor], residual: Tensor | None) -> Tensor:
        y = self.join.cat(parts, 1)
        if residual is not None:
            y = self.skip.add_relu(y, residual)
        return y

    def forward(self, x: Tensor):
        return self.merge(self.both(x), x)


def convolutional():
    stem = nn.Conv2d(1, 4, 3, (1, 2), (1, 0)), nn.BatchNorm2d(4), nn.ReLU()
    head = nn.MaxPool2d(2, 1), nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Dropout(), nn.Linear(16, 3)
    layers = nn.Sequential(*stem, Branches(), nn.ReLU6(inplace=True), *head).eval()
    return quantization.QuantWrapper(quantization.fuse_modules(layers, ["0", "1", "2"])).eval()


def calibrated(prepared, images):
    for image in images:
        prepared(image)
    return prepared.eval()


def write(name, module, inputs):
    """Leaves out the debugging records, which hold this machine's paths."""
    whole = io.BytesIO()
    torch.jit.save(module.eval(), whole)
    with zipfile.ZipFile(whole) as old, zipfile.ZipFile(HERE / f"{name}.ts", "w") as new:
        for entry in old.infolist():
            if (
                not entry.filename.endswith((".debug_pkl", "serialization_id"))
                and "traced_inputs" not in entry.filename
            ):
                new.writestr(zipfile.ZipInfo(entry.filename), old.read(entry), zipfile.ZIP_DEFLATED)
    parameter = module.forward.schema.arguments[1].name
    record.write(HERE / f"{name}.ts", [{"entry": "forward", "args": {parameter: x}} for x in inputs])


def samples(*shapes):
    """Their ranges differ, so that a scale which examples shared would show."""
    return [(torch.randn(shape) * (4 + 3 * i)).round() / 8 for i, shape in enumerate(shapes)]


def write_dynamic():
    sequences = samples((3, 1, 3), (3, 1, 3), (1, 1, 3), (4, 2, 3))
    by_channel = {nn.Linear: quantization.per_channel_dynamic_qconfig}
    by_channel |= dict.fromkeys([nn.LSTM, nn.GRU], quantization.default_dynamic_qconfig)
    write("dynamic", torch.jit.script(quantization.quantize_dynamic(Recurrent(), by_channel)), sequences)
    halves = quantization.quantize_dynamic(Recurrent(), dtype=torch.float16)
    write("dynamic_float16", torch.jit.freeze(torch.jit.trace(halves, sequences[0])), sequences[:3])


def write_static(images):
    network = convolutional()
    network.qconfig = quantization.get_default_qconfig()
    converted = quantization.convert(calibrated(quantization.prepare(network), images))
    write("static", torch.jit.script(converted), [*images, torch.ones(1, 2, 4, 7)])
    write("static_frozen", torch.jit.freeze(torch.jit.trace(converted, images[0])), images)


def write_fake(images):
    network = quantization.QuantWrapper(nn.Sequential(nn.Conv2d(1, 2, 3, 2), nn.ReLU()))
    network.qconfig = quantization.get_default_qat_qconfig()
    observing = calibrated(quantization.prepare_qat(network), images)
    write("fake", torch.jit.trace(observing, images[0], check_trace=False), images)


def write_mobile(images):
    up = nn.ConvTranspose2d(2, 2, 2, (2, 1), (0, 1), (1, 0))
    head = nn.AdaptiveAvgPool2d(2), nn.Flatten(), nn.Linear(8, 3), nn.Hardtanh(-0.1, 0.2)
    network = nn.Sequential(nn.Conv2d(1, 2, 3, (1, 2), (1, 0)), nn.ReLU(), up, *head).eval()
    write("mobile", optimize_for_mobile(torch.jit.script(network)), images)


def main():
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.backends.quantized.engine = "fbgemm"  # The default engine rounds differently from one CPU to another.
    images = samples((1, 1, 4, 7), (1, 1, 4, 7), (2, 1, 3, 9), (1, 1, 5, 8))
    write_dynamic()
    write_static(images)
    write_fake(images)
    write_mobile(images)


if __name__ == "__main__":
    main()
