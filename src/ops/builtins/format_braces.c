/* str.format, and the fields of an f-string. */
#include "ops/builtins/format_spec.h"

enum { WITH_NAMES = 1 };

typedef struct {
    Context *ctx;
    const Value *values; /* `count` by position, then one for each name. */
    int count;
    const List *names; /* Or NULL. */
    const char *text;
    int64_t next;      /* The argument for the next "{}". */
    bool has_numbered; /* A field has named its argument, as in "{0}". */
} Template;

static bool expand(Template *template, Extent range, bool is_nested, Text *out, Error *err);

static bool choose_by_name(const Template *template, size_t *at, Value *value, Error *err)
{
    const char *wanted = template->text + *at;
    size_t length = strcspn(wanted, "!:}");
    *at += length;
    for (size_t i = 0; template->names && i < template->names->count; i++) {
        const String *name = item_at(template->ctx, template->names, i).string;
        if (name->length != length || memcmp(name->bytes, wanted, length) != 0) continue;
        *value = template->values[template->count + i];
        return true;
    }
    return error_set(err, "format: there is no keyword argument '%.*s'", (int)length, wanted);
}

static bool choose_argument(Template *template, size_t *at, Value *value, Error *err)
{
    if (!is_among(template->text[*at], "0123456789!:}")) return choose_by_name(template, at, value, err);
    int64_t index = -1;
    if (!spec_read_number(template->text, at, &index, err)) return false;
    if (!is_among(template->text[*at], "!:}")) return error_set(err, "format: a field is {}, {0} or {name}");
    template->has_numbered |= index >= 0;
    if (index < 0) index = template->next++;
    if (template->has_numbered && template->next > 0)
        return error_set(err, "format: cannot mix {} and numbered fields");
    if (index >= template->count) return error_set(err, "format: too few arguments: got %d", template->count);
    *value = template->values[index];
    return true;
}

/* `field` is what lies between the braces. */
static bool expand_field(Template *template, Extent field, bool is_nested, Text *out, Error *err)
{
    const char *text = template->text;
    Value value;
    char conversion = '\0';
    if (!choose_argument(template, &field.start, &value, err)) return false;
    if (take(text, &field.start, "!")) conversion = take(text, &field.start, "sra");
    if (text[field.start - 1] == '!' || (field.start < field.end && !take(text, &field.start, ":"))) {
        return error_set(err, "format: the conversions are !s, !r and !a");
    }
    if (is_nested && memchr(text + field.start, '{', field.end - field.start)) {
        return error_set(err, "format: fields are nested too deeply");
    }
    Text spec = {0};
    bool written = expand(template, field, true, &spec, err) &&
                   write_field(template->ctx, value, conversion, text_string(&spec), spec.length, out, err);
    text_free(&spec);
    return written;
}

/* Where the brace at range.start is closed, or range.end. */
static size_t closing_brace(const char *text, Extent range)
{
    size_t open = 0;
    for (size_t at = range.start; at < range.end; at++) {
        open += text[at] == '{';
        if (text[at] == '}' && --open == 0) return at;
    }
    return range.end;
}

static bool expand(Template *template, Extent range, bool is_nested, Text *out, Error *err)
{
    const char *text = template->text;
    for (size_t at = range.start; at < range.end; at++) {
        bool is_brace = is_among(text[at], "{}"),
             is_doubled = is_brace && at + 1 < range.end && text[at + 1] == text[at];
        if (!is_brace || is_doubled) {
            text_putc(out, text[at]);
            at += is_doubled;
            continue;
        }
        size_t end = text[at] == '{' ? closing_brace(text, (Extent){at, range.end}) : range.end;
        if (end == range.end) return error_set(err, "format: unmatched '%c'", text[at]);
        if (!expand_field(template, (Extent){at + 1, end}, is_nested, out, err)) return false;
        at = end;
    }
    return !out->failed || error_out_of_memory(err);
}

static bool format_template(Call *call, Value *result, Error *err)
{
    const String *string = call->args[0].string;
    Template template = {.ctx = call->ctx, .values = call->args + 1, .count = call->count - 1, .text = string->bytes};
    if (call->op->variant == WITH_NAMES) {
        template.names = template.values++->list;
        template.count -= 1 + (int)template.names->count;
    }
    Text text = {0};
    return give_text(expand(&template, whole_extent(string), false, &text, err), &text, result, err);
}

/* The specification is the last argument, and a conversion may come before it. */
static bool format_value(Call *call, Value *result, Error *err)
{
    const String *spec = call->args[call->count - 1].string;
    char conversion = call->count > 2 ? call->args[1].string->bytes[0] : '\0';
    Text text = {0};
    bool written = write_field(call->ctx, call->args[0], conversion, spec->bytes, spec->length, &text, err);
    return give_text(written, &text, result, err);
}

static const Op ops[] = {
    {"str.format(self: str, *values: Any) -> str", .builtin = format_template},
    {"prim.format_named(self: str, names: List[str], *values: Any) -> str", .builtin = format_template,
     .variant = WITH_NAMES},
    {"builtins.format(value: Any, spec: str = \"\") -> str", .builtin = format_value},
    /* The conversion is "s", "r", "a" or empty. */
    {"prim.format_value(value: Any, conversion: str, spec: str) -> str", .builtin = format_value},
};
OP_FAMILY(builtin_format_braces, ops);
