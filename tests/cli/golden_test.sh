# shellcheck shell=sh
mkdir -p scripts/inner
printf 'def main() -> int:\n    print("a")\n    print("b")\n    return 3\n' > scripts/inner/count.ts
tsi test scripts > report
holds grep -q 'there is no scripts/inner/count.out' report
gives 0 'updated scripts/inner/count.out\n1 passed, 0 failed' tsi test scripts --update
gives 0 'a\nb\n3' cat scripts/inner/count.out
gives 0 '1 passed, 0 failed' tsi test scripts --batch

printf 'a\nold\nb\n4\n' > scripts/inner/count.out
tsi test scripts > report
holds test $? = 1
gives 0 '@@ line 2 @@\n-old\n@@ line 4 @@\n-4\n+3\n0 passed, 1 failed' tail -n 6 report

# --update accepts a failure only where NAME.err asks for one.
printf 'def main() -> None:\n    raise ValueError("no")\n' > fails.ts
tsi test fails.ts --update > report
holds grep -q '0 passed, 1 failed' report
: > fails.err
gives 0 'updated fails.err\n1 passed, 0 failed' tsi test fails.ts --update
gives 0 'fails.ts:2:5: ValueError: no' cat fails.err

printf '{"n": 1}\n{"n": 2, "scale": 5}\n' > functions.examples.jsonl
gives 0 '1 passed, 0 failed' tsi test functions.ts --batch
echo '{"n": "text"}' >> functions.examples.jsonl
tsi test functions.ts --batch > report
holds grep -q 'functions.examples.jsonl:3:' report

refuses 'cannot read absent' tsi test absent
mkdir empty
refuses 'found no scripts' tsi test empty

# NAME.err counts also where the script has examples and no NAME.out.
printf 'def forward(n: int) -> int:\n    return n\n\ndef main():\n    raise ValueError("no")\n' > both.ts
echo '{"n": 1}' > both.examples.jsonl
: > both.err
tsi test both.ts > results
holds grep -q '0 passed, 1 failed' results

# There `main` runs too, and --update records what it prints.
rm both.err
tsi test both.ts > results
holds grep -q 'ValueError: no' results
printf 'def forward(n: int) -> int:\n    return n\n\ndef main():\n    print(forward(2))\n' > both.ts
gives 0 '1 passed, 0 failed' tsi test both.ts
gives 0 'updated both.out\n1 passed, 0 failed' tsi test both.ts --update
gives 0 2 cat both.out
