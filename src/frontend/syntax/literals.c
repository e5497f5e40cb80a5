/* literals.c: the values of names, numbers and strings. */
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "frontend/syntax/reader.h"

Ast *reader_node(Reader *reader, const Ast *fields)
{
    Ast *node = ast_new(reader->arena, fields, reader->err);
    if (!node) reader->failed = true;
    return node;
}

bool reader_append(Reader *reader, Ast *parent, Ast *item)
{
    if (item && ast_append(reader->arena, parent, item, reader->err)) return true;
    reader->failed = true;
    return false;
}

static Ast *text_node(Reader *reader, AstKind kind, Span span, const char *bytes, size_t length)
{
    const char *text = arena_string(reader->arena, bytes, length, reader->err);
    if (text) return reader_node(reader, &(Ast){.kind = kind, .span = span, .text = text, .length = length});
    reader->failed = true;
    return NULL;
}

/* Makes a node of a text, and empties the text. */
static Ast *take_text(Reader *reader, AstKind kind, Span span, Text *text)
{
    if (text->failed) {
        reader->failed = true;
        error_out_of_memory(reader->err);
        return NULL;
    }
    Ast *node = text_node(reader, kind, span, text_string(text), text->length);
    text_clear(text);
    return node;
}

static bool may_be_in_name(int32_t character, bool first)
{
    utf8proc_category_t category = utf8proc_category(character);
    if ((category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) || category == UTF8PROC_CATEGORY_NL)
        return true;
    return !first && (category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_MC ||
                      category == UTF8PROC_CATEGORY_ND || category == UTF8PROC_CATEGORY_PC);
}

Ast *reader_name(Reader *reader, Span span)
{
    for (Span rest = span; rest.start < rest.end;) {
        int32_t character;
        int size = (int)utf8proc_iterate((const uint8_t *)span_text(rest), rest.end - rest.start, &character);
        if (size > 1 && !may_be_in_name(character, rest.start == span.start)) {
            rest.end = rest.start + size;
            reader_fail(reader, rest, "the character '%.*s' (U+%04X) may appear only in a string or comment", size,
                        span_text(rest), (unsigned)character);
            return NULL;
        }
        rest.start += size;
    }
    return text_node(reader, AST_NAME, span, span_text(span), span.end - span.start);
}

static uint64_t read_digits(const char *digit, const char *end, unsigned base)
{
    uint64_t number = 0;
    for (; digit < end; digit++) {
        if (*digit == '_') continue;
        unsigned value = *digit <= '9' ? *digit - '0' : (*digit | 0x20) - 'a' + 10;
        if (__builtin_mul_overflow(number, base, &number) || __builtin_add_overflow(number, value, &number))
            return UINT64_MAX;
    }
    return number;
}

Ast *reader_integer(Reader *reader, Span span)
{
    const char *start = span_text(span), *end = span.source->text + span.end;
    int letter = end - start > 2 ? start[1] | 0x20 : 0;
    unsigned base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    uint64_t number = read_digits(base == 10 ? start : start + 2, end, base);
    if (base == 10 && *start == '0' && number != 0) {
        reader_fail(reader, span, "a decimal integer cannot start with 0; octal is written as 0o17");
        return NULL;
    }
    return reader_node(reader, &(Ast){.kind = AST_INTEGER, .span = span, .integer = number});
}

Ast *reader_float(Reader *reader, Span span)
{
    char *digits = arena_alloc(reader->arena, span.end - span.start + 1, 1, reader->err);
    locale_t plain = digits ? newlocale(LC_ALL_MASK, "C", (locale_t)0) : (locale_t)0;
    if (!plain) {
        reader->failed = true;
        error_out_of_memory(reader->err);
        return NULL;
    }
    size_t length = 0;
    for (uint32_t i = span.start; i < span.end; i++) {
        if (span.source->text[i] != '_') digits[length++] = span.source->text[i];
    }
    double real = strtod_l(digits, NULL, plain);
    freelocale(plain);
    AstKind kind = (span.source->text[span.end - 1] | 0x20) == 'j' ? AST_IMAGINARY : AST_FLOAT;
    return reader_node(reader, &(Ast){.kind = kind, .span = span, .real = real});
}

bool reader_open_string(Reader *reader, Span opening)
{
    Nest nest = {.kind = NEST_STRING, .span = opening};
    const char *letter = span_text(opening), *end = opening.source->text + opening.end;
    for (; *letter != '"' && *letter != '\''; letter++) {
        nest.raw |= (*letter | 0x20) == 'r';
        nest.formatted |= (*letter | 0x20) == 'f';
        nest.bytes |= (*letter | 0x20) == 'b';
    }
    nest.opener = *letter;
    nest.triple = end - letter == 3;
    reader->string_start = opening.start;
    return reader_open(reader, nest);
}

static bool append_character(Reader *reader, uint64_t character, Span escape)
{
    if (character > 0x10FFFF || !utf8proc_codepoint_valid((int32_t)character))
        return reader_fail(reader, escape, "this escape is not a Unicode character");
    uint8_t bytes[4];
    text_append(&reader->string, (const char *)bytes, utf8proc_encode_char((int32_t)character, bytes));
    return true;
}

bool reader_escape(Reader *reader, Span escape)
{
    static const char letters[] = "abfnrtv\\'\"", meanings[] = "\a\b\f\n\r\t\v\\'\"";
    const char *start = span_text(escape), *end = escape.source->text + escape.end;
    const Nest *nest = reader_nest(reader);
    bool verbatim = nest->raw || nest->bytes;
    char letter = start[1];
    if (letter == '\r' || letter == '\n') {
        if (verbatim) text_puts(&reader->string, "\\\n");
    } else if (verbatim) {
        text_append(&reader->string, start, end - start);
    } else if (strchr(letters, letter)) {
        text_putc(&reader->string, meanings[strchr(letters, letter) - letters]);
    } else if (letter == 'N') {
        return reader_fail(reader, escape, "characters cannot be given by name; use \\u and the character's number");
    } else if (letter <= '7') {
        return append_character(reader, read_digits(start + 1, end, 8), escape);
    } else if (end - start == 2) {
        int digits = letter == 'u' ? 4 : 8;
        return reader_fail(reader, escape, "\\%c needs %d hexadecimal digits", letter, letter == 'x' ? 2 : digits);
    } else {
        return append_character(reader, read_digits(start + 2, end, 16), escape);
    }
    return true;
}

Ast *reader_take_string(Reader *reader, Span end)
{
    end.start = reader->string_start;
    if (!reader_nest(reader)->bytes) return take_text(reader, AST_STRING, end, &reader->string);
    text_clear(&reader->string);
    return reader_node(reader, &(Ast){.kind = AST_UNSUPPORTED, .span = end, .text = "bytes are not supported"});
}

/* Joins the items' texts. The parser may be a token ahead, but the scanner's text is empty between tokens. */
static Ast *join_texts(Reader *reader, AstKind kind, const Ast *parts, const char *separator)
{
    for (int i = 0; i < parts->count; i++) {
        if (i > 0) text_puts(&reader->string, separator);
        text_append(&reader->string, parts->items[i]->text, parts->items[i]->length);
    }
    return take_text(reader, kind, parts->span, &reader->string);
}

Ast *reader_join_strings(Reader *reader, Ast *pieces)
{
    if (pieces->count == 1) return pieces->items[0];
    for (int i = 0; i < pieces->count; i++) {
        if (pieces->items[i]->kind != AST_STRING) return pieces;
    }
    return join_texts(reader, AST_STRING, pieces, "");
}

Ast *reader_quote(Reader *reader, Span span)
{
    return text_node(reader, AST_STRING, span, span_text(span), span.end - span.start);
}

Ast *reader_dotted_name(Reader *reader, const Ast *parts)
{
    return join_texts(reader, AST_NAME, parts, ".");
}
