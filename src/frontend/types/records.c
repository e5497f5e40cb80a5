/* records.c: rewrites `P = NamedTuple("P", [("x", int)])` and `P = namedtuple("P", "x y")` as class statements. */
#include <string.h>

#include "frontend/compiler.h"

static Ast *syntax_new(Compiler *compiler, Ast fields)
{
    return ast_new(compiler->arena, &fields, compiler->err);
}

/* Without an annotation, a field is a Tensor. */
static bool add_field(Compiler *compiler, Ast *body, const char *name, Ast *annotation)
{
    Span span = body->span;
    if (!annotation) annotation = syntax_new(compiler, (Ast){.kind = AST_NAME, .span = span, .text = "Tensor"});
    Ast *target = name && annotation ? syntax_new(compiler, (Ast){.kind = AST_NAME, .span = span, .text = name}) : NULL;
    if (!target) return false;
    Ast *field =
        syntax_new(compiler, (Ast){.kind = AST_ANNOTATED, .span = span, .target = target, .annotation = annotation});
    return field && ast_append(compiler->arena, body, field, compiler->err);
}

static bool add_named_fields(Compiler *compiler, Ast *body, const char *names)
{
    static const char separators[] = ", \t\n";
    for (names += strspn(names, separators); *names; names += strspn(names, separators)) {
        size_t length = strcspn(names, separators);
        if (!add_field(compiler, body, arena_string(compiler->arena, names, length, compiler->err), NULL)) return false;
        names += length;
    }
    return true;
}

static bool is_display(const Ast *node)
{
    return node->kind == AST_LIST || node->kind == AST_TUPLE;
}

static bool is_typed_field(const Ast *node)
{
    return is_display(node) && node->count == 2 && node->items[0]->kind == AST_STRING;
}

static bool add_fields(Compiler *compiler, Ast *body, const Ast *fields)
{
    if (fields->kind == AST_STRING) return add_named_fields(compiler, body, fields->text);
    for (int i = 0; i < fields->count; i++) {
        const Ast *field = fields->items[i];
        bool ok = field->kind == AST_STRING ? add_field(compiler, body, field->text, NULL)
                                            : add_field(compiler, body, field->items[0]->text, field->items[1]);
        if (!ok) return false;
    }
    return true;
}

bool record_is_made_by(const Ast *value)
{
    if (value->kind != AST_CALL || value->count != 2) return false;
    if (!names_equal(value->value->text, "NamedTuple") && !names_equal(value->value->text, "namedtuple")) return false;
    const Ast *fields = value->items[1];
    for (int i = 0; is_display(fields) && i < fields->count; i++) {
        if (fields->items[i]->kind != AST_STRING && !is_typed_field(fields->items[i])) return false;
    }
    return fields->kind == AST_STRING || is_display(fields);
}

const Ast *record_as_class(Compiler *compiler, const Ast *name, const Ast *call)
{
    Ast *body = syntax_new(compiler, (Ast){.kind = AST_BLOCK, .span = call->items[1]->span});
    Ast *bases = body ? syntax_new(compiler, (Ast){.kind = AST_TUPLE, .span = call->span}) : NULL;
    if (!bases || !ast_append(compiler->arena, bases, call->value, compiler->err) ||
        !add_fields(compiler, body, call->items[1]))
        return NULL;
    return syntax_new(compiler,
                      (Ast){.kind = AST_CLASS, .span = name->span, .text = name->text, .left = bases, .body = body});
}
