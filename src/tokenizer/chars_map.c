/* The Precompiled normaliser: SentencePiece's table of replacements, applied as the `tokenizers` package applies it. */
#include <endian.h>
#include <utf8proc.h>

#include "tokenizer/normalizer.h"

/* A grapheme of fewer bytes is looked up whole, before its characters are. */
enum { LONG_GRAPHEME = 6 };

/* `out` has room. Gives the count of bytes, or SIZE_MAX. */
static size_t decode_base64(Chars text, char *out)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    while (text.length > 0 && text.bytes[text.length - 1] == '=')
        text.length--;
    size_t count = 0;
    uint32_t bits = 0, held = 0;
    for (size_t i = 0; i < text.length; i++) {
        const char *digit = memchr(digits, text.bytes[i], sizeof digits - 1);
        if (!digit) return SIZE_MAX;
        bits = bits << 6 | (uint32_t)(digit - digits);
        held += 6;
        if (held < 8) continue;
        held -= 8;
        out[count++] = (char)(bits >> held);
    }
    return count;
}

/* The table starts with the size of its trie. */
bool chars_map_read(Loader *loader, const json_t *json, CharsMap *map)
{
    Chars text = json_chars(field(json, "precompiled_charsmap"));
    uint32_t *words = arena_alloc(&loader->arena, text.length / sizeof *words + 2, sizeof *words, loader->err);
    if (!words) return false;
    size_t size = decode_base64(text, (char *)words), trie_end = sizeof *words + (size_t)le32toh(words[0]);
    bool ok = size != SIZE_MAX && trie_end <= size && trie_end > sizeof *words && trie_end % sizeof *words == 0;
    if (ok) *map = (CharsMap){words + 1, trie_end / sizeof *words - 1, {(char *)words + trie_end, size - trie_end}};
    ok = ok && utf8_valid_length(map->replacements.bytes, map->replacements.length) == map->replacements.length;
    return ok || error_set(loader->err, "\"precompiled_charsmap\" is damaged");
}

static uint32_t unit_at(const CharsMap *map, size_t position)
{
    return position < map->unit_count ? le32toh(map->units[position]) : 0;
}

/* A unit has its label in the low 8 bits, then flags for a leaf and for a wide offset, then that offset. A leaf has the
 * top bit set, so that it matches no label. */
static size_t unit_offset(uint32_t unit)
{
    return (size_t)(unit >> 10) << (unit & 1 << 9 ? 8 : 0);
}

/* The replacement for the shortest key that starts the text. Its bytes are NULL if there is none. */
static Chars look_up(const CharsMap *map, Chars text)
{
    size_t position = unit_offset(unit_at(map, 0));
    for (size_t i = 0; i < text.length && text.bytes[i]; i++) {
        unsigned char label = text.bytes[i];
        uint32_t unit = unit_at(map, position ^ label);
        if ((unit & 0x800000FF) != label) break;
        position ^= label ^ unit_offset(unit);
        if (!(unit & 1 << 8)) continue;
        size_t start = unit_at(map, position) & 0x7FFFFFFF;
        if (start > map->replacements.length || utf8_continues(map->replacements.bytes[start])) break;
        return (Chars){map->replacements.bytes + start, strlen(map->replacements.bytes + start)};
    }
    return (Chars){0};
}

/* The last character is held back, because it also accounts for whatever is removed after it. */
typedef struct {
    Rewriter rewriter;
    int32_t held; /* -1 before the first. */
    int change;
} Mapper;

static void put(Mapper *mapper, int32_t character, int change)
{
    if (mapper->held >= 0) rewriter_put(&mapper->rewriter, mapper->held, mapper->change);
    mapper->held = character;
    mapper->change = change;
}

static void put_replacement(Mapper *mapper, Chars old, Chars replacement)
{
    int left = (int)utf8_count(old.bytes, old.length);
    for (size_t at = 0; at < replacement.length && !mapper->rewriter.to->is_too_long; left--)
        put(mapper, char_next(replacement.bytes, &at), left <= 0);
    if (left > 0) mapper->change -= left;
}

static void map_grapheme(const CharsMap *map, Chars grapheme, Mapper *mapper)
{
    Chars whole = grapheme.length < LONG_GRAPHEME ? look_up(map, grapheme) : (Chars){0};
    if (whole.bytes) {
        put_replacement(mapper, grapheme, whole);
        return;
    }
    for (size_t at = 0, next = 0; at < grapheme.length; at = next) {
        int32_t character = char_next(grapheme.bytes, &next);
        Chars own = chars_slice(grapheme, at, next);
        Chars replacement = own.length < grapheme.length ? look_up(map, own) : whole;
        if (replacement.bytes) {
            put_replacement(mapper, own, replacement);
        } else {
            put(mapper, character, 0);
        }
    }
}

/* No grapheme has two of these, which saves asking about most of Latin, Greek, Cyrillic and Chinese. */
static bool stands_apart(int32_t character)
{
    if (character < 0x300) return character != '\r';
    return (character >= 0x370 && character <= 0x482) || (character >= 0x4E00 && character <= 0x9FFF);
}

static size_t grapheme_end(Chars text, size_t start)
{
    int32_t previous = char_next(text.bytes, &start), state = 0;
    for (size_t next = start; next < text.length; start = next) {
        int32_t character = char_next(text.bytes, &next);
        if (stands_apart(previous) && stands_apart(character)) break;
        if (utf8proc_grapheme_break_stateful(char_for_graphemes(previous), char_for_graphemes(character), &state))
            break;
        previous = character;
    }
    return start;
}

static bool extends_grapheme(int32_t character)
{
    return !utf8proc_grapheme_break('a', char_for_graphemes(character));
}

/* Whether a joiner, or what may be a virama, is among the marks that end at `end`. */
static bool follows_linker(Chars text, size_t end)
{
    enum { JOINER = 0x200D, VIRAMA_CLASS = 9 };
    for (size_t at = skip_backward(text, end, extends_grapheme); at < end;) {
        int32_t mark = char_next(text.bytes, &at);
        if (mark == JOINER || char_is_new(mark) || utf8proc_get_property(mark)->combining_class == VIRAMA_CLASS)
            return true;
    }
    return false;
}

/* Versions of Unicode differ on which consonants and pictographs continue a grapheme after a linker. That shows only if
 * one of them and its mark, at 3 and 2 bytes, would make a short grapheme that the table replaces. */
static bool check_links(const CharsMap *map, Chars text, size_t start, size_t end, Error *err)
{
    for (size_t at = start; at + LONG_GRAPHEME - 1 <= end; at += char_width(text.bytes[at])) {
        if (char_width(text.bytes[at]) != 3 || char_width(text.bytes[at + 3]) != 2) continue;
        int32_t base = char_at(text.bytes, at), mark = char_at(text.bytes, at + 3);
        if (!look_up(map, chars_slice(text, at, at + LONG_GRAPHEME - 1)).bytes) continue;
        if (extends_grapheme(mark) && !extends_grapheme(base) && follows_linker(text, at))
            return error_set(err,
                             "U+%04X U+%04X after a joiner or a virama cannot be normalised: that depends on the "
                             "version of Unicode",
                             (unsigned)base, (unsigned)mark);
    }
    return true;
}

bool apply_chars_map(const NormalizerStep *step, Aligned in, AlignedText *out, Error *err)
{
    Mapper mapper = {.rewriter = {.from = in, .to = out}, .held = -1};
    for (size_t at = 0, end; at < in.text.length; at = end) {
        end = grapheme_end(in.text, at);
        if (!check_links(&step->map, in.text, at, end, err)) return false;
        map_grapheme(&step->map, chars_slice(in.text, at, end), &mapper);
    }
    put(&mapper, -1, 0);
    return aligned_check(out, err);
}
