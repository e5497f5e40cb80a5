# Loops over a few numbers run as circuits. tests/random/loops.py compares their results.
cat > loops.ts <<'END'
import torch

def collatz(n: int) -> int:
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps

def spin(x: Tensor, turns: int) -> List[float]:
    for _ in range(turns):
        x = torch.stack([-x[1], x[0]])
    return x.tolist()

def countdown(n: int) -> int:
    total = 0
    for i in range(100):
        total += 1000 // (n - i)
    return total

def roots(n: int) -> float:
    total = 0.0
    for i in range(100):
        total += abs(n - i) ** -0.5
    return total
END

printf '{"n": 27}\n{"n": 1}\n{"n": 97}\n' > numbers.jsonl
gives 0 '{"result": 111}\n{"result": 0}\n{"result": 118}' tsi batch loops.ts --entry collatz --examples numbers.jsonl \
    --stats stats.json
holds test "$(statistic kernel_calls)" = 0

gives 0 '[-2.0, 1.0]' tsi run loops.ts --entry spin 'x=[1.0, 2.0]' turns=100001 --stats stats.json
holds grep -qE '"kernel_calls": [0-9]{1,2},' stats.json

# An error and the limit on steps are met at the very turn, and at their own lines.
gives 1 '' tsi run loops.ts --entry countdown n=60
says 'loops.ts:18:18: error: integer division by zero'
gives 1 '' tsi run loops.ts --entry roots n=70
says 'loops.ts:24:18: error: zero cannot be raised to a negative power'
gives 0 111 tsi run loops.ts --entry collatz n=27 --max-steps 111
gives 1 '' tsi run loops.ts --entry collatz n=27 --max-steps 110
says 'stopped after 110 loop turns'
