#include "import/aten/schema.h"

#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "frontend/compiler.h"

typedef struct {
    const char *next;
    Text *out;
    Error *err;
} Reader;

typedef struct {
    const char *start;
    int length;
} Word;

static void skip_spaces(Reader *reader)
{
    while (isspace((unsigned char)*reader->next))
        reader->next++;
}

static bool accept(Reader *reader, const char *token)
{
    skip_spaces(reader);
    const char *rest = names_after(reader->next, token);
    if (rest) reader->next = rest;
    return rest != NULL;
}

static bool report_expected(const Reader *reader, const char *what)
{
    if (!*reader->next) return error_set(reader->err, "expected %s at its end", what);
    return error_set(reader->err, "expected %s before '%s'", what, reader->next);
}

static bool expect(Reader *reader, const char *token)
{
    return accept(reader, token) || report_expected(reader, token);
}

/* Empty if there is none. */
static Word read_word(Reader *reader)
{
    skip_spaces(reader);
    const char *start = reader->next;
    while (isalnum((unsigned char)*reader->next) || *reader->next == '_')
        reader->next++;
    return (Word){start, (int)(reader->next - start)};
}

static bool copy_name(Reader *reader, Text *to)
{
    Word name = read_word(reader);
    text_append(to, name.start, name.length);
    return name.length > 0 || report_expected(reader, "a name");
}

static const char *read_plain_type(Reader *reader)
{
    static const char *const types[][2] = {
        {"Tensor", "Tensor"}, {"int", "int"},       {"SymInt", "int"},       {"float", "float"},   {"bool", "bool"},
        {"str", "str"},       {"Scalar", "Scalar"}, {"ScalarType", "dtype"}, {"Device", "device"},
    };
    Word word = read_word(reader);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (names_after(word.start, types[i][0]) == reader->next) return types[i][1];
    }
    reader->next = word.start;
    report_expected(reader, "Tensor, int, SymInt, float, bool, str, Scalar, ScalarType or Device");
    return NULL;
}

/* The tape looks only one level into a value, so a gradient could pass deeper tensors by. */
static bool copy_type(Reader *reader, bool is_in_tuple)
{
    const char *plain = read_plain_type(reader);
    if (!plain) return false;
    if (accept(reader, "(")) return error_set(reader->err, "an operator may not write or alias its arguments");
    bool has_optional_items = accept(reader, "?"), is_list = accept(reader, "[");
    if (is_list) read_word(reader); /* Its length is a hint. */
    if (is_list && !expect(reader, "]")) return false;
    if (is_list && is_in_tuple && names_equal(plain, "Tensor"))
        return error_set(reader->err, "a list of tensors must be the only result");
    bool is_optional = is_list && accept(reader, "?");
    text_printf(reader->out, "%s%s%s%s", is_optional ? "Optional[" : "", is_list ? "List[" : "",
                has_optional_items ? "Optional[" : "", plain);
    text_repeat(reader->out, ']', is_optional + is_list + has_optional_items);
    return true;
}

/* Literals are spelt as in Python. */
static void copy_default(Reader *reader)
{
    const char *start = reader->next;
    char closer = '\0';
    for (; *reader->next && (closer || !strchr(",)", *reader->next)); reader->next++) {
        char byte = *reader->next;
        if (closer) {
            if (byte == closer) closer = '\0';
        } else if (strchr("[\"'", byte)) {
            closer = (char)(byte == '[' ? ']' : byte);
        }
    }
    text_printf(reader->out, " = %.*s", (int)(reader->next - start), start);
}

static bool copy_parameter(Reader *reader)
{
    Text *out = reader->out, type = {0};
    if (accept(reader, "*")) {
        text_putc(out, '*');
        return true;
    }
    reader->out = &type;
    bool ok = copy_type(reader, false) && copy_name(reader, out);
    reader->out = out;
    text_printf(out, ": %s", text_string(&type));
    out->failed |= type.failed;
    text_free(&type);
    if (ok && accept(reader, "=")) copy_default(reader);
    return ok;
}

static bool copy_tuple_item(Reader *reader)
{
    if (!copy_type(reader, true)) return false;
    read_word(reader); /* Its name. */
    return true;
}

/* Up to the closing bracket. */
static bool copy_items(Reader *reader, bool (*copy_item)(Reader *reader))
{
    if (accept(reader, ")")) return true;
    while (copy_item(reader)) {
        if (!accept(reader, ",")) return expect(reader, ")");
        text_puts(reader->out, ", ");
    }
    return false;
}

static bool copy_result(Reader *reader)
{
    bool has_brackets = accept(reader, "(");
    if (has_brackets && accept(reader, ")")) return error_set(reader->err, "an operator must have a result");
    if (has_brackets && strchr(reader->next, ',')) {
        text_puts(reader->out, "Tuple[");
        bool ok = copy_items(reader, copy_tuple_item);
        text_putc(reader->out, ']');
        return ok;
    }
    if (!copy_type(reader, false)) return false;
    read_word(reader); /* Its name. */
    return !has_brackets || expect(reader, ")");
}

static bool copy_schema(Reader *reader, Text *overload)
{
    Text *out = reader->out;
    text_puts(out, "torch.ops.");
    if (!copy_name(reader, out) || !expect(reader, "::")) return false;
    if (names_equal(out->data, "torch.ops.aten") || names_equal(out->data, "torch.ops.prim"))
        return error_set(reader->err, "that namespace is PyTorch's own");
    text_putc(out, '.');
    if (!copy_name(reader, out) || (accept(reader, ".") && !copy_name(reader, overload))) return false;
    if (overload->length == 0) text_puts(overload, "default");
    text_putc(out, '(');
    if (!expect(reader, "(") || !copy_items(reader, copy_parameter) || !expect(reader, "->")) return false;
    text_puts(out, ") -> ");
    if (!copy_result(reader)) return false;
    skip_spaces(reader);
    return !*reader->next || report_expected(reader, "the end");
}

/* So that a bad name or default is refused now, and not in each model that calls it. */
static bool check_compiles(const char *schema, Error *err)
{
    Arena arena = {0};
    Compiler *compiler = compiler_new(&arena, err);
    Definition definition = {.name = "the operator", .op = &(Op){.schema = schema}, .rules = RULES_TENSOR};
    if (compiler) definition.scope = &compiler->prelude;
    const Signature *signature = compiler ? definition_signature(compiler, &definition) : NULL;
    bool ok = signature != NULL;
    for (int i = 0; ok && i < signature->count; i++)
        ok = !signature->formals[i].default_syntax || formal_default(compiler, &definition, &signature->formals[i]);
    if (!ok) {
        err->span = (Span){0}; /* It points into the arena. */
        err->caller_count = 0;
    }
    arena_free(&arena);
    return ok;
}

bool schema_translate(const char *text, Text *schema, Text *overload, Error *err)
{
    if (!copy_schema(&(Reader){text, schema, err}, overload)) return false;
    if (schema->failed || overload->failed) return error_out_of_memory(err);
    return check_compiles(schema->data, err);
}
