# shellcheck shell=sh
# Input at each stated limit is taken. Past it, it is turned away quickly, and in little memory.

# A sanitizer reserves more address space than any such bound allows.
# shellcheck disable=SC3045
if (ulimit -v 1500000 && tsi --version) > /dev/null 2>&1; then address_space=1500000; else address_space=unlimited; fi

bounded() (
    # shellcheck disable=SC3045
    ulimit -v $address_space
    timeout 20 "${program:?}" "$@" --threads 1
)

repeated() {
    awk -v text="$1" -v count="$2" 'BEGIN { while (count-- > 0) printf "%s", text }'
}

# with_body TEXT: runs a function of n whose body is TEXT, in which printf's escapes apply.
with_body() {
    printf 'from typing import *\nimport torch\ndef forward(n: int):\n    %b\n' "$1" > limit.ts
    shift
    bounded run limit.ts n=1 "$@"
}

# fails TEXT COMMAND...: it exits with 1, and says TEXT.
fails() {
    message=$1
    shift
    gives 1 '' "$@"
    says "$message"
}

# padded FILE START SIZE: a file that takes no room on the disk.
padded() {
    printf '%b' "$2" > "$1"
    truncate --size "$3" "$1"
}

padded large.ts '# comment' 5M
refuses 'limit of 4 MiB' bounded run large.ts

# allows LIMIT STATUS TEXT COMMAND: `COMMAND LIMIT` succeeds, and with one more it exits with STATUS and says TEXT.
allows() {
    "$4" "$1" > /dev/null
    record $? "$4 $1"
    gives "$2" '' "$4" $(($1 + 1))
    says "$3"
}

numbered() {
    awk -v format="$1" -v count="$2" 'BEGIN { for (i = 0; i < count; i++) printf format, i }'
}

source_bytes() {
    { printf 'def main(): pass\n#' && head -c $(($1 - 18)) /dev/zero | tr '\0' .; } > limit.ts
    bounded run limit.ts
}
brackets() { with_body "return $(repeated '(' "$1")n$(repeated ')' "$1")"; }
terms() { with_body "return n$(repeated ' + n' $(($1 - 1)))"; }
indents() { with_body "$(awk -v n="$1" 'BEGIN { for (i = 1; i < n; i++) printf "if n:\n%*s", i + 4, "" }')pass"; }
clauses() { with_body "return [n$(repeated ' for i in range(n)' "$1")]"; }
type_depth() { with_body "return $(repeated '[' "$1")n$(repeated ']' "$1")"; }
type_parts() { with_body "return len((n,) * $(($1 - 1)))"; }
parameters() { with_body "return f()\ndef f($(numbered 'a%d: int = 0, ' "$1")): pass"; }
fields() { with_body "return Row()\nclass Row(NamedTuple):$(numbered '\n    a%d: int = 0' "$1")"; }
calls() { with_body "return f($1)\ndef f(n: int) -> int:\n    return 1 if n == 1 else f(n - 1) + 1"; }
rank() { with_body "return torch.zeros([n] * $1).dim()"; }
argument_rank() { bounded run functions.ts --entry tensor "x=$(repeated '[' "$1")1$(repeated ']' "$1")"; }
argument_depth() { bounded run functions.ts --entry anything "v=$(repeated '[' "$1")1$(repeated ']' "$1")"; }
with_nest() { with_body "v: Any = n\n    for _ in range($1):\n        v = (v,)\n    $2"; }
result_depth() { with_nest "$1" 'return v'; }
printed_depth() { with_nest "$1" 'print(v)'; }
hashed_depth() { with_nest "$1" 'return hash(v)'; }

allows 4194304 2 'limit of 4 MiB' source_bytes
allows 200 2 'more than 200 brackets' brackets
allows 997 2 'limit.ts:3:5: error: this is nested or chained more than 1000 deep' terms # Within three more levels.
allows 100 2 'more than 100 levels of indentation' indents
allows 100 2 'at most 100 clauses' clauses
allows 32 2 'nested more than 32 deep' type_depth
allows 100000 2 'more than 100000 parts' type_parts
allows 255 2 'at most 255 parameters' parameters
allows 255 2 'at most 255 fields' fields
allows 10000 1 'nested more than 10000 deep' calls
allows 16 1 'at most 16 dimensions' rank
allows 16 2 'at most 16 dimensions' argument_rank
allows 200 1 'nested more than 200 deep' argument_depth
allows 200 1 'nested more than 200 deep' result_depth
allows 200 1 'cannot print a value nested more than 200 deep' printed_depth
allows 200 1 'cannot hash a value nested more than 200 deep' hashed_depth
fails 'cannot compare values nested more than 200 deep' with_nest 201 'return [v] < [v]'
refuses 'more than 2000 deep' with_body "return n$(repeated ' < n' 2000)"
[ $address_space = unlimited ] || # It takes long under a sanitizer.
    refuses 'more than 4000000 steps' with_body 'for a in (n,) * 2001:\n        for b in (n,) * 2000:\n            pass'

padded large.json '{"n": ' 1025M
padded large.txt 'word\n' 1025M
padded long.jsonl '{"n": ' 300M
refuses 'over the limit' bounded run functions.ts --input large.json
refuses 'over the limit' bounded run functions.ts --entry lines items=large.txt
refuses 'long.jsonl:1: this line is over the limit of 256 MiB' bounded batch functions.ts --examples long.jsonl
{ printf '{"x": ' && repeated '[' 100000; } > deep.json
refuses 'depth' bounded run functions.ts --entry tensor --input deep.json
refuses 'too large' bounded run functions.ts --entry tensor \
    x='{"dtype": "int8", "shape": [4294967296, 4294967296], "data": []}'
padded large.safetensors '\0\0\0\010\0\0\0\0{' 200M
refuses 'header' bounded run functions.ts --entry named w=large.safetensors

# A pipe's size is not known until it has been read, so the bound on memory stops this one before its limit does.
endless_input() { yes | bounded run /dev/stdin; }
[ $address_space = unlimited ] || refuses 'out of memory, after' endless_input

# little_endian BYTES NUMBER
little_endian() {
    for byte in $(seq 0 $(($1 - 1))); do
        printf '%b' "\\0$(printf %o $(($2 >> 8 * byte & 255)))"
    done
}

# add_entry NAME [SIZE]: adds standard input to the zip file under way, whose directory claims SIZE as its size.
add_entry() {
    cat > entry && gzip -n < entry > entry.gz
    packed=$(($(wc -c < entry.gz) - 18))
    {
        printf '\024\0\0\0\010\0\0\0\0\0' && tail -c 8 entry.gz | head -c 4 && little_endian 4 $packed
        little_endian 4 "${2:-$(wc -c < entry)}" && little_endian 4 ${#1}
    } > fields
    { printf 'PK\1\2\024\0' && cat fields && little_endian 4 0 && printf '\0\0\0\0\0\0'; } >> directory
    { little_endian 4 "$(wc -c < entries)" && printf %s "$1"; } >> directory
    { printf 'PK\3\4' && cat fields && printf %s "$1" && tail -c +11 entry.gz | head -c $packed; } >> entries
}

begin_zip() {
    : > entries
    : > directory
}

# end_zip FILE ENTRIES
end_zip() {
    {
        cat entries directory && printf 'PK\5\6\0\0\0\0' && little_endian 2 "$2" && little_endian 2 "$2"
        little_endian 4 "$(wc -c < directory)" && little_endian 4 "$(wc -c < entries)" && printf '\0\0'
    } > "$1"
}

# with_archive STATE CODE [CODE_SIZE [PICKLE_SIZE]]: runs a module with the attribute `a`. A claimed size of hundreds of
# MiB is believed only of an entry that packs to some hundred KiB, hence the filler.
with_archive() {
    begin_zip
    echo 10 | add_entry m/version
    printf '\200\2).' | add_entry m/constants.pkl
    {
        printf 'class M(Module):\n  a : Any\n  def forward(self: __torch__.M) -> int:\n    return 1\n%b' "$2"
        [ -z "${3:-}" ] || seq 150000
    } | add_entry m/code/__torch__.py "${3:-}"
    {
        printf '\200\2c__torch__\nM\n)\201%bb.' "$1"
        [ -z "${4:-}" ] || seq 150000
    } | add_entry m/data.pkl "${4:-}"
    end_zip limit.pt 4
    bounded run limit.pt
}

begin_zip && echo | add_entry x.npy $((4000 << 20)) && end_zip bomb.npz 1
refuses 'would unpack to more than the limit' bounded run functions.ts --entry named w=bomb.npz
plain='}X\01\0\0\0aNs'
attribute_depth() { with_archive "}X\\01\\0\\0\\0a$(repeated ']' $(($1 - 1)))$(repeated a $(($1 - 2)))s" ''; }
allows 150 2 'nested more than 150 deep' attribute_depth
refuses 'would unpack to more than the limit' with_archive "$plain" '' $((4000 << 20))
refuses 'at most 4 MiB' with_archive "$plain" "#$(repeated 1234567890123456 262144)"
refuses 'over the limit of 67108864' with_archive "$plain" '' $(((64 << 20) + 1))
refuses 'over the limit of 268435456' with_archive "$plain" '' '' $(((256 << 20) + 1))
restorer='  def __setstate__(self: __torch__.M, state: None) -> None:\n    while True:\n      pass\n'
refuses '10000000' with_archive N "$restorer"

fails 'too large' with_body 'return torch.zeros([n << 32, n << 32])'
fails 'too large' with_body 'return torch.zeros(1, 1).expand(n << 32, n << 32)'
fails 'max-memory' with_body 'return torch.ones(n << 30).sum()' --max-memory 64M
fails 'limit is 268435456 items' with_body 'return len([n] * (n << 40))'
fails 'limit is 1073741824 bytes' with_body 'return len("ab" * (n << 40))'
fails 'max-steps' with_body 'while n > 0:\n        n += 1' --max-steps 100000

# A script has no way to a file or a connection.
refuses 'open' with_body 'return open("functions.ts")'
refuses 'torch.load' with_body 'return torch.load("large.safetensors")'
refuses 'torch.save' with_body 'torch.save(n, "saved.pt")'
refuses 'torch.from_file' with_body 'return torch.from_file("functions.ts")'
