/* Strings as TorchScript sees them: rows of bytes, which may be cut in the middle of a character. */
#include <ctype.h>

#include "ops/builtins/characters.h"

/* Characters of the private use area stand for bytes. They have no case, and are neither letters nor space. */
enum { ESCAPE_BASE = 0xE000 };

static bool byte_length(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_int((int64_t)call->args[0].string->length));
}

static bool byte_at(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    size_t index;
    return wrap_index(call->args[1].i, string->length, "string", &index, err) &&
           string_new(string->bytes + index, 1, result, err);
}

static bool byte_slice(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    Slice slice;
    if (!slice_resolve(call->args + 1, string->length, &slice, err)) return false;
    if (slice.step == 1) return substring(call->args[0], (Extent){slice.start, slice.start + slice.count}, result, err);
    Text text = {0};
    for (size_t i = 0; i < slice.count; i++)
        text_putc(&text, string->bytes[slice.start + (int64_t)i * slice.step]);
    return give_text(true, &text, result, err);
}

static bool byte_find(Call *call, Value *result, Error *err UNUSED)
{
    const String *string = call->args[0].string, *needle = call->args[1].string;
    Extent range = {clamp_index(call->args[2].i, string->length), clamp_index(call->args[3].i, string->length)}, match;
    if (range.end < range.start) range.end = range.start;
    bool found = call->args[4].i ? find_last(string, range, needle, &match) : find_first(string, range, needle, &match);
    return give(result, value_int(found ? (int64_t)match.start : -1));
}

static bool byte_code(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    if (string->length != 1) return error_about(call->ctx, "expected a string of one byte", call->args[0], err);
    return give(result, value_int((unsigned char)string->bytes[0]));
}

static bool byte_of_code(Call *call, Value *result, Error *err)
{
    enum { CODE_LIMIT = 0x110000 };
    int64_t code = call->args[0].i;
    if (code < 0 || code >= CODE_LIMIT) return error_set(err, "%lld is not the code of a character", (long long)code);
    char byte = (char)code;
    return string_new(&byte, 1, result, err);
}

/* After this, Python's string methods do what C's do in the "C" locale. */
static bool escape_bytes(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    size_t plain = 0;
    while (plain < string->length && isascii(string->bytes[plain]))
        plain++;
    if (plain == string->length) return give(result, value_retain(call->args[0]));
    Text text = {0};
    for (size_t i = 0; i < string->length; i++) {
        unsigned char byte = string->bytes[i];
        utf8_append(&text, isascii(byte) ? byte : ESCAPE_BASE + byte);
    }
    return give_text(true, &text, result, err);
}

static bool unescape_bytes(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    if (string->characters == string->length) return give(result, value_retain(call->args[0]));
    Text text = {0};
    for (size_t at = 0; at < string->length;)
        text_putc(&text, (char)utf8_next(string->bytes, &at));
    return give_text(true, &text, result, err);
}

static bool holds_whole_characters(const Context *ctx, Value value, int depth)
{
    if (value.kind == VALUE_STRING)
        return utf8_valid_length(value.string->bytes, value.string->length) == value.string->length;
    for (size_t i = 0; value.kind >= VALUE_TUPLE && depth < MAX_VALUE_DEPTH && i < value.list->count; i++) {
        if (!holds_whole_characters(ctx, item_at(ctx, value.list, i), depth + 1)) return false;
    }
    return true;
}

static bool check_utf8(Call *call, Value *result, Error *err)
{
    if (holds_whole_characters(call->ctx, call->args[0], 0)) return give(result, value_none());
    return error_set(err, "UnicodeDecodeError: the result holds part of a character, as an archive cuts text by byte");
}

static const Op ops[] = {
    {"prim.byte_length(self: str) -> int", .builtin = byte_length, .flags = OP_TOTAL},
    {"prim.byte_at(self: str, index: int) -> str", .builtin = byte_at},
    {"prim.byte_slice(self: str, start: Optional[int], stop: Optional[int], step: int) -> str", .builtin = byte_slice},
    {"prim.byte_find(self: str, sub: str, start: int, stop: int, last: bool) -> int", .builtin = byte_find,
     .flags = OP_TOTAL},
    {"prim.byte_code(self: str) -> int", .builtin = byte_code},
    {"prim.byte_of_code(code: int) -> str", .builtin = byte_of_code},
    {"prim.escape_bytes(self: str) -> str", .builtin = escape_bytes},
    {"prim.unescape_bytes(self: str) -> str", .builtin = unescape_bytes},
    {"prim.check_utf8(value: Any) -> None", .builtin = check_utf8},
};
OP_FAMILY(builtin_string_bytes, ops);
