/* The package takes some properties from the tables of Unicode 8, and others from those of Unicode 9. utf8proc does not
 * know a character's age, so these ranges were found by asking the package about each code point. */
#include <utf8proc.h>

#include "base/memory.h"
#include "tokenizer/characters.h"

/* Each nonspacing mark, punctuation mark and format character in these was none in Unicode 8. */
static const CharRange after_8[] = {
    {0x61D, 0x61D},     {0x7FD, 0x7FD},     {0x890, 0x8E2},     {0x9FD, 0x9FE},     {0xA76, 0xA76},
    {0xAFA, 0xAFF},     {0xB55, 0xB55},     {0xC04, 0xC3C},     {0xC77, 0xC77},     {0xC84, 0xC84},
    {0xD00, 0xD00},     {0xD3B, 0xD3C},     {0xD81, 0xD81},     {0xEBA, 0xEBA},     {0xECE, 0xECE},
    {0x180F, 0x1886},   {0x1ABF, 0x1ACE},   {0x1B7D, 0x1B7E},   {0x1DF6, 0x1DFB},   {0x2E43, 0x2E5D},
    {0xA82C, 0xA82C},   {0xA8C5, 0xA8C5},   {0xA8FF, 0xA8FF},   {0xA9BD, 0xA9BD},   {0x10D24, 0x10F89},
    {0x11070, 0x11074}, {0x110C2, 0x110CD}, {0x111C9, 0x111C9}, {0x111CF, 0x111CF}, {0x1123E, 0x11241},
    {0x1133B, 0x1133B}, {0x11438, 0x1145E}, {0x11660, 0x1166C}, {0x116B9, 0x116B9}, {0x1182F, 0x11FFF},
    {0x12FF1, 0x13455}, {0x16E97, 0x16F4F}, {0x16FE2, 0x16FE4}, {0x1CF00, 0x1CF46}, {0x1E000, 0x1E4EF},
    {0x1E944, 0x1E95F}};

/* Each mark in these, and each character that decomposes, came after Unicode 9. */
static const CharRange after_9[] = {
    {0x7FD, 0x7FD},     {0x898, 0x8D3},     {0x9FE, 0x9FE},     {0xAFA, 0xAFF},     {0xB55, 0xB55},
    {0xC04, 0xC3C},     {0xCF3, 0xD00},     {0xD3B, 0xD3C},     {0xD81, 0xD81},     {0xEBA, 0xEBA},
    {0xECE, 0xECE},     {0x1715, 0x1715},   {0x180F, 0x180F},   {0x1ABF, 0x1ACE},   {0x1CF7, 0x1CF7},
    {0x1DF6, 0x1DFA},   {0x32FF, 0x32FF},   {0xA7F2, 0xA7F4},   {0xA82C, 0xA82C},   {0xA8FF, 0xA8FF},
    {0xAB69, 0xAB69},   {0x10781, 0x107BA}, {0x10D24, 0x10F85}, {0x11070, 0x11074}, {0x110C2, 0x110C2},
    {0x11145, 0x11146}, {0x111C9, 0x111C9}, {0x111CE, 0x111CF}, {0x11241, 0x11241}, {0x1133B, 0x1133B},
    {0x1145E, 0x1145E}, {0x1182C, 0x11A99}, {0x11D31, 0x13455}, {0x16F4F, 0x16F4F}, {0x16F7F, 0x16F87},
    {0x16FE4, 0x16FF1}, {0x1CF00, 0x1CF46}, {0x1E030, 0x1E4EF}, {0x1F16C, 0x1F16C}, {0x1FBF0, 0x1FBF9}};

static bool is_in_unicode_8(int32_t character, int first, int last)
{
    int category = utf8proc_category(character);
    if (category < first || category > last) return false;
    return !char_is_new(character) && !char_in_ranges(character, after_8, COUNT_OF(after_8));
}

static bool is_ascii_alphanumeric(int32_t c)
{
    return (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

bool char_is_punctuation(int32_t character)
{
    if (character < 0x80) return character > ' ' && character < 0x7F && !is_ascii_alphanumeric(character);
    bool was_punctuation = character == 0x166D || character == 0x111C9;
    return was_punctuation || is_in_unicode_8(character, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PO);
}

bool char_is_control(int32_t character)
{
    if (character < 0x80) return character < ' ' || character == 0x7F;
    return utf8proc_category(character) == UTF8PROC_CATEGORY_CO ||
           is_in_unicode_8(character, UTF8PROC_CATEGORY_CC, UTF8PROC_CATEGORY_CF);
}

bool char_is_nonspacing_mark(int32_t character)
{
    if (character < 0x300) return false;
    bool was_nonspacing = character == 0x1734 || character == 0x1171E;
    return was_nonspacing || is_in_unicode_8(character, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_MN);
}

bool char_is_mark(int32_t character)
{
    int category = utf8proc_category(character);
    bool was_mark = character == 0x1CF2 || character == 0x1CF3;
    return was_mark ||
           (category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME && char_is_normalized(character));
}

bool char_is_normalized(int32_t character)
{
    return character >= 0xA0 && !char_is_new(character) && !char_in_ranges(character, after_9, COUNT_OF(after_9));
}
