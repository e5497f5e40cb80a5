/* From Oniguruma's syntax, which a tokenizer.json has, to PCRE2's. Only what is known to mean the same passes. */
#include <ctype.h>

#include "tokenizer/pattern.h"

/* PCRE2's own \s also has U+180E, and its \w lacks the marks. */
#define SPACES "\\t-\\r\\x{85}\\p{Z}"
#define WORD                                                                                                        \
    "\\p{L}\\p{M}\\p{Nd}\\p{Nl}\\p{Pc}\\x{24b6}-\\x{24e9}\\x{1f130}-\\x{1f149}\\x{1f150}-\\x{1f169}\\x{1f170}-\\x{" \
    "1f189}"
/* Outside a class, Oniguruma takes Latin-1's raised digits and fractions for word characters too. */
#define LONE_WORD WORD "\\x{b2}\\x{b3}\\x{b9}\\x{bc}-\\x{be}"
#define W "[" LONE_WORD "]"

static const struct {
    char letter;
    const char *alone, *in_class;
} escapes[] = {
    {'s', "[" SPACES "]", SPACES},
    {'S', "[^" SPACES "]", "\\S\\x{180e}"},
    {'w', W, WORD},
    {'W', "[^" LONE_WORD "]", NULL},
    {'b', "(?:(?<=" W ")(?!" W ")|(?<!" W ")(?=" W "))", "\\x08"},
    {'B', "(?:(?<=" W ")(?=" W ")|(?<!" W ")(?!" W "))", NULL},
    {'d', "\\p{Nd}", "\\p{Nd}"},
    {'D', "\\P{Nd}", "\\P{Nd}"},
    {'h', "[0-9a-fA-F]", "0-9a-fA-F"},
    {'v', "\\x0b", "\\x0b"},
    {'A', "\\A", NULL},
    {'z', "\\z", NULL},
    {'Z', "\\Z", NULL},
};

enum { MAX_GROUP_DEPTH = 250 }; /* As in PCRE2. */

typedef struct {
    Chars source; /* With a NUL after it. */
    size_t at;
    Text *out;
    RegexTraits *traits;
    int depth;
    bool ignores_case[MAX_GROUP_DEPTH + 1]; /* By depth. */
    Error *err;
} Translator;

static const char *ahead(const Translator *t)
{
    return t->source.bytes + t->at;
}

static bool sees(const Translator *t, const char *text)
{
    return strncmp(ahead(t), text, strlen(text)) == 0;
}

static bool replace(Translator *t, size_t length, const char *with)
{
    text_puts(t->out, with);
    t->at += length;
    return true;
}

static void note_beyond_ascii(Translator *t)
{
    t->traits->folds_beyond_ascii |= t->ignores_case[t->depth];
}

static bool copy(Translator *t, size_t length)
{
    if ((unsigned char)ahead(t)[length - 1] >= 0x80) note_beyond_ascii(t);
    text_append(t->out, ahead(t), length);
    t->at += length;
    return true;
}

static bool refuse_next(Translator *t, size_t length)
{
    size_t end = t->at + length < t->source.length ? t->at + length : t->source.length;
    return error_set(t->err, "'%s' is not supported", excerpt(chars_slice(t->source, t->at, end)).text);
}

/* Any name but a category's is taken for a script, which in PCRE2 would also have the characters that it shares. */
static bool translate_property(Translator *t)
{
    size_t length = strcspn(ahead(t), "}");
    if (ahead(t)[2] != '{' || ahead(t)[length] != '}') return refuse_next(t, 2);
    size_t opening = ahead(t)[3] == '^' ? 4 : 3;
    Chars name = {ahead(t) + opening, length - opening};
    bool is_category = property_is_category(name);
    /* Versions of PCRE2 differ on whether Lu, Ll and Lt then take letters of any case. */
    bool is_one_case = is_category && strchr("lL", name.bytes[0]) && strchr("ultULT", name.bytes[1]);
    if (is_one_case && t->ignores_case[t->depth]) return refuse_next(t, length + 1);
    copy(t, opening);
    if (!is_category) text_puts(t->out, "sc:");
    return copy(t, length - opening + 1);
}

static bool translate_escape(Translator *t, bool in_class)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    char letter = ahead(t)[1];
    if (letter == '\0') return refuse_next(t, 1);
    if (!isalnum((unsigned char)letter) || strchr("tnrfae", letter)) return copy(t, 1 + char_width(letter));
    if (letter == 'p' || letter == 'P') return translate_property(t);
    if (sees(t, "\\x{") || letter == 'u') note_beyond_ascii(t);
    /* Without braces, \x80 and above are bytes of UTF-8. */
    if (letter == 'x' && ahead(t)[2] && strchr("{01234567", ahead(t)[2])) return copy(t, 3);
    if (letter == 'u' && strspn(ahead(t) + 2, hex) >= 4) {
        text_printf(t->out, "\\x{%.4s}", ahead(t) + 2);
        return replace(t, 6, "");
    }
    for (size_t i = 0; i < sizeof escapes / sizeof *escapes; i++) {
        const char *meaning = in_class ? escapes[i].in_class : escapes[i].alone;
        if (escapes[i].letter == letter && meaning) return replace(t, 2, meaning);
    }
    return refuse_next(t, 2);
}

/* A class within a class adds its members to it. */
static bool translate_class(Translator *t)
{
    copy(t, sees(t, "[^") ? 2 : 1);
    if (sees(t, "]")) replace(t, 1, "\\]");
    for (int depth = 1; t->at < t->source.length;) {
        if (sees(t, "[^") || sees(t, "[:") || sees(t, "[]") || sees(t, "[-") || sees(t, "&&") || sees(t, "-["))
            return refuse_next(t, 2);
        if (sees(t, "]") && --depth == 0) return copy(t, 1);
        if (sees(t, "]-")) return refuse_next(t, 2);
        if (sees(t, "[") || sees(t, "]")) {
            depth += sees(t, "[");
            t->at++;
        } else if (sees(t, "-]") || sees(t, "^") || sees(t, ":") || sees(t, ".") || sees(t, "=")) {
            text_putc(t->out, '\\');
            copy(t, 1);
        } else if (!(sees(t, "\\") ? translate_escape(t, true) : copy(t, 1))) {
            return false;
        }
    }
    return error_set(t->err, "a '[' is not closed");
}

static bool translate_group(Translator *t)
{
    static const char *const openings[] = {"(?:", "(?=", "(?!", "(?<=", "(?<!", "(?>", "(?i:", "(?-i:"};
    if (t->at == 0 && sees(t, "(?i)")) {
        t->ignores_case[0] = true;
        return copy(t, strlen("(?i)"));
    }
    if (t->depth == MAX_GROUP_DEPTH) return error_set(t->err, "groups are nested more than %d deep", MAX_GROUP_DEPTH);
    bool ignores_case = sees(t, "(?i:") || (t->ignores_case[t->depth] && !sees(t, "(?-i:"));
    t->ignores_case[++t->depth] = ignores_case;
    for (size_t i = 0; i < sizeof openings / sizeof *openings; i++) {
        if (sees(t, openings[i])) return copy(t, strlen(openings[i]));
    }
    return sees(t, "(?") || sees(t, "(*") ? refuse_next(t, 3) : copy(t, 1);
}

/* In Oniguruma {,n} counts from 0, and {n}? and {n,m}+ repeat the repetition. */
static bool translate_count(Translator *t)
{
    size_t length = 1 + strspn(ahead(t) + 1, "0123456789,");
    if (length == 1 || ahead(t)[length] != '}' || sees(t, "{,}")) return copy(t, 1);
    char after = ahead(t)[length + 1];
    if (after == '+' || (after == '?' && !memchr(ahead(t), ',', length))) return refuse_next(t, length + 2);
    return replace(t, 1, sees(t, "{,") ? "{0" : "{");
}

static bool translate_next(Translator *t)
{
    switch (*ahead(t)) {
    case '\\':
        return translate_escape(t, false);
    case '[':
        return translate_class(t);
    case '(':
        return translate_group(t);
    case ')':
        if (t->depth > 0) t->depth--; /* PCRE2 refuses one too many. */
        return copy(t, 1);
    case '{':
        return translate_count(t);
    default:
        return copy(t, 1);
    }
}

bool regex_translate(Chars source, Text *out, RegexTraits *traits, Error *err)
{
    Translator t = {.source = source, .out = out, .traits = traits, .err = err};
    text_puts(out, "(*LF)");
    while (t.at < source.length) {
        if (!translate_next(&t)) return false;
    }
    return true;
}
