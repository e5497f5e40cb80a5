/* Formatting with `%`. */
#include "ops/builtins/format_spec.h"
#include "runtime/value/dict.h"

typedef struct {
    Context *ctx;
    const String *template;
    size_t at;
    Value operand; /* A tuple of the values, a dict of them by name, or the only one. */
    size_t used;
} Reader;

static size_t value_count(const Reader *reader)
{
    return reader->operand.kind == VALUE_TUPLE ? reader->operand.list->count : 1;
}

static char take_from(Reader *reader, const char *set)
{
    return take(reader->template->bytes, &reader->at, set);
}

static bool next_value(Reader *reader, Value *value, Error *err)
{
    if (reader->used == value_count(reader)) return error_set(err, "not enough arguments for the format string");
    *value = reader->operand;
    if (value->kind == VALUE_TUPLE) *value = item_at(reader->ctx, value->list, reader->used);
    reader->used++;
    return true;
}

/* After "%(". */
static bool named_value(Reader *reader, Value *value, Error *err)
{
    const char *name = reader->template->bytes + reader->at, *end = strchr(name, ')');
    if (!end) return error_set(err, "a name in the format string is not closed");
    if (reader->operand.kind != VALUE_DICT) return error_set(err, "a format string with names needs a dict");
    reader->at += end + 1 - name;
    Value key;
    if (!string_new(name, end - name, &key, err)) return false;
    const Value *place = dict_find(reader->operand.list, key);
    if (place) *value = value_for(*place, current_example(reader->ctx));
    if (!place) error_about(reader->ctx, "KeyError", key, err);
    value_release(key);
    return place != NULL;
}

/* Digits, or a star that stands for the next value. */
static bool read_amount(Reader *reader, int64_t *amount, Error *err)
{
    *amount = 0;
    if (!take_from(reader, "*")) return spec_read_number(reader->template->bytes, &reader->at, amount, err);
    Value value;
    if (!next_value(reader, &value, err)) return false;
    if (value.kind != VALUE_INT || value.i < -MAX_STRING_BYTES || value.i > MAX_STRING_BYTES) {
        return error_set(err, "a * in a format string needs an int of at most %d", MAX_STRING_BYTES);
    }
    *amount = value.i;
    return true;
}

static bool read_spec(Reader *reader, FormatSpec *spec, Error *err)
{
    *spec = spec_default();
    for (char flag; (flag = take_from(reader, "-+ #0"));) {
        if (flag == '-') spec->align = '<';
        if (flag == '+' || (flag == ' ' && !spec->sign)) spec->sign = flag;
        spec->alternate |= flag == '#';
        spec->pads_with_zeros |= flag == '0';
    }
    if (!read_amount(reader, &spec->width, err)) return false;
    if (spec->width < 0) {
        spec->width = -spec->width;
        spec->align = '<';
    }
    if (spec->align == '<') spec->pads_with_zeros = false;
    if (take_from(reader, ".")) {
        if (!read_amount(reader, &spec->precision, err)) return false;
        if (spec->precision < 0) spec->precision = 0;
    }
    take_from(reader, "hlL");
    spec->type = take_from(reader, "diuoxXeEfFgGcsra");
    return spec->type || error_set(err, "the format string has an unsupported or incomplete %% field");
}

static bool spell_character(Value value, Text *text, Error *err)
{
    int32_t character;
    if (value.kind == VALUE_STRING) return only_character(value, &character, err) && append_code(text, character, err);
    if (is_number(value) && value.kind != VALUE_FLOAT) return append_code(text, value.i, err);
    return error_set(err, "%%c needs an int or a character, not %s", kind_name(value));
}

static bool write_as_text(Context *ctx, const FormatSpec *spec, Value value, Text *out, Error *err)
{
    FormatSpec plain = spec_default();
    plain.align = spec->align ? spec->align : '>';
    plain.width = spec->width;
    if (spec->type != 'c') plain.precision = spec->precision;
    Text text = {0};
    bool written =
        spec->type == 'c' ? spell_character(value, &text, err) : write_converted(ctx, value, spec->type, &text, err);
    written = written && spec_write_text(&plain, &text, out, err);
    text_free(&text);
    return written;
}

static bool write_as_number(Context *ctx, FormatSpec *spec, Value value, Text *out, Error *err)
{
    if (value.kind == VALUE_TENSOR && !tensor_as_number(ctx, value.tensor, &value, err)) return false;
    if (!is_number(value)) return error_set(err, "%%%c needs a number, not %s", spec->type, kind_name(value));
    if (is_among(spec->type, "diu")) {
        spec->type = 'd';
        if (value.kind == VALUE_FLOAT && !float_to_int(value.f, &value, err)) return false;
    }
    if (is_among(spec->type, "doxX")) {
        spec->min_digits = spec->precision;
        spec->precision = -1;
    }
    return spec_write_number(spec, value, out, err);
}

/* After the percent sign. */
static bool write_directive(Reader *reader, Text *out, Error *err)
{
    Value value = value_none();
    FormatSpec spec;
    bool is_named = take_from(reader, "(");
    if (is_named && !named_value(reader, &value, err)) return false;
    if (!read_spec(reader, &spec, err)) return false;
    if (!is_named && !next_value(reader, &value, err)) return false;
    if (is_among(spec.type, "csra")) return write_as_text(reader->ctx, &spec, value, out, err);
    return write_as_number(reader->ctx, &spec, value, out, err);
}

static bool write_template(Reader *reader, Text *out, Error *err)
{
    while (reader->at < reader->template->length) {
        char byte = reader->template->bytes[reader->at++];
        if (byte != '%' || take_from(reader, "%")) {
            text_putc(out, byte);
        } else if (!write_directive(reader, out, err)) {
            return false;
        }
    }
    if (reader->used == value_count(reader) || reader->operand.kind == VALUE_DICT) return true;
    return error_set(err, "too many arguments for the format string");
}

static bool format_percent(Call *call, Value *result, Error *err)
{
    Reader reader = {.ctx = call->ctx, .template = call->args[0].string, .operand = call->args[1]};
    Text text = {0};
    return give_text(write_template(&reader, &text, err), &text, result, err);
}

static const Op ops[] = {
    {"operator.mod(a: str, b: Any) -> str", .builtin = format_percent},
};
OP_FAMILY(builtin_format_percent, ops);
