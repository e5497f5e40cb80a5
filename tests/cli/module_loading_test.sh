# shellcheck shell=sh
# What an nn.Module works out while it loads, and how its weights get their dtypes.
cat > known.py <<'END'
import unicodedata

from torch import nn

TABLE = {"a\0b": 1, "a\0c": 2, ("a", "b"): 3, ("a\0b",): 4, 5.0: 5}


class Known(nn.Module):
    def forward(self):
        return [value for _, value in TABLE.items()]

    def searches(self):
        return ["a\0b" in TABLE, "a" in TABLE, 5 in TABLE, 1 in (0, True), "1" in (1, None), None in (1, None)]

    def comparisons(self):
        return [(1, "a") == (1, "a"), (1, 2) == (1,), (1,) != (1.0,), 1 != "1", (1, None) != (1, 0)]

    def category(self, text: str):
        return unicodedata.category("a") + unicodedata.category(text)

    def among(self, text: str):
        return [text in ("a", "b"), text in ["b", 1, None], text in (1, 2), text in (), text in {"a": 1}]
END
gives 0 '[1, 2, 3, 4, 5]' tsi run known.py
gives 0 '[True, False, True, True, False, True]' tsi run known.py --entry searches
gives 0 '[True, False, False, True, True]' tsi run known.py --entry comparisons
gives 0 "'LlNd'" tsi run known.py --entry category text='"7"'
gives 0 '[True, False, False, False, True]' tsi run known.py --entry among text=a

cat > saved.ts <<'END'
import torch

def forward(wide: int):
    thirds = torch.arange(4).view(2, 2) / 3
    return {
        "first.weight": torch.zeros(2, 2).half(),
        "second.weight": thirds.bfloat16(),
        "scale": thirds[0].double(),
        "empty": torch.zeros(0).half(),
        "counts": torch.ones(wide, dtype=torch.int8),
        "levels": torch.tensor([3]),
    }
END
cat > mixed.py <<'END'
import torch
from torch import nn


class Mixed(nn.Module):
    def __init__(self, wide):
        super().__init__()
        self.first, self.second = nn.Linear(2, 2, bias=False), nn.Linear(2, 2, bias=False)
        self.second.weight = self.first.weight
        self.scale, self.empty = nn.Parameter(torch.ones(2)), nn.Parameter(torch.ones(0))
        self.register_buffer("counts", torch.zeros(wide, dtype=torch.int8))
        self.register_buffer("levels", torch.zeros(1))

    def forward(self):
        tensors = self.first.weight, self.scale, self.empty, self.levels
        assert all(tensor.dtype == torch.float32 for tensor in tensors)
        return [float(tensor.sum()) for tensor in (*tensors, self.counts)]
END
# The tensors that keep their dtype are the lesser part, and then the greater. Of tied weights, the last one counts.
for wide in 1 1000; do
    tsi run saved.ts wide=$wide --out results.safetensors
    # Each key begins with `result.`, which spaces replace without moving the data.
    LC_ALL=C sed '1s/"result\./       "/g' results.safetensors > mixed.safetensors
    gives 0 "[2.001953125, 0.3333333432674408, 0.0, 3.0, $wide.0]" \
        tsi run mixed.py --module "Mixed($wide)" --weights mixed.safetensors
done

# Layers get no elements before their weights come. These would take terabytes.
cat > vast.py <<'END'
import torch
from torch import nn


class Vast(nn.Module):
    def __init__(self):
        super().__init__()
        layer = nn.Linear(2**21, 2**21, bias=False).half()
        self.facts = layer.weight.dtype == torch.float16, layer.weight.device.type

    def forward(self):
        return self.facts
END
gives 0 "(True, 'cpu')" tsi run vast.py

# Random numbers are followed through views, tuples and assignments to items.
drawn() {
    printf 'import torch\n\n\ndef make():\n    %s\n    return t\n\n\nT = make()\n\n\ndef forward():\n    return T.tolist()\n' "$1" > drawn.py
    tsi run drawn.py
}
for code in 't = torch.empty(2).normal_().split(1)[0]' 't = torch.randn(3).sort()[0]' 't = torch.zeros(3); t[1:].normal_()' \
    't = torch.zeros(3); t[0] = torch.randn(())' 't = torch.randn(3); t[1:].zero_()'; do
    refuses 'drawn at random' drawn "$code"
done
gives 0 '[0.0, 0.0]' drawn 't = torch.randn(2); t.view(1, 2).zero_()'
gives 0 '[0.0, 0.0]' drawn 't = torch.randn(3)[1:].zero_()'

# The package around the model has the name of one in the library, which still gives what it has.
mkdir -p torchvision/nets
touch torchvision/__init__.py torchvision/nets/__init__.py
echo 'SCALE = 3' > torchvision/settings.py
cat > torchvision/nets/area.py <<'END'
from ..ops import box_area
from ..settings import SCALE


def forward(x):
    return SCALE * float(box_area(x.view(1, 4)))
END
gives 0 6.0 tsi run torchvision/nets/area.py x='[0.0, 0.0, 1.0, 2.0]'
