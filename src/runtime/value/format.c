#include "runtime/value/format.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/value/format_tensor.h"
#include "runtime/value/unicode.h"

enum { MAX_DOUBLE_DIGITS = 17 };

/* The fewest digits that read back as the number, which is finite and not negative. Returns its decimal exponent. */
static int shortest_digits(double number, char digits[static 32])
{
    int exponent;
    bool is_power_of_two = frexp(number, &exponent) == 0.5;
    /* Fifteen digits survive a round trip, so any shorter text is those without their trailing zeros. */
    for (int count = isnormal(number) ? 15 : 1; count <= MAX_DOUBLE_DIGITS; count++) {
        snprintf(digits, 32, "%#.*e", count - 1, number);
        if (count == MAX_DOUBLE_DIGITS) break;
        double back = strtod(digits, NULL);
        if (back == number) break;
        /* Doubles are farther apart above a power of two than below, so the next decimal up may do instead. */
        if (!is_power_of_two || back > number || digits[count] == '9' || count == 1) continue;
        digits[count]++;
        if (strtod(digits, NULL) == number) break;
    }
    char *end = strchr(digits, 'e');
    exponent = (int)strtol(end + 1, NULL, 10);
    while (end[-1] == '0')
        end--;
    *end = '\0';
    memmove(digits + 1, digits + 2, end - digits - 1); /* Drops the point. */
    return exponent;
}

void format_float(double number, Text *out)
{
    if (signbit(number) && !isnan(number)) text_putc(out, '-');
    if (!isfinite(number)) {
        text_puts(out, isnan(number) ? "nan" : "inf");
        return;
    }
    char digits[32];
    int exponent = shortest_digits(fabs(number), digits), count = (int)strlen(digits);
    if (exponent < -4 || exponent >= 16) {
        text_printf(out, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, exponent);
    } else if (exponent < 0) {
        text_printf(out, "0.%.*s%s", -exponent - 1, "000", digits);
    } else if (count > exponent + 1) {
        text_printf(out, "%.*s.%s", exponent + 1, digits, digits + exponent + 1);
    } else {
        text_puts(out, digits);
        text_repeat(out, '0', exponent + 1 - count);
        text_puts(out, ".0");
    }
}

/* Python leaves the ".0" off a complex number's parts. */
static void write_part(double part, Text *out)
{
    if (part == trunc(part) && fabs(part) < 1e16) {
        text_printf(out, "%.0f", part);
    } else {
        format_float(part, out);
    }
}

static void write_complex(double real, double imaginary, Text *out)
{
    bool shows_real = real != 0 || signbit(real);
    if (shows_real) {
        text_putc(out, '(');
        write_part(real, out);
        if (!signbit(imaginary) || isnan(imaginary)) text_putc(out, '+');
    }
    write_part(imaginary, out);
    text_puts(out, shows_real ? "j)" : "j");
}

static void write_quoted(const String *string, Text *out)
{
    bool prefers_double = memchr(string->bytes, '\'', string->length) && !memchr(string->bytes, '"', string->length);
    char quote = prefers_double ? '"' : '\'';
    text_putc(out, quote);
    for (size_t at = 0; at < string->length;) {
        int32_t character = utf8_next(string->bytes, &at);
        if (character == quote || character == '\\') text_putc(out, '\\');
        if (unicode_is(character, CLASS_PRINTABLE)) {
            utf8_append(out, character);
        } else {
            unicode_escape(character, out);
        }
    }
    text_putc(out, quote);
}

/* The containers being written, innermost first. */
typedef struct Nesting {
    const List *list;
    const struct Nesting *outer;
    int depth;
} Nesting;

static bool write_repr(Context *ctx, Value value, const Nesting *outer, Text *out, Error *err);

/* Without the module that an archive puts before it. */
static const char *short_name(const Type *type)
{
    const char *dot = strrchr(type->name, '.');
    return dot ? dot + 1 : type->name;
}

static bool write_items(Context *ctx, Value container, const Nesting *nesting, const char *separator, Text *out,
                        Error *err)
{
    const List *list = container.list;
    for (size_t i = 0; i < list->count; i++) {
        if (i > 0) text_puts(out, container.kind == VALUE_DICT && i % 2 == 1 ? ": " : separator);
        if (list->type && list->type->fields) text_printf(out, "%s=", list->type->fields[i]);
        if (!write_repr(ctx, list->items[i], nesting, out, err)) return false;
    }
    return true;
}

typedef struct {
    const char *open, *separator, *close;
} Brackets;

/* Writes the name of the container's type, if it shows one. */
static Brackets begin_container(Value container, Text *out)
{
    const List *list = container.list;
    if (container.kind == VALUE_DICT) return (Brackets){"{", ", ", "}"};
    if (list->is_size) return (Brackets){"torch.Size([", ", ", "])"};
    if (container.kind == VALUE_LIST) return (Brackets){"[", ", ", "]"};
    if (!list->type) return (Brackets){"(", ", ", list->count == 1 ? ",)" : ")"};
    static const char results[] = "torch.return_types.";
    bool is_result = strncmp(list->type->name, results, sizeof results - 1) == 0;
    text_puts(out, is_result ? list->type->name : short_name(list->type));
    return is_result ? (Brackets){"(\n", ",\n", ")"} : (Brackets){"(", ", ", ")"};
}

static bool is_being_written(const List *list, const Nesting *nesting)
{
    while (nesting && nesting->list != list)
        nesting = nesting->outer;
    return nesting != NULL;
}

static bool write_container(Context *ctx, Value container, const Nesting *outer, Text *out, Error *err)
{
    Nesting nesting = {container.list, outer, outer ? outer->depth + 1 : 1};
    if (nesting.depth > MAX_VALUE_DEPTH) {
        return error_set(err, "cannot print a value nested more than %d deep", MAX_VALUE_DEPTH);
    }
    Brackets brackets = begin_container(container, out);
    text_puts(out, brackets.open);
    if (is_being_written(container.list, outer)) {
        text_puts(out, "...");
    } else if (!write_items(ctx, container, &nesting, brackets.separator, out, err)) {
        return false;
    }
    text_puts(out, brackets.close);
    return true;
}

static bool write_enum(Context *ctx, Value member, Text *out, Error *err)
{
    text_printf(out, "<%s.%s: ", short_name(member.type), member.type->fields[member.member]);
    if (!format_repr(ctx, member.type->members[member.member], out, err)) return false;
    text_putc(out, '>');
    return true;
}

static void write_simple(Value value, Text *out)
{
    switch (value.kind) {
    case VALUE_BOOL:
        text_puts(out, value.i ? "True" : "False");
        break;
    case VALUE_INT:
        text_printf(out, "%lld", (long long)value.i);
        break;
    case VALUE_FLOAT:
        format_float(value.f, out);
        break;
    case VALUE_COMPLEX:
        write_complex(value.number->parts[0], value.number->parts[1], out);
        break;
    case VALUE_DTYPE:
        text_printf(out, "torch.%s", dtype_name((DType)value.i));
        break;
    case VALUE_DEVICE:
        if (value.i == DEVICE_CPU) text_puts(out, "device(type='cpu')");
        if (value.i != DEVICE_CPU) text_printf(out, "device(type='cuda', index=%d)", (int)value.i);
        break;
    case VALUE_STRING:
        write_quoted(value.string, out);
        break;
    case VALUE_OBJECT: /* Python adds an address, which would differ from run to run. */
        text_printf(out, "<%s object>", value.list->type ? short_name(value.list->type) : "an");
        break;
    default:
        text_puts(out, kind_name(value));
    }
}

static bool check_text(const Text *out, Error *err)
{
    return out->failed ? error_out_of_memory(err) : check_string_bytes(out->length, 1, err);
}

static bool write_repr(Context *ctx, Value value, const Nesting *outer, Text *out, Error *err)
{
    value = value_for(value, current_example(ctx));
    bool written = true;
    if (value.kind == VALUE_TUPLE || value.kind == VALUE_LIST || value.kind == VALUE_DICT) {
        written = write_container(ctx, value, outer, out, err);
    } else if (value.kind == VALUE_TENSOR) {
        written = format_tensor(ctx, value.tensor, out, err);
    } else if (value.kind == VALUE_ENUM) {
        written = write_enum(ctx, value, out, err);
    } else {
        write_simple(value, out);
    }
    return written && check_text(out, err);
}

bool format_repr(Context *ctx, Value value, Text *out, Error *err)
{
    return write_repr(ctx, value, NULL, out, err);
}

bool format_str(Context *ctx, Value value, Text *out, Error *err)
{
    value = value_for(value, current_example(ctx));
    if (value.kind == VALUE_STRING) {
        text_append(out, value.string->bytes, value.string->length);
    } else if (value.kind == VALUE_ENUM) {
        text_printf(out, "%s.%s", short_name(value.type), value.type->fields[value.member]);
    } else if (value.kind == VALUE_DEVICE && value.i == DEVICE_CPU) {
        text_puts(out, "cpu");
    } else if (value.kind == VALUE_DEVICE) {
        text_printf(out, "cuda:%d", (int)value.i);
    } else {
        return format_repr(ctx, value, out, err);
    }
    return check_text(out, err);
}
