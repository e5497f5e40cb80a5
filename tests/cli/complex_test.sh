# shellcheck shell=sh
# The arm for a number that is neither an int nor a float is not compiled, so a complex one must not pass unnoticed.
cat > items.py <<'END'
import torch

def forward(x: torch.Tensor, imaginary: bool):
    v = (x * 1j if imaginary else x).item()
    if isinstance(v, (bool, int, float)):
        return v
    return v.detach().item()
END
cp items.py items.ts

for file in items.py items.ts; do
    gives 0 2.0 tsi run $file x=2.0 imaginary=false
    gives 1 '' tsi run $file x=2.0 imaginary=true
    says 'test for complex first'
done
