/* characters.h: stepping through valid UTF-8, and the classes of characters as the `tokenizers` package has them. */
#pragma once

#include <string.h>

#include "runtime/value/unicode.h"
#include "tokenizer/tokenizer.h"

#define CHARS(literal) ((Chars){literal, sizeof literal - 1})
#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

typedef bool (*CharTest)(int32_t character);

static inline size_t char_width(char lead)
{
    unsigned char byte = lead;
    return byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4;
}

/* The character at bytes[*at], which it steps over. Unlike utf8_next, it reads nothing past that. */
static inline int32_t char_next(const char *bytes, size_t *at)
{
    size_t width = char_width(bytes[*at]);
    int32_t character = (unsigned char)bytes[(*at)++];
    if (width == 1) return character;
    character &= 0x7F >> width;
    while (--width > 0)
        character = character << 6 | (bytes[(*at)++] & 0x3F);
    return character;
}

static inline int32_t char_at(const char *bytes, size_t at)
{
    return char_next(bytes, &at);
}

/* Where the character that ends at `end` starts. */
static inline size_t char_start(const char *bytes, size_t end)
{
    while (utf8_continues(bytes[--end])) {
    }
    return end;
}

static inline Chars chars_slice(Chars text, size_t start, size_t end)
{
    return (Chars){text.bytes + start, end - start};
}

static inline bool chars_start_with(Chars text, Chars prefix)
{
    return text.length >= prefix.length && memcmp(text.bytes, prefix.bytes, prefix.length) == 0;
}

static inline bool chars_equal(Chars a, Chars b)
{
    return a.length == b.length && chars_start_with(a, b);
}

static inline Chars chars_of_text(const Text *text)
{
    return (Chars){text_string(text), text->length};
}

static inline void text_append_chars(Text *out, Chars chars)
{
    text_append(out, chars.bytes, chars.length);
}

size_t skip_forward(Chars text, size_t at, CharTest test);  /* Past the characters from `at` on that pass. */
size_t skip_backward(Chars text, size_t at, CharTest test); /* Likewise for those before `at`. */

bool char_is_space(int32_t character); /* Unicode's White_Space. */
bool char_is_word(int32_t character);  /* \w, in Unicode's definition. */

typedef int32_t CharRange[2]; /* The first and the last. */
bool char_in_ranges(int32_t character, const CharRange *rising, size_t count);

/* unicode_14.c: true of each code point that Unicode 14 had not assigned, whether or not a later version has. */
bool char_is_new(int32_t character);

/* new_unicode.c: these give the package's answers, whatever the age of the system's libraries. */
typedef struct {
    const char *name, *code; /* In lower case, with only their letters. */
} Script;
bool char_is_unsettled(int32_t character); /* New, or of a category that has changed. */
int char_category(int32_t character);      /* In utf8proc's numbers. */
Script unsettled_script(int32_t character);
int32_t char_to_lower(int32_t character);
bool char_is_number(int32_t character);
bool char_is_pictograph(int32_t character);    /* In the blocks to which emoji are added. */
int32_t char_for_graphemes(int32_t character); /* The character to show to utf8proc in its place. */

/* old_unicode.c */
bool char_is_punctuation(int32_t character); /* Also all of ASCII's symbols. */
bool char_is_control(int32_t character);     /* Also format characters, and those for private use. */
bool char_is_mark(int32_t character);
bool char_is_nonspacing_mark(int32_t character);
/* False if the normal forms are to leave it as it is, and where it is. */
bool char_is_normalized(int32_t character);

/* Byte-level tokenisers spell each byte as one printable character. The second is -1 for any other character. */
int32_t byte_to_char(unsigned char byte);
int char_to_byte(int32_t character);
