# shellcheck shell=sh
# Time grows as it does in Python. Each of these takes a fraction of a second, and passes the limit if it is quadratic.

promptly() (
    # shellcheck disable=SC3045
    ulimit -t 10
    "${program:?}" "$@" --threads 1 > results
)

cp "${here:?}/containers.ts" .
printf '{"n": 100000}\n{"n": 100001}\n{"n": 100002}\n' > sizes.jsonl
sed -n 's/^def \([a-z_]*\)(n: int) -> int:$/\1/p' containers.ts > entries
while read -r entry; do
    holds promptly run containers.ts --entry "$entry" n=150000
    holds promptly batch containers.ts --entry "$entry" --examples sizes.jsonl
done < entries
