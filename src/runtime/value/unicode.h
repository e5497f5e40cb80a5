/* unicode.h: characters of UTF-8, and their properties as Python defines them.
 * The bytes end with a NUL. A character that is malformed, as value.h divides them, reads as U+FFFD. */
#pragma once

#include <stdint.h>

#include "base/text.h"

static inline bool utf8_continues(char byte)
{
    return (byte & 0xC0) == 0x80;
}

int32_t utf8_decode(const char *bytes, size_t length); /* One character of that many bytes. */

/* The character at bytes[*at], which it steps over. */
static inline int32_t utf8_next(const char *bytes, size_t *at)
{
    size_t start = (*at)++;
    unsigned char lead = bytes[start];
    if (lead == 0) return 0; /* It may be the end. */
    if (lead < 0x80 && !utf8_continues(bytes[*at])) return lead;
    while (utf8_continues(bytes[*at]))
        ++*at;
    return utf8_decode(bytes + start, *at - start);
}

/* The character before bytes[*at], which it steps back over. */
static inline int32_t utf8_previous(const char *bytes, size_t *at)
{
    do {
        --*at;
    } while (*at > 0 && utf8_continues(bytes[*at]));
    size_t ahead = *at;
    return utf8_next(bytes, &ahead);
}

size_t utf8_count(const char *bytes, size_t length);
void utf8_append(Text *out, int32_t character);

typedef enum {
    CLASS_ALPHA,
    CLASS_ALPHANUMERIC,
    CLASS_ASCII,
    CLASS_CASED,
    CLASS_CASE_IGNORABLE,
    CLASS_DECIMAL,
    CLASS_DIGIT,
    CLASS_LOWER,
    CLASS_NAME_PART,
    CLASS_NAME_START,
    CLASS_NUMERIC,
    CLASS_PRINTABLE,
    CLASS_SPACE,
    CLASS_UPPER,
} CharacterClass;

typedef enum { CASE_LOWER, CASE_UPPER, CASE_TITLE, CASE_FOLDED, CASE_UNCHANGED } Case;

bool unicode_is(int32_t character, CharacterClass class);
bool unicode_is_valid(int64_t code);               /* In range, and not a surrogate. */
int unicode_decimal(int32_t character);            /* Its value as a decimal digit, or -1. */
void unicode_escape(int32_t character, Text *out); /* "\n", "\x7f", "\u200b" */
/* One character may become several, as ß does in upper case. */
void unicode_append_case(Text *out, int32_t character, Case to);

enum { MAX_EXPANSION = 18 };
/* Decomposes or folds a character as utf8proc's `options` say, and returns the number of parts. */
int unicode_expand(int32_t character, int options, int32_t parts[static MAX_EXPANSION]);
