# shellcheck shell=sh
# An nn.Module from its source: the types of its arguments, and the inputs of its jobs.
cp "${here:?}"/../checkpoints/tensor.pt .
cat > echo.py <<'END'
from torch import nn


class Echo(nn.Module):
    def forward(self, x, k=1):
        return x, k

    def scaled(self, x, k=None):
        return x + x if k is None else x * k

    def summed(self, x, k=1):
        return x.sum() * k

    def named(self, x, w):
        return x, w.keys()

    def many(self, a=0, b=0, c=0, d=0, e=0, f=0):
        return 1
END

# has_type TYPE ARGUMENT...: the parameter x gets that type.
has_type() {
    type=$1
    shift
    gives 0 "forward(x: $type, k: int = 1) -> Tuple[$type, int]" tsi check echo.py "$@"
}

vector='{"dtype": "float32", "shape": [2], "data": [1.5, 2.0]}'
call tensor x="$vector" --out x.npy
call tensor x="$vector" --out w.safetensors
echo '[[1], []]' > rows.json
echo '{"x": ["x.npy"]}' > input.json

has_type int x=1
has_type float x=1.0
has_type bool x=true
has_type None x=null
has_type str x=hello
has_type str x='"NaN"'
has_type 'List[Scalar]' x='[1, 2.5]'
has_type 'List[float]' x='["NaN", 2.5]'
has_type 'List[Any]' x='[]'
has_type 'List[List[int]]' x=rows.json
has_type 'List[Optional[str]]' x='["a", null]'
has_type 'Dict[str, Union[int, str, List[int]]]' x='{"a": [], "b": "s", "c": 1, "d": [2]}'
has_type Tensor x=x.npy
has_type Tensor x=tensor.pt
has_type Tensor x="$vector"
has_type Tensor x='[1, 2]' --dtype x=float32
has_type 'Dict[str, Tensor]' x='{"a": [1, 2]}' --dtype x=float32
has_type 'Dict[str, Tensor]' x=w.safetensors
has_type 'List[Tensor]' --input input.json
gives 0 "[{\"a\": $vector, \"b\": [1, 2.5]}, 0.5]" tsi run echo.py --json x='{"a": "x.npy", "b": [1, 2.5]}' k=0.5
refuses 'write false, as in JSON' tsi run echo.py x=False
refuses "argument 'x': invalid JSON" tsi run echo.py x='[1,'
refuses "argument 'x': cannot read missing.npy" tsi run echo.py x=missing.npy
refuses "forward needs a value for its parameter 'x'" tsi run echo.py

# Lines of other types, long after the first, get what they would alone.
cat > odd.jsonl <<END
{"x": 1.5}
{"x": null}
{"x": []}
{"x": [[1], [2, 3]]}
{"x": 2, "k": 0.5}
{"x": "ab", "k": 2}
{"x": "x.npy"}
{"x": $vector, "k": "x.npy"}
{"x": 3, "k": null}
{"x": {}}
{"x": [1, 2]}
{"x": [0.5, 2]}
{"x": 4}
END
alone() {
    while read -r line; do
        echo "$line" > line.json
        if result=$(tsi run echo.py --input line.json --json "$@" 2> /dev/null); then
            echo "{\"result\": $result}"
        else
            echo error
        fi
    done < odd.jsonl
}
together() {
    { yes '{"x": 1}' | head -n 5000; cat odd.jsonl; } | tsi batch echo.py --examples - "$@" |
        sed '1,5000d; s/^{"error.*/error/'
}
for entry in forward scaled summed; do
    gives 0 "$(alone --entry $entry)" together --entry $entry --threads 4
    gives 0 "$(alone --entry $entry)" together --entry $entry --batch-size 3
done
holds test "$(alone --entry scaled | grep -c result)" -ge 8

# A line may replace a shared argument by one of another type.
printf '{"x": 1}\n{"x": 1, "k": "s"}\n{"x": 1, "k": [3]}\n{"x": 1.5}\n' > shared.jsonl
gives 0 '{"result": [1, [2]]}\n{"result": [1, "s"]}\n{"result": [1, [3]]}\n{"result": [1.5, [2]]}' \
    tsi batch echo.py k='[2]' --examples shared.jsonl
echo '{"x": 1.5}' > one.jsonl
holds sh -c "'${program:?}' batch echo.py --emit --examples one.jsonl | grep -q 'x%0: Lanes.float'"

# The limit falls on the same lines, however many threads read them.
python3 - > many.jsonl <<'END'
import itertools, json
for values in itertools.islice(itertools.product([1, 1.5, "s"], repeat=6), 260):
    print(json.dumps(dict(zip("abcdef", values))))
print(json.dumps(dict.fromkeys("abcdef", 2)))
END
refused_lines() {
    tsi batch echo.py --entry many --examples many.jsonl --threads 4 | grep -n 'have had 256 different' | cut -d: -f1
}
gives 0 '257\n258\n259\n260' refused_lines

# A job's record covers all that made the module, and none of it can be an output.
mkdir first
cat > first/net.py <<'END'
import torch
from torch import nn

from early import OFFSET


class Net(nn.Module):
    def __init__(self, scale=1):
        super().__init__()
        self.result = nn.Parameter(torch.randn(2))
        self.scale = scale
        print("loading")

    def forward(self, x):
        import late

        return float(self.result.sum()) * self.scale * x + OFFSET + late.OFFSET
END
echo 'OFFSET = 100' > first/early.py
echo 'OFFSET = 1000' > first/late.py
echo '{"scale": 2}' > first/config.json
printf '{"x": 1}\n{"x": 0.5}\n' > first/net.jsonl
cp w.safetensors first
cp first/* .
job() {
    tsi batch net.py --module Net --config config.json --weights w.safetensors --examples net.jsonl "$@"
}
gives 0 '{"result": 1107.0}\n{"result": 1103.5}' job
says loading
gives 0 '' job --out out.jsonl
cp out.jsonl whole.jsonl
head -n 1 whole.jsonl > out.jsonl
changed() {
    refuses "$@" --out out.jsonl --resume
    cp first/* .
}
echo '{"scale": 3}' > config.json
changed '--config (config.json) has changed' job
call tensor x='[1.0, 1.0]' --out w.safetensors
changed '--weights (w.safetensors) has changed' job
changed '--module was Net, and is now (Net)' job --module '(Net)'
echo 'OFFSET = 0' > early.py
changed 'the model (net.py, early.py) has changed' job
echo 'OFFSET = 0' > late.py
changed '(late.py) has changed' job
gives 0 '' job --out out.jsonl --resume
holds cmp out.jsonl whole.jsonl
refuses '--out would write to config.json' job --out config.json
refuses '--out would write to w.safetensors' job --out w.safetensors
for file in early.py late.py; do
    refuses "--stats would write to $file" job --stats $file
    holds cmp $file first/$file
done

# `check` and --emit run nothing, so they need no weights.
gives 0 'forward(x: float) -> float' tsi check net.py x=1.5
holds sh -c "'$program' batch net.py --emit x=1 2> stderr | grep -q 'def forward'"
refuses 'give them with --weights' tsi run net.py x=1.5
refuses 'the weights do not fit' tsi check net.py --weights "$here"/../checkpoints/plain.pt
gives 0 'forward(x: Tensor, k: int = 1) -> Tuple[Tensor, int]' tsi check echo.py
refuses "'w' has no annotation, and was taken for a Tensor" tsi check echo.py --entry named x=1

# `tsi test` finds a module by the files beside it.
printf '# A comment.\n--module Net(scale=4) \n--weights=w.safetensors\n\nx=2\n' > first/net.args
cp first/net.jsonl first/net.examples.jsonl
gives 0 'updated net.out\n1 passed, 0 failed' tsi test first --update
gives 0 1128.0 cat first/net.out
gives 0 '1 passed, 0 failed' tsi test first --batch
echo '--seed 3' >> first/net.args
tsi test first > report
holds grep -q 'net.args takes the options of' report
rm first/net.args
: > first/net.err
gives 0 'updated net.err\n1 passed, 0 failed' tsi test first/net.py --update
holds grep -q 'give them with --weights' first/net.err

# Weights are in memory once, whatever their dtype and however many signatures use them.
cat > large.py <<'END'
from torch import nn


class Large(nn.Module):
    def __init__(self, rows):
        super().__init__()
        self.table = nn.Embedding(rows, 1024)
        self.head = nn.Linear(1024, rows, bias=False)
        self.head.weight = self.table.weight

    def forward(self, k):
        return float(self.head.weight.sum()) + k
END
cat > peak.py <<'END'
import json, os, struct, subprocess, sys


def peak(rows, dtype, width):
    size = rows * 1024 * width
    entry = {"dtype": dtype, "shape": [rows, 1024], "data_offsets": [0, size]}
    header = json.dumps({"table.weight": entry}).encode().ljust(256)
    with open("large.safetensors", "wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        file.truncate(8 + len(header) + size)
    arguments = f"batch large.py --module Large({rows}) --weights large.safetensors --examples k.jsonl".split()
    _, status, usage = os.wait4(subprocess.Popen([sys.argv[1], *arguments], stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return usage.ru_maxrss * 1024


rows = 32768
for dtype, width, most in ("F32", 4, 1.4), ("BF16", 2, 1.9):
    copies = (peak(rows, dtype, width) - peak(1, dtype, width)) / (rows * 4096)
    assert copies < most, (dtype, copies)
END
printf '{"k": 1}\n{"k": 1.5}\n{"k": true}\n' > k.jsonl
# A sanitizer, which cannot start under a bound on address space, keeps memory that was freed.
# shellcheck disable=SC3045
if (ulimit -v 1500000 && tsi --version) > /dev/null 2>&1; then holds python3 peak.py "$program"; fi

# A decorated function has no `self` to leave out.
printf 'import torch\n@torch.no_grad()\ndef f(a: int, b: int):\n    return a - b\n' > decorated.py
gives 0 2 tsi run decorated.py a=5 b=3
