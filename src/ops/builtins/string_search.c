/* Finding, replacing and stripping parts of a string. */
#include <string.h>

#include "ops/builtins/characters.h"

/* The bytes that the `start` and `end` arguments select. False if they cross, when even "" is not found. */
static bool search_range(const Call *call, Extent *range)
{
    String *string = call->args[0].string;
    Value start = call->args[2], end = call->args[3];
    size_t first = start.kind == VALUE_NONE ? 0 : clamp_index(start.i, string->characters);
    size_t last = end.kind == VALUE_NONE ? string->characters : clamp_index(end.i, string->characters);
    if (first > last || (start.kind != VALUE_NONE && start.i > (int64_t)last)) return false;
    range->start = character_offset(string, first);
    range->end = character_offset(string, last);
    return true;
}

static bool contains(Call *call, Value *result, Error *err UNUSED)
{
    const String *string = call->args[0].string;
    Extent match;
    return give(result, value_bool(find_first(string, whole_extent(string), call->args[1].string, &match)));
}

/* In this file a variant is the end to work from. */
static bool find(Call *call, Value *result, Error *err UNUSED)
{
    String *string = call->args[0].string;
    Extent range, match;
    bool found = search_range(call, &range) &&
                 (call->op->variant == END_LEFT ? find_first : find_last)(string, range, call->args[1].string, &match);
    return give(result, value_int(found ? (int64_t)character_index(string, match.start) : -1));
}

static bool index_of(Call *call, Value *result, Error *err)
{
    return find(call, result, err) &&
           (result->i >= 0 || error_about(call->ctx, "substring not found", call->args[1], err));
}

static size_t count_matches(const String *string, Extent range, const String *needle)
{
    if (needle->length == 0) return utf8_count(string->bytes + range.start, range.end - range.start) + 1;
    size_t found = 0;
    for (Extent match; find_first(string, range, needle, &match); range.start = match.end)
        found++;
    return found;
}

static bool count(Call *call, Value *result, Error *err UNUSED)
{
    Extent range;
    size_t found = search_range(call, &range) ? count_matches(call->args[0].string, range, call->args[1].string) : 0;
    return give(result, value_int((int64_t)found));
}

static bool has_affix(const String *string, Extent range, const String *affix, int end)
{
    if (affix->length > range.end - range.start) return false;
    size_t start = end == END_LEFT ? range.start : range.end - affix->length;
    return memcmp(string->bytes + start, affix->bytes, affix->length) == 0;
}

static bool test_affixes(Call *call, Value *result, Error *err UNUSED)
{
    Value wanted = call->args[1];
    size_t choices = wanted.kind == VALUE_STRING ? 1 : wanted.list->count;
    Extent range;
    bool found = false, is_possible = search_range(call, &range);
    for (size_t i = 0; is_possible && !found && i < choices; i++) {
        Value affix = wanted.kind == VALUE_STRING ? wanted : item_at(call->ctx, wanted.list, i);
        found = has_affix(call->args[0].string, range, affix.string, call->op->variant);
    }
    return give(result, value_bool(found));
}

static bool remove_affix(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string, *affix = call->args[1].string;
    Extent rest = whole_extent(string);
    if (has_affix(string, rest, affix, call->op->variant)) {
        if (call->op->variant == END_LEFT) rest.start += affix->length;
        if (call->op->variant == END_RIGHT) rest.end -= affix->length;
    }
    return substring(call->args[0], rest, result, err);
}

static bool strip(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string, *set = call->args[1].kind == VALUE_NONE ? NULL : call->args[1].string;
    return substring(call->args[0], trim(string, whole_extent(string), set, call->op->variant), result, err);
}

static bool replace(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string, *old = call->args[1].string, *new = call->args[2].string;
    Extent rest = whole_extent(string), match;
    size_t copied = 0, left = count_matches(string, rest, old);
    if ((uint64_t)call->args[3].i < left) left = call->args[3].i;
    if (left == 0) return give(result, value_retain(call->args[0]));
    if (!check_string_bytes(new->length, left, err)) return false;
    Text text = {0};
    for (; left > 0 && find_first(string, rest, old, &match); left--) {
        append_extent(&text, string, (Extent){copied, match.start});
        text_append(&text, new->bytes, new->length);
        rest.start = copied = match.end;
        if (old->length == 0) utf8_next(string->bytes, &rest.start); /* It matches once between characters. */
    }
    append_extent(&text, string, (Extent){copied, string->length});
    return give_text(true, &text, result, err);
}

#define RANGE "start: Optional[int] = None, end: Optional[int] = None"
// clang-format off
#define FROM_EITHER_END(left_name, right_name, signature, function, op_flags) \
    {left_name signature, .builtin = function, .flags = op_flags, .variant = END_LEFT}, \
    {right_name signature, .builtin = function, .flags = op_flags, .variant = END_RIGHT}
// clang-format on

static const Op ops[] = {
    {"operator.contains(self: str, item: str) -> bool", .builtin = contains, .flags = OP_TOTAL, .id = ID_CONTAINS},
    FROM_EITHER_END("str.find", "str.rfind", "(self: str, sub: str, " RANGE ") -> int", find, OP_TOTAL),
    FROM_EITHER_END("str.index", "str.rindex", "(self: str, sub: str, " RANGE ") -> int", index_of, 0),
    {"str.count(self: str, sub: str, " RANGE ") -> int", .builtin = count, .flags = OP_TOTAL},
    FROM_EITHER_END("str.startswith", "str.endswith", "(self: str, sub: str, " RANGE ") -> bool", test_affixes,
                    OP_TOTAL),
    FROM_EITHER_END("str.startswith", "str.endswith", "(self: str, choices: List[str], " RANGE ") -> bool",
                    test_affixes, OP_TOTAL),
    FROM_EITHER_END("str.removeprefix", "str.removesuffix", "(self: str, sub: str) -> str", remove_affix, OP_TOTAL),
    FROM_EITHER_END("str.lstrip", "str.rstrip", "(self: str, chars: Optional[str] = None) -> str", strip, OP_TOTAL),
    {"str.strip(self: str, chars: Optional[str] = None) -> str", .builtin = strip, .flags = OP_TOTAL,
     .variant = END_BOTH},
    {"str.replace(self: str, old: str, new: str, count: int = -1) -> str", .builtin = replace},
};
OP_FAMILY(builtin_string_search, ops);
