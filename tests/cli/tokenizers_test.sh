# shellcheck shell=sh
# A tokenizer.json as an argument. tests/tokenizer/check.py has the results of its components.

cp "${here:?}"/../fuzz/corpus/tokenizer/*.json "$here/../tokenizer/uses.py" .
cp uses.py uses.ts

use() {
    tsi run "$source" --json --entry "$@"
}

for source in uses.py uses.ts; do
    gives 0 '[1, 4, 5, 7, 6, 8, 9, 2]' use ids text='The tides turning.' tokenizer=wordpiece.json
    gives 0 '"the tides."' use round_trip text='Thé TIDES .' tokenizer=wordpiece.json
    gives 0 6 use optional text=a tokenizer=wordpiece.json
    gives 0 1 use optional text=a
    gives 0 '["[UNK]", "[UNK]", "[UNK]"]' use as_text text='"[SEP]"' tokenizer=wordpiece.json
    gives 0 '[[0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0]]' use pairs first=tides second=a tokenizer=wordpiece.json
    gives 0 '"the tides"' use from_tensor ids='[1, 4, 5, 7, 99]' tokenizer=wordpiece.json
    gives 1 '' use from_tensor ids='[-1]' tokenizer=wordpiece.json
    says 'an id must be from 0 to 4294967295, but is -1'
    refuses "'overflowing'" use overflowing tokenizer=wordpiece.json
    refuses 'takes a tokenizer.json' use from_file
    gives 1 '' use encoding tokenizer=wordpiece.json
    says 'Encoding cannot be a result'

    # One example's settings are not another's.
    printf '{"length": %d}\n' 3 0 -7 4 0 > lengths.jsonl
    gives 0 '{"result": [1, 7, 2]}
{"result": [1, 4, 5, 7, 2, 3]}
{"result": [7, 7, 1, 4, 5, 7, 2]}
{"result": [1, 5, 7, 2]}
{"result": [1, 4, 5, 7, 2, 3]}' \
        tsi batch $source --entry own_settings text='the tides' tokenizer=wordpiece.json --examples lengths.jsonl
    gives 1 '' use own_settings text=a length=1 tokenizer=wordpiece.json
    says 'truncation to 1 tokens leaves no room for the 2 special ones'
done

source=uses.py
gives 0 '["the tide", 9]' use from_tokens tokens='["the", "tide"]' tokenizer=wordpiece.json
gives 1 '' use from_tokens tokens='["the", "sea"]' tokenizer=wordpiece.json
says 'holds None'

# A line may name its own, wherever it may name a file.
printf '{"tokenizer": "%s"}\n' wordpiece.json byte_level.json > own.jsonl
gives 0 '{"result": 6}\n{"result": 4}' tsi batch uses.py --entry optional text=a --examples own.jsonl
echo "{\"tokenizer\": \"$here/../fuzz/corpus/tokenizer/wordpiece.json\"}" > outside.jsonl
tsi batch uses.py --entry optional text=a --examples - < outside.jsonl > results 2> stderr
holds grep -q '"error".*may name it only with --allow-path' results

# refuses_changed TEXT FILE SCRIPT: the file is refused once sed has changed it.
refuses_changed() {
    sed "$3" "$2" > changed.json
    refuses "changed.json: $1" use ids text=a tokenizer=changed.json
}
refuses_changed "pre_tokenizer: the type 'UnicodeScripts' is not supported" wordpiece.json s/BertPreTokenizer/UnicodeScripts/
refuses_changed "normalizer: step 1: the type 'NFX' is not supported" fallback.json s/NFKD/NFX/
refuses_changed 'model: "dropout" is not supported' fallback.json 's/"dropout": 0.0/"dropout": 0.1/'
refuses_changed "model: merge 0: 'a', 'b' or the token that they make is not" byte_level.json 's/"a a"/"a b"/'
refuses_changed "the version '2.0' is not supported" unigram.json 's/"1.0"/"2.0"/'
refuses_changed 'normalizer: step 0: "precompiled_charsmap" is damaged' unigram.json 's/charsmap": "..../charsmap": "/'
refuses_changed "normalizer: step 1: the regular expression 'a{2}+': '{2}+' is not" unigram.json 's/ {2,}/a{2}+/'
refuses_changed "normalizer: step 1: the regular expression '(a': it cannot be compiled" unigram.json 's/ {2,}/(a/'
refuses_changed "model: the token 'the': an id must be from 0 to 16777215" wordpiece.json 's/"the": 4/"the": 99999999/'
refuses_changed 'padding: "Fixed" is over the limit' wordpiece.json 's/"Fixed": 6/"Fixed": 99999999/'
refuses_changed "normalizer: step 1: the regular expression '(?i:\\p{Lu})': '\\p{Lu}' is not" unigram.json \
    's/ {2,}/(?i:\\\\p{Lu})/'
echo '{"the": 0}' > vocab.json
refuses 'vocab.json: this has no "model", so it is not the tokenizer.json' use ids text=a tokenizer=vocab.json
refuses 'expected the path of a tokenizer.json' use ids text=a tokenizer="$(cat wordpiece.json)"
refuses 'cannot read absent.json' use ids text=a tokenizer=absent.json

# A text is refused only where the system's tables would decide its ids. tests/tokenizer/sweep.py has the rest.
sed 's/ {2,}/(?i:ɤ)/' unigram.json > caseless.json
gives 1 '' use ids text='"\ua7cb"' tokenizer=caseless.json
says 'ignores case, and the cases of U+A7CB depend on the version of Unicode'
holds use ids text='"\ud83e\udee9 \ud884\udf50 Я"' tokenizer=caseless.json > results
sed 's/ {2,}/(?i:s)|ɤ/' unigram.json > caseless.json
holds use ids text='"\ua7cb"' tokenizer=caseless.json > results
sed 's/ {2,}/(?i)(?-i:\\\\p{Lu})/' unigram.json > caseless.json
holds use ids text=The tokenizer=caseless.json > results
sed 's/ {2,}/\\\\w{1,900}/' unigram.json > counted.json
holds use ids text='"tides \ud83e\udee9 Я"' tokenizer=counted.json > results
gives 1 '' use ids text='"\ud884\udf50"' tokenizer=counted.json
says 'is too large for a text with U+31350'
map=$(PYTHONPATH="$here/../tokenizer" python3 -Bc 'from chars_map import chars_map; print(chars_map({"\u2122": "TM"}))')
sed "s|charsmap\": \"[^\"]*|charsmap\": \"$map|" unigram.json > mapped.json
gives 1 '' use ids text='"\u2605\u200d\u2122\u0301"' tokenizer=mapped.json
says 'U+2122 U+0301 after a joiner or a virama cannot be normalised'
holds use ids text='"\u2605\u200d\u2122 \u2122\u0301"' tokenizer=mapped.json > results

# Long words and long runs of spaces or marks pass the limit if their time is quadratic.
printf '{"unit": "%s"}\n' a ' ' '\n ' '\u0301\u0323' '<mask> ' 東 '\ud884\udf50' > units.jsonl
promptly() (
    # shellcheck disable=SC3045
    ulimit -t 20
    "${program:?}" batch uses.py --entry repeated count=100000 --examples units.jsonl --threads 1 "$@" > results
)
for file in wordpiece byte_level fallback unigram; do
    holds promptly tokenizer=$file.json
done
