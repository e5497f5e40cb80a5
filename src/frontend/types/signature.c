/* signature.c: the parameters and result of a definition, from annotations, type comments or defaults. */
#include <string.h>

#include "base/memory.h"
#include "frontend/compiler.h"

static bool parse_definition(Compiler *compiler, Definition *definition)
{
    if (!definition->op) {
        const Ast *block = parse(compiler->arena, definition->text, GOAL_STATEMENTS, NULL, compiler->err);
        if (block) definition->syntax = block->items[0];
        return block;
    }
    const Op *op = definition->op;
    Source *source = arena_raw(compiler->arena, 1, sizeof *source, compiler->err);
    if (!source) return false;
    *source = (Source){.name = "operator table", .text = op->schema, .length = strlen(op->schema), .is_prelude = true};
    Span span = {source, (uint32_t)op_name_length(op), (uint32_t)source->length};
    definition->syntax = parse(compiler->arena, span, GOAL_SIGNATURE, NULL, compiler->err);
    return definition->syntax;
}

static bool is_harmless_decorator(const char *path)
{
    static const char *const paths[] = {
        "torch.jit.script", "torch.jit.export", "torch.jit.ignore", "torch.jit.unused", "torch.jit.script_if_tracing",
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (names_equal(paths[i], path)) return true;
    }
    return false;
}

static bool read_decorators(Compiler *compiler, Definition *definition)
{
    if (definition->scope->is_prelude) return true;
    View view = view_of_module(definition->scope);
    for (int i = 0; i < definition->syntax->count; i++) {
        const Ast *decorator = definition->syntax->items[i];
        if (decorator->kind == AST_CALL) decorator = decorator->value;
        if (definition->owner && scope_is_method_decorator(decorator)) continue;
        const char *path;
        if (!resolve_path(compiler, &view, decorator, &path)) return false;
        if (!is_harmless_decorator(path) && !grad_mode_chooser(path))
            return refuse(compiler, decorator->span, "this decorator is not supported");
        if (names_equal(path, "torch.jit.unused")) definition->is_unused = true;
    }
    return true;
}

/* Parses the first type comment within [start, end), or leaves NULL. */
static bool read_comment(Compiler *compiler, const Scope *scope, Span within, ParseGoal goal, const Ast **comment)
{
    const TypeComments *comments = &scope->comments;
    size_t low = 0, high = comments->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (comments->spans[middle].start < within.start) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    *comment = NULL;
    if (low == comments->count || comments->spans[low].start >= within.end) return true;
    *comment = parse(compiler->arena, comments->spans[low], goal, NULL, compiler->err);
    return *comment;
}

typedef struct {
    Compiler *compiler;
    Definition *definition;
    View view;
    const Ast *parameters;
    const Ast *commented; /* The types in a signature's comment, as a tuple; or NULL. */
    int comment_shift;    /* A method's comment may leave out `self`. */
} Heading;

static bool is_method(const Definition *definition)
{
    return definition->owner && definition->role != ROLE_STATIC;
}

static bool take_commented_types(Heading *heading, Ast *types)
{
    Compiler *compiler = heading->compiler;
    if (types->kind == AST_ELLIPSIS) return true;
    if (types->kind != AST_TUPLE) {
        Ast *single = ast_new(compiler->arena, &(Ast){.kind = AST_TUPLE, .span = types->span}, compiler->err);
        if (!single || !ast_append(compiler->arena, single, types, compiler->err)) return false;
        types = single;
    }
    int count = 0;
    for (int i = 0; i < heading->parameters->count; i++)
        count += heading->parameters->items[i]->text != NULL;
    heading->commented = types;
    heading->comment_shift = count - types->count;
    if (heading->comment_shift == 0 || (heading->comment_shift == 1 && is_method(heading->definition))) return true;
    return refuse(compiler, types->span, "the comment gives %d types for %d parameters", types->count, count);
}

static bool find_annotation(const Heading *heading, int index, int position, const Ast **annotation)
{
    const Ast *parameters = heading->parameters, *parameter = parameters->items[index];
    *annotation = parameter->annotation;
    if (*annotation) return true;
    if (heading->commented) {
        if (position >= heading->comment_shift)
            *annotation = heading->commented->items[position - heading->comment_shift];
        return true;
    }
    Span after = {.start = parameter->span.end};
    after.end = index + 1 < parameters->count ? parameters->items[index + 1]->span.start : parameters->span.end;
    return read_comment(heading->compiler, heading->definition->scope, after, GOAL_EXPRESSION, annotation);
}

/* With no annotation, a parameter has its default's type, or else is a Tensor. */
static const Type *assumed_type(const Heading *heading, const Formal *formal)
{
    Compiler *compiler = heading->compiler;
    const Type *tensor = type_simple(TYPE_TENSOR);
    if (!formal->default_syntax) return tensor;
    if (formal->default_syntax->kind == AST_NONE)
        return type_either(compiler->arena, tensor, type_simple(TYPE_NONE), compiler->err);
    const Function *value =
        compile_expression(compiler, &heading->view, formal->name, formal->default_syntax, NULL, RULES_SCRIPT);
    return value ? value->result : NULL;
}

static bool repeat_default(Compiler *compiler, Formal *formal)
{
    Ast *number = (Ast *)formal->default_syntax;
    if (number->kind != AST_INTEGER && number->kind != AST_FLOAT && number->kind != AST_UNARY) return true;
    Ast *list = ast_new(compiler->arena, &(Ast){.kind = AST_LIST, .span = number->span}, compiler->err);
    for (int i = 0; list && i < formal->repeats; i++) {
        if (!ast_append(compiler->arena, list, number, compiler->err)) return false;
    }
    formal->default_syntax = list;
    return list;
}

static bool read_formal(const Heading *heading, int index, Signature *signature, bool after_star)
{
    Compiler *compiler = heading->compiler;
    const Definition *definition = heading->definition;
    const Ast *parameter = heading->parameters->items[index], *annotation;
    for (int i = 0; i < signature->count; i++) {
        if (names_equal(signature->formals[i].name, parameter->text))
            return refuse(compiler, parameter->span, "two parameters are named '%s'", parameter->text);
    }
    Formal *formal = &signature->formals[signature->count];
    *formal = (Formal){.name = parameter->text,
                       .default_syntax = parameter->value,
                       .keyword_only = after_star,
                       .variadic = parameter->integer == 1};
    if (!after_star && !formal->variadic) {
        if (!formal->default_syntax && signature->count > 0 && formal[-1].default_syntax &&
            !definition->scope->is_prelude && !compiler->dialect)
            return refuse(compiler, parameter->span, "'%s' needs a default, as the parameter before it has one",
                          formal->name);
        signature->positional_count++;
    }
    int position = signature->count++ + (definition->role == ROLE_CLASS_METHOD);
    if (!find_annotation(heading, index, position, &annotation)) return false;
    if (index == 0 && is_method(definition)) {
        formal->type = class_type(compiler, definition->owner);
    } else {
        formal->assumed = !annotation;
        formal->type =
            annotation ? annotation_type(compiler, &heading->view, annotation) : assumed_type(heading, formal);
    }
    if (!formal->type) return false;
    formal->repeats = annotation_repeats(annotation);
    if (formal->repeats > 0 && formal->default_syntax && !repeat_default(compiler, formal)) return false;
    signature->is_generic |= type_is_generic(formal->type);
    if (definition->scope->is_prelude && annotation && annotation->kind == AST_SUBSCRIPT &&
        names_equal(annotation->value->text, "Literal"))
        formal->literal = annotation->right;
    return true;
}

static bool read_formals(const Heading *heading, Signature *signature)
{
    Compiler *compiler = heading->compiler;
    const Definition *definition = heading->definition;
    const Ast *parameters = heading->parameters;
    if (parameters->count > MAX_PARAMETERS)
        return refuse(compiler, parameters->span, "a function may have at most %d parameters", MAX_PARAMETERS);
    if (is_method(definition) && (parameters->count == 0 || parameters->items[0]->integer > 0))
        return refuse(compiler, parameters->span, "a method needs 'self' as its first parameter");
    signature->formals = arena_alloc(compiler->arena, parameters->count, sizeof *signature->formals, compiler->err);
    if (!signature->formals) return false;
    bool after_star = false;
    for (int i = definition->role == ROLE_CLASS_METHOD; i < parameters->count; i++) {
        const Ast *parameter = parameters->items[i];
        if (parameter->text && parameter->integer > (definition->scope->is_prelude ? 1 : 0))
            return refuse(compiler, parameter->span, "*args and **kwargs are not supported; take a list or a dict");
        if (parameter->text && !read_formal(heading, i, signature, after_star)) return false;
        after_star |= parameter->integer == 1;
    }
    return true;
}

static bool read_signature(Compiler *compiler, Definition *definition, Signature *signature)
{
    const Ast *syntax = definition->syntax, *result = syntax->annotation, *comment = NULL;
    Heading heading = {compiler, definition, view_of_module(definition->scope), syntax->left, NULL, 0};
    if (syntax->body && !result) {
        Span before_body = {.start = syntax->left->span.end, .end = syntax->body->items[0]->span.start};
        if (!read_comment(compiler, definition->scope, before_body, GOAL_TYPE_COMMENT, &comment)) return false;
    }
    if (comment) {
        result = comment->right;
        if (!take_commented_types(&heading, comment->left)) return false;
    }
    if (!read_formals(&heading, signature)) return false;
    if (result) signature->result = annotation_type(compiler, &heading.view, result);
    return !result || signature->result;
}

const Signature *definition_signature(Compiler *compiler, Definition *definition)
{
    if (definition->signature) return definition->signature;
    if (!definition->syntax && !parse_definition(compiler, definition)) return NULL;
    Signature *signature = arena_alloc(compiler->arena, 1, sizeof *signature, compiler->err);
    if (!signature || !read_decorators(compiler, definition) || !read_signature(compiler, definition, signature))
        return NULL;
    definition->signature = signature;
    return signature;
}

Function *formal_default(Compiler *compiler, const Definition *definition, Formal *formal)
{
    if (formal->default_value) return formal->default_value;
    View view = view_of_module(definition->scope);
    if (definition->owner) view.scope = &definition->owner->members;
    if (!definition->scope->is_prelude) view.before = formal->default_syntax->span.start;
    const Type *type = type_is_generic(formal->type) ? NULL : formal->type;
    formal->default_value =
        compile_expression(compiler, &view, formal->name, formal->default_syntax, type, definition->rules);
    return formal->default_value;
}

static void write_source(const Ast *syntax, Text *out)
{
    text_append(out, syntax->span.source->text + syntax->span.start, syntax->span.end - syntax->span.start);
}

void definition_write(const Definition *definition, const char *name, Text *out)
{
    const Signature *signature = definition->signature;
    text_printf(out, "%s(", name);
    for (int i = 0; i < signature->count; i++) {
        const Formal *formal = &signature->formals[i];
        if (i > 0) text_puts(out, ", ");
        if (i == signature->positional_count) text_puts(out, formal->variadic ? "*" : "*, ");
        text_printf(out, "%s: ", formal->name);
        if (formal->literal) {
            write_source(formal->literal, out);
        } else {
            type_write(formal->type, out);
        }
        if (!formal->default_syntax) continue;
        text_puts(out, " = ");
        write_source(formal->default_syntax, out);
    }
    text_putc(out, ')');
    if (!signature->result) return;
    text_puts(out, " -> ");
    type_write(signature->result, out);
}
