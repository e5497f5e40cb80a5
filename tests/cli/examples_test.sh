# shellcheck shell=sh
# The formats that --examples takes, and those that it refuses.
from() { tsi batch functions.ts --examples "$@"; }
piped() {
    # shellcheck disable=SC2002
    cat "$1" | from -
}

seq 30000 | sed 's/.*/{"n": &}/' > plain.jsonl
from plain.jsonl > expected
{ echo '[' && sed '$!s/$/,/' plain.jsonl && echo ']'; } > array.json
tr -d '\n' < array.json > one_line.json
gzip < plain.jsonl > plain.gz
gzip < one_line.json > array.gz
# Members may end within a line, be empty, and have padding after them.
{ head -c 1000 plain.jsonl | gzip && : | gzip && tail -c +1001 plain.jsonl | gzip; } > joined.gz
head -c 700 /dev/zero >> joined.gz
for input in array.json one_line.json plain.gz array.gz joined.gz; do
    for way in from piped; do
        holds $way $input > results
        holds cmp -s expected results
    done
done
gives 0 '' each ' [\r\n ]\r\n' forward

head -n 12345 expected > resumed.jsonl
gives 0 '' from array.gz --out resumed.jsonl --resume
holds cmp -s expected resumed.jsonl

# What came before the damage keeps its results, and the job fails.
head -c 40000 plain.gz > cut.gz
from cut.gz > results 2> stderr
holds test $? = 1
says 'cut.gz: the gzip file is cut short'
holds test "$(wc -l < results)" -gt 10000
holds cmp -s -n "$(wc -c < results)" expected results
{ head -n 1 plain.jsonl | gzip && echo 'more text'; } > trailing.gz
gives 1 '{"result": 2}' from trailing.gz
says 'the gzip file is damaged'
{ head -n 1 plain.jsonl | gzip | head -c -8 && printf 'sum?\11\0\0\0'; } > checksum.gz
refuses 'the gzip file is damaged' from checksum.gz

stops() {
    gives 1 '{"result": 2}' each "$1" forward
    says "$2"
}
stops '[{"n": 1},\n{"n": 2' 'examples.jsonl:2: this item is not closed'
stops '[{"n": 1},' 'the JSON array is not closed'
stops '[{"n": 1}\n{"n": 2}]' "examples.jsonl:2: invalid JSON: ',' or ']' expected"
stops '[{"n": 1},]' 'an item expected'
stops '[{"n": 1}]\n[{"n": 2}]' 'more follows the JSON array'
stops '[{"n": 1},\n{"n: 2},\n{"n": 3}]' 'examples.jsonl:2: invalid JSON: a string is not closed'
each '[{"n": 1}, 7,\n {"n" 2}, {"n": 3}]' forward > results
gives 0 '{"result": 2}\n{"result": 6}' grep result results
holds grep -q 'examples.jsonl:1: example 2 of the array: expected an object' results
holds grep -q 'examples.jsonl:2: example 3 of the array: invalid JSON' results

# foreign NAME TEXT: one refusal, from a file, a pipe and gzip.
foreign() {
    printf '%b' "$2" > foreign
    gzip < foreign > foreign.gz
    for way in 'from foreign' 'piped foreign' 'from foreign.gz'; do
        # shellcheck disable=SC2086
        refuses "$1" $way
        holds test "$(wc -l < stderr)" = 1
    done
}
foreign Parquet 'PAR1\025\04\n{"n": 1}\n\0PAR1'
foreign zstd '\050\0265\057\0375\04\n\01'
foreign zip 'PK\03\04\024\0\n'
foreign bzip2 'BZh91AY&SY\n\0377'
foreign Arrow 'ARROW1\0\0\n'
foreign 'npy file' '\0223NUMPY\01\0v\0{\n'
foreign 'Git LFS' 'version https://git-lfs.github.com/spec/v1\nsize 3\n'
foreign UTF-16 '\0377\0376{\0"\0n\0'
foreign UTF-16 '{\0"\0n\0"\0:\0\n\0'
foreign UTF-16 '\0[\0{\0"\0n'
foreign 'binary data' '\0202\0241n\01\n\02'
foreign CSV '\0357\0273\0277id,n\r\n1,2\r\n'
foreign CSV 'n\n1\n2\n'
foreign CSV 'n,text\n1,"as in\n{""n"": 1}\n"\n'
foreign TSV 'id\tn\n1\t2\n'
foreign 'single quotes' "{'n': 1}\n{'n': 2}\n"
foreign 'several lines' '{\n  "rows": [\n    {"n": 1}\n  ]\n}\n'
foreign 'other text before it' '// rows\n[\n{"n": 1},\n{"n": 2}\n]'
foreign 'an array of other values' '[[1], [2]]'
each 'a title, and no example\n{"n": \n{"n": 4}\n' forward > results
gives 0 '{"error"\n{"error"\n{"result"' cut -d: -f1 results

# Lines must agree on a dtype that they leave to be inferred.
refuses "examples.jsonl:3: 'x' reads as int64 here, but as float32 on line 1" each '{"x": [0.5]}\n\n{"x": [1]}' tensor
says '--dtype x=float32'
refuses 'but as int64 in example 1' each '[{"x": 1}, {"x": 1.5}]' tensor
refuses "'w[\"a\"]' reads as bool" each '{"w": {"a": 1}}\n{"w": {"a": true}}' named
holds each '{"x": [0.5]}\n{"x": [1]}' tensor --dtype x=float32 > results
holds each '{"x": []}\n{"x": [1]}\n{"x": {"dtype": "int8", "shape": [], "data": 1}}' tensor > results
holds each '{"w": {"a": 1, "b": 0.5}}\n{"w": {"b": 1.5, "a": 2}}' named > results
{ seq 20000 | sed 's/.*/{"x": &.5}/' && echo '{"x": 3}'; } > late.jsonl
from late.jsonl --entry tensor --threads 1 > results 2> stderr
holds test $? = 1
says 'late.jsonl:20001:'
holds test "$(grep -c int64 results)" = 0

# A sanitizer reserves more address space than this allows.
# shellcheck disable=SC3045
cramped() (ulimit -v 200000 && tsi "$@" --threads 1)
if cramped run functions.ts n=1 > /dev/null 2>&1; then
    { printf '{"x": [' && yes 0, | head -n 8000000 | tr -d '\n' && printf '0]}\n{"x": 1}\n'; } > crowded.jsonl
    cramped batch functions.ts --entry tensor --examples crowded.jsonl > results
    holds grep -q '^{"error": "crowded.jsonl:1: out of memory[^;]*$' results
    holds grep -q '^{"result"' results
    { printf '{"s": "' && head -c 70000000 /dev/zero | tr '\0' a && echo '"}'; } > long.json
    refuses 'long.json:1: out of memory' cramped run functions.ts --entry text --input long.json
    # An array is never held whole: this one is larger than all that the job may take.
    many_items() {
        filler="{\"n\": 1, \"pad\": \"$(head -c 60000 /dev/zero | tr '\0' a)\"},"
        { echo '[' && yes "$filler" | head -n 3500 && echo '{"n": 2}]'; } |
            cramped batch functions.ts --examples - | tail -n 1
    }
    gives 0 '{"result": 4}' many_items
    rm crowded.jsonl long.json
fi
