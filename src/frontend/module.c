#include "frontend/module.h"
#include "frontend/types/tensor_objects.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "frontend/compiler.h"

struct Module {
    Arena arena;
    const Source *source;
    const Ast *syntax;
    TypeComments comments;
    Compiler *compiler; /* NULL after a failure, which may leave definitions half made. */
    Scope *scope;
    Constants constants;
    bool needs_python;
};

Module *module_parse(const Source *source, Error *err)
{
    if (!parse_check_source(source, err)) return NULL;
    Module *module = mem_zeroed(1, sizeof *module, err);
    if (!module) return NULL;
    module->source = source;
    Span text = {source, 0, (uint32_t)source->length};
    module->syntax = parse(&module->arena, text, GOAL_STATEMENTS, &module->comments, err);
    if (module->syntax) return module;
    module_free(module);
    return NULL;
}

void module_free(Module *module)
{
    if (!module) return;
    arena_free(&module->arena);
    mem_free(module);
}

static bool bind_module(Module *module, Error *err)
{
    module->compiler = compiler_new(&module->arena, err);
    module->scope = module->compiler ? arena_alloc(&module->arena, 1, sizeof *module->scope, err) : NULL;
    if (!module->scope) return false;
    *module->scope = (Scope){.module = module->scope, .comments = module->comments, .constants = module->constants};
    return scope_bind(module->compiler, module->scope, NULL, module->syntax);
}

const char *module_function_name(const Module *module, int index)
{
    const char *previous = NULL;
    for (int i = 0; i < module->syntax->count; i++) {
        const Ast *statement = module->syntax->items[i];
        if (statement->kind != AST_FUNCTION || names_equal(statement->text, previous)) continue;
        if (index-- == 0) return statement->text;
        previous = statement->text;
    }
    return NULL;
}

bool module_is_of_classes(const Module *module, const char *entry)
{
    bool has_class = false;
    for (int i = 0; i < module->syntax->count; i++) {
        const Ast *statement = module->syntax->items[i];
        const char *name = statement->kind == AST_FUNCTION ? statement->text : NULL;
        if (entry ? names_equal(name, entry) : names_equal(name, "forward") || names_equal(name, "main")) return false;
        for (int j = 0; statement->kind == AST_CLASS && statement->left && j < statement->left->count; j++) {
            const Ast *base = statement->left->items[j];
            has_class |= names_equal(base->text, "Module") || names_equal(ast_root(base)->text, "nn");
            for (int k = 0; k < statement->body->count; k++)
                has_class |= statement->body->items[k]->kind == AST_FUNCTION &&
                             names_equal(statement->body->items[k]->text, "forward");
        }
    }
    return has_class;
}

static bool is_literal(const Ast *expression)
{
    for (int i = 0; expression->kind == AST_TUPLE && i < expression->count; i++) {
        if (!is_literal(expression->items[i])) return false;
    }
    if (expression->kind == AST_UNARY || expression->kind == AST_ATTRIBUTE) return is_literal(expression->value);
    return expression->kind == AST_TUPLE || expression->kind == AST_NAME || expression->kind == AST_NONE ||
           (expression->kind >= AST_BOOL && expression->kind <= AST_STRING);
}

static bool is_code(const Ast *statement)
{
    switch (statement->kind) {
    case AST_BLOCK:
        for (int i = 0; i < statement->count; i++) {
            if (is_code(statement->items[i])) return true;
        }
        return false;
    case AST_CLASS:
        return is_code(statement->body);
    case AST_ASSIGN:
        return statement->count > 1 || statement->items[0]->kind != AST_NAME || !is_literal(statement->value);
    case AST_ANNOTATED:
    case AST_EXPRESSION:
        return statement->value && !is_literal(statement->value);
    default:
        return statement->kind != AST_FUNCTION && statement->kind != AST_IMPORT && statement->kind != AST_PASS &&
               !scope_is_main_guard(statement);
    }
}

bool module_has_code(const Module *module)
{
    return is_code(module->syntax);
}

void module_take_constants(Module *module, const Constants *constants)
{
    module->constants = *constants;
    module->compiler = NULL;
}

bool module_needs_python(const Module *module)
{
    return module->needs_python;
}

static bool defines(const Module *module, const char *name)
{
    for (int i = 0; i < module->syntax->count; i++) {
        const Ast *statement = module->syntax->items[i],
                  *named = statement->kind == AST_ASSIGN ? statement->items[0] : statement;
        if ((named->kind == AST_FUNCTION || named->kind == AST_NAME) && names_equal(named->text, name)) return true;
    }
    return false;
}

/* A `# type:` comment counts too. */
static const Type *commented_type(Module *module, const Ast *function, const char *parameter)
{
    const Symbol *symbol = names_find(&module->scope->symbols, function->text);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION || symbol->span.start != function->span.start) return NULL;
    const Signature *signature = definition_signature(module->compiler, symbol->definition);
    for (int i = 0; signature && i < signature->count; i++) {
        const Formal *formal = &signature->formals[i];
        if (names_equal(formal->name, parameter) && !formal->assumed) return formal->type;
    }
    return NULL;
}

const Type *module_parameter_type(Module *module, const Ast *function, const Ast *parameter)
{
    Error ignored;
    if (!parameter->annotation && module->comments.count == 0) return NULL;
    ignored.message[0] = '\0';
    const Type *type = NULL;
    if (module->compiler || bind_module(module, &ignored)) {
        View view = view_of_module(module->scope);
        module->compiler->err = &ignored;
        type = parameter->annotation ? annotation_type(module->compiler, &view, parameter->annotation)
                                     : commented_type(module, function, parameter->text);
    }
    if (ignored.message[0]) module->compiler = NULL;
    return type;
}

const char *module_default_entry(const Module *module, Error *err)
{
    if (defines(module, "forward")) return "forward";
    if (defines(module, "main")) return "main";
    Text names = {0};
    const char *only = NULL;
    int count = 0;
    for (int i = 0; i < module->syntax->count; i++) {
        const Ast *statement = module->syntax->items[i];
        if (statement->kind != AST_FUNCTION || names_equal(statement->text, only)) continue;
        only = statement->text;
        text_printf(&names, "%s%s", count++ > 0 ? ", " : "", only);
    }
    const char *file = module->source->name;
    if (count == 0) error_set(err, "%s defines no function and no nn.Module", file);
    if (count > 1)
        error_set(err, "%s has no 'forward' or 'main'; choose an entry among: %s", file, text_string(&names));
    text_free(&names);
    return count == 1 ? only : NULL;
}

static Function *compile_entry(Module *module, const char *name, Error *err)
{
    Compiler *compiler = module->compiler;
    compiler->err = err;
    compiler->steps = 0;
    if (!name) name = module_default_entry(module, err);
    if (!name) return NULL;
    Symbol *symbol = names_find(&module->scope->symbols, name);
    if (!symbol) {
        Suggestion suggestion = {.wanted = name};
        suggestion_offer_all(&suggestion, &module->scope->symbols, "");
        return refuse(compiler, (Span){0}, "%s has no function '%s'%s", module->source->name, name,
                      suggestion_text(&suggestion));
    }
    Span span = symbol->span;
    if (!resolve_alias(compiler, &symbol)) return NULL;
    if (symbol->kind == SYMBOL_UNAVAILABLE) return refuse(compiler, span, "'%s' %s", name, symbol->path);
    if (symbol->kind != SYMBOL_FUNCTION) return refuse(compiler, span, "'%s' is not a function of this file", name);
    Function *entry = compile_definition(compiler, symbol->definition, NULL);
    const TensorObject *object = entry ? tensor_object_in(entry->result) : NULL;
    if (object) return refuse(compiler, entry->span, "a %s tensor cannot be a result", object->adjective);
    return entry && settings_check(compiler, module->scope, entry) ? entry : NULL;
}

Function *module_entry(Module *module, const char *name, Error *err)
{
    Function *function = module->compiler || bind_module(module, err) ? compile_entry(module, name, err) : NULL;
    module->needs_python = module->compiler && module->compiler->needs_python;
    if (!function) module->compiler = NULL;
    return function;
}

bool module_prelude_function(Module *module, const char *name, Function **function, Error *err)
{
    *function = NULL;
    if (module->compiler || bind_module(module, err)) {
        module->compiler->err = err;
        module->compiler->steps = 0;
        const Overloads *overloads = library_find(module->compiler, name);
        if (overloads) *function = compile_definition(module->compiler, overloads->items[0], NULL);
        if (!overloads || *function) return true;
    }
    module->compiler = NULL;
    return false;
}

static int compare_slots(const void *a, const void *b)
{
    return strcmp(((const NameSlot *)a)->name, ((const NameSlot *)b)->name);
}

static bool write_overloads(Compiler *compiler, const char *name, const Overloads *overloads, Text *out)
{
    for (size_t i = 0; i < overloads->count; i++) {
        Definition *definition = overloads->items[i];
        /* A function that is also a method is listed once. */
        if (names_after(name, "Tensor.") && !names_equal(name, definition->name)) continue;
        if (!definition_signature(compiler, definition)) return false;
        definition_write(definition, name, out);
        text_putc(out, '\n');
    }
    return true;
}

static bool list_operators(Compiler *compiler, Text *out)
{
    const NameTable *table = &compiler->operators;
    NameSlot *slots = arena_raw(compiler->arena, table->count, sizeof *slots, compiler->err);
    if (!slots) return false;
    size_t count = 0;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].name && !library_is_private(table->slots[i].name)) slots[count++] = table->slots[i];
    }
    qsort(slots, count, sizeof *slots, compare_slots);
    for (size_t i = 0; i < count; i++) {
        if (!write_overloads(compiler, slots[i].name, slots[i].value, out)) return false;
    }
    return !out->failed || error_out_of_memory(compiler->err);
}

bool module_list_operators(Text *out, Error *err)
{
    Arena arena = {0};
    Compiler *compiler = compiler_new(&arena, err);
    bool ok = compiler && list_operators(compiler, out);
    if (!ok) err->span = (Span){0};
    arena_free(&arena);
    return ok;
}
