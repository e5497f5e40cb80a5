/* How TorchScript turns values into text and back, and hashes them. Programs build keys and buckets from these. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/builtins/builtin.h"
#include "runtime/value/format.h"

static void write_float(double number, Text *out)
{
    if (fabs(number) < 0x1p63 && number == trunc(number)) {
        text_printf(out, "%lld.", (long long)number);
    } else {
        text_printf(out, "%.17g", number);
    }
}

static bool write_value(Context *ctx, Value value, int depth, Text *out, Error *err);

static bool write_container(Context *ctx, Value container, int depth, Text *out, Error *err)
{
    if (depth == MAX_VALUE_DEPTH) return error_set(err, "cannot print a value nested more than %d deep", depth);
    const char *brackets = container.kind == VALUE_LIST ? "[]" : container.kind == VALUE_DICT ? "{}" : "()";
    const List *list = container.list;
    text_putc(out, brackets[0]);
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0) text_puts(out, container.kind == VALUE_DICT && i % 2 == 1 ? ": " : ", ");
        if (!write_value(ctx, item_at(ctx, list, i), depth + 1, out, err)) return false;
    }
    if (container.kind == VALUE_TUPLE && list->count == 1) text_putc(out, ',');
    text_putc(out, brackets[1]);
    return check_string_bytes(out->length, 1, err);
}

static bool write_value(Context *ctx, Value value, int depth, Text *out, Error *err)
{
    switch (value.kind) {
    case VALUE_FLOAT:
        write_float(value.f, out);
        return true;
    case VALUE_DTYPE:
        return format_str(ctx, value_int(value.i), out, err);
    case VALUE_ENUM:
        text_printf(out, "%s.%s", value.type->name, value.type->fields[value.member]);
        return true;
    case VALUE_TUPLE:
    case VALUE_LIST:
    case VALUE_DICT:
        return write_container(ctx, value, depth, out, err);
    default:
        return format_str(ctx, value, out, err);
    }
}

/* The values, with a space between them. */
static bool to_text(Call *call, Value *result, Error *err)
{
    Text text = {0};
    bool written = true;
    for (int i = 0; written && i < call->count; i++) {
        if (i > 0) text_putc(&text, ' ');
        written = write_value(call->ctx, call->args[i], 0, &text, err);
    }
    return give_text(written, &text, result, err);
}

/* Only `{}` is a field, and spare arguments are ignored. */
static bool format_braces(Call *call, Value *result, Error *err)
{
    const String *pattern = call->args[0].string;
    Text text = {0};
    bool written = true;
    int next = 1;
    for (size_t at = 0; written && at < pattern->length; at++) {
        if (pattern->bytes[at] != '{' || pattern->bytes[at + 1] != '}') {
            text_putc(&text, pattern->bytes[at]);
        } else if (next == call->count) {
            written = error_set(err, "format: there are more fields than arguments");
        } else {
            written = write_value(call->ctx, call->args[next++], 0, &text, err);
            at++;
        }
    }
    return give_text(written, &text, result, err);
}

static bool write_conversion(Context *ctx, char conversion, Value value, Text *out, Error *err)
{
    if (conversion == 's') return write_value(ctx, value, 0, out, err);
    if (conversion == 'c' && value.kind == VALUE_STRING && value.string->length == 1) {
        text_putc(out, value.string->bytes[0]);
    } else if (conversion == 'c' && value.kind == VALUE_INT) {
        text_putc(out, (char)value.i);
    } else if (!value_is_number(value) || !conversion || !strchr("dieEfF", conversion)) {
        return error_set(err, "format: TorchScript cannot write %s as %%%c", kind_name(value), conversion);
    } else if (conversion == 'd' || conversion == 'i') {
        if (value.kind == VALUE_FLOAT && !float_to_int(value.f, &value, err)) return false;
        text_printf(out, "%lld", (long long)value.i);
    } else {
        text_printf(out, conversion == 'e' ? "%e" : conversion == 'E' ? "%E" : "%f", value_number(value));
    }
    return true;
}

static bool write_percent(Context *ctx, const String *pattern, const Value *values, size_t count, Text *out, Error *err)
{
    size_t next = 0;
    for (size_t at = 0; at < pattern->length; at++) {
        if (pattern->bytes[at] != '%' || pattern->bytes[++at] == '%') {
            text_putc(out, pattern->bytes[at]);
            continue;
        }
        if (next == count) return error_set(err, "format: there are more fields than arguments");
        if (!write_conversion(ctx, pattern->bytes[at], value_for(values[next++], current_example(ctx)), out, err))
            return false;
    }
    return next == count || error_set(err, "format: there are more arguments than fields");
}

static bool format_percent(Call *call, Value *result, Error *err)
{
    const List *tuple = call->count == 2 && call->args[1].kind == VALUE_TUPLE ? call->args[1].list : NULL;
    const Value *values = tuple ? tuple->items : call->args + 1;
    size_t count = tuple ? tuple->count : (size_t)call->count - 1;
    Text text = {0};
    return give_text(write_percent(call->ctx, call->args[0].string, values, count, &text, err), &text, result, err);
}

/* MurmurHash64A, with the seed of std::hash in the C++ library that PyTorch uses on Linux. */
static uint64_t hash_bytes(const char *bytes, size_t length)
{
    const uint64_t multiplier = 0xC6A4A7935BD1E995;
    uint64_t hash = 0xC70F6907 ^ (length * multiplier);
    for (; length >= sizeof hash; bytes += sizeof hash, length -= sizeof hash) {
        uint64_t word;
        memcpy(&word, bytes, sizeof word);
        word *= multiplier;
        hash = (hash ^ ((word ^ word >> 47) * multiplier)) * multiplier;
    }
    if (length > 0) {
        uint64_t tail = 0;
        memcpy(&tail, bytes, length);
        hash = (hash ^ tail) * multiplier;
    }
    hash = (hash ^ hash >> 47) * multiplier;
    return hash ^ hash >> 47;
}

static bool hash_value(Context *ctx, Value value, int depth, uint64_t *hash, Error *err)
{
    *hash = 0;
    if (value.kind == VALUE_STRING) {
        *hash = hash_bytes(value.string->bytes, value.string->length);
    } else if (value.kind == VALUE_FLOAT) {
        if (value.f != 0) *hash = hash_bytes((const char *)&value.f, sizeof value.f);
    } else if (is_number(value)) {
        *hash = (uint64_t)value.i;
    } else if (value.kind == VALUE_TUPLE && depth < MAX_VALUE_DEPTH) {
        for (size_t i = 0; i < value.list->count; i++) {
            uint64_t item;
            if (!hash_value(ctx, item_at(ctx, value.list, i), depth + 1, &item, err)) return false;
            *hash ^= item + 0x9E3779B9 + (*hash << 6) + (*hash >> 2);
        }
    } else if (value.kind != VALUE_NONE) {
        return error_set(err, "unhashable type: %s", kind_name(value));
    }
    return true;
}

static bool hash(Call *call, Value *result, Error *err)
{
    uint64_t bits;
    return hash_value(call->ctx, call->args[0], 0, &bits, err) && give(result, value_int((int64_t)bits));
}

/* As std::stoll and std::stod, with nothing left over. The variant is the ValueKind. */
static bool parse_number(Call *call, Value *result, Error *err)
{
    const String *text = call->args[0].string;
    bool wants_int = call->op->variant == VALUE_INT;
    char *end;
    errno = 0;
    Value number = wants_int ? value_int(strtoll(text->bytes, &end, 10)) : value_float(strtod(text->bytes, &end));
    if (errno == ERANGE) return error_about(call->ctx, "the number is out of range", call->args[0], err);
    if (text->length > 0 && end == text->bytes + text->length) return give(result, number);
    const char *problem = wants_int ? "invalid literal for int()" : "could not convert string to float";
    return error_about(call->ctx, problem, call->args[0], err);
}

static const Op ops[] = {
    {"prim.script_int(text: str) -> int", .builtin = parse_number, .variant = VALUE_INT},
    {"prim.script_float(text: str) -> float", .builtin = parse_number, .variant = VALUE_FLOAT},
    {"prim.script_str(*values: Any) -> str", .builtin = to_text},
    {"prim.script_format(self: str, *values: Any) -> str", .builtin = format_braces},
    {"prim.script_percent(self: str, *values: Any) -> str", .builtin = format_percent},
    {"prim.script_hash(value: Any) -> int", .builtin = hash},
};
OP_FAMILY(builtin_script_text, ops);
