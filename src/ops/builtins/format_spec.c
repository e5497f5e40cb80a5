#include "ops/builtins/format_spec.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "runtime/value/format.h"

enum { DEFAULT_PRECISION = 6, MAX_FLOAT_PRECISION = 1 << 20 };

bool spec_read_number(const char *text, size_t *at, int64_t *number, Error *err)
{
    if (isdigit((unsigned char)text[*at])) *number = 0;
    while (isdigit((unsigned char)text[*at])) {
        *number = *number * 10 + (text[(*at)++] - '0');
        if (*number > MAX_STRING_BYTES) return error_set(err, "a number in a format is above %d", MAX_STRING_BYTES);
    }
    return true;
}

static bool spec_parse(const char *text, size_t length, FormatSpec *spec, Error *err)
{
    static const char aligns[] = "<>=^";
    size_t at = 0;
    int32_t first = utf8_next(text, &at);
    *spec = spec_default();
    if (at < length && is_among(text[at], aligns)) {
        spec->fill = first;
    } else {
        at = 0;
    }
    spec->align = take(text, &at, aligns);
    spec->sign = take(text, &at, "+- ");
    spec->drops_zero_sign = take(text, &at, "z");
    spec->alternate = take(text, &at, "#");
    spec->pads_with_zeros = spec->fill < 0 && take(text, &at, "0");
    if (!spec_read_number(text, &at, &spec->width, err)) return false;
    spec->grouping = take(text, &at, ",_");
    bool has_point = take(text, &at, ".");
    if (has_point && !spec_read_number(text, &at, &spec->precision, err)) return false;
    spec->type = take(text, &at, "bcdeEfFgGnosxX%");
    if (at == length && has_point == (spec->precision >= 0)) return true;
    return error_set(err, "invalid format specification '%s'", text);
}

static int32_t fill_of(const FormatSpec *spec)
{
    if (spec->fill >= 0) return spec->fill;
    return spec->pads_with_zeros ? '0' : ' ';
}

/* The alignment '=' puts the filling between the ASCII prefix and the body. */
static bool write_aligned(const FormatSpec *spec, char align, const char *prefix, const char *body, size_t length,
                          Text *out, Error *err)
{
    size_t missing = max_i64(spec->width - (int64_t)(strlen(prefix) + utf8_count(body, length)), 0);
    size_t before = align == '^' ? missing / 2 : missing * (align != '<');
    if (align == '=') text_puts(out, prefix);
    if (!append_fill(out, fill_of(spec), before, err)) return false;
    if (align != '=') text_puts(out, prefix);
    text_append(out, body, length);
    return append_fill(out, fill_of(spec), missing - before, err);
}

bool spec_write_text(const FormatSpec *spec, const Text *text, Text *out, Error *err)
{
    bool is_numeric = spec->sign || spec->drops_zero_sign || spec->alternate || spec->grouping || spec->align == '=';
    if (is_numeric || (spec->type && spec->type != 's')) return error_set(err, "this format needs a number, not a str");
    if (text->failed) return error_out_of_memory(err);
    size_t end = spec->precision < 0 ? text->length : 0;
    for (int64_t i = 0; i < spec->precision && end < text->length; i++)
        utf8_next(text->data, &end);
    return write_aligned(spec, spec->align ? spec->align : '<', "", text_string(text), end, out, err);
}

/* A number's text, in the parts that filling and grouping treat differently. */
typedef struct {
    bool is_negative;
    const char *base; /* "0x" or the like. */
    int group;        /* Digits between separators. */
    Text body;
    size_t whole; /* The digits that start the body. */
} Numeral;

static bool spell_int(const FormatSpec *spec, int64_t number, Numeral *numeral, Error *err)
{
    if (spec->precision >= 0 || spec->drops_zero_sign) return error_set(err, "this format needs a float, not an int");
    if (spec->type == 'c') {
        if (spec->sign || spec->alternate) return error_set(err, "the format 'c' takes no sign and no '#'");
        return append_code(&numeral->body, number, err);
    }
    static const struct {
        char type;
        unsigned radix;
        const char *prefix;
    } bases[] = {{'b', 2, "0b"}, {'o', 8, "0o"}, {'x', 16, "0x"}, {'X', 16, "0X"}};
    unsigned radix = 10;
    for (size_t i = 0; i < COUNT_OF(bases); i++) {
        if (bases[i].type != spec->type) continue;
        radix = bases[i].radix;
        numeral->group = 4;
        if (spec->alternate) numeral->base = bases[i].prefix;
    }
    char digits[64];
    size_t start = sizeof digits;
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number; rest || start == sizeof digits;
         rest /= radix)
        digits[--start] = "0123456789abcdef"[rest % radix];
    text_append(&numeral->body, digits + start, sizeof digits - start);
    numeral->whole = numeral->body.length;
    numeral->is_negative = number < 0;
    return true;
}

/* Drops the zeros that end the fraction, then a bare point. Any exponent stays. */
static void drop_trailing_zeros(Text *body)
{
    if (!strchr(text_string(body), '.')) return;
    size_t exponent = strcspn(body->data, "e"), end = exponent;
    while (body->data[end - 1] == '0')
        end--;
    end -= body->data[end - 1] == '.';
    memmove(body->data + end, body->data + exponent, body->length - exponent + 1);
    body->length -= exponent - end;
}

/* The type 'g'. Without a type, an exponent comes one digit sooner, and a number without one keeps a fraction. */
static void spell_significant(const FormatSpec *spec, double magnitude, int digits, Text *body)
{
    text_printf(body, "%#.*e", digits - 1, magnitude);
    if (body->failed) return;
    int exponent = (int)strtol(strchr(body->data, 'e') + 1, NULL, 10);
    bool is_fixed = exponent >= -4 && exponent < digits - !spec->type;
    if (is_fixed) {
        text_clear(body);
        text_printf(body, "%#.*f", digits - 1 - exponent, magnitude);
    }
    if (!spec->alternate) drop_trailing_zeros(body);
    if (is_fixed && !spec->type && !strchr(text_string(body), '.')) text_puts(body, ".0");
}

/* As repr, but the alternate form has a point even in "1.e-05". */
static void spell_shortest(const FormatSpec *spec, double magnitude, Text *body)
{
    format_float(magnitude, body);
    if (!spec->alternate || body->failed || body->data[1] != 'e') return;
    text_clear(body);
    text_printf(body, "%#.0e", magnitude);
}

static void spell_magnitude(const FormatSpec *spec, double magnitude, Text *body)
{
    int precision = spec->precision < 0 ? DEFAULT_PRECISION : (int)spec->precision;
    if (!isfinite(magnitude) || (!spec->type && spec->precision < 0)) {
        spell_shortest(spec, magnitude, body);
    } else if (is_among(spec->type, "fF%")) {
        text_printf(body, spec->alternate ? "%#.*f" : "%.*f", precision, magnitude);
    } else if (is_among(spec->type, "eE")) {
        text_printf(body, spec->alternate ? "%#.*e" : "%.*e", precision, magnitude);
    } else {
        spell_significant(spec, magnitude, precision > 0 ? precision : 1, body);
    }
}

static bool spell_float(const FormatSpec *spec, double number, Numeral *numeral, Error *err)
{
    if (spec->precision > MAX_FLOAT_PRECISION) return error_set(err, "a precision is above %d", MAX_FLOAT_PRECISION);
    if (spec->type == '%') number *= 100;
    spell_magnitude(spec, fabs(number), &numeral->body);
    const char *body = text_string(&numeral->body);
    bool is_zero = strspn(body, "0.") == strcspn(body, "e");
    numeral->is_negative = signbit(number) && !isnan(number) && !(is_zero && spec->drops_zero_sign);
    numeral->whole = strspn(body, "0123456789");
    if (spec->type == '%') text_putc(&numeral->body, '%');
    return true;
}

/* The body with its whole part zero-extended to `digits` and split into groups. */
static void write_grouped(const FormatSpec *spec, const Numeral *numeral, size_t digits, Text *out)
{
    const char *body = text_string(&numeral->body);
    for (size_t left = digits; left > 0; left--) {
        text_putc(out, left > numeral->whole ? '0' : body[numeral->whole - left]);
        if (spec->grouping && left > 1 && (left - 1) % numeral->group == 0) text_putc(out, spec->grouping);
    }
    text_append(out, body + numeral->whole, numeral->body.length - numeral->whole);
    for (size_t i = 0; is_among(spec->type, "EFGX") && i < out->length; i++)
        out->data[i] = (char)toupper(out->data[i]);
}

static bool write_numeral(const FormatSpec *spec, const Numeral *numeral, Text *out, Error *err)
{
    char prefix[sizeof "-0x"] = "";
    if (is_among(spec->sign, "+ ")) prefix[0] = spec->sign;
    if (numeral->is_negative) prefix[0] = '-';
    strcat(prefix, numeral->base);
    char align = spec->align;
    if (!align) align = spec->pads_with_zeros ? '=' : '>';
    int64_t digits = max_i64((int64_t)numeral->whole, spec->min_digits);
    if (spec->grouping && align == '=' && fill_of(spec) == '0' && numeral->whole > 0) {
        /* Zeros that fill the width are grouped like digits. */
        int64_t room = spec->width - (int64_t)(strlen(prefix) + numeral->body.length - numeral->whole);
        digits = max_i64(digits, room - (room - 1) / (numeral->group + 1));
    }
    Text body = {0};
    write_grouped(spec, numeral, digits, &body);
    bool written = body.failed || numeral->body.failed
                       ? error_out_of_memory(err)
                       : write_aligned(spec, align, prefix, text_string(&body), body.length, out, err);
    text_free(&body);
    return written;
}

bool spec_write_number(const FormatSpec *spec, Value number, Text *out, Error *err)
{
    bool as_float = number.kind == VALUE_FLOAT || is_among(spec->type, "eEfFgG%");
    if (is_among(spec->type, as_float ? "bcdosxX" : "s")) {
        return error_set(err, "the format '%c' does not suit a value of type %s", spec->type, kind_name(number));
    }
    if (spec->grouping && is_among(spec->type, spec->grouping == ',' ? "bcnoxX" : "cn")) {
        return error_set(err, "the format '%c' cannot be grouped with '%c'", spec->type, spec->grouping);
    }
    Numeral numeral = {.base = "", .group = 3};
    bool written =
        as_float ? spell_float(spec, value_number(number), &numeral, err) : spell_int(spec, number.i, &numeral, err);
    written = written && write_numeral(spec, &numeral, out, err);
    text_free(&numeral.body);
    return written;
}

bool write_converted(Context *ctx, Value value, char conversion, Text *out, Error *err)
{
    if (conversion == 's') return format_str(ctx, value, out, err);
    if (conversion == 'r') return format_repr(ctx, value, out, err);
    if (conversion != 'a') return error_set(err, "the conversions in a format are !s, !r and !a");
    Text repr = {0};
    bool written = format_repr(ctx, value, &repr, err);
    for (size_t at = 0; written && at < repr.length;) {
        int32_t character = utf8_next(repr.data, &at);
        if (character < 0x80) {
            text_putc(out, (char)character);
        } else {
            unicode_escape(character, out);
        }
    }
    text_free(&repr);
    return written;
}

bool write_field(Context *ctx, Value value, char conversion, const char *spec, size_t length, Text *out, Error *err)
{
    bool is_one_number = !conversion && value.kind == VALUE_TENSOR && value.tensor->rank == 0;
    if (is_one_number && !tensor_as_number(ctx, value.tensor, &value, err)) return false;
    if (length == 0) return write_converted(ctx, value, conversion ? conversion : 's', out, err);
    FormatSpec parsed;
    if (!spec_parse(spec, length, &parsed, err)) return false;
    if (!conversion && is_number(value)) return spec_write_number(&parsed, value, out, err);
    if (!conversion && value.kind != VALUE_STRING && value.kind != VALUE_ENUM) {
        return error_set(err, "a value of type %s takes no format specification", kind_name(value));
    }
    Text text = {0};
    bool written = write_converted(ctx, value, conversion ? conversion : 's', &text, err) &&
                   spec_write_text(&parsed, &text, out, err);
    text_free(&text);
    return written;
}
