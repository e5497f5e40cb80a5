# shellcheck shell=sh
cat > misuse.ts <<'END'
import torch

def forward(how: str) -> float:
    x = torch.ones(3, requires_grad=True)
    y = x.exp()
    if how == "overwritten":
        y[1:].add_(1)
    elif how == "freed":
        y.untyped_storage().resize_(0)
    elif how == "leaf":
        x[0] = 2
    elif how == "twice":
        y.sum().backward()
    elif how == "none":
        return float(x.grad.sum())
    elif how == "unused":
        torch.autograd.grad(y.sum(), torch.ones(1, requires_grad=True))
    elif how == "complex":
        y = torch.fft.fft(y)
    elif how == "mapped":
        torch.vmap(descend)(y)
    y.backward(torch.ones(3))
    return float(x.grad.log().sum().round())

def descend(y: torch.Tensor) -> torch.Tensor:
    y.backward()
    return y
END
for case in 'overwritten:22:torch.exp on line 5 saved' 'freed:22:changed in place or freed' 'leaf:11:only under torch.no_grad' \
    'twice:22:retain_graph=True' 'none:15:this gradient is None' 'unused:17:allow_unused=True' \
    'complex:22:does not fit an output of torch.complex64' 'mapped:26:use torch.func.grad'; do
    gives 1 '' tsi run misuse.ts "how=${case%%:*}"
    says "misuse.ts:$(echo "$case" | cut -d: -f2):"
    says "${case##*:}"
done
printf '{"how": "overwritten"}\n{"how": "well"}\n{"how": "twice"}\n' | tsi batch misuse.ts --examples - > results 2> stderr
gives 0 '2:{"result": 3.0}' grep -n '^{"result"' results

cat > jacobian.ts <<'END'
import torch

def layers(x: torch.Tensor) -> torch.Tensor:
    wide = torch.outer(x, torch.linspace(-1.0, 1.0, 64))
    return (wide.tanh() @ wide.t()).softmax(1) @ x

def forward(chunk: int) -> torch.Tensor:
    return torch.func.jacrev(layers, chunk_size=chunk)(torch.arange(32.0).sin())
END
peak=1000000000
for chunk in 32 12 4 1; do
    tsi run jacobian.ts chunk=$chunk --json --stats stats.json > "$chunk.json"
    holds cmp 32.json "$chunk.json"
    holds test "$(statistic peak_bytes)" -lt $peak
    peak=$(statistic peak_bytes)
done
