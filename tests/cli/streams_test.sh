# shellcheck shell=sh
# Nothing that is read or printed is lost on the way.
cat > talk.ts <<'END'
import torch
from torch import Tensor
from typing import Dict

def count(n: int) -> int:
    for i in range(n):
        print(i)
    assert n % 2 == 0, "odd"
    return n

def announce() -> None:
    print("ready", end="", flush=True)
    n = 0
    while n >= 0:
        n = (n + 1) % 7

def fill(value: float, n: int) -> Tensor:
    return torch.full([n], value)

def last(w: Dict[str, Tensor]) -> float:
    return float(w["result"][-1])
END

# into_full_pipe STREAM ARGUMENT...: what tsi writes to that stream, when it is a non-blocking pipe with no room left.
into_full_pipe() {
    python3 - "${program:?}" "$@" <<'END'
import os, subprocess, sys, time
program, stream, *arguments = sys.argv[1:]
reader, writer = os.pipe()
os.set_blocking(writer, False)
filling = os.write(writer, bytes(1 << 20))
streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: writer}
job = subprocess.Popen([program, *arguments], **streams)
os.close(writer)
time.sleep(0.2)
sys.stdout.buffer.write(os.fdopen(reader, "rb").read()[filling:])
sys.exit(job.wait())
END
}

gives 0 "$(seq 0 20000)" into_full_pipe stdout run talk.ts --entry count n=20000
gives 0 "$(seq 0 19999)" into_full_pipe stderr run talk.ts --entry count n=20000 --json
gives 1 "$(tsi run talk.ts --entry count n=1 2>&1 > /dev/null)" into_full_pipe stderr run talk.ts --entry count n=1
echo '{"n": 0, "stray": 1}' > stray.json
gives 0 "stray.json: warning: ignoring 'stray': count has no such parameter" \
    into_full_pipe stderr run talk.ts --entry count --input stray.json

mkfifo printed
"$program" run talk.ts --entry announce --max-steps 0 > printed &
gives 0 ready timeout 20 head -c 5 printed
kill $! 2> /dev/null
wait $! 2> /dev/null

# Once a job has answered, it no longer depends on the file of weights, small or large.
mkfifo questions answers
for n in 8 5000000; do
    tsi run talk.ts --entry fill value=1 n=$n --out w.safetensors
    tsi run talk.ts --entry fill value=2 n=$n --out newer.safetensors
    "$program" batch talk.ts --entry last w=w.safetensors --examples - < questions > answers &
    exec 3> questions 4< answers
    for change in true 'cp newer.safetensors w.safetensors' 'truncate --size 0 w.safetensors'; do
        $change
        echo '{}' >&3
        gives 0 '{"result": 1.0}' head -n 1 <&4
    done
    exec 3>&- 4<&-
    holds wait $!
done
piped_weights() { tail -c +1 newer.safetensors | tsi run talk.ts --entry last w=/dev/stdin; }
gives 0 2.0 piped_weights

# A large file of the wrong kind is named without being read.
printf 'GGUF\3' > large.gguf && truncate --size 900G large.gguf
refuses 'large.gguf is a GGUF file' tsi run large.gguf

refuses "argument 'w' is given twice; to load shards" tsi run talk.ts --entry last w=newer.safetensors w=w.safetensors
refuses "argument 'n' is given twice" tsi run talk.ts --entry count n=2 n=4
refuses "--dtype: 'x' is given twice" call tensor x=1 --dtype x=int8 --dtype x=float32
refuses '--out: give one file' call forward n=1 --out a.json --out b.json
