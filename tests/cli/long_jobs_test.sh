# shellcheck shell=sh
cat > job.ts <<'END'
import torch

def forward(n: int):
    assert n % 1000 != 7, "unlucky"
    while n < 0:
        n = min(n, -1)
    return {"n": n, "error": "none", "noise": torch.rand(2)}

def number(n: int) -> int:
    return len(forward(n))

def chatter() -> None:
    while True:
        print("a line of some length")
END
awk 'BEGIN { for (i = 0; i < 3000; i++) printf "%s{\"id\": %d, \"n\": %d}\n", i % 500 ? "" : "\n{\n", i, i }' > all.jsonl

job() {
    tsi batch job.ts --seed 3 --index 10 --examples "$@"
}

eventually() {
    for _ in $(seq 1000); do
        "$@" 2> /dev/null && return
        sleep 0.02
    done
    return 1
}

has_lines() {
    [ "$(wc -l < "$2")" -ge "$1" ]
}

has_whole_lines() {
    [ -s "$1" ] && [ -z "$(tail -c 1 "$1")" ]
}

gives 1 '' job all.jsonl --out unbroken.jsonl

# Wherever the file ends, the rest is the same: random numbers, the line numbers in errors, and the exit status.
for bytes in 0 3 150 100000 $(wc -c < unbroken.jsonl); do
    for with_record in true false; do
        head -c "$bytes" unbroken.jsonl > resumed.jsonl
        cp unbroken.jsonl.job resumed.jsonl.job
        $with_record || rm resumed.jsonl.job
        gives 1 '' job all.jsonl --out resumed.jsonl --resume
        holds test ! -s stderr
        holds cmp unbroken.jsonl resumed.jsonl
        holds cmp unbroken.jsonl.job resumed.jsonl.job
    done
done
echo '{"id": {"error": "x"}, "n": 1}' > one.jsonl
for _ in absent complete; do
    gives 0 '' job one.jsonl --out fresh.jsonl --resume
    gives 0 1 grep -c result fresh.jsonl
done

refuses 'needs --out FILE.jsonl' job all.jsonl --resume
refuses 'needs --out FILE.jsonl' job all.jsonl --resume --out whole.json
head -n 20 all.jsonl > fewer.jsonl
refuses 'resumed.jsonl has more lines than the 19 examples' job fewer.jsonl --out resumed.jsonl --resume
sed 's/"id": 2999/"id": 29990/' all.jsonl > other.jsonl
refuses 'other.jsonl:3012 has changed since it gave resumed.jsonl:3006' job other.jsonl --out resumed.jsonl --resume
holds cmp unbroken.jsonl resumed.jsonl
printf 'my notes' > notes.jsonl
refuses 'notes.jsonl:1 is not a line that' job all.jsonl --out notes.jsonl --resume
gives 0 'my notes' cat notes.jsonl

# begin OPTION...: a job in the background, which answers 100 lines and then meets an example that never ends.
begin() {
    rm -f input && mkfifo input
    env --default-signal=INT "${program:?}" batch job.ts --seed 3 --index 10 --max-steps 0 --examples - "$@" \
        < input 2> messages &
    exec 3> input
    head -n 101 all.jsonl >&3
}

# ends_by SIGNAL: the job in the background dies of it.
ends_by() {
    wait $! 2> /dev/null
    holds test "$(kill -l $?)" = "$1"
    exec 3>&-
}

job - --out unbroken.jsonl < all.jsonl
sed '52s/}/0}/' all.jsonl > edited.jsonl
for signal in INT TERM KILL; do
    rm -f stopped.jsonl
    begin --out stopped.jsonl
    holds eventually has_lines 100 stopped.jsonl
    echo '{"n": -1}' >&3
    [ $signal != KILL ] || refuses 'another job is still writing' job all.jsonl --out stopped.jsonl --resume
    kill -s $signal $!
    ends_by $signal
    refuses '<stdin>:52 has changed' job - --out stopped.jsonl --resume < edited.jsonl
    job - --out stopped.jsonl --resume < all.jsonl
    holds cmp unbroken.jsonl stopped.jsonl
done

mkdir kept && echo earlier > kept/all.safetensors
begin --entry number --out kept/all.safetensors
holds eventually grep -q unlucky messages
touch "kept/all.safetensors.$!-0.partial"
kill -s INT $!
ends_by INT
gives 0 'all.safetensors' ls -A kept
gives 0 'earlier' cat kept/all.safetensors

# The reader leaves while there is nothing to write.
mkfifo output
head -n 100 output > first &
begin > output
holds eventually has_lines 100 first
ends_by PIPE

# A limit on the size of files stands in for a full disk.
on_small_disk() (
    ulimit -f 20
    "$@"
)
job_into_file() {
    job - < all.jsonl > redirected.jsonl
}
gives 1 '' on_small_disk job - --out full.jsonl < all.jsonl
says 'cannot write full.jsonl'
holds has_whole_lines full.jsonl
job - --out full.jsonl --resume < all.jsonl
holds cmp unbroken.jsonl full.jsonl
gives 1 '' on_small_disk job_into_file
holds has_whole_lines redirected.jsonl
gives 1 '' on_small_disk job all.jsonl --entry number --out kept/all.safetensors
gives 0 'all.safetensors' ls -A kept
gives 0 'earlier' cat kept/all.safetensors
timeout 20 "$program" run job.ts --entry chatter --max-steps 0 > /dev/full 2> stderr
holds test $? = 1
says 'No space left'

# Three of four examples are done when the bar first appears, and it is gone after Ctrl-C.
printf '{"n":  1}\n{"n":  2}\n{"n":  3}\n{"n": -1}\n' > slow.jsonl
rm -f input && mkfifo input
TERM=xterm SHELL=/bin/sh script --quiet --flush --command "exec env --default-signal=INT '$program' batch job.ts \
    --examples slow.jsonl --out slow.json --max-steps 0 --batch-size 1 --threads 1" /dev/null < input > screen &
exec 3> input
holds eventually grep -Eq '\[#{15}\.{5}\]  75%  3 examples  [0-9.]+/s  0:00:0[0-9] left' screen
printf '\003' >&3
wait $!
exec 3>&-
holds test "$(tail -c 4 screen)" = "$(printf '\r\033[K')"
