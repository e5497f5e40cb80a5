# shellcheck shell=sh
gives 0 '6' call forward n=3
gives 0 '-9223372036854775808' call forward n=-9223372036854775808 scale=1
refuses 'fits in 64 bits' call forward n=9223372036854775808
refuses "argument 'n': expected an int, got 1.5" call forward n=1.5
gives 0 '-2400' call forward n=-1200.0 scale=2e0
gives 0 '9007199254740991' call forward n=9007199254740991.0 scale=1
refuses 'expected an int' call forward n=9007199254740993.0
refuses "needs a value for its parameter 'n'" call forward
refuses "no parameter 'm'; it takes n, scale" call forward m=1

gives 0 '3.0' call number x=3
gives 0 '1e+20' call number x=100000000000000000000
gives 0 '"NaN"' call number x=NaN
gives 0 '"-Infinity"' call number x='"-Infinity"'
refuses 'got 1e999, which would become infinite' call number x=1e999
refuses 'which would become 9007199254740992' call number x=9007199254740993
refuses 'which would become 100000000000000000000;' call number x=100000000000000000001
refuses 'fits a float' call number x=9223372036854775807
gives 0 '9007199254740992.0' call number x=9007199254740993.0

gives 0 '["12", null]' call text s=12 other=null
gives 0 '["[a", "a=b"]' call text s='[a' other=a=b
gives 0 '["", "é"]' call text s= other=é
gives 0 '["a\\u0000\\n\\"", null]' call text s='"a\u0000\n\""'
gives 0 '"int"' call either v=3
gives 0 '"float"' call either v=3.0
gives 0 '"str"' call either v='"NaN"'
gives 0 '[1.0, 2.0]' call numbers v='[1, 2.0]'
gives 0 '["fast", 3, {"7": []}]' call structured mode=fast span='[2.0, 5.0]' table='{"7.0": []}'
gives 0 '["exact", 3, {"7": [true], "-1": []}]' call structured mode=exact span='[2, 5]' table='{"7": [true], "-1": []}'
refuses 'a member of Mode' call structured mode=slow span='[2, 5]' table='{}'
refuses "key '7': item 0: expected true or false" call structured mode=fast span='[2, 5]' table='{"7": [1]}'

gives 0 'tensor([1.5000, 2.0000])' tsi run functions.ts --entry tensor x='[1.5, 2]'
gives 0 '{"dtype": "int64", "shape": [], "data": 4}' call tensor x=4
gives 0 '{"dtype": "bool", "shape": [1], "data": [true]}' call tensor x='[true]'
gives 0 '{"dtype": "float32", "shape": [2, 0], "data": [[], []]}' call tensor x='[[], []]'
gives 0 '{"dtype": "float32", "shape": [3], "data": [0.1, "NaN", -0.0]}' call tensor x='[0.1, NaN, -0.0]'
gives 0 '{"dtype": "float64", "shape": [1], "data": [1.0]}' call tensor x='[1]' --dtype x=float64
empty='{"dtype": "uint8", "shape": [0, 3], "data": []}'
gives 0 "$empty" call tensor x="$empty"
gives 0 "$empty" call tensor x='{"dtype": "uint8", "shape": [0.0, 3.0], "data": []}'
refuses 'item 1: the rows of a tensor must be equally long' call tensor x='[[1, 2], [3]]'
refuses 'fits uint8, got 300' call tensor x='[300]' --dtype x=uint8
refuses 'the shape is [3]' call tensor x='{"dtype": "int8", "shape": [3], "data": [1]}'
refuses 'invalid JSON' call tensor x='[1,'

# A fraction is rounded, but no number becomes infinite, and no integer another.
elements() { call tensor x="$2" --dtype "x=$1" | sed 's/.*"data": \(.*\)}/\1/'; }
gives 0 '[3.4028235e+38, 16777216.0, 0.0, "-Infinity"]' elements float32 '[3.4028235e38, 16777216, 1e-60, -Infinity]'
gives 0 '[65504.0, 2048.0]' elements float16 '[65519.0, 2049.0]'
gives 0 '[18446744073709551615, 0, 7]' elements uint64 '[18446744073709551615, 0, 7.0]'
gives 0 '[[1.5, 0.0]]' elements complex64 '[1.5]'
for misfit in float32=-3.5e38 float32=16777217 float16=65520.0 float16=2049 bfloat16=257 bfloat16=3.4e38 float64=1e400 \
    complex64=1e39 int64=9007199254740993.0 int64=9223372036854775808 uint16=65536 uint32=-1 uint64=-1 \
    uint64=18446744073709551616 uint64=-9223372036854775809 bool=2; do
    refuses "item 1: expected a value that fits ${misfit%=*}" call tensor x="[0, ${misfit#*=}]" --dtype "x=${misfit%=*}"
done
refuses 'got 33554433, which would become 33554432' call tensor x='[0.5, 33554433]'
refuses 'fits float32' call tensor x='{"dtype": "complex64", "shape": [1], "data": [[0, 1e39]]}'
refuses "key '7.0': an earlier key" call structured mode=fast span='[2, 5]' table='{"7": [], "7.0": [true]}'

# A .json file is JSON, for every type. The paths in it start from its folder.
mkdir values
echo '["a b", ""]' > values/items.json
echo '21' > values/n.json
echo '"quoted"' > values/s.json
echo '{"7": [true]}' > values/table.json
echo '{"k": "k.npy"}' > values/w.json
call tensor x=5 --out values/k.npy
gives 0 '["a b", ""]' call lines items=values/items.json
holds test ! -s stderr
gives 0 '42' call forward n=values/n.json
gives 0 '["a b", ""]' call anything v=values/items.json
gives 0 '21.0' elements float64 values/n.json
gives 0 '["fast", 3, {"7": [true]}]' call structured mode=fast span='[2, 5]' table=values/table.json
gives 0 '{"k": {"dtype": "int64", "shape": [], "data": 5}}' call named w=values/w.json
gives 0 '["quoted", "values/s.json"]' call text s=values/s.json other='"values/s.json"'
gives 0 '["see absent.json", null]' call text s='see absent.json'
gives 0 '{"result": 42}' each '{"n": "values/n.json"}' forward
gives 0 '{"result": ["values/s.json", null]}' each '{"s": "values/s.json"}' text
refuses "argument 'items': values/n.json: expected List[str], got 21" call lines items=values/n.json
refuses 'cannot read absent.json' call lines items=absent.json
echo '"loop.json"' > loop.json
refuses 'expected an int' call forward n=loop.json

echo 'version https://git-lfs.github.com/spec/v1' > pointer.txt
refuses 'Git LFS pointer' call lines items=pointer.txt
gzip < values/items.json > packed.txt
refuses 'but a gzip file' call lines items=packed.txt
refuses 'but a gzip file' call lines --input packed.txt
printf 'ORC\nPAR1\n' > lines.txt
gives 0 '["ORC", "PAR1"]' call lines items=lines.txt

printf '\357\273\277one\r\n\r\n two \nlast' > lines.txt
gives 0 '["one", "", " two ", "last"]' call lines items=lines.txt
holds test ! -s stderr
printf 'one\n\n' > lines.txt
gives 0 '["one", ""]' call lines items=lines.txt
says 'lines.txt:2: warning: the last line is blank'
printf 'one \ntwo \n' > lines.txt
gives 0 '["one ", "two "]' call lines items=lines.txt
says 'every line ends in a space'
gives 0 '[""]' call lines items='[""]'
holds test ! -s stderr
printf 'fine\ncaf\351\n' > latin.txt
refuses 'latin.txt:2: this line is not UTF-8' call lines items=latin.txt

printf '\357\273\277{"n": 5, "scale": 3, "note": 1, "id": 7}' > input.json
gives 0 '50' call forward --input input.json scale=10
says "input.json: warning: ignoring 'note':"
printf '{"n": 5,\n "scale": }' > broken.json
refuses 'broken.json:2:' call forward --input broken.json
: > empty.json
refuses 'empty.json is empty' call forward --input empty.json
printf '{"s": NaN}' > missing_text.json
refuses 'expected a string, got NaN' call text --input missing_text.json

gives 1 'got 0\ntwo\nlines' tsi run functions.ts --entry chatty n=0 --repeat 2
says 'return 10 // n'
gives 0 '5' call chatty n=2
says 'got 2'

# A value that is refused does not become a string, where the parameter takes its kind.
for value in 1e999 '[1.5, 1e999]' 9223372036854775808 '{"a": 1, "a": 2}' '[{"a": NaN, "a": 2}]'; do
    refuses 'write it as one in JSON' call anything v="$value"
done
refuses 'write it as one in JSON' call numbers v='[1.5, 1e999]'
refuses 'write it as one in JSON' call either v=1e999
gives 0 '"1e999"' call anything v='"1e999"'
gives 0 '"[CLS] 1"' call anything v='[CLS] 1'
gives 0 '"1e999"' call numbers v=1e999
gives 0 '["1e999", "[1]"]' call text s=1e999 other='[1]'
