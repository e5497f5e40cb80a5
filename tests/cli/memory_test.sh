# shellcheck shell=sh
# Memory follows the job, whatever it is spent on and in whatever order the examples come.

cp "${here:?}/memory.ts" .

# sized COUNT N: that many examples, which differ a little.
sized() {
    awk -v count="$1" -v n="$2" 'BEGIN { while (count-- > 0) printf "{\"n\": %d}\n", n + count % 2 }'
}

# computes ENTRY OPTION...: every example of examples.jsonl succeeds.
computes() {
    tsi batch memory.ts --examples examples.jsonl --stats stats.json --entry "$@" > results
    record $? "$* over $(wc -l < examples.jsonl) examples"
}

peaks_within() {
    holds test "$(statistic peak_bytes)" -le $(($1 << 20))
}

# Together the large ones would take 400 MB or more.
{ sized 100 4 && sized 100 1000; } > examples.jsonl
computes square --threads 1
peaks_within 100
computes square --threads 1 --batch-size 200
peaks_within 200
{ sized 100 4 && sized 100 300000; } > examples.jsonl
for entry in listed keyed spelt; do
    computes $entry --threads 1
    peaks_within 100
    holds test "$(statistic peak_bytes)" -ge $((2 << 20))
    computes $entry --threads 2 --max-memory 12M
    peaks_within 24 # The sum of the threads' peaks, and that of an example that had the memory to itself.
done

# One that cannot fit fails alone.
{ sized 1 4 && sized 1 100000000 && sized 1 8; } > examples.jsonl
for entry in listed keyed spelt printing returned; do
    tsi batch memory.ts --entry $entry --examples examples.jsonl --max-memory 8M --threads 2 > results 2> printed
    gives 0 '{"result"\n{"error"\n{"result"' cut -d: -f1 results
    holds grep -q 'out of memory.*--max-memory' results
done
gives 1 '' tsi run memory.ts --entry listed n=10000000 --max-memory 8M
says 'memory.ts:13:'

# zeros FILE ROWS COLUMNS: a float32 npy file that takes no room on the disk.
zeros() {
    printf '\223NUMPY\1\0\166\0%-117s\n' "{'descr': '<f4', 'fortran_order': False, 'shape': ($2, $3), }" > "$1"
    truncate --size $((128 + 4 * $2 * $3)) "$1"
}

# Packed weights are counted, and are kept only as far as they fit.
zeros weights.npy 8192 512
sized 16 8 > examples.jsonl
computes product w=weights.npy --threads 1
holds test "$(statistic peak_bytes)" -ge $((16 << 20))
computes product w=weights.npy --threads 1 --max-memory 8M
peaks_within 8

# A sanitizer cannot run under such a bound.
in_little_space() (
    # shellcheck disable=SC3045
    ulimit -v 250000
    tsi "$@"
)
if in_little_space --version > /dev/null 2>&1; then
    # Short lines may name large files. Together these would take 2 GB.
    zeros large.npy 2048 2048
    { yes '{"x": [1.0]}' | head -n 100 && yes '{"x": "large.npy"}' | head -n 128; } > examples.jsonl
    in_little_space batch memory.ts --entry size --examples examples.jsonl --threads 1 > results
    gives 0 '    100 {"result": 1}\n    128 {"result": 4194304}' uniq -c results

    # These results take 60 MB, and their text three times as much.
    sized 250 60000 > examples.jsonl
    in_little_space batch memory.ts --entry thirds --examples examples.jsonl --threads 1 | cut -c 1-9 > results
    gives 0 '    250 {"result"' uniq -c results
fi
