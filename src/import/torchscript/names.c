/* names.c: printed code imports nothing. Its own classes and functions go by their qualified names. */
#include <string.h>

#include "base/memory.h"
#include "import/torchscript/printed.h"
#include "runtime/native_classes.h"

const char *printed_name(const char *name)
{
    static const char *const paths[][2] = {
        {"torch", "aten"},
        {"ops", "ops"},
        {"__torch__", "__torch__"},
        {"CONSTANTS", "CONSTANTS"},
        {"inf", "math.inf"},
        {"nan", "math.nan"},
        {"annotate", "torch.jit.annotate"},
        {"unchecked_cast", "printed.unchecked_cast"},
        {"uninitialized", "printed.uninitialized"},
        {"fork", "printed.fork"},
        {"awaitable", "printed.fork"},
        {"Future", "torch.Future"},
        {"Await", "torch.Future"},
        {"Enum", "enum.Enum"},
    };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (names_equal(paths[i][0], name)) return paths[i][1];
    }
    return external_type_name(name);
}

static Symbol *find_defined(const Scope *scope, const char *name)
{
    Symbol *symbol = scope ? names_find(&scope->symbols, name) : NULL;
    return symbol && (symbol->kind == SYMBOL_CLASS || symbol->kind == SYMBOL_FUNCTION) ? symbol : NULL;
}

/* Leaves NULL unless the prelude stands in for the class. */
static bool find_native(Compiler *compiler, const char *qualified, Symbol **symbol)
{
    Ast name = {.kind = AST_NAME, .text = native_class_find(qualified)};
    View view = view_of_module(&compiler->prelude);
    *symbol = NULL;
    return !name.text || resolve(compiler, &view, &name, symbol);
}

bool printed_member(Compiler *compiler, const Symbol *outer, const char *name, Symbol **member)
{
    *member = outer->kind == SYMBOL_CLASS ? find_defined(&outer->class->members, name) : NULL;
    if (outer->kind != SYMBOL_EXTERNAL) return true;
    /* The code of a class that is written in C++ is only a stub. */
    if (names_after(outer->path, "__torch__.torch.classes.")) {
        const char *qualified = names_format(compiler->arena, compiler->err, "%s.%s", outer->path, name);
        return qualified && find_native(compiler, qualified, member);
    }
    *member = find_defined(names_find(&saved_of(compiler)->files, outer->path), name);
    return true;
}

Class *printed_find_class(Compiler *compiler, const char *qualified)
{
    Symbol *native;
    if (!find_native(compiler, qualified, &native)) return NULL;
    if (native) return native->class;
    const char *dot = strrchr(qualified, '.');
    const char *module = arena_string(compiler->arena, qualified, dot ? dot - qualified : 0, compiler->err);
    if (!module) return NULL;
    const Symbol *symbol = dot ? find_defined(names_find(&saved_of(compiler)->files, module), dot + 1) : NULL;
    if (symbol && symbol->kind == SYMBOL_CLASS) return symbol->class;
    return refuse(compiler, (Span){0}, "the archive has no code for the class %s", qualified);
}

typedef struct {
    Compiler *compiler;
    const char *self;
    NameTable *own, *others;
} Assignments;

static bool note_target(void *data, const Ast *target)
{
    const Assignments *found = data;
    if (target->kind != AST_ATTRIBUTE) return true;
    bool is_own = target->value->kind == AST_NAME && names_equal(target->value->text, found->self);
    NameTable *table = is_own ? found->own : found->others;
    return !table || names_put(found->compiler->arena, table, target->text, (Ast *)target, found->compiler->err);
}

/* Unlike ast_visit_targets, this looks into the functions that are forked. */
static bool note_statement(Assignments *found, const Ast *statement)
{
    if (!statement) return true;
    if (statement->kind != AST_BLOCK && !statement->body) return ast_visit_targets(statement, note_target, found);
    for (int i = 0; statement->kind == AST_BLOCK && i < statement->count; i++) {
        if (!note_statement(found, statement->items[i])) return false;
    }
    return note_statement(found, statement->body) && note_statement(found, statement->otherwise);
}

bool printed_find_assigned(Compiler *compiler, const Ast *function, NameTable *own, NameTable *others)
{
    const Ast *parameters = function->left;
    Assignments found = {compiler, parameters->count > 0 ? parameters->items[0]->text : NULL, own, others};
    return note_statement(&found, function->body);
}

static bool index_class(SavedModel *saved, Class *class)
{
    Compiler *compiler = saved->tree.compiler;
    const Ast *body = class->syntax->body;
    for (int i = 0; i < body->count; i++) {
        const Ast *method = body->items[i];
        if (method->kind == AST_FUNCTION && !printed_find_assigned(compiler, method, NULL, &saved->assigned))
            return false;
    }
    if (!ARENA_RESERVE(compiler->arena, saved->tree.classes, saved->tree.class_capacity, saved->tree.class_count + 1,
                       compiler->err))
        return false;
    saved->tree.classes[saved->tree.class_count++] = class;
    return true;
}

static bool index_statement(SavedModel *saved, const Scope *scope, const Ast *statement)
{
    if (statement->kind == AST_FUNCTION)
        return printed_find_assigned(saved->tree.compiler, statement, &saved->assigned, &saved->assigned);
    const Symbol *symbol = statement->kind == AST_CLASS ? find_defined(scope, statement->text) : NULL;
    return !symbol || !symbol->class || symbol->class->syntax != statement || index_class(saved, symbol->class);
}

static const Ast *bind_file(SavedModel *saved, const Source *source, const char *module)
{
    Compiler *compiler = saved->tree.compiler;
    if (!parse_check_source(source, compiler->err)) return NULL;
    Span text = {source, 0, (uint32_t)source->length};
    const Ast *syntax = parse(compiler->arena, text, GOAL_PRINTED, NULL, compiler->err);
    Scope *scope = syntax ? arena_alloc(compiler->arena, 1, sizeof *scope, compiler->err) : NULL;
    if (!scope) return NULL;
    scope->module = scope;
    if (!scope_bind(compiler, scope, NULL, syntax) ||
        !names_put(compiler->arena, &saved->files, module, scope, compiler->err))
        return NULL;
    for (int i = 0; i < syntax->count; i++) {
        if (!index_statement(saved, scope, syntax->items[i])) return NULL;
    }
    return syntax;
}

bool printed_bind_files(SavedModel *saved, const SavedParts *parts)
{
    saved->syntax =
        arena_alloc(&saved->tree.arena, parts->source_count, sizeof *saved->syntax, saved->tree.compiler->err);
    if (!saved->syntax) return false;
    saved->sources = parts->sources;
    for (size_t i = 0; i < parts->source_count; i++) {
        saved->syntax[i] = bind_file(saved, &parts->sources[i], parts->modules[i]);
        if (!saved->syntax[i]) return false;
        saved->source_count++;
    }
    return true;
}
