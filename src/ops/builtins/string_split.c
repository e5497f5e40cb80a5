/* Cutting a string into pieces, and joining them. A variant is the end to work from. */
#include "ops/builtins/characters.h"

static bool push_piece(const Call *call, List *pieces, Extent extent, Error *err)
{
    Value piece;
    return check_list_length(pieces->count + 1, 1, err) && substring(call->args[0], extent, &piece, err) &&
           push_owned(pieces, piece, err);
}

/* The run of white space nearest to one end of `range`. */
static bool find_spaces(const String *string, Extent range, int end, Extent *match)
{
    bool forwards = end == END_LEFT;
    size_t at = forwards ? range.start : range.end, stop = forwards ? range.end : range.start;
    while (at != stop) {
        size_t before = at;
        if (!unicode_is((forwards ? utf8_next : utf8_previous)(string->bytes, &at), CLASS_SPACE)) continue;
        Extent rest = trim(string, forwards ? (Extent){at, stop} : (Extent){stop, at}, NULL, end);
        *match = forwards ? (Extent){before, rest.start} : (Extent){rest.end, before};
        return true;
    }
    return false;
}

static bool find_separator(const Call *call, Extent range, Extent *match)
{
    const String *string = call->args[0].string;
    if (call->args[1].kind == VALUE_NONE) return find_spaces(string, range, call->op->variant, match);
    return (call->op->variant == END_LEFT ? find_first : find_last)(string, range, call->args[1].string, match);
}

static bool check_separator(Value separator, Error *err)
{
    return separator.kind == VALUE_NONE || separator.string->length > 0 || error_set(err, "the separator is empty");
}

static bool push_fields(const Call *call, List *fields, Error *err)
{
    const String *string = call->args[0].string;
    bool by_spaces = call->args[1].kind == VALUE_NONE, forwards = call->op->variant == END_LEFT;
    Extent rest = whole_extent(string), match;
    if (by_spaces) rest = trim(string, rest, NULL, call->op->variant);
    for (uint64_t cuts = call->args[2].i; cuts > 0 && find_separator(call, rest, &match); cuts--) {
        Extent before = {rest.start, match.start}, after = {match.end, rest.end};
        if (!push_piece(call, fields, forwards ? before : after, err)) return false;
        rest = forwards ? after : before;
    }
    return (by_spaces && rest.start == rest.end) || push_piece(call, fields, rest, err);
}

static bool split(Call *call, Value *result, Error *err)
{
    Value fields;
    if (!check_separator(call->args[1], err) || !list_new(call->ctx, VALUE_LIST, 0, &fields, err)) return false;
    bool filled = push_fields(call, fields.list, err);
    if (call->op->variant == END_RIGHT) reverse_items(fields.list, 0, fields.list->count);
    return give_if(filled, result, fields);
}

static bool partition(Call *call, Value *result, Error *err)
{
    Extent all = whole_extent(call->args[0].string);
    size_t far_end = call->op->variant == END_LEFT ? all.end : 0;
    Extent match = {far_end, far_end};
    Value parts;
    if (!check_separator(call->args[1], err) || !list_new(call->ctx, VALUE_TUPLE, 3, &parts, err)) return false;
    find_separator(call, all, &match);
    bool filled = push_piece(call, parts.list, (Extent){0, match.start}, err) &&
                  push_piece(call, parts.list, match, err) &&
                  push_piece(call, parts.list, (Extent){match.end, all.end}, err);
    return give_if(filled, result, parts);
}

static bool breaks_line(int32_t character)
{
    return (character >= '\n' && character <= '\r') || (character >= 0x1C && character <= 0x1E) || character == 0x85 ||
           character == 0x2028 || character == 0x2029;
}

/* The next line break, or an empty extent at the end of the string. */
static Extent next_break(const String *string, size_t at)
{
    while (at < string->length) {
        size_t start = at;
        int32_t character = utf8_next(string->bytes, &at);
        if (breaks_line(character)) return (Extent){start, at + (character == '\r' && string->bytes[at] == '\n')};
    }
    return (Extent){at, at};
}

static bool split_lines(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    Value lines;
    if (!list_new(call->ctx, VALUE_LIST, 0, &lines, err)) return false;
    bool filled = true, keeps_ends = call->args[1].i;
    for (size_t start = 0; filled && start < string->length;) {
        Extent ending = next_break(string, start);
        filled = push_piece(call, lines.list, (Extent){start, keeps_ends ? ending.end : ending.start}, err);
        start = ending.end;
    }
    return give_if(filled, result, lines);
}

static bool join(Call *call, Value *result, Error *err)
{
    const String *separator = call->args[0].string;
    const List *pieces = call->args[1].list;
    size_t total = 0;
    for (size_t i = 0; i < pieces->count; i++)
        total += item_at(call->ctx, pieces, i).string->length + (i > 0 ? separator->length : 0);
    if (!check_string_bytes(total, 1, err)) return false;
    Text text = {0};
    for (size_t i = 0; i < pieces->count; i++) {
        const String *piece = item_at(call->ctx, pieces, i).string;
        if (i > 0) text_append(&text, separator->bytes, separator->length);
        text_append(&text, piece->bytes, piece->length);
    }
    return give_text(true, &text, result, err);
}

static const Op ops[] = {
    {"str.split(self: str, sep: Optional[str] = None, maxsplit: int = -1) -> List[str]", .builtin = split,
     .variant = END_LEFT},
    {"str.rsplit(self: str, sep: Optional[str] = None, maxsplit: int = -1) -> List[str]", .builtin = split,
     .variant = END_RIGHT},
    {"str.partition(self: str, sep: str) -> Tuple[str, str, str]", .builtin = partition, .variant = END_LEFT},
    {"str.rpartition(self: str, sep: str) -> Tuple[str, str, str]", .builtin = partition, .variant = END_RIGHT},
    {"str.splitlines(self: str, keepends: bool = False) -> List[str]", .builtin = split_lines},
    {"str.join(self: str, pieces: List[str]) -> str", .builtin = join},
};
OP_FAMILY(builtin_string_split, ops);
