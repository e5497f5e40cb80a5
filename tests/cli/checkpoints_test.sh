# shellcheck shell=sh
# Files from torch.save, which tests/checkpoints/record.py wrote.
cp "$here"/../checkpoints/*.* .
show() { tsi run show.ts --json --entry "$@"; }

python3 - <<'END'
import pickle, tarfile, zipfile

with zipfile.ZipFile("plain.pt") as old, zipfile.ZipFile("deflated.pt", "w", zipfile.ZIP_DEFLATED) as new:
    for name in old.namelist():
        new.writestr(name, old.read(name))
plain = open("plain.pt", "rb").read()
open("flipped.pt", "wb").write(plain.replace(b"\0\0\x40\x40\0\0\x80\x40", b"\0\0\x40\x40\0\0\x80\x41", 1))

def zipped(name, data):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as new:
        new.writestr("archive/data.pkl", data)

zipped("list.pt", pickle.dumps([1]))
zipped("empty.pt", pickle.dumps({}))
zipped("numbers.pt", pickle.dumps({"epoch": 1}))
zipped("protocol_0.pt", pickle.dumps({"epoch": 1}, 0))
zipped("at_limit.pt", b"N0" * (2**23 - 1) + b"}.")
zipped("past_limit.pt", b"N0" * (2**23 - 1) + b"N}.")
with tarfile.open("tar.pth", "w", format=tarfile.PAX_FORMAT) as tar:
    tar.add("show.ts", "sys_info")
circle = {}
circle.update({str(key): circle for key in range(1000)})
zipped("circle.pt", pickle.dumps(circle))
END

for file in plain parallel training_2 training_5 older_1 older_4 unchecked deflated; do
    gives 0 "$(cat weights.json)" show weights w=$file.pt
done
holds test ! -e ran
gives 0 12.0 show pick w=python_2.pt key=plain
gives 0 '[]' show names w=empty.pt
echo '{"w": "older_4.pt", "key": "transposed"}' > lines.jsonl
gives 0 '{"result": 15.0}' tsi batch show.ts --entry pick --examples lines.jsonl

gives 0 '["plain", "wide", "small", "sparse", "quantised", "meta", "conjugate"]' show names w=kinds.pt
gives 0 65535.0 show pick w=kinds.pt key=wide
gives 1 '' show pick w=kinds.pt key=small
says 'float8_e5m2 is only for storage'
for case in sparse:sparse quantised:quantised 'meta:it was saved from the meta' \
    'conjugate:it is a lazy'; do
    gives 1 '' show pick w=kinds.pt "key=${case%%:*}"
    says "kinds.pt: '${case%%:*}': ${case#*:}"
done

gives 0 15.0 show loose --input training_2.pt
refuses "kinds.pt: 'epoch': this is not a tensor" show loose --input kinds.pt

gives 0 '[0.0, 2.0, 1.0, 3.0]' show flat x=tensor.pt
echo '{"x": "tensor.pt"}' > lines.jsonl
gives 0 '{"result": [0.0, 2.0, 1.0, 3.0]}' tsi batch show.ts --entry flat --examples lines.jsonl
refuses 'plain.pt holds a dict, not one tensor' show flat x=plain.pt
refuses 'tensor.pt holds one tensor and no names' show names w=tensor.pt

# The prefix goes only if every name of the index has it, whatever one shard holds.
index=pytorch_model.bin.index.json
echo '{"weight_map": {"module.b": "shard_2.bin", "module.a": "shard_1.bin"}}' > $index
gives 0 '["b", "a"]' show names w=$index
echo '{"weight_map": {"module.a": "shard_1.bin", "c": "shard_2.bin"}}' > $index
gives 0 '["module.a", "c"]' show names w=$index
gives 0 '[1.0, 3.0]' show sums w=$index

refuses "holds 'epoch' (int), 'generator' (a dict of tensors), 'critic' (a dict of tensors)" show names w=two_models.pt
refuses 'a whole pickled model (torch.nn.modules.linear.Identity)' show names w=whole_model.pt
says "torch.save(checkpoint['model'].state_dict(), PATH)"
refuses 'this is a TorchScript archive' show names "w=$here/../archives/stream.pt"
refuses 'older_4.pt is a checkpoint from torch.save' tsi run older_4.pt
refuses 'neither a dict of tensors nor a tensor, but list' show names w=list.pt
refuses "no named tensors, only 'epoch' (int)" show names w=numbers.pt
refuses 'and 988 more' show names w=circle.pt
refuses 'the tar format of PyTorch 0.1' show names w=tar.pth
refuses 'protocol 0' show names w=protocol_0.pt

refuses 'fails its checksum' show names w=flipped.pt
head -c 900 plain.pt > short.pt
refuses 'cut short' show names w=short.pt
head -c -1 older_4.pt > short.pt
refuses 'the file ends before its tensors do' show names w=short.pt
refuses 'more than the limit of 512 MiB' show names w=expanded.pt
gives 0 '[]' show names w=at_limit.pt
refuses 'over the limit of 16777216 opcodes' show names w=past_limit.pt
