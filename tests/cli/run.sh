#!/bin/sh
# Tests the command line end to end: sh tests/cli/run.sh build/tsi [SUITE]
# Each *_test.sh runs in an empty folder that holds a copy of functions.ts.
set -u

program=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0
failed=0

tsi() {
    "$program" "$@"
}

# call ENTRY ARGUMENT...: one call of a function of functions.ts, with its result as JSON.
call() {
    tsi run functions.ts --json --entry "$@"
}

# each LINES ENTRY ARGUMENT...: a batch over LINES, in which printf's escapes apply.
each() {
    printf '%b' "$1" > examples.jsonl
    shift
    tsi batch functions.ts --examples examples.jsonl --entry "$@"
}

record() {
    if [ "$1" = 0 ]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        printf 'FAIL %s: %s\n' "$suite" "$2"
    fi
}

# holds COMMAND...: it succeeds.
holds() {
    "$@"
    record $? "$*"
}

# gives STATUS OUTPUT COMMAND...: it exits with STATUS and writes exactly OUTPUT. Its standard error stays in `stderr`.
gives() {
    status=$1 expected=$(printf '%b' "$2")
    shift 2
    actual=$("$@" 2> stderr)
    actual_status=$?
    [ "$actual_status" = "$status" ] && [ "$actual" = "$expected" ]
    record $? "$* gave status $actual_status and: $actual $(cat stderr)"
}

# says TEXT: the last command's standard error holds TEXT.
says() {
    grep -qF -- "$1" stderr
    record $? "expected '$1' in: $(cat stderr)"
}

# refuses TEXT COMMAND...: it exits with 2, writes no output, and says TEXT.
refuses() {
    message=$1
    shift
    gives 2 '' "$@"
    says "$message"
}

# statistic NAME: that number from stats.json.
statistic() {
    sed "s/.*\"$1\": \([0-9]*\).*/\1/" stats.json
}

for file in "$here"/${2:-*}_test.sh; do
    suite=$(basename "$file" .sh)
    mkdir "$scratch/$suite" && cd "$scratch/$suite" && cp "$here/functions.ts" . || exit 1
    # shellcheck source=/dev/null
    . "$file"
done
echo "$passed passed, $failed failed"
[ "$failed" = 0 ]
