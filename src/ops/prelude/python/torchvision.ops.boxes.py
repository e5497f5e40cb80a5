"""Upright boxes, which are (left, top, right, bottom) unless a format is named."""

import math

import _tsi
import torch

_op = _tsi.operator


def nms(boxes, scores, iou_threshold):
    return _op("_nms")(boxes, scores, float(iou_threshold))


def batched_nms(boxes, scores, idxs, iou_threshold):
    return _op("_batched_nms")(boxes, scores, idxs, float(iou_threshold))


def remove_small_boxes(boxes, min_size):
    return (boxes[:, 2:] - boxes[:, :2] >= min_size).all(1).nonzero().squeeze(1)


def clip_boxes_to_image(boxes, size):
    across, down = boxes[..., 0::2].clamp(0, size[1]), boxes[..., 1::2].clamp(0, size[0])
    return torch.stack([across, down], -1).flatten(-2)


def masks_to_boxes(masks):
    boxes = torch.zeros(masks.size(0), 4, device=masks.device)
    for i in range(masks.size(0) if masks.numel() > 0 else 0):
        points = masks[i].nonzero().flip(1)
        boxes[i] = torch.cat([points.amin(0), points.amax(0)])
    return boxes


def _check_format(fmt):
    if fmt in ("xywhr", "cxcywhr", "xyxyxyxy"):
        raise NotImplementedError(f"the format '{fmt}' of rotated boxes is not supported")
    if fmt not in ("xyxy", "xywh", "cxcywh"):
        raise ValueError(f"a box's format must be 'xyxy', 'xywh' or 'cxcywh', got '{fmt}'")


def _corners(boxes, fmt):
    _check_format(fmt)
    first, second = boxes[..., :2], boxes[..., 2:]
    if fmt == "cxcywh":
        return first - second / 2, first + second / 2
    return first, first + second if fmt == "xywh" else second


def box_convert(boxes, in_fmt, out_fmt):
    low, high = _corners(boxes, in_fmt)
    _check_format(out_fmt)
    if in_fmt == out_fmt:
        return boxes.clone()
    return torch.cat([(low + high) / 2 if out_fmt == "cxcywh" else low, high if out_fmt == "xyxy" else high - low], -1)


def _widened(x):
    """Areas would overflow a narrow dtype."""
    return x.to(torch.promote_types(x.dtype, torch.float32 if x.is_floating_point() else torch.int32))


def _area(sides):
    return sides[..., 0] * sides[..., 1]


def box_area(boxes, fmt="xyxy"):
    _check_format(fmt)
    boxes = _widened(boxes)
    return _area(boxes[..., 2:] - boxes[..., :2] if fmt == "xyxy" else boxes[..., 2:])


def _pairs(boxes1, boxes2):
    return boxes1.unsqueeze(-2), boxes2.unsqueeze(-3)


def _common_and_union(a, b, fmt="xyxy"):
    (low_a, high_a), (low_b, high_b) = _corners(a, fmt), _corners(b, fmt)
    common = _area(_widened(torch.minimum(high_a, high_b) - torch.maximum(low_a, low_b)).clamp(min=0))
    return common, box_area(a, fmt) + box_area(b, fmt) - common


def _hull_sides(a, b):
    return _widened(torch.maximum(a[..., 2:], b[..., 2:]) - torch.minimum(a[..., :2], b[..., :2])).clamp(min=0)


def box_iou(boxes1, boxes2, fmt="xyxy"):
    common, union = _common_and_union(*_pairs(boxes1, boxes2), fmt)
    return common / union


def generalized_box_iou(boxes1, boxes2):
    a, b = _pairs(boxes1, boxes2)
    common, union = _common_and_union(a, b)
    hull = _area(_hull_sides(a, b))
    return common / union - (hull - union) / hull


def distance_box_iou(boxes1, boxes2, eps=1e-7):
    a, b = _pairs(_widened(boxes1), _widened(boxes2))
    between_centres = (a[..., :2] + a[..., 2:]) / 2 - (b[..., :2] + b[..., 2:]) / 2
    penalty = between_centres.square().sum(-1) / (_hull_sides(a, b).square().sum(-1) + eps)
    return box_iou(_widened(boxes1), _widened(boxes2)) - penalty


def _diagonal_angle(boxes):
    return torch.atan((boxes[..., 2] - boxes[..., 0]) / (boxes[..., 3] - boxes[..., 1]))


def complete_box_iou(boxes1, boxes2, eps=1e-7):
    boxes1, boxes2 = _widened(boxes1), _widened(boxes2)
    a, b = _pairs(boxes1, boxes2)
    mismatch = (_diagonal_angle(a) - _diagonal_angle(b)).square() * (4 / math.pi**2)
    share = (mismatch / (1 - box_iou(boxes1, boxes2) + mismatch + eps)).detach()
    return distance_box_iou(boxes1, boxes2, eps) - share * mismatch
