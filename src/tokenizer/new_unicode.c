/* What the package knows of the characters that came after Unicode 14. Its regular expressions have the tables of
 * Unicode 16, and its cases, numbers and graphemes those of Unicode 17. tests/tokenizer/sweep.py checks each row. */
#include <stdlib.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "tokenizer/characters.h"

typedef struct {
    int32_t first, last, value;
} Row;

#define IS(name) UTF8PROC_CATEGORY_##name
static const Row categories_16[] = {
    {0x897, 0x897, IS(MN)},     {0xCF3, 0xCF3, IS(MC)},     {0xECE, 0xECE, IS(MN)},     {0x1B4E, 0x1B4F, IS(PO)},
    {0x1B7F, 0x1B7F, IS(PO)},   {0x1C89, 0x1C89, IS(LU)},   {0x1C8A, 0x1C8A, IS(LL)},   {0x2427, 0x2429, IS(SO)},
    {0x2FFC, 0x2FFF, IS(SO)},   {0x31E4, 0x31E5, IS(SO)},   {0x31EF, 0x31EF, IS(SO)},   {0xA7CB, 0xA7CC, IS(LU)},
    {0xA7CD, 0xA7CD, IS(LL)},   {0xA7DA, 0xA7DA, IS(LU)},   {0xA7DB, 0xA7DB, IS(LL)},   {0xA7DC, 0xA7DC, IS(LU)},
    {0x105C0, 0x105F3, IS(LO)}, {0x10D40, 0x10D49, IS(ND)}, {0x10D4A, 0x10D4D, IS(LO)}, {0x10D4E, 0x10D4E, IS(LM)},
    {0x10D4F, 0x10D4F, IS(LO)}, {0x10D50, 0x10D65, IS(LU)}, {0x10D69, 0x10D6D, IS(MN)}, {0x10D6E, 0x10D6E, IS(PD)},
    {0x10D6F, 0x10D6F, IS(LM)}, {0x10D70, 0x10D85, IS(LL)}, {0x10D8E, 0x10D8F, IS(SM)}, {0x10EC2, 0x10EC4, IS(LO)},
    {0x10EFC, 0x10EFF, IS(MN)}, {0x1123F, 0x11240, IS(LO)}, {0x11241, 0x11241, IS(MN)}, {0x11380, 0x11389, IS(LO)},
    {0x1138B, 0x1138B, IS(LO)}, {0x1138E, 0x1138E, IS(LO)}, {0x11390, 0x113B5, IS(LO)}, {0x113B7, 0x113B7, IS(LO)},
    {0x113B8, 0x113BA, IS(MC)}, {0x113BB, 0x113C0, IS(MN)}, {0x113C2, 0x113C2, IS(MC)}, {0x113C5, 0x113C5, IS(MC)},
    {0x113C7, 0x113CA, IS(MC)}, {0x113CC, 0x113CD, IS(MC)}, {0x113CE, 0x113CE, IS(MN)}, {0x113CF, 0x113CF, IS(MC)},
    {0x113D0, 0x113D0, IS(MN)}, {0x113D1, 0x113D1, IS(LO)}, {0x113D2, 0x113D2, IS(MN)}, {0x113D3, 0x113D3, IS(LO)},
    {0x113D4, 0x113D5, IS(PO)}, {0x113D7, 0x113D8, IS(PO)}, {0x113E1, 0x113E2, IS(MN)}, {0x116D0, 0x116E3, IS(ND)},
    {0x11B00, 0x11B09, IS(PO)}, {0x11BC0, 0x11BE0, IS(LO)}, {0x11BE1, 0x11BE1, IS(PO)}, {0x11BF0, 0x11BF9, IS(ND)},
    {0x11F00, 0x11F01, IS(MN)}, {0x11F02, 0x11F02, IS(LO)}, {0x11F03, 0x11F03, IS(MC)}, {0x11F04, 0x11F10, IS(LO)},
    {0x11F12, 0x11F33, IS(LO)}, {0x11F34, 0x11F35, IS(MC)}, {0x11F36, 0x11F3A, IS(MN)}, {0x11F3E, 0x11F3F, IS(MC)},
    {0x11F40, 0x11F40, IS(MN)}, {0x11F41, 0x11F41, IS(MC)}, {0x11F42, 0x11F42, IS(MN)}, {0x11F43, 0x11F4F, IS(PO)},
    {0x11F50, 0x11F59, IS(ND)}, {0x11F5A, 0x11F5A, IS(MN)}, {0x1342F, 0x1342F, IS(LO)}, {0x13439, 0x1343F, IS(CF)},
    {0x13440, 0x13440, IS(MN)}, {0x13441, 0x13446, IS(LO)}, {0x13447, 0x13455, IS(MN)}, {0x13460, 0x143FA, IS(LO)},
    {0x16100, 0x1611D, IS(LO)}, {0x1611E, 0x16129, IS(MN)}, {0x1612A, 0x1612C, IS(MC)}, {0x1612D, 0x1612F, IS(MN)},
    {0x16130, 0x16139, IS(ND)}, {0x16D40, 0x16D42, IS(LM)}, {0x16D43, 0x16D6A, IS(LO)}, {0x16D6B, 0x16D6C, IS(LM)},
    {0x16D6D, 0x16D6F, IS(PO)}, {0x16D70, 0x16D79, IS(ND)}, {0x18CFF, 0x18CFF, IS(LO)}, {0x1B132, 0x1B132, IS(LO)},
    {0x1B155, 0x1B155, IS(LO)}, {0x1CC00, 0x1CCEF, IS(SO)}, {0x1CCF0, 0x1CCF9, IS(ND)}, {0x1CD00, 0x1CEB3, IS(SO)},
    {0x1D2C0, 0x1D2D3, IS(NO)}, {0x1DF25, 0x1DF2A, IS(LL)}, {0x1E030, 0x1E06D, IS(LM)}, {0x1E08F, 0x1E08F, IS(MN)},
    {0x1E4D0, 0x1E4EA, IS(LO)}, {0x1E4EB, 0x1E4EB, IS(LM)}, {0x1E4EC, 0x1E4EF, IS(MN)}, {0x1E4F0, 0x1E4F9, IS(ND)},
    {0x1E5D0, 0x1E5ED, IS(LO)}, {0x1E5EE, 0x1E5EF, IS(MN)}, {0x1E5F0, 0x1E5F0, IS(LO)}, {0x1E5F1, 0x1E5FA, IS(ND)},
    {0x1E5FF, 0x1E5FF, IS(PO)}, {0x1F6DC, 0x1F6DC, IS(SO)}, {0x1F774, 0x1F776, IS(SO)}, {0x1F77B, 0x1F77F, IS(SO)},
    {0x1F7D9, 0x1F7D9, IS(SO)}, {0x1F8B2, 0x1F8BB, IS(SO)}, {0x1F8C0, 0x1F8C1, IS(SO)}, {0x1FA75, 0x1FA77, IS(SO)},
    {0x1FA87, 0x1FA89, IS(SO)}, {0x1FA8F, 0x1FA8F, IS(SO)}, {0x1FAAD, 0x1FAAF, IS(SO)}, {0x1FABB, 0x1FABF, IS(SO)},
    {0x1FAC6, 0x1FAC6, IS(SO)}, {0x1FACE, 0x1FACF, IS(SO)}, {0x1FADA, 0x1FADC, IS(SO)}, {0x1FADF, 0x1FADF, IS(SO)},
    {0x1FAE8, 0x1FAE9, IS(SO)}, {0x1FAF7, 0x1FAF8, IS(SO)}, {0x1FBCB, 0x1FBEF, IS(SO)}, {0x2B739, 0x2B739, IS(LO)},
    {0x2EBF0, 0x2EE5D, IS(LO)}, {0x31350, 0x323AF, IS(LO)}};

/* An assigned new character has the script of the first row that ends at it or after it. */
static const struct {
    int32_t last;
    Script script;
} scripts_16[] = {{0x897, {"arabic", "arab"}},
                  {0xCF3, {"kannada", "knda"}},
                  {0xECE, {"lao", "laoo"}},
                  {0x1B7F, {"balinese", "bali"}},
                  {0x1C8A, {"cyrillic", "cyrl"}},
                  {0x31EF, {"common", "zyyy"}},
                  {0xA7DC, {"latin", "latn"}},
                  {0x105F3, {"todhri", "todr"}},
                  {0x10D8F, {"garay", "gara"}},
                  {0x10EFF, {"arabic", "arab"}},
                  {0x11241, {"khojki", "khoj"}},
                  {0x113E2, {"tulutigalari", "tutg"}},
                  {0x116E3, {"myanmar", "mymr"}},
                  {0x11B09, {"devanagari", "deva"}},
                  {0x11BF9, {"sunuwar", "sunu"}},
                  {0x11F5A, {"kawi", "kawi"}},
                  {0x143FA, {"egyptianhieroglyphs", "egyp"}},
                  {0x16139, {"gurungkhema", "gukh"}},
                  {0x16D79, {"kiratrai", "krai"}},
                  {0x18CFF, {"khitansmallscript", "kits"}},
                  {0x1B132, {"hiragana", "hira"}},
                  {0x1B155, {"katakana", "kana"}},
                  {0x1D2D3, {"common", "zyyy"}},
                  {0x1DF2A, {"latin", "latn"}},
                  {0x1E08F, {"cyrillic", "cyrl"}},
                  {0x1E4F9, {"nagmundari", "nagm"}},
                  {0x1E5FF, {"olonal", "onao"}},
                  {0x1FBEF, {"common", "zyyy"}},
                  {0x323AF, {"han", "hani"}}};

/* With the lower case of the first. */
static const Row capitals_17[] = {{0x1C89, 0x1C89, 0x1C8A},   {0xA7CB, 0xA7CB, 0x264},  {0xA7CC, 0xA7CC, 0xA7CD},
                                  {0xA7CE, 0xA7CE, 0xA7CF},   {0xA7D2, 0xA7D2, 0xA7D3}, {0xA7D4, 0xA7D4, 0xA7D5},
                                  {0xA7DA, 0xA7DA, 0xA7DB},   {0xA7DC, 0xA7DC, 0x19B},  {0x10D50, 0x10D65, 0x10D70},
                                  {0x16EA0, 0x16EB8, 0x16EBB}};

static const CharRange numbers_17[] = {{0x11DE0, 0x11DE9}, {0x16FF4, 0x16FF6}};

/* Old characters that graphemes treat as they do these. Unicode 16's marks all extend one, so they need no rows. */
enum { EXTENDING = 0x300, PREPENDED = 0x600, JAMO_VOWEL = 0x1160, PLAIN = 0xFFFD };
static const Row graphemes_17[] = {
    {0x1ACF, 0x1ADD, EXTENDING},    {0x1AE0, 0x1AEB, EXTENDING},    {0x10EFA, 0x10EFB, EXTENDING},
    {0x113D1, 0x113D1, PREPENDED},  {0x11B60, 0x11B67, EXTENDING},  {0x11F02, 0x11F02, PREPENDED},
    {0x16D63, 0x16D63, JAMO_VOWEL}, {0x16D67, 0x16D6A, JAMO_VOWEL}, {0x1E6E3, 0x1E6E3, EXTENDING},
    {0x1E6E6, 0x1E6E6, EXTENDING},  {0x1E6EE, 0x1E6EF, EXTENDING},  {0x1E6F5, 0x1E6F5, EXTENDING}};

static int compare_with_row(const void *key, const void *element)
{
    int32_t character = *(const int32_t *)key;
    const Row *row = element;
    return (character > row->last) - (character < row->first);
}

static const Row *find_row(int32_t character, const Row *rows, size_t count)
{
    return bsearch(&character, rows, count, sizeof *rows, compare_with_row);
}

/* Two old characters have changed their category since, so libraries disagree on them too. */
enum { PHARYNGEAL_FRICATIVE = 0x295, AHOM_MEDIAL_RA = 0x1171E };

bool char_is_unsettled(int32_t character)
{
    return character == PHARYNGEAL_FRICATIVE || character == AHOM_MEDIAL_RA || char_is_new(character);
}

int char_category(int32_t character)
{
    if (character == PHARYNGEAL_FRICATIVE) return IS(LL);
    if (character == AHOM_MEDIAL_RA) return IS(MC);
    if (!char_is_new(character)) return utf8proc_category(character);
    const Row *row = find_row(character, categories_16, COUNT_OF(categories_16));
    return row ? row->value : IS(CN);
}

Script unsettled_script(int32_t character)
{
    if (character == PHARYNGEAL_FRICATIVE) return (Script){"latin", "latn"};
    if (character == AHOM_MEDIAL_RA) return (Script){"ahom", "ahom"};
    if (char_category(character) == IS(CN)) return (Script){"unknown", "zzzz"};
    size_t i = 0;
    while (i + 1 < COUNT_OF(scripts_16) && character > scripts_16[i].last)
        i++;
    return scripts_16[i].script;
}

int32_t char_to_lower(int32_t character)
{
    if (character < 0x80) return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
    if (!char_is_new(character)) return utf8proc_tolower(character);
    const Row *row = find_row(character, capitals_17, COUNT_OF(capitals_17));
    return row ? row->value + character - row->first : character;
}

bool char_is_number(int32_t character)
{
    if (character < 0x80) return character >= '0' && character <= '9';
    int category = char_category(character);
    return (category >= IS(ND) && category <= IS(NO)) || char_in_ranges(character, numbers_17, COUNT_OF(numbers_17));
}

bool char_is_pictograph(int32_t character)
{
    return character >= 0x1F300 && character <= 0x1FAFF;
}

int32_t char_for_graphemes(int32_t character)
{
    enum { WAS_PREPENDED = 0x11A3A };
    if (character == WAS_PREPENDED) return PLAIN;
    if (char_is_pictograph(character) || !char_is_new(character)) return character;
    const Row *row = find_row(character, graphemes_17, COUNT_OF(graphemes_17));
    if (row) return row->value;
    int category = char_category(character);
    return category >= IS(MN) && category <= IS(ME) ? EXTENDING : PLAIN;
}
