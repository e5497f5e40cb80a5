/* Changing and testing case, and testing classes of characters. */
#include "ops/builtins/characters.h"

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2 };

/* Whether the nearest character that matters on one side of `at` is a cased letter. */
static bool borders_cased(const String *string, size_t at, int side)
{
    while (side == END_LEFT ? at > 0 : at < string->length) {
        int32_t character = (side == END_LEFT ? utf8_previous : utf8_next)(string->bytes, &at);
        if (!unicode_is(character, CLASS_CASE_IGNORABLE)) return unicode_is(character, CLASS_CASED);
    }
    return false;
}

enum { STYLE_LOWER, STYLE_UPPER, STYLE_FOLDED, STYLE_CAPITALISED, STYLE_TITLE, STYLE_SWAPPED };

/* `previous` is -1 at the start. */
static Case case_for(int style, int32_t character, int32_t previous)
{
    switch (style) {
    case STYLE_UPPER:
        return CASE_UPPER;
    case STYLE_FOLDED:
        return CASE_FOLDED;
    case STYLE_CAPITALISED:
        return previous < 0 ? CASE_TITLE : CASE_LOWER;
    case STYLE_TITLE:
        return previous < 0 || !unicode_is(previous, CLASS_CASED) ? CASE_TITLE : CASE_LOWER;
    case STYLE_SWAPPED:
        if (unicode_is(character, CLASS_UPPER)) return CASE_LOWER;
        return unicode_is(character, CLASS_LOWER) ? CASE_UPPER : CASE_UNCHANGED;
    default:
        return CASE_LOWER;
    }
}

static bool change_case(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    Text text = {0};
    int32_t previous = -1;
    for (size_t at = 0; at < string->length;) {
        size_t start = at;
        int32_t character = utf8_next(string->bytes, &at);
        Case to = case_for(call->op->variant, character, previous);
        bool is_final_sigma = character == CAPITAL_SIGMA && to == CASE_LOWER &&
                              borders_cased(string, start, END_LEFT) && !borders_cased(string, at, END_RIGHT);
        unicode_append_case(&text, is_final_sigma ? FINAL_SIGMA : character, to);
        previous = character;
    }
    return give_text(true, &text, result, err);
}

static bool all_from(const String *string, size_t at, CharacterClass class)
{
    while (at < string->length) {
        if (!unicode_is(utf8_next(string->bytes, &at), class)) return false;
    }
    return true;
}

/* The variant is the CharacterClass. */
static bool is_all(Call *call, Value *result, Error *err UNUSED)
{
    const String *string = call->args[0].string;
    CharacterClass class = call->op->variant;
    bool may_be_empty = class == CLASS_ASCII || class == CLASS_PRINTABLE;
    return give(result, value_bool((may_be_empty || string->length > 0) && all_from(string, 0, class)));
}

static bool is_identifier(Call *call, Value *result, Error *err UNUSED)
{
    const String *string = call->args[0].string;
    size_t at = 0;
    bool starts_well = unicode_is(utf8_next(string->bytes, &at), CLASS_NAME_START);
    return give(result, value_bool(starts_well && all_from(string, at, CLASS_NAME_PART)));
}

/* Whether there are cased letters, and all suit the style that is the variant. */
static bool has_style(Call *call, Value *result, Error *err UNUSED)
{
    const String *string = call->args[0].string;
    bool any_cased = false;
    int32_t previous = -1;
    for (size_t at = 0; at < string->length;) {
        int32_t character = utf8_next(string->bytes, &at);
        if (unicode_is(character, CLASS_CASED)) {
            Case wanted = case_for(call->op->variant, character, previous);
            bool suits = wanted == CASE_UPPER ? unicode_is(character, CLASS_UPPER)
                                              : unicode_is(character, CLASS_LOWER) == (wanted == CASE_LOWER);
            if (!suits) return give(result, value_bool(false));
            any_cased = true;
        }
        previous = character;
    }
    return give(result, value_bool(any_cased));
}

// clang-format off
#define CHANGE(name, style) {"str." name "(self: str) -> str", .builtin = change_case, .variant = style}
#define TEST(name, function, which) \
    {"str." name "(self: str) -> bool", .builtin = function, .flags = OP_TOTAL, .variant = which}
// clang-format on

static const Op ops[] = {
    CHANGE("lower", STYLE_LOWER),
    CHANGE("upper", STYLE_UPPER),
    CHANGE("casefold", STYLE_FOLDED),
    CHANGE("capitalize", STYLE_CAPITALISED),
    CHANGE("title", STYLE_TITLE),
    CHANGE("swapcase", STYLE_SWAPPED),
    TEST("islower", has_style, STYLE_LOWER),
    TEST("isupper", has_style, STYLE_UPPER),
    TEST("istitle", has_style, STYLE_TITLE),
    TEST("isalpha", is_all, CLASS_ALPHA),
    TEST("isalnum", is_all, CLASS_ALPHANUMERIC),
    TEST("isascii", is_all, CLASS_ASCII),
    TEST("isdecimal", is_all, CLASS_DECIMAL),
    TEST("isdigit", is_all, CLASS_DIGIT),
    TEST("isnumeric", is_all, CLASS_NUMERIC),
    TEST("isprintable", is_all, CLASS_PRINTABLE),
    TEST("isspace", is_all, CLASS_SPACE),
    TEST("isidentifier", is_identifier, 0),
};
OP_FAMILY(builtin_string_case, ops);
