#include "tokenizer/characters.h"

#include <utf8proc.h>

size_t skip_forward(Chars text, size_t at, CharTest test)
{
    for (size_t next = at; next < text.length && test(char_next(text.bytes, &next));)
        at = next;
    return at;
}

size_t skip_backward(Chars text, size_t at, CharTest test)
{
    while (at > 0 && test(char_at(text.bytes, char_start(text.bytes, at))))
        at = char_start(text.bytes, at);
    return at;
}

static bool is_between(int32_t value, int32_t first, int32_t last)
{
    return value >= first && value <= last;
}

bool char_in_ranges(int32_t character, const CharRange *rising, size_t count)
{
    if (character < rising[0][0]) return false;
    for (; count > 1; count -= count / 2)
        rising += character >= rising[count / 2][0] ? count / 2 : 0;
    return character <= rising[0][1];
}

bool char_is_space(int32_t character)
{
    if (character < 0x80) return character == ' ' || is_between(character, '\t', '\r');
    bool is_separator = is_between(utf8proc_category(character), UTF8PROC_CATEGORY_ZS, UTF8PROC_CATEGORY_ZP);
    return character == 0x85 || (is_separator && !char_is_new(character));
}

static bool is_enclosed_letter(int32_t character)
{
    return is_between(character, 0x24B6, 0x24E9) || is_between(character, 0x1F130, 0x1F149) ||
           is_between(character, 0x1F150, 0x1F169) || is_between(character, 0x1F170, 0x1F189);
}

bool char_is_word(int32_t character)
{
    bool is_joiner = character == 0x200C || character == 0x200D;
    int category = char_category(character);
    return is_between(category, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL) || category == UTF8PROC_CATEGORY_PC ||
           is_joiner || is_enclosed_letter(character);
}

/* The unprintable bytes are spelt from U+0100 on, in order: those up to the space, then 0x7F to 0xA0, then 0xAD. */
enum { FIRST_STAND_IN = 0x100, FOR_DELETE = FIRST_STAND_IN + ' ' + 1, FOR_SOFT_HYPHEN = FOR_DELETE + 0xA1 - 0x7F };

int32_t byte_to_char(unsigned char byte)
{
    if (byte <= ' ') return FIRST_STAND_IN + byte;
    if (is_between(byte, 0x7F, 0xA0)) return FOR_DELETE + byte - 0x7F;
    return byte == 0xAD ? FOR_SOFT_HYPHEN : byte;
}

int char_to_byte(int32_t character)
{
    if (character < FIRST_STAND_IN) return byte_to_char((unsigned char)character) == character ? character : -1;
    if (character < FOR_DELETE) return character - FIRST_STAND_IN;
    if (character < FOR_SOFT_HYPHEN) return character - FOR_DELETE + 0x7F;
    return character == FOR_SOFT_HYPHEN ? 0xAD : -1;
}
