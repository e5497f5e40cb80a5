# shellcheck shell=sh
# The archives and PyTorch's results for them come from tests/archives/record.py.
# shellcheck disable=SC2154
cp "$here"/../archives/*.pt .

# The words of an error are tsi's own.
results() {
    tsi batch "$@" 2> /dev/null | sed 's/^{"error": .*/{"error": ""}/'
}

for examples in "$here"/../archives/*.jsonl; do
    call=$(basename "$examples" .jsonl)
    entry="--entry ${call#*.}"
    [ "${call#*.}" != __call__ ] || entry=
    for options in --strict '--batch-size 1' '--batch-size 2 --threads 1' --no-passes --force-fallback; do
        # shellcheck disable=SC2086
        results "${call%%.*}.pt" $entry --examples "$examples" $options > actual
        holds diff "${examples%.jsonl}.out" actual
    done
done

gives 0 'tensor([6., 0.])' tsi run frozen.pt x='[1.0, 2.0]'
gives 1 '' tsi run stream.pt --entry rarely x='[-1.0]'
says 'stream.pt/code/__torch__.py:'
says 'the operator torch.q_scale is not supported'
gives 1 '' tsi run stream.pt --entry rarely x='[0.0, 1.0]'
says 'ValueError: 2 values start with zero'
refuses "has no method 'absent'; choose with --entry among: forward, rarely" tsi run stream.pt --entry absent
refuses "has no submodule 'third'" tsi run stream.pt --entry third.forward
refuses "no parameter 'y'" tsi check stream.pt y=1

tsi check stream.pt > report
holds grep -qF 'rarely(x: Tensor) -> float' report
holds grep -qx 'unsupported operators: torch.q_scale' report
tsi check parts.pt > report
holds grep -qF "forward(x: Tensor, choice: int, head: str = 'right')" report
holds grep -qx 'parameters: 18 in 6 tensors' report
holds grep -qx 'unsupported operators: none' report

# Training mode is named once, and --eval switches every module.
tsi check hooked.pt > report
holds grep -q '^saved in training mode' report
tsi batch hooked.pt --examples "$here/../archives/hooked.forward.jsonl" > /dev/null 2> stderr
holds test "$(grep -c 'training mode' stderr)" = 1
gives 0 '[2.0, 6.0, 2.0, 0.0, 2.0]' tsi run hooked.pt x='[1.0, 3.0]' text= --eval
holds test ! -s stderr

# A trace has its mode in its code, whatever its flags say. A function has no mode.
for eval in '' --eval; do
    tsi run training_trace.pt x='[1.0, 2.0]' $eval > /dev/null 2> stderr
    says 'training mode is fixed in its trace'
    gives 0 'tensor([2.])' tsi run training_linear.pt input='[2.0]' $eval
    says 'training mode is fixed in its trace'
done
for archive in numbers.pt traced.pt frozen.pt; do
    tsi run $archive x='[1.0, 2.0]' > /dev/null 2> stderr
    holds test ! -s stderr
done

refuses 'more than --max-memory allows' tsi run parts.pt --entry host n=0 text=a --max-memory 1

# A weight beside changing state is still shared, and a module's constant attribute leaves no trace.
tsi batch stream.pt --emit --entry second.forward > emitted
holds grep -q 'operator.add(.*, 10)' emitted
tsi batch traced.pt --emit > emitted
holds grep -q 'weight%[0-9]*: Tensor = prim.attribute' emitted
tsi run parts.pt x='[[1.0, 2.0]]' choice=0 --profile 2> profile > /dev/null
holds grep -q '^parts.pt/code/__torch__/torch/nn/modules/linear' profile

head -c 900 stream.pt > short.pt
refuses 'short.pt is truncated' tsi run short.pt
printf 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n' > pointer.pt
refuses 'git lfs pull' tsi run pointer.pt
printf '\010\007\022\007pytorch' > graph.pt
refuses 'is an ONNX model' tsi run graph.pt
printf '\200\002\212\012\154\374\234\106\371\040' > legacy.pt
refuses 'is a checkpoint from torch.save' tsi run legacy.pt
