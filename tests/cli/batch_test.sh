# shellcheck shell=sh
gives 0 '' each '' forward
gives 0 '{"result": 3}\n{"result": 20}' each '\0357\0273\0277{"n": 1}\r\n\r\n  \n{"n": 2, "scale": 10}' forward scale=3
gives 0 '{"id": 18446744073709551615, "result": 2}\n{"id": ["a", 0.1], "result": 4}' \
    each '{"id": 18446744073709551615, "n": 1, "x": 0}\n{"n": 2, "x": 0, "id": ["a", 0.1]}\n' forward
holds test "$(grep -c warning stderr)" = 1

each '{"n": 1}\n\n{"n": \n[1]\n{"n": "x", "id": 4}\n{}\n{"n": 3}\n' forward > results
holds test $? = 1
gives 0 '{"result": 2}\n{"result": 6}' grep result results
holds grep -q '^{"error": "examples.jsonl:3:.*invalid JSON' results
holds grep -q '^{"error": "examples.jsonl:4: expected an object' results
holds grep -q '^{"id": 4, "error": "examples.jsonl:5: argument' results
holds grep -q '^{"error": "examples.jsonl:6: forward needs a value' results

# Lines end in any of three ways, also when a pause falls between CR and LF.
split_line_end() {
    { printf '{"n": 1}\r{"n": 2}\r' && sleep 0.2 && printf '\n\r{}\r\n'; } | tsi batch functions.ts --examples -
}
split_line_end > results
gives 0 '{"result": 2}\n{"result": 4}\n{"error": "<stdin>:4' cut -d: -f1-3 results

# Prints come in input order, once.
gives 0 '{"result": 10}\n{"result": 5}' each '{"n": 1}\n{"n": 2}\n' chatty --repeat 3 --index 7 --stats stats.json
cp stderr printed
gives 0 '7: got 1\n7: two\n7: lines\n8: got 2\n8: two\n8: lines' cat printed
holds grep -q '"examples": 2, .*"compute_seconds": \[[0-9.]*, [0-9.]*, [0-9.]*\]' stats.json

# The profile counts each line's calls, and the examples that they served.
each '{"n": 1}\n{"n": 2}\n{"n": 5}\n' chatty --profile --threads 1 > results 2> profile
holds grep -Eq '^ +66 +[0-9.]+ +[0-9.]+% +1 +3\.0 +100% +0 +return 10 // n$' profile

# Random numbers follow the index, and not the batch.
gives 0 "{\"result\": $(call draw --seed 5 --index 3)}\n{\"result\": $(call draw n=3 --seed 5 --index 4)}" \
    each '{}\n{"n": 3}\n' draw --seed 5 --index 3

# A write to a shared argument reaches no later batch.
gives 0 '{"result": [5, 1]}\n{"result": [7, 1]}\n{"result": [5, 1]}' \
    each '{"n": 1}\n{"n": 2}\n{"n": 1}\n' bump counts='[1, 2]' seen='[]' --batch-size 1 --threads 1

# A fault in shared work comes in its place, after the example's own.
each '{"n": 0}\n{"n": 1}\n' look_up table='{}' > results
gives 0 'n comes first\nmissing' grep -o 'n comes first\|missing' results

each '{"n": -1}\n{"n": 5}\n' spin --max-steps 100 > results
gives 0 '{"error"\n{"result"' cut -d: -f1 results
each '{"n": 1}\n{"n": 60}\n' shared_loop turns=60 --max-steps 100 > results
gives 0 '{"result"\n{"error"' cut -d: -f1 results

# Two of these fit only one at a time, and the third not at all.
each '{"n": 40000}\n{"n": 40001}\n{"n": 4000000}\n{"n": 2}\n' big --max-memory 1M --threads 2 --stats stats.json \
    > results 2> printed
gives 0 '{"result": 799980000}\n{"result": 800020000}\n{"result": 1}' grep result results
gives 0 '0: start\n1: start\n2: start\n3: start' cat printed
holds test "$(statistic peak_bytes)" -le 1048576

# An example that leaves a loop does not keep that turn's values of all the others. Those would come to 16 MB.
each "$(seq 64 | sed 's/.*/{"n": &}/')" cached --batch-size 64 --threads 1 --stats stats.json > results
gives 0 '{"result": 64}' tail -n 1 results
holds test "$(statistic peak_bytes)" -le 2097152

# Nothing says that these are large until the first batch has begun. Whole, it would take 128 MB.
each "$(seq 16 | sed 's/.*/{"n": &}/')" bulky --threads 1 --stats stats.json > results 2> printed
gives 0 '{"result": 16}' tail -n 1 results
gives 0 16 grep -c start printed
holds test "$(statistic peak_bytes)" -le 50331648

# This takes 128 MB however small the batch is, so it is no reason for small batches.
each "$(seq 256 | sed 's/.*/{"n": &}/')" tabled rows=32000000 --threads 1 --stats stats.json > results
gives 0 '{"result": 512}' tail -n 1 results
holds test "$(statistic kernel_calls)" -le 20

# This fits only if its shared work is not kept.
gives 0 '{"result": 3}\n{"result": 4}' each '{"n": 3}\n{"n": 4}' hoisted --max-memory 9M --threads 1

# A name that an npz file cannot hold costs only its example.
gives 1 '' each '{"s": "a"}\n{"s": "a\\u0000"}' keyed --out keys.npz
says 'example 1: a name in an npz file cannot hold NUL'
holds grep -q '0\.a\.npy' keys.npz

# A job that is refused damages no file.
echo '{"n": 1}' > one.jsonl
echo '{"result": 7}' > kept.jsonl
iconv -t UTF-16 one.jsonl > wide.jsonl
refuses 'is not UTF-8' tsi batch functions.ts --examples wide.jsonl --out kept.jsonl
gives 0 '{"n": 1}\n{"result": 7}' cat one.jsonl kept.jsonl

# A power cut can leave zeros after the last whole line.
printf '{"result": 2}\n\0\0\0' > kept.jsonl
gives 0 '' each '{"n": 1}\n{"n": 2}' forward --out kept.jsonl --resume
gives 0 '{"result": 2}\n{"result": 4}' cat kept.jsonl

# Several windows, sorted inside, come out in input order.
awk 'BEGIN { for (i = 0; i < 9000; i++) printf "{\"s\": \"%0*d\"}\n", i % 37 + 4, i }' > many.jsonl
sed 's/{"s": \(.*\)}/{"result": [\1, null]}/' many.jsonl > expected
for options in '--threads 1' '--threads 3' '--threads 2 --batch-size 7'; do
    # shellcheck disable=SC2086
    tsi batch functions.ts --entry text --examples - $options < many.jsonl > results
    holds cmp expected results
done

# Results too large to hold for a whole window are written in parts, still in order.
head -n 300 many.jsonl > some.jsonl
sed 's/{"s": /{"result":/' some.jsonl > expected
tsi batch functions.ts --entry padded --examples some.jsonl --threads 2 --repeat 2 | tr -d ' ' > results
holds cmp expected results

# Each answer comes before the next question.
converse() {
    mkfifo questions answers
    timeout 60 "${program:?}" batch functions.ts --examples - "$@" < questions > answers &
    exec 3> questions 4< answers
    for n in 1 2; do
        echo "{\"n\": $n}" >&3
        read -r answer <&4 && echo "$answer"
    done
    exec 3>&- 4<&-
    rm questions answers
    wait $!
}
gives 0 '{"result": 2}\n{"result": 4}' converse
gives 0 '{"result": 2}\n{"result": 4}' converse --batch-size 100

# After a seed, an example's index no longer matters.
printf 'import torch\ndef forward(n: int) -> float:\n    torch.manual_seed(n)\n    return float(torch.rand(1))\n' > seeded.ts
printf '{"n": 1}\n{"n": 2}\n{"n": 1}\n' > seeds.jsonl
holds test "$(tsi batch seeded.ts --examples seeds.jsonl | sort -u | wc -l)" = 2
