# shellcheck shell=sh
# --resume never joins two jobs.
cat > job.ts <<'END'
import torch
from torch import Tensor
from typing import Dict, List

def forward(x: Tensor, w: Dict[str, Tensor], words: List[str], scale: float, shift: float = 0.0, turns: int = 0):
    for _ in range(turns):
        shift = abs(shift)
    return float(torch.relu(x * w["result"]).sum()) * scale + shift, len(words)

def other(x: Tensor, w: Dict[str, Tensor], words: List[str], scale: float):
    return forward(x, w, words, scale)

def fill(value: float) -> Tensor:
    return torch.full([2], value)
END

save() {
    tsi run job.ts --entry fill value="$1" --out "$2"
}

job() {
    tsi batch job.ts w=w.safetensors words=words.txt --input scale.json --examples all.jsonl --out out.jsonl "$@"
}

# Every input as it was at first, and an output that stopped after 900 of 1000 lines.
reset() {
    cp first/* .
    head -n 900 first/out.jsonl > out.jsonl
}

# refused TEXT COMMAND...: it is refused, and changes neither the output nor its record.
refused() {
    before=$(cat out.jsonl* | cksum)
    refuses "$@" --resume
    holds test "$before" = "$(cat out.jsonl* | cksum)"
    reset
}

carries_on() {
    gives 0 '' "$@" --resume
    holds cmp first/out.jsonl out.jsonl
    reset
}

save 2 w.safetensors
save -1 clip.npy
printf 'a\nb\n' > words.txt
echo '{"scale": 3}' > scale.json
seq 1000 | sed 's/.*/{"id": &, "x": [&.5]}/; 400s/\[.*\]/"clip.npy"/; 500s/}/, "turns": 1000}/' > all.jsonl
gives 0 '' job
gives 0 '1 1000' python3 -c 'import json; r = json.load(open("out.jsonl.job")); print(r["version"], len(r["examples"]))'
mkdir first && cp job.ts w.safetensors clip.npy words.txt scale.json all.jsonl out.jsonl* first
reset

# Each change is named, even if it would alter no result.
echo '# a comment' >> job.ts
refused 'the model (job.ts) has changed' job
save 5 w.safetensors && touch --reference first/w.safetensors w.safetensors
refused "argument 'w' (w.safetensors) has changed" job
printf 'a\nc\n' > words.txt
refused "argument 'words' (words.txt) has changed" job
echo '{"scale": 4}' > scale.json
refused '--input (scale.json) has changed' job
refused "argument 'shift' was not given before" job shift=1
refused '--input is no longer given' tsi batch job.ts w=w.safetensors words=words.txt --examples all.jsonl --out out.jsonl
refused '--entry was forward, and is now other' job --entry other
refused '--seed was 0, and is now 1; --index was 0, and is now 2' job --seed 1 --index 2
refused '--dtype x was not given before' job --dtype x=float64
refused '--eval was not given before' job --eval
refused '--quantize was not given before' job --quantize int8
sed -i 's/"--device": "cpu"/"--device": "cuda"/' out.jsonl.job
refused '--device was cuda, and is now cpu' job
sed -i '333s/\.5/.25/' all.jsonl
refused 'all.jsonl:333 has changed since it gave out.jsonl:333' job
save -2 clip.npy
refused 'a file that all.jsonl:400 names (clip.npy) has changed' job
sed -i '333s/, 2]/, 3]/' out.jsonl
refused 'out.jsonl:333 is not the line that out.jsonl.job records' job
job shift=1
refused "argument 'shift' (2) has changed" job shift=2

echo '{"weight_map": {"result": "w.safetensors"}}' > w.safetensors.index.json
echo '["a", "b"]' > words.json
sharded() {
    tsi batch job.ts w=w.safetensors.index.json words=words.json scale=3 --examples all.jsonl --out out.jsonl "$@"
}
sharded && save 5 w.safetensors
refused "argument 'w' (w.safetensors.index.json) has changed" sharded
sharded && echo '["a", "c"]' > words.json
refused "argument 'words' (words.json) has changed" sharded

# What cannot alter a line that is done may change: how the job is run, where its files are, and the examples to come.
carries_on job --threads 1 --batch-size 7 --no-passes --entry forward
sed -i 's/$/\r/' all.jsonl
carries_on job
gzip < first/all.jsonl > all.jsonl
carries_on job
{ echo '[' && sed '$!s/$/,/' first/all.jsonl && echo ']'; } > all.jsonl
carries_on job
piped() {
    tail -c +1 w.safetensors |
        tsi batch first/job.ts words=first/words.txt w=/dev/stdin --input first/scale.json --examples all.jsonl "$@"
}
ln -s out.jsonl link.jsonl
carries_on piped --out link.jsonl
holds test ! -e link.jsonl.job
sed -i '901s/\[.*\]/[1.0]/' all.jsonl
gives 0 '' job --resume
gives 0 '{"id": 901, "result": [12.0, 2]}' sed -n 901p out.jsonl
reset

# So may a limit or the release, unless a line shows it.
carries_on job --max-steps 5000 --max-memory 1G
sed -i '1s/"the release of tsi": "/&0./' out.jsonl.job
carries_on job
job --max-steps 100
refused 'out.jsonl:500 comes out differently now, and --max-steps was 100' job

# The record may stop anywhere after its first line. A kill between its writes and the output's leaves it ahead.
for bytes in 0 1 9 20 5000; do
    head -c $(($(head -n 1 first/out.jsonl.job | wc -c) + bytes)) first/out.jsonl.job > out.jsonl.job
    gives 0 '' job --resume
    holds cmp first/out.jsonl.job out.jsonl.job
    reset
done
sed -i '1s/"version": 1/"version": 2/' out.jsonl.job
refused 'out.jsonl.job is a job record of version 2' job
: > out.jsonl.job
refused 'out.jsonl.job is damaged' job
: > out.jsonl
gives 0 '' job --resume shift=1
reset

# With no record, a sample must agree: at the start, at the end, or over any stretch between.
for lines in 3 890 300,330; do
    rm out.jsonl.job
    sed -i "${lines}s/\\.5/.25/" all.jsonl
    refused 'comes out differently now, and no record says which job wrote it' job
done
for edit in 's/"id": 333/"id": 3330/' 's/"result"/"x"/'; do
    rm out.jsonl.job
    sed -i "333$edit" out.jsonl
    refused 'out.jsonl:333 is not a result or an error with the id of all.jsonl:333' job
done

# The lines that are done still say which dtype the others must infer.
sed -i '901,$s/\.5//' all.jsonl
refuses '--dtype x=float32' job --resume
gives 0 900 grep -c result out.jsonl
reset

# An output that can have no record beside it is still written.
rm out.jsonl* && mkdir out.jsonl.job
gives 0 '' job
says 'warning: it gets no job record'
gives 0 '' job --resume
holds cmp first/out.jsonl out.jsonl
