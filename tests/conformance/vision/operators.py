import torch
from torchvision import ops


def suppress(boxes, scores, threshold):
    return ops.nms(boxes, scores, threshold)


def suppress_rows(count, classes):
    """Enough boxes for several blocks, in chains where each covers only its neighbours."""
    i = torch.arange(count)
    corners = torch.stack([i % 50 * 2, i // 50 * 3], 1).float()
    kept = ops.batched_nms(torch.cat([corners, corners + 8], 1), (i * 37 % 1201).float(), i // 7 % classes, 0.4)
    return kept.size(0), kept[:5], (kept * torch.arange(kept.size(0))).sum()


def align(x, rois, ratio, aligned):
    return ops.RoIAlign((2, 3), 0.5, ratio, aligned)(x, rois)


def pool(x, rois):
    return ops.roi_pool(x, [rois[:1, 1:], rois[1:, 1:]], (3, 2), 0.5)


def sensitive(x, rois, ratio):
    return ops.ps_roi_align(x, rois, (1, 2), 0.5, ratio), ops.PSRoIPool((2, 1), 0.5)(x, rois)


def deform(x, offset, weight, mask):
    return ops.deform_conv2d(x, offset, weight, weight[:, 0, 0, 0], (2, 1), (1, 0), (1, 2), mask)


def gradients(x, rois, offset, weight, mask):
    leaves = [t.clone().requires_grad_() for t in (x, offset, weight, mask)]
    x = leaves[0]
    results = [align(x, rois, 0, True), pool(x, rois), ops.ps_roi_align(x, rois, (1, 2), 0.5, 2), deform(*leaves)]
    return torch.autograd.grad(sum(result.sin().sum() for result in results), leaves)


def helpers(a, b):
    overlaps = [f(a, b) for f in (ops.box_iou, ops.generalized_box_iou, ops.distance_box_iou, ops.complete_box_iou)]
    formats = [ops.box_convert(a, *pair) for pair in (("xyxy", "cxcywh"), ("cxcywh", "xywh"), ("xywh", "xyxy"))]
    chosen = ops.remove_small_boxes(a, 3), ops.clip_boxes_to_image(a, (5, 7)), ops.masks_to_boxes(a[None] > a.min())
    return overlaps, formats, chosen, ops.box_area(a), ops.box_iou(a, b, "cxcywh")
