# shellcheck shell=sh
# A job destroys neither its inputs nor earlier results, and a line reaches only the files that it may.
cat > job.ts <<'END'
import torch
from torch import Tensor
from typing import Dict, Optional

def forward(x: Tensor, w: Optional[Dict[str, Tensor]] = None, k: int = 1) -> Tensor:
    assert k > 0, "k is too small"
    return x * k

def total(x: Tensor) -> int:
    return int(x.sum())

def count(w: Dict[str, Tensor]) -> int:
    return len(w)
END
tsi run job.ts x='[3]' --out x.npy
tsi run job.ts x='[3]' --out w.npz
echo '{"x": 1}' > one.jsonl
echo '[3]' > three.json
echo '{"x": "x.npy"}' > input.json
{ yes '{"x": 1}' | head -n 20000 && echo '{"x": "x.npy", "w": "w.npz"}'; } > late.jsonl
ln -s job.ts model.json && ln one.jsonl hard.jsonl && ln -s x.npy tensor.jsonl && cp job.ts o.jsonl.job

tsi run job.ts x='[3]' --out shard.safetensors
echo '{"weight_map": {"result": "shard.safetensors"}}' > w.safetensors.index.json

inputs() {
    cksum job.ts x.npy w.npz one.jsonl input.json late.jsonl o.jsonl.job shard.safetensors
}
intact=$(inputs)

appending_to() {
    target=$1
    shift
    "$@" >> "$target"
}

clash='which is an input of this job'
for option in --out --stats; do
    refuses "$option would write to job.ts, $clash" tsi run job.ts x=1 $option model.json
    refuses "$clash" tsi run job.ts x=x.npy $option ./x.npy
    refuses "$clash" tsi run job.ts --input input.json $option input.json
    refuses "$clash" tsi run job.ts --input input.json $option x.npy
    refuses "$clash" tsi run job.ts x=three.json $option three.json
    refuses "$clash" tsi run job.ts --entry count w=w.safetensors.index.json $option shard.safetensors
    refuses "$clash" tsi batch job.ts --entry count w=w.npz --examples one.jsonl $option w.npz
    refuses "$clash" tsi batch job.ts --examples one.jsonl $option hard.jsonl
    refuses "$clash" tsi batch job.ts --examples - $option hard.jsonl < one.jsonl
    tsi batch job.ts --examples late.jsonl $option w.npz > /dev/null 2> stderr
    holds test $? = 1
    says "$option would write to w.npz, $clash"
done
refuses "standard output would write to one.jsonl" appending_to hard.jsonl tsi batch job.ts --examples one.jsonl
refuses "standard output would write to job.ts" appending_to job.ts tsi run job.ts x=1
refuses 'standard output holds tensors' appending_to w.npz tsi batch job.ts --examples late.jsonl
refuses 'tensor.jsonl holds tensors' tsi batch job.ts --examples late.jsonl --out tensor.jsonl
refuses 'the job record beside --out would write to' tsi batch o.jsonl.job --examples one.jsonl --out o.jsonl

# What a stream added to an input is taken back, however late a line names it. So is the refusal.
errors_to() {
    target=$1
    shift
    "$@" 2>> "$target"
}
{ yes '{"x": [1]}' | head -n 30000 && echo '{"x": "three.json"}'; } > later.jsonl
gives 1 '' appending_to three.json tsi batch job.ts --examples later.jsonl
says "standard output would write to three.json, $clash"
errors_to three.json tsi batch job.ts --examples later.jsonl > results
holds grep -q "standard error would write to three.json, $clash" results
gives 2 "tsi: error: standard error would write to job.ts, $clash" errors_to job.ts tsi run job.ts x=1
gives 2 'tsi: error: standard error holds tensors, which lines of text would destroy' errors_to x.npy tsi run absent.ts
gives 0 '[3]' cat three.json

# Which file feeds a pipe cannot be seen, so none that holds examples is written.
fed_by() {
    file=$1
    shift
    # shellcheck disable=SC2002
    cat "$file" | tsi batch job.ts --examples - "$@"
}
echo '[{"other": 1}]' > array.json
refuses 'one.jsonl holds examples' fed_by one.jsonl --out one.jsonl
refuses 'array.json holds examples' fed_by array.json --out array.json
refuses 'standard output holds examples' appending_to one.jsonl fed_by one.jsonl
echo '{"heading": 1}' > headed.jsonl
gives 0 '' appending_to headed.jsonl fed_by one.jsonl
for _ in first again; do
    gives 0 '' fed_by one.jsonl --out piped.jsonl
done
gives 0 "$intact" inputs

# A stream that is named keeps its position for the next writer.
{ tsi run job.ts --entry total x=5 --out /dev/fd/1 && tsi run job.ts --entry total x=6 --stats /dev/stdout && echo last; } > joined
gives 0 '5\n6\n{"exa\nlast' cut -c 1-5 joined

refuses 'which takes the results' tsi batch job.ts --examples one.jsonl --out new.json --stats ./new.json
refuses 'which takes the results' appending_to all.txt tsi batch job.ts --examples one.jsonl --stats all.txt
refuses 'the record of this job' tsi batch job.ts --examples one.jsonl --out new.jsonl --stats new.jsonl.job

# Without a result, an earlier output stays, and the errors are still shown.
: > none.jsonl
mkdir kept
for out in kept/out.jsonl kept/out.json kept/out.npz kept/out.safetensors; do
    gives 0 '' tsi batch job.ts --examples one.jsonl --out $out
    before=$(cksum kept/*)
    gives 1 '' tsi batch job.ts k=0 --examples late.jsonl --out $out
    says "no example gave a result, so $out is left as it was"
    gives 0 20001 sh -c "'${program:?}' batch job.ts k=0 --examples late.jsonl --out $out 2>&1 | grep -c 'Error: k is'"
    gives 1 '' tsi batch job.ts --examples none.jsonl --out $out
    gives 1 '' tsi run job.ts x=1 k=0 --out $out
    gives 0 "$before" cksum kept/*
done

# With one, however late it comes, the file has every line. So has a new file without one.
{ yes '{"x": 1, "k": 0}' | head -n 20000 && echo '{"x": 1}'; } > mostly.jsonl
tsi batch job.ts --examples mostly.jsonl > expected
for out in kept/out.jsonl kept/out.json; do
    gives 1 '' tsi batch job.ts --examples mostly.jsonl --out $out
    holds cmp expected $out
done
gives 1 '' tsi batch job.ts --examples mostly.jsonl --out kept/out.jsonl --resume
holds test ! -s stderr
gives 1 '' tsi batch job.ts k=0 --examples one.jsonl --out errors.jsonl
holds grep -q 'k is too small' errors.jsonl
gives 0 '' tsi run job.ts --entry total x=5 --out kept/out.jsonl
gives 0 5 cat kept/out.jsonl

mkdir -p work/deep work-not more
for folder in work/deep work-not more; do cp x.npy $folder; done
ln -s ../x.npy work/out.npy && ln -s .. work/up && ln -s deep/x.npy work/in.npy && mkfifo work/pipe.npy

# naming PATH OPTION...: the answer to a line from standard input that names PATH, in the folder `work`.
naming() (
    cd work || exit
    path=$1
    shift
    printf '{"x": "%s"}\n' "$path" | timeout 20 "$program" batch ../job.ts --entry total "$@"
)

# denied TEXT COMMAND...: the example fails, saying TEXT.
denied() {
    message=$1
    shift
    "$@" > stderr
    holds test $? = 1
    says "$message"
}

for path in deep/x.npy in.npy "$PWD/work/deep/x.npy" ../work/deep/x.npy; do
    gives 0 '{"result": 3}' naming "$path" --examples -
done
for path in ../x.npy "$PWD/x.npy" out.npy up/x.npy deep/../../x.npy ../work-not/x.npy ../absent/x.npy; do
    denied 'is not under the working directory' naming "$path" --examples - --allow-path ../more
done
denied 'is not under the working directory' naming ../x.npy --examples /dev/stdin
denied 'No such file' naming absent/x.npy --examples -
gives 0 '{"result": 3}' naming ../more/x.npy --examples - --allow-path ../work-not --allow-path ../more/
gives 0 '{"result": 3}' naming out.npy --examples - --allow-path /
refuses '--allow-path: cannot find absent' naming in.npy --examples - --allow-path absent
refuses 'is not a folder' naming in.npy --examples - --allow-path in.npy
named_weights() (cd work && printf '{"w": "%s"}\n' "$1" | tsi batch ../job.ts --entry count --examples -)
denied 'is not under the working directory' named_weights ../w.npz
cp w.safetensors.index.json work && ln -s ../shard.safetensors work
denied 'is not under the working directory' named_weights w.safetensors.index.json

# A file of examples may name files anywhere, but no line may name what could stall the job.
printf '{"x": "%s"}\n' ../x.npy pipe.npy /dev/null > work/lines.jsonl
denied '{"result": 3}' naming unused --examples lines.jsonl
says 'pipe.npy is a pipe, a device or a folder'
says '/dev/null is a pipe, a device or a folder'
denied 'pipe.npy is a pipe' naming pipe.npy --examples -
naming pipe.npy --examples - --emit > /dev/null 2>&1
holds test $? != 124
