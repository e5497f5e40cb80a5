/* Conversions between numbers, strings and truth values. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "ops/builtins/characters.h"
#include "runtime/value/dict.h"

enum { MAX_BASE = 36 };

static bool number_to_int(Call *call, Value *result, Error *err)
{
    Value number = call->args[0];
    return number.kind == VALUE_FLOAT ? float_to_int(number.f, result, err) : give(result, value_int(number.i));
}

static bool number_to_float(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_float(value_number(call->args[0])));
}

static bool to_bool(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(is_truthy(call->args[0])));
}

/* A number's text in lower-case ASCII, without the space around it. What no number holds becomes '?'. */
static bool plain_numeral(const String *string, Text *out, Error *err)
{
    Extent extent = trim(string, whole_extent(string), NULL, END_BOTH);
    for (size_t at = extent.start; at < extent.end;) {
        int32_t character = utf8_next(string->bytes, &at);
        int digit = unicode_decimal(character);
        if (digit >= 0) character = '0' + digit;
        text_putc(out, (char)(character > ' ' && character < 0x80 ? tolower(character) : '?'));
    }
    return !out->failed || error_out_of_memory(err);
}

static int digit_value(char digit)
{
    if (isdigit(digit)) return digit - '0';
    return digit >= 'a' && digit <= 'z' ? digit - 'a' + 10 : MAX_BASE;
}

/* Steps over a prefix such as 0x if it suits the base, and settles a base of 0 by it. */
static const char *skip_base_prefix(const char *text, int *base)
{
    static const int bases[UINT8_MAX + 1] = {['b'] = 2, ['o'] = 8, ['x'] = 16};
    int prefixed = text[0] == '0' ? bases[(unsigned char)text[1]] : 0;
    if (prefixed && (*base == 0 || *base == prefixed)) {
        *base = prefixed;
        return text + 2 + (text[2] == '_');
    }
    /* A literal may start with 0 only if it is all zeros, which is what base 1 allows. */
    if (*base == 0) *base = text[0] == '0' ? 1 : 10;
    return text;
}

/* These two return what is wrong with the text, or NULL. */
static const char *parse_int(const char *text, int base, Value *result)
{
    bool is_negative = *text == '-', overflows = false;
    text = skip_base_prefix(text + (is_negative || *text == '+'), &base);
    int64_t number = 0;
    do {
        int digit = digit_value(*text++);
        if (digit >= base) return "invalid literal for int()";
        overflows |= __builtin_mul_overflow(number, base, &number);
        overflows |= __builtin_add_overflow(number, is_negative ? -digit : digit, &number);
        text += text[0] == '_' && text[1];
    } while (*text);
    if (overflows) return "too large for a 64-bit int";
    *result = value_int(number);
    return NULL;
}

static const char *parse_float(char *text, Value *result)
{
    static const char problem[] = "could not convert string to float";
    /* strtod would take hexadecimal and "nan(...)", which Python does not. */
    if (!text || strpbrk(text, "x(")) return problem;
    char *kept = text, previous = '\0', *end;
    for (const char *next = text; *next; previous = *next++) {
        if (*next != '_' || !isdigit(previous) || !isdigit(next[1])) *kept++ = *next;
    }
    *kept = '\0';
    double number = strtod(text, &end);
    if (end != kept) return problem;
    *result = value_float(number);
    return NULL;
}

/* A second argument is the base, and asks for an int. */
static bool parse_number(Call *call, Value *result, Error *err)
{
    bool wants_int = call->count > 1;
    int64_t base = wants_int ? call->args[1].i : 0;
    if (base < 0 || base == 1 || base > MAX_BASE) return error_set(err, "int: the base must be 0, or from 2 to 36");
    Text text = {0};
    bool parsed = plain_numeral(call->args[0].string, &text, err);
    if (parsed) {
        const char *problem =
            wants_int ? parse_int(text_string(&text), (int)base, result) : parse_float(text.data, result);
        if (problem) parsed = error_about(call->ctx, problem, call->args[0], err);
    }
    text_free(&text);
    return parsed;
}

static bool hash_value(Context *ctx, Value value, int depth, uint64_t *hash, Error *err)
{
    if (depth > MAX_VALUE_DEPTH) return error_set(err, "cannot hash a value nested more than %d deep", MAX_VALUE_DEPTH);
    if (value.kind <= VALUE_COMPLEX) {
        *hash = dict_hash(value);
        return true;
    }
    if (value.kind != VALUE_TUPLE) return error_set(err, "unhashable type: %s", kind_name(value));
    *hash = value.list->count;
    for (size_t i = 0; i < value.list->count; i++) {
        uint64_t item;
        if (!hash_value(ctx, item_at(ctx, value.list, i), depth + 1, &item, err)) return false;
        *hash = *hash * 1000003 + item;
    }
    return true;
}

static bool hash(Call *call, Value *result, Error *err)
{
    uint64_t bits;
    return hash_value(call->ctx, call->args[0], 0, &bits, err) && give(result, value_int((int64_t)bits));
}

static const Op ops[] = {
    {"builtins.int(x: Scalar) -> int", .builtin = number_to_int},
    {"builtins.int(x: float) -> int", .builtin = number_to_int},
    {"builtins.int(x: int) -> int", .builtin = number_to_int, .flags = OP_TOTAL},
    {"builtins.int(x: bool) -> int", .builtin = number_to_int, .flags = OP_TOTAL},
    {"builtins.int(x: dtype) -> int", .builtin = number_to_int, .flags = OP_TOTAL},
    {"builtins.int(x: str, base: int = 10) -> int", .builtin = parse_number},
    {"builtins.float(x: Scalar) -> float", .builtin = number_to_float, .flags = OP_TOTAL},
    {"builtins.float(x: str) -> float", .builtin = parse_number},
    {"builtins.bool(x: Scalar) -> bool", .builtin = to_bool, .flags = OP_TOTAL},
    {"builtins.bool(x: str) -> bool", .builtin = to_bool, .flags = OP_TOTAL},
    {"builtins.bool(x: None) -> bool", .builtin = to_bool, .flags = OP_TOTAL},
    {"builtins.bool(x: List[T]) -> bool", .builtin = to_bool, .flags = OP_STRUCTURAL | OP_TOTAL},
    {"builtins.bool(x: Dict[K, V]) -> bool", .builtin = to_bool, .flags = OP_STRUCTURAL | OP_TOTAL},
    {"builtins.hash(value: Any) -> int", .builtin = hash},
};
OP_FAMILY(builtin_convert, ops);
