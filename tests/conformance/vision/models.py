"""Saves a small detector's head beside this file, and records torchvision's answers for it and for operators.py."""

import sys
from pathlib import Path

import torch
import torchvision  # noqa: F401 (registers the operators)
from torch import Tensor, nn
from torch.export import Dim

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))
import record  # noqa: E402


class Head(nn.Module):
    """Calls the operators directly, so that the saved files hold none of torchvision's code."""

    def __init__(self):
        super().__init__()
        self.weight, self.bias = nn.Parameter(numbers(2, 2, 1, 1)), nn.Parameter(numbers(2))

    def forward(self, x: Tensor, rois: Tensor, scores: Tensor):
        x = torch.ops.torchvision.deform_conv2d(x, self.weight, x, x, self.bias, 1, 1, 0, 0, 1, 1, 1, 1, False)
        return (
            torch.ops.torchvision.nms(rois[:, 1:], scores, 0.2),
            torch.ops.torchvision.roi_align(x, rois, 0.5, 1, 2, 2, False),
            torch.ops.torchvision.roi_pool(x, rois, 0.5, 2, 1),
            torch.ops.torchvision.ps_roi_align(x, rois, 0.5, 1, 2, 2),
            torch.ops.torchvision.ps_roi_pool(x, rois, 0.5, 2, 1),
        )


def numbers(*shape):
    return torch.randn(shape).round(decimals=2)


def boxes(count):
    """Some reach outside the images."""
    corners = torch.rand(count, 2) * 10 - 3
    return torch.cat([corners, corners + torch.rand(count, 2) * 9 + 0.5], 1).round(decimals=1)


def regions(count):
    return torch.cat([torch.randint(2, (count, 1)), boxes(count)], 1)


def deforming(height, width, sets=2):
    size = (height + 2) // 2, width - 2
    offset, mask = numbers(2, 8 * sets, *size), numbers(2, 4 * sets, *size)
    return {"x": numbers(2, 2, height, width), "offset": offset, "weight": numbers(4, 1, 2, 2), "mask": mask}


def operator_cases():
    for count in (0, 1, 9, 30):
        yield "suppress", {"boxes": boxes(count), "scores": numbers(count).round(), "threshold": 0.2}
    for threshold in (0.3, 0.5):  # The overlaps are these, in float32.
        touching = torch.tensor([[0.0, 0, 10, 1], [0, 0, 3, 1], [5, 0, 10, 1]])
        yield "suppress", {"boxes": touching, "scores": torch.tensor([3.0, 2, 1]), "threshold": threshold}
    yield "suppress", {"boxes": boxes(3), "scores": numbers(2), "threshold": 0.5}
    for count, classes in ((0, 1), (400, 1), (300, 3), (1100, 2)):
        yield "suppress_rows", {"count": count, "classes": classes}
    odd = torch.tensor([[0.0, 3, 3, 3, 3], [1, 7, 6, 1, 1], [1, 30, 30, 40, 40], [0, -1, -3, 5, 7]])
    for rois, ratio, aligned in ((regions(0), 2, False), (regions(3), 2, True), (regions(5), 0, False), (odd, 0, True)):
        x = numbers(2, 2, 3 + len(rois) % 2, 5)
        yield "align", {"x": x, "rois": rois, "ratio": ratio, "aligned": aligned}
        yield "pool", {"x": x, "rois": rois}
        yield "sensitive", {"x": torch.cat([x, x.flip(3)], 1), "rois": rois, "ratio": ratio}
    yield "align", {"x": numbers(1, 1, 2, 2), "rois": boxes(2), "ratio": 2, "aligned": False}
    yield "sensitive", {"x": numbers(2, 3, 2, 2), "rois": regions(1), "ratio": 2}
    yield "deform", deforming(3, 4)
    yield "deform", deforming(2, 3, 1) | {"mask": None}
    yield "deform", deforming(2, 3) | {"x": numbers(2, 2, 2, 4)}
    for height, count in ((3, 3), (2, 2)):
        yield "gradients", deforming(height, 4) | {"rois": regions(count)}
    for first, second in ((boxes(3), boxes(2)), (boxes(2).mul(3).short(), boxes(1).mul(3).short())):
        yield "helpers", {"a": first, "b": second}


def main():
    torch.manual_seed(0)
    record.write(HERE / "operators.py", [{"entry": entry, "args": args} for entry, args in operator_cases()])
    head = Head().eval()
    examples = [{"x": numbers(2, 2, 4, 5), "rois": regions(n), "scores": numbers(n)} for n in (4, 2, 3)]
    record.write_model(HERE / "scripted.ts", torch.jit.save, torch.jit.script(head), examples)
    count = Dim("count")
    program = torch.export.export(head, tuple(examples[0].values()), dynamic_shapes=[None, {0: count}, {0: count}])
    record.write_model(HERE / "exported.pt2", torch.export.save, program, examples)


if __name__ == "__main__":
    main()
