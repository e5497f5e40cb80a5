/* utf8proc has categories and simple case mappings. Python's other properties are derived from those. */
#include "runtime/value/unicode.h"

#include <utf8proc.h>

enum { CAPITAL_I_WITH_DOT = 0x130, SMALL_IOTA = 0x3B9, IOTA_BELOW = 0x345 };

#define CATEGORY(name) (1u << UTF8PROC_CATEGORY_##name)
#define LETTERS (CATEGORY(LU) | CATEGORY(LL) | CATEGORY(LT) | CATEGORY(LM) | CATEGORY(LO))
#define NUMBERS (CATEGORY(ND) | CATEGORY(NL) | CATEGORY(NO))
#define SEPARATORS (CATEGORY(ZS) | CATEGORY(ZL) | CATEGORY(ZP))
#define CONTROLS (CATEGORY(CN) | CATEGORY(CC) | CATEGORY(CF) | CATEGORY(CS) | CATEGORY(CO))

int32_t utf8_decode(const char *bytes, size_t length)
{
    enum { REPLACEMENT = 0xFFFD };
    int32_t character;
    utf8proc_ssize_t used = utf8proc_iterate((const utf8proc_uint8_t *)bytes, (utf8proc_ssize_t)length, &character);
    return used == (utf8proc_ssize_t)length ? character : REPLACEMENT;
}

size_t utf8_count(const char *bytes, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += i == 0 || !utf8_continues(bytes[i]);
    return count;
}

void utf8_append(Text *out, int32_t character)
{
    utf8proc_uint8_t bytes[4];
    text_append(out, (const char *)bytes, utf8proc_encode_char(character, bytes));
}

bool unicode_is_valid(int64_t code)
{
    return code >= 0 && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}

static bool in_categories(int32_t character, uint32_t categories)
{
    return (categories >> utf8proc_category(character)) & 1;
}

static bool is_one_of(int32_t character, const char *set)
{
    for (size_t at = 0; set[at];) {
        if (utf8_next(set, &at) == character) return true;
    }
    return false;
}

int unicode_expand(int32_t character, int options, int32_t parts[static MAX_EXPANSION])
{
    int boundary = 0;
    utf8proc_ssize_t count = utf8proc_decompose_char(character, parts, MAX_EXPANSION, options, &boundary);
    return count >= 0 && count <= MAX_EXPANSION ? (int)count : 0;
}

/* Decimal digits come in runs from 0 to 9, and some runs adjoin. */
int unicode_decimal(int32_t character)
{
    if (character < 0x80) return character >= '0' && character <= '9' ? character - '0' : -1;
    int run = 0;
    while (in_categories(character - run, CATEGORY(ND)))
        run++;
    return run == 0 ? -1 : (run - 1) % 10;
}

/* Also one digit raised, circled or bracketed. */
static bool is_digit(int32_t character)
{
    if (!in_categories(character, CATEGORY(NO))) return in_categories(character, CATEGORY(ND));
    int32_t parts[MAX_EXPANSION];
    int digits = 0;
    bool is_fraction = utf8proc_get_property(character)->decomp_type == UTF8PROC_DECOMP_TYPE_FRACTION;
    for (int i = unicode_expand(character, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT, parts); i-- > 0;)
        digits += in_categories(parts[i], CATEGORY(ND));
    return digits == 1 && !is_fraction;
}

static bool is_numeric(int32_t character)
{
    if (in_categories(character, NUMBERS)) return true;
    return character >= 0x4E00 &&
           is_one_of(character, "零一二三四五六七八九十廿卅百千万萬亿億兆壹贰貳叁參肆伍陆陸柒捌玖拾佰仟");
}

/* Also symbols that have an upper case, such as ⓐ, and raised or lowered letters, such as ª. */
static bool is_lower(int32_t character)
{
    if (in_categories(character, CATEGORY(LL) | CATEGORY(LU) | CATEGORY(LT))) {
        return in_categories(character, CATEGORY(LL));
    }
    if (utf8proc_toupper(character) != character) return true;
    int form = utf8proc_get_property(character)->decomp_type;
    if (form != UTF8PROC_DECOMP_TYPE_SUPER && form != UTF8PROC_DECOMP_TYPE_SUB) return false;
    int32_t parts[MAX_EXPANSION];
    return in_categories(character, LETTERS) &&
           unicode_expand(character, UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT, parts) == 1 &&
           in_categories(parts[0], CATEGORY(LL) | CATEGORY(LU));
}

static bool is_upper(int32_t character)
{
    if (in_categories(character, LETTERS)) return in_categories(character, CATEGORY(LU));
    return utf8proc_tolower(character) != character;
}

static bool is_space(int32_t character)
{
    if (character < 0x80) return (character >= '\t' && character <= '\r') || (character >= 0x1C && character <= ' ');
    return character == 0x85 || in_categories(character, SEPARATORS);
}

bool unicode_is(int32_t character, CharacterClass class)
{
    switch (class) {
    case CLASS_ALPHA:
        return in_categories(character, LETTERS);
    case CLASS_ALPHANUMERIC:
        return in_categories(character, LETTERS | NUMBERS);
    case CLASS_ASCII:
        return character < 0x80;
    case CLASS_CASED:
        return is_lower(character) || is_upper(character) || in_categories(character, CATEGORY(LT));
    case CLASS_CASE_IGNORABLE:
        return in_categories(character, CATEGORY(MN) | CATEGORY(ME) | CATEGORY(CF) | CATEGORY(LM) | CATEGORY(SK)) ||
               is_one_of(character, "'.:·‘’");
    case CLASS_DECIMAL:
        return in_categories(character, CATEGORY(ND));
    case CLASS_DIGIT:
        return is_digit(character);
    case CLASS_LOWER:
        return is_lower(character);
    case CLASS_NAME_PART:
        return in_categories(character,
                             LETTERS | CATEGORY(NL) | CATEGORY(MN) | CATEGORY(MC) | CATEGORY(ND) | CATEGORY(PC));
    case CLASS_NAME_START:
        return character == '_' || in_categories(character, LETTERS | CATEGORY(NL));
    case CLASS_NUMERIC:
        return is_numeric(character);
    case CLASS_PRINTABLE:
        return character == ' ' || !in_categories(character, SEPARATORS | CONTROLS);
    case CLASS_SPACE:
        return is_space(character);
    case CLASS_UPPER:
        return is_upper(character);
    }
    return false;
}

void unicode_escape(int32_t character, Text *out)
{
    static const char named[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    if (character < (int32_t)sizeof named && named[character]) {
        text_printf(out, "\\%c", named[character]);
    } else if (character <= 0xFF) {
        text_printf(out, "\\x%02x", (unsigned)character);
    } else if (character <= 0xFFFF) {
        text_printf(out, "\\u%04x", (unsigned)character);
    } else {
        text_printf(out, "\\U%08x", (unsigned)character);
    }
}

static int32_t simple_case(int32_t character, Case to)
{
    if (to == CASE_UNCHANGED) return character;
    if (to == CASE_UPPER) return utf8proc_toupper(character);
    return to == CASE_TITLE ? utf8proc_totitle(character) : utf8proc_tolower(character);
}

/* Whether a character that folds to several changes to that case by way of them. */
static bool changes_by_parts(int32_t character, Case to)
{
    if (to == CASE_LOWER) return character == CAPITAL_I_WITH_DOT;
    if (in_categories(character, CATEGORY(LU))) return false;
    return to == CASE_UPPER || !in_categories(utf8proc_totitle(character), CATEGORY(LT));
}

void unicode_append_case(Text *out, int32_t character, Case to)
{
    int32_t parts[MAX_EXPANSION];
    int count = character < 0x80 || to == CASE_UNCHANGED ? 0 : unicode_expand(character, UTF8PROC_CASEFOLD, parts);
    if (count == 0 || (to != CASE_FOLDED && (count == 1 || !changes_by_parts(character, to)))) {
        utf8_append(out, simple_case(character, to));
        return;
    }
    for (int i = 0; i < count; i++) {
        int32_t part = to == CASE_FOLDED ? parts[i] : simple_case(parts[i], to);
        utf8_append(out, to == CASE_LOWER && parts[i] == SMALL_IOTA ? IOTA_BELOW : part);
        if (to == CASE_TITLE && unicode_is(part, CLASS_CASED)) to = CASE_LOWER;
    }
}
