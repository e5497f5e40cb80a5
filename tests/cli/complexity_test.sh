# shellcheck shell=sh
# Time grows as it does in Python. Each of these takes a fraction of a second, and passes the limit if it is quadratic.

promptly() (
    # shellcheck disable=SC3045
    ulimit -t 10
    "${program:?}" "$@" --threads 1 > results
)

# A sanitizer, which cannot start under a bound on address space, is too slow for the full size.
# shellcheck disable=SC3045
if (ulimit -v 1500000 && tsi --version) > /dev/null 2>&1; then size=150000; else size=3000; fi

cp "${here:?}/containers.ts" .
seq $size $((size + 2)) | sed 's/.*/{"n": &}/' > sizes.jsonl
sed -n 's/^def \([a-z_]*\)(n: int) -> int:$/\1/p' containers.ts > entries
while read -r entry; do
    holds promptly run containers.ts --entry "$entry" n=$size
    holds promptly batch containers.ts --entry "$entry" --examples sizes.jsonl
done < entries

# Line i gives the parameters that its bits name, so no two lines give the same. One has a shared value.
awk 'BEGIN {
    printf "def forward("
    for (bit = 0; bit < 15; bit++) printf "a%d: int = %d, ", bit, bit == 3
    printf "seen: List[int] = []) -> int:\n    seen.append(0)\n    return len(seen)"
    for (bit = 0; bit < 15; bit++) printf " + a%d", bit
}' > optional.ts
awk 'BEGIN {
    for (line = 0; line < 32768; line++) {
        printf "{\"id\": 0"
        for (bit = 0; bit < 15; bit++) if (int(line / 2 ^ bit) % 2) printf ", \"a%d\": %d", bit, 2 ^ bit
        print "}"
        sum = line + 1 + (int(line / 8) % 2 ? 0 : 1) + (int(line / 32) % 2 ? 0 : 100000)
        print "{\"id\": 0, \"result\": " sum "}" > "expected"
    }
}' > optional.jsonl
holds promptly batch optional.ts a5=100000 --examples optional.jsonl
holds cmp results expected
