# shellcheck shell=sh
# A program is compiled for its arguments' dtypes and ranks, and for the sizes of those that are shared.
cat > layers.ts <<'END'
import torch
import torch.nn.functional as F

def gated(x: Tensor, y: Tensor) -> Tensor:
    return F.silu(x) * y

def stacked(x: Tensor, w: Dict[str, Tensor]) -> Tensor:
    for i in range(2):
        x = F.layer_norm(F.linear(x, w[f"{i}.weight"]), [2], w[f"{i}.scale"])
    return x

def described(x: Tensor) -> str:
    return f"{x.dtype} {x.dim()} {x.is_floating_point()}"

def reshaped(x: Tensor, n: int) -> int:
    y = x + 1
    same = y
    if n > 0:
        same.unsqueeze_(0)
    return y.dim()

def listed(x: Tensor, n: int) -> Tuple[int, int, int]:
    sizes = [x.dim()]
    same, held = sizes, [sizes]
    for _ in range(n):
        same.append(7)
    before = len(sizes)
    if n == 1:
        held[0][0] = 5
    return before, sizes[0], sizes[-1]

def left_early(x: Tensor, n: int) -> int:
    ranks = [x.dim()]
    for i in range(3):
        if i == n:
            break
        ranks[0] += 1
    return ranks[0]

def promoted(x: Tensor, n: int) -> bool:
    items = [x]
    for i in range(n):
        items.append(items[-1].double() if i == 1 else items[-1])
    return items[-1].dtype == torch.float32

def untaken(x: Tensor, n: int) -> int:
    return len([x.dim()] * 200000000) if n > 0 else 0
END

emit() {
    tsi batch layers.ts --examples examples.jsonl --emit --entry "$@" > emitted
}
results() {
    tsi batch layers.ts --examples examples.jsonl --entry "$@" | sed 's/^{"result": //; s/}$//' | tr '\n' ' '
}

echo '{"x": [1.0], "y": [2.0]}' > examples.jsonl
emit gated
gives 1 0 grep -c '^ *split' emitted
gives 0 1 grep -c 'prim.fused' emitted

echo '{"x": [[1.0, 2.0]]}' > examples.jsonl
square='[[1.0, 0.0], [0.0, 1.0]]'
emit stacked "w={\"0.weight\": $square, \"0.scale\": [1.0, 2.0], \"1.weight\": $square, \"1.scale\": [1.0, 2.0]}"
gives 1 0 grep -c 'raise\|dtype' emitted

# More signatures than get a program of their own.
for tensor in 'float32 [1]' 'int64 [1]' 'float32 []' 'bool [1,1]' 'float64 [1]' 'int32 [1,1,1]' 'float32 [1]'; do
    printf '{"x": {"dtype": "%s", "shape": %s, "data": [1]}}\n' "${tensor% *}" "${tensor#* }"
done > examples.jsonl
gives 0 '"torch.float32 1 True" "torch.int64 1 False" "torch.float32 0 True" "torch.bool 2 False" '\
'"torch.float64 1 True" "torch.int32 3 False" "torch.float32 1 True" ' results described

printf '{"x": [1.0], "n": %s}\n' 0 1 2 > examples.jsonl
gives 0 '1 2 2 ' results reshaped
gives 0 '[1, 1, 1] [2, 5, 7] [3, 1, 7] ' results listed
gives 0 '1 2 3 ' results left_early
gives 0 'true true false ' results promoted
gives 0 0 tsi run layers.ts --entry untaken 'x=[1.0]' n=0 --stats stats.json
