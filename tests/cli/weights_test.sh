# shellcheck shell=sh
# Files of named tensors: shards, and entries of kinds that tsi lacks.
cat > weights.ts <<'END'
import torch
from torch import Tensor
from typing import Dict, List

def pick(w: Dict[str, Tensor], key: str) -> int:
    return int(w[key].sum())

def names(w: Dict[str, Tensor]) -> List[str]:
    return [name for name, _ in w.items()]

def loose(a: Tensor, b: int = 0) -> int:
    return int(a) + b

def use(w: Dict[str, Tensor], how: int) -> Tensor:
    t = w["words"]
    if how == 0:
        return t
    if how == 1:
        return torch.tensor(t.size(0))
    if how == 2:
        return torch.tensor(int(t[0]))
    if how == 3:
        return torch.cat([t, t])
    if how == 4:
        return torch.tensor(len(str(t)))
    if how == 5:
        return torch.tensor(len(t))
    if how == 6:
        return torch.tensor(t.dtype == torch.uint8)
    if how == 7:
        return w["a"][t]
    if how == 8:
        return torch.zeros_like(t)
    if how == 9:
        return w["a"] * 2 + t
    return w["a"]
END
python3 - <<'END'
import json, os, struct, zipfile

def npy(descr, shape, data):
    header = repr({"descr": descr, "fortran_order": False, "shape": shape}).encode() + b"\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data

def safetensors(path, **tensors):
    header, data = {}, b""
    for name, (dtype, elements) in tensors.items():
        header[name] = {"dtype": dtype, "shape": [], "data_offsets": [len(data), len(data + elements)]}
        data += elements
    text = json.dumps(header).encode()
    open(path, "wb").write(struct.pack("<Q", len(text)) + text + data)

with zipfile.ZipFile("mixed.npz", "w") as archive:
    archive.writestr("words.npy", npy("<U1", (1,), b"x\0\0\0"))
    archive.writestr("a.npy", npy("<u2", (), b"\xff\xff"))
    archive.writestr("objects.npy", npy("|O", (), b"\x80\4N."))
    archive.writestr("rows.npy", npy([("f", "|u1")], (1,), b"\1"))
    archive.writestr("notes.txt", "text")
with zipfile.ZipFile("numbers.npz", "w") as archive:
    archive.writestr("a.npy", npy("<u4", (), b"\1\0\0\0"))
    archive.writestr("b.npy", npy("<u8", (), b"\xff" * 8))
os.mkdir("model")
safetensors("model/1.safetensors", a=("U8", b"\1"), small=("F8_E8M0", b"\x3c"), c=("U8", b"\3"))
safetensors("model/2.safetensors", b=("U32", b"\2\0\0\0"), c=("U8", b"\4"))
END
weights() { tsi run weights.ts --json --entry "$@"; }
fails_with() {
    message=$1
    shift
    gives 1 '' "$@"
    says "$message"
}

gives 0 65535 weights pick w=mixed.npz key=a
gives 0 '["words", "a", "objects", "rows", "notes.txt"]' weights names w=mixed.npz
gives 0 65535 weights loose --input mixed.npz
refuses 'got 18446744073709551615' weights loose --input numbers.npz
fails_with "mixed.npz: objects.npy: the NumPy dtype 'O'" weights pick w=mixed.npz key=objects
fails_with 'mixed.npz: rows.npy: structured arrays' weights pick w=mixed.npz key=rows
fails_with "1.safetensors: tensor 'small': the dtype F8_E8M0" weights pick w=model/1.safetensors key=small
seq 0 10 | sed 's/.*/{"how": &}/' > shared.jsonl
sed 's/}/, "w": "mixed.npz"}/' shared.jsonl > own.jsonl
for examples in shared.jsonl own.jsonl; do
    tsi batch weights.ts --entry use w=mixed.npz --examples $examples > results
    gives 0 10 grep -c 'mixed.npz: words.npy: .* it holds strings' results
    gives 0 '{"result": {"dtype": "uint16", "shape": [], "data": 65535}}' tail -n 1 results
done

index=model/model.safetensors.index.json
lists() { echo "{\"metadata\": {\"total_size\": 6}, \"weight_map\": {$1}}" > $index; }
lists '"b": "2.safetensors", "a": "1.safetensors", "c": "2.safetensors"'
gives 0 '["b", "a", "c"]' weights names w=$index
gives 0 4 weights pick w=$index key=c
gives 0 3 weights loose --input $index
echo "{\"w\": \"$index\", \"key\": \"b\"}" > sharded.jsonl
gives 0 '{"result": 2}' tsi batch weights.ts --entry pick --examples sharded.jsonl
refused_index() {
    lists "$1"
    refuses "$2" weights names w=$index
}
refused_index '"a": "2.safetensors"' "the shard 2.safetensors has no tensor 'a'"
refused_index '"a": "3.safetensors"' 'cannot read model/3.safetensors'
refused_index '"a": "../mixed.npz"' 'outside the folder of the index'
refused_index '"a": "model.safetensors.index.json"' 'is itself an index'
refused_index '"a": 1' 'expected the name of a shard'
mkfifo model/pipe
refused_index '"a": "pipe"' 'not a plain file'
echo '{}' > $index
refuses 'weight_map' weights names w=$index
