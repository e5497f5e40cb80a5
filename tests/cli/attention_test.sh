# shellcheck shell=sh
# Grouped-query attention reads its keys and values where they lie, with the bits of attention on copies.
cat > grouped.ts <<'END'
import torch
import torch.nn.functional as F

def numbers(shape: List[int], half: bool) -> Tensor:
    return torch.randn(shape).to(torch.bfloat16 if half else torch.float32)

def forward(batch: List[int], queries: int, keys: int, half: bool, copied: bool) -> Tensor:
    q = numbers(batch + [6, queries, 8], half)
    k, v = numbers(batch + [2, keys, 8], half), numbers(batch + [2, keys, 5], half)
    mask = numbers([6, 1, keys], half)
    if copied:
        heads = torch.arange(6) // 3
        return F.scaled_dot_product_attention(q, k.index_select(-3, heads), v.index_select(-3, heads), mask)
    return F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=True)

def alone(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(q, k, v, enable_gqa=True)

def interleaved(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return F.scaled_dot_product_attention(q, k.repeat_interleave(2, -3), v.repeat_interleave(2, -3))
END

printf '{"queries": %s, "keys": %s}\n' 1 4 1 19 2 7 30 3 30 3 > lengths.jsonl
for batch in '[]' '[1]' '[2]' '[2, 3]'; do
    for half in false true; do
        set -- batch grouped.ts "batch=$batch" half=$half --examples lengths.jsonl
        tsi "$@" copied=true > expected
        tsi "$@" copied=false > results
        holds test "$(grep -c '^{"result"' results)" = 5
        holds cmp results expected
    done
done

launches() {
    tsi run grouped.ts --entry "${3:-alone}" "q=$1" "k=$2" "v=$2" --stats stats.json > /dev/null && statistic kernel_calls
}
query='[[[1.0, 2.0]], [[3.0, 4.0]], [[5.0, 6.0]], [[7.0, 8.0]]]'
key='[[[1.0, 0.0], [0.0, 1.0]], [[2.0, 0.0], [0.0, 2.0]]]'
gives 0 1 launches "$query" "$key"
gives 0 1 launches "[$query]" "[$key]"
gives 0 1 launches "$query" "$key" interleaved
gives 0 "$(tsi run grouped.ts --entry alone "q=$query" "k=$key" "v=$key")" \
    tsi run grouped.ts --entry interleaved "q=$query" "k=$key" "v=$key"
