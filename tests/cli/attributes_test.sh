# shellcheck shell=sh
# shellcheck disable=SC2154
cp "$here/../archives/potential.pt" "$here/../library/potential.py" "$here/../library/policy.py" .

tsi show potential.pt > names
holds grep -qx spring.stiffness names
holds grep -qx extra/table.bin names
gives 0 '4.0\n["H", "O"]\nnull' tsi show potential.pt cutoff species spring.offset
gives 0 '{"dtype": "float32", "shape": [2], "data": [1.0, 2.0]}' tsi show potential.pt spring.stiffness
tsi show potential.pt extra/table.bin > table
printf '\377\000\001' > expected
holds cmp table expected
refuses "has no attribute 'cutof'; did you mean 'cutoff'?" tsi show potential.pt cutof
refuses "'spring' is a submodule" tsi show potential.pt spring
refuses "potential.pt has no extra file 'absent'" tsi show potential.pt extra/absent
refuses 'this model is a file of functions' tsi show functions.ts x

energy() {
    tsi run potential.pt positions='[[3.0, 5.0]]' charges='[1.0]' "$@"
}

gives 0 'tensor([41.])' energy
gives 0 'tensor([3.])' energy --set cutoff=2 --set spring.offset='[1.0, 1.0]'
refuses "--set: argument 'cutoff': expected a float" energy --set cutoff='"far"'
refuses '--set: expected NAME=VALUE' energy --set cutoff

# Names need no weights, but values do.
tsi show potential.py > names
holds grep -qx spring.stiffness names
refuses 'give them with --weights' tsi show potential.py spring.stiffness
gives 0 'true\n{"dtype": "float32", "shape": [1], "data": [0.5]}' \
    tsi show policy.py training hidden --set training=true --set hidden='[0.5]'

echo '{"positions": [[3.0, 5.0]], "charges": [1.0]}' > atoms.jsonl
gives 0 '' tsi batch potential.pt --examples atoms.jsonl --out out.jsonl --set cutoff=2
gives 0 '' tsi batch potential.pt --examples atoms.jsonl --out out.jsonl --set cutoff=2 --resume
refuses 'has changed' tsi batch potential.pt --examples atoms.jsonl --out out.jsonl --set cutoff=3 --resume
