# shellcheck shell=sh
# An in-place operator on a tensor that nothing else can see is fused like any other.
cat > in_place.ts <<'END'
import torch
import torch.nn.functional as F

def unseen(x: Tensor) -> Tensor:
    return (x * 2).relu_()

def seen(x: Tensor) -> Tensor:
    y = x * 2
    part = y[1:]
    y.relu_()
    return part

def narrowed(x: Tensor) -> Tuple[Tensor, int, bool]:
    y = (x * 2)[1:].relu_()
    z = (x * 2).add_(x.double())
    return y, y.storage_offset(), z.dtype == torch.float32

def normalized(x: Tensor, mean: Tensor) -> Tensor:
    return F.batch_norm(x, mean, mean)
END

gives 0 'tensor([2., 0.])' tsi run in_place.ts --entry unseen 'x=[1.0, -2.0]' --stats stats.json
holds test "$(statistic kernel_calls)" = 1
gives 0 'tensor([0.])' tsi run in_place.ts --entry seen 'x=[1.0, -2.0]'
gives 0 '(tensor([0.]), 1, True)' tsi run in_place.ts --entry narrowed 'x=[1.0, -2.0]'

# A batch norm scales and shifts in one pass.
echo '{"x": [[1.0]]}' > one.jsonl
tsi batch in_place.ts --entry normalized 'mean=[1.0]' --examples one.jsonl --emit > emitted
holds grep -q 'prim.fused\[t0 = mul(a., a.); add(t0, a.)\]' emitted
