# Non-maximum suppression. Boxes are the columns of a [4, count] tensor here, so that each coordinate is contiguous.


# Whether each of `first` overlaps each of `second` by more than the threshold.
def _overlapping(first: Tensor, second: Tensor, threshold: float) -> Tensor:
    a, b = first.unsqueeze(2), second.unsqueeze(1)
    area_a, area_b = (a[2] - a[0]) * (a[3] - a[1]), (b[2] - b[0]) * (b[3] - b[1])
    width = (torch.minimum(a[2], b[2]) - torch.maximum(a[0], b[0])).relu()
    common = width * (torch.minimum(a[3], b[3]) - torch.maximum(a[1], b[1])).relu()
    ratio = common / (area_a + area_b - common)
    # The threshold has more digits than the ratio, so one that equals it after rounding may still be above it.
    rounded = float(prim.full([], threshold, ratio.dtype, None))
    return ratio >= rounded if rounded > threshold else ratio > rounded


# The places of the boxes that no earlier survivor overlaps. Each turn settles at least one more box, and most
# settle together, so this takes a few turns where going box by box would take one for each.
def _surviving_boxes(boxes: Tensor, threshold: float) -> Tensor:
    threatens = _overlapping(boxes, boxes, threshold).triu(1)
    alive = ~threatens.any(0)
    while True:
        revised = ~(threatens & alive.unsqueeze(1)).any(0)
        if not bool((revised != alive).any()):
            break
        alive = revised
    return alive.nonzero().squeeze(1)


def _nms(dets: Tensor, scores: Tensor, iou_threshold: float) -> Tensor:
    if dets.dim() != 2 or dets.size(1) != 4 or scores.dim() != 1 or scores.size(0) != dets.size(0):
        raise RuntimeError(f"nms: expected [n, 4] boxes and n scores, got {list(dets.shape)} and {list(scores.shape)}")
    _require_floating("nms", dets.dtype)
    _require_same_dtype("nms", dets, scores)
    boxes = _working(dets.detach()).t().contiguous()
    waiting = scores.detach().argsort(dim=0, descending=True, stable=True)
    kept = waiting[:0].clone()
    # The best boxes are settled a block at a time, so memory grows with the number of boxes and not with its square.
    block = 128
    while waiting.size(0) > 0:
        best, waiting = waiting[:block], waiting[block:]
        best = best.index_select(0, _surviving_boxes(boxes.index_select(1, best), iou_threshold))
        kept = torch.cat([kept, best])
        covered = _overlapping(boxes.index_select(1, best), boxes.index_select(1, waiting), iou_threshold).any(0)
        waiting = waiting[~covered]
    return kept


def _batched_nms(boxes: Tensor, scores: Tensor, classes: Tensor, iou_threshold: float) -> Tensor:
    if boxes.numel() == 0:
        return prim.iota(0, boxes.device)
    # Moving the classes apart rounds the coordinates, so it is done at just the sizes where torchvision's CPU does.
    if boxes.numel() <= 4000:
        shifts = classes.to(boxes.dtype) * (boxes.max() + 1)
        return _nms(boxes + shifts.unsqueeze(1), scores, iou_threshold)
    kept, present = prim.iota(0, boxes.device), torch.unique(classes)
    for i in range(present.size(0)):
        members = (classes == present[i]).nonzero().squeeze(1)
        kept = torch.cat([kept, members[_nms(boxes[members], scores[members], iou_threshold)]])
    kept = kept.sort()[0]
    return kept[scores[kept].argsort(dim=0, descending=True, stable=True)]
