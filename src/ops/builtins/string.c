/* Strings as sequences of characters, and padding them. */
#include "base/memory.h"
#include "ops/builtins/characters.h"

static bool length(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_int((int64_t)call->args[0].string->characters));
}

static Extent character_at(const String *string, size_t offset)
{
    Extent extent = {offset, offset};
    utf8_next(string->bytes, &extent.end);
    return extent;
}

static bool get_item(Call *call, Value *result, Error *err)
{
    String *string = call->args[0].string;
    size_t index;
    if (!wrap_index(call->args[1].i, string->characters, "string", &index, err)) return false;
    return substring(call->args[0], character_at(string, character_offset(string, index)), result, err);
}

static void append_stepped(Text *out, String *string, Slice slice)
{
    for (size_t i = 0; i < slice.count; i++)
        append_extent(out, string, character_at(string, character_offset(string, slice.start + i * slice.step)));
}

static bool get_slice(Call *call, Value *result, Error *err)
{
    String *string = call->args[0].string;
    Slice slice;
    if (!slice_resolve(call->args + 1, string->characters, &slice, err)) return false;
    if (slice.step == 1) {
        size_t start = character_offset(string, slice.start), end = character_offset(string, slice.start + slice.count);
        return substring(call->args[0], (Extent){start, end}, result, err);
    }
    Text text = {0};
    if (slice.count > 0) append_stepped(&text, string, slice);
    return give_text(true, &text, result, err);
}

static bool concatenate(Call *call, Value *result, Error *err)
{
    String *a = call->args[0].string, *b = call->args[1].string;
    if (a->length == 0 || b->length == 0) return give(result, value_retain(call->args[a->length == 0]));
    if (!check_string_bytes(a->length + b->length, 1, err)) return false;
    return call->spent ? string_extend(a, b, result, err) : string_join(a, b, result, err);
}

/* The variant says which argument is the string. */
static bool repeat(Call *call, Value *result, Error *err)
{
    const String *string = call->args[call->op->variant].string;
    int64_t times = string->length == 0 ? 0 : max_i64(call->args[1 - call->op->variant].i, 0);
    if (!check_string_bytes(string->length, times, err)) return false;
    Text text = {0};
    for (int64_t i = 0; i < times; i++)
        text_append(&text, string->bytes, string->length);
    return give_text(true, &text, result, err);
}

static bool to_list(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    Value list, character;
    if (!check_list_length(string->characters, 1, err)) return false;
    if (!list_new(call->ctx, VALUE_LIST, string->characters, &list, err)) return false;
    bool filled = true;
    for (Extent extent = {0, 0}; filled && extent.end < string->length;) {
        extent = character_at(string, extent.end);
        filled = substring(call->args[0], extent, &character, err) && push_owned(list.list, character, err);
    }
    return give_if(filled, result, list);
}

static bool to_code(Call *call, Value *result, Error *err)
{
    int32_t character;
    return only_character(call->args[0], &character, err) && give(result, value_int(character));
}

static bool from_code(Call *call, Value *result, Error *err)
{
    Text text = {0};
    return give_text(append_code(&text, call->args[0].i, err), &text, result, err);
}

static size_t missing_width(const String *string, int64_t width)
{
    return width > (int64_t)string->characters ? width - string->characters : 0;
}

/* The variant says which ends get the filling. */
static bool justify(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    int32_t fill;
    if (!only_character(call->args[2], &fill, err)) return false;
    size_t missing = missing_width(string, call->args[1].i), left = call->op->variant == END_LEFT ? missing : 0;
    /* Python puts an odd character on the left only if the width is odd. */
    if (call->op->variant == END_BOTH) left = missing / 2 + (missing & call->args[1].i & 1);
    Text text = {0};
    bool written = append_fill(&text, fill, left, err);
    text_append(&text, string->bytes, string->length);
    return give_text(written && append_fill(&text, fill, missing - left, err), &text, result, err);
}

static bool fill_with_zeros(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    size_t sign = string->bytes[0] == '+' || string->bytes[0] == '-';
    Text text = {0};
    text_append(&text, string->bytes, sign);
    bool written = append_fill(&text, '0', missing_width(string, call->args[1].i), err);
    append_extent(&text, string, (Extent){sign, string->length});
    return give_text(written, &text, result, err);
}

static bool expand_tabs(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    size_t tab = max_i64(call->args[1].i, 0), column = 0;
    Text text = {0};
    bool written = true;
    for (size_t at = 0; written && at < string->length;) {
        int32_t character = utf8_next(string->bytes, &at);
        size_t count = 1;
        if (character == '\t') count = tab == 0 ? 0 : tab - column % tab;
        written = append_fill(&text, character == '\t' ? ' ' : character, count, err);
        column = character == '\n' || character == '\r' ? 0 : column + count;
    }
    return give_text(written, &text, result, err);
}

static const Op ops[] = {
    {"builtins.len(self: str) -> int", .builtin = length, .flags = OP_TOTAL, .id = ID_LEN},
    {"operator.getitem(self: str, index: int) -> str", .builtin = get_item, .id = ID_GETITEM},
    {"operator.getslice(self: str, start: Optional[int], stop: Optional[int], step: Optional[int]) -> str",
     .builtin = get_slice},
    {"operator.add(a: str, b: str) -> str", .builtin = concatenate, .flags = OP_APPENDS, .id = ID_ADD},
    {"operator.mul(a: str, b: int) -> str", .builtin = repeat, .variant = 0, .id = ID_MUL},
    {"operator.mul(a: int, b: str) -> str", .builtin = repeat, .variant = 1, .id = ID_MUL},
    {"builtins.list(items: str) -> List[str]", .builtin = to_list},
    {"builtins.ord(character: str) -> int", .builtin = to_code},
    {"builtins.chr(code: int) -> str", .builtin = from_code},
    {"str.ljust(self: str, width: int, fillchar: str = \" \") -> str", .builtin = justify, .variant = END_RIGHT},
    {"str.rjust(self: str, width: int, fillchar: str = \" \") -> str", .builtin = justify, .variant = END_LEFT},
    {"str.center(self: str, width: int, fillchar: str = \" \") -> str", .builtin = justify, .variant = END_BOTH},
    {"str.zfill(self: str, width: int) -> str", .builtin = fill_with_zeros},
    {"str.expandtabs(self: str, tabsize: int = 8) -> str", .builtin = expand_tabs},
};
OP_FAMILY(builtin_string, ops);
