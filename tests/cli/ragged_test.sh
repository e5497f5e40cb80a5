# shellcheck shell=sh
# Element-wise work on ragged tensors gives the same bytes whether or not they can be taken as one span.
cat > packed.ts <<'END'
import torch

def forward(n: int, rows: int) -> List[Tuple[Tensor, List[int]]]:
    x = torch.arange(n * rows * 3.0).view(n, rows, 3) / 7 - 1
    row = torch.tensor([0.5, -2.0, 3.0])
    kept = x.tanh()
    results = [
        (kept * x + 1).exp(),
        kept,
        x * row + row.view(1, 1, 3),
        x + torch.ones(2, 1, 1, 1),
        x * row.view(3, 1, 1)[:1].double(),
        x - torch.arange(6.0)[::2],
        torch.where(x > row, x.half(), 0.25),
        (x * 9).long() + 2,
        x.transpose(0, 1).sin(),
        x[1:].cos(),
        x[:, :, :2] * 2,
        x + x[:1],
        x.flatten() * n,
        x * torch.arange(2.0).view(2, 1),
    ]
    return [(y, list(y.stride())) for y in results]
END

same_as_alone() {
    printf '{"n": %s, "rows": %s}\n' "$@" > sizes.jsonl
    tsi batch packed.ts --examples sizes.jsonl --batch-size 1 > alone 2> /dev/null
    tsi batch packed.ts --examples sizes.jsonl --batch-size 9 --threads 1 2> /dev/null | cmp - alone
}
holds same_as_alone 1 2 5 2 3 2 40 2
holds test "$(grep -c '^{"result"' alone)" = 4
holds same_as_alone 3 2 0 2 4 2
holds same_as_alone 1 2 2 1 3 5 4 2
holds test "$(grep -c '^{"error"' alone)" = 1

# Threads with no example left join the kernels of a long one, which changes no bit of it.
cat > uneven.ts <<'END'
import torch
import torch.nn.functional as F

def forward(turns: int) -> Tensor:
    x, filters = torch.randn(1, 40, 20, 23), torch.randn(40, 40, 3, 3) / 19
    for _ in range(turns):
        x = F.conv2d(x, filters, padding=1).tanh()
    return x.sum([2, 3])
END
printf '{"turns": %s}\n' 1 60 2 > turns.jsonl
tsi batch uneven.ts --examples turns.jsonl --threads 1 > alone
holds test "$(grep -c '^{"result"' alone)" = 3
for threads in 2 7; do
    tsi batch uneven.ts --examples turns.jsonl --threads $threads --batch-size 1 > shared
    holds cmp shared alone
done
