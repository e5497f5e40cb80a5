/* resolve.c: what a name means outside any function's variables. */
#include "frontend/dialect.h"

View view_of_module(const Scope *scope)
{
    return (View){.scope = scope->module, .before = UINT32_MAX};
}

View view_of_constant(const Symbol *constant)
{
    if (constant->scope->is_prelude) return view_of_module(constant->scope);
    return (View){.scope = constant->scope, .before = constant->span.start};
}

static Symbol *external_symbol(Compiler *compiler, const Ast *expression, const char *path)
{
    Symbol *symbol = path ? arena_raw(compiler->arena, 1, sizeof *symbol, compiler->err) : NULL;
    if (symbol)
        *symbol = (Symbol){.kind = SYMBOL_EXTERNAL, .name = expression->text, .span = expression->span, .path = path};
    return symbol;
}

static Symbol *find_in(const Scope *scope, const char *name, uint32_t before)
{
    Symbol *symbol = names_find(&scope->symbols, name);
    while (symbol && symbol->span.start >= before)
        symbol = symbol->previous;
    return symbol;
}

static Symbol *parse_symbol(Compiler *compiler, const Symbol *unparsed)
{
    const Ast *block = parse(compiler->arena, unparsed->span, GOAL_STATEMENTS, NULL, compiler->err);
    if (!block || !scope_bind(compiler, &compiler->prelude, NULL, block)) return NULL;
    return names_find(&compiler->prelude.symbols, unparsed->name);
}

static Symbol *report_undefined(Compiler *compiler, const View *view, const Ast *name)
{
    const char *text = name->text;
    const char *import = names_equal(text, "F") ? "import torch.nn.functional as F" : NULL;
    if (names_equal(text, "Tensor")) import = "from torch import Tensor";
    if (import) return refuse(compiler, name->span, "'%s' is not defined; add '%s'", text, import);
    if (external_is_importable(text))
        return refuse(compiler, name->span, "'%s' is not defined; add 'import %s'", text, text);
    if (names_find(&view->scope->module->symbols, text))
        return refuse(compiler, name->span, "'%s' is not defined until further down", text);
    Suggestion suggestion = {.wanted = text};
    if (view->locals) suggestion_offer_all(&suggestion, view->locals, "");
    suggestion_offer_all(&suggestion, &view->scope->module->symbols, "");
    external_suggest(compiler, "builtins.", &suggestion);
    if (view->in_annotation) external_suggest(compiler, "typing.", &suggestion);
    return refuse(compiler, name->span, "'%s' is not defined%s", text, advice_for(text, suggestion_text(&suggestion)));
}

static Symbol *find_external(Compiler *compiler, const View *view, const Ast *name)
{
    const Scope *module = view->scope->module;
    for (size_t i = 0; i <= module->starred_count; i++) {
        const char *from = i < module->starred_count ? module->starred[i] : "builtins";
        const char *path = external_member(compiler, from, name->text);
        if (!path || external_exists(compiler, path)) return external_symbol(compiler, name, path);
    }
    const char *path = view->in_annotation ? external_type_name(name->text) : NULL;
    if (module->is_prelude) path = library_find(compiler, name->text) ? name->text : external_prelude_name(name->text);
    return path ? external_symbol(compiler, name, path) : report_undefined(compiler, view, name);
}

static Symbol *find_name(Compiler *compiler, const View *view, const Ast *name)
{
    if (dialect_of(compiler, view->scope)) {
        const char *path = compiler->dialect->global_path(name->text);
        return path ? external_symbol(compiler, name, path) : find_external(compiler, view, name);
    }
    Symbol *symbol = find_in(view->scope, name->text, view->before);
    if (!symbol) symbol = find_in(view->scope->module, name->text, view->before);
    if (!symbol) return find_external(compiler, view, name);
    if (symbol->kind == SYMBOL_UNPARSED) return parse_symbol(compiler, symbol);
    if (symbol->kind != SYMBOL_UNAVAILABLE) return symbol;
    compiler->needs_python = true;
    return refuse(compiler, name->span, "'%s' %s (line %d)", name->text, symbol->path,
                  span_position(symbol->span).line);
}

bool resolve_member(Compiler *compiler, const Symbol *outer, const Ast *attribute, Symbol **symbol)
{
    *symbol = NULL;
    if (outer && compiler->dialect && !compiler->dialect->member(compiler, outer, attribute->text, symbol))
        return false;
    const Type *type;
    Value value;
    if (*symbol || !outer || outer->kind != SYMBOL_EXTERNAL || external_constant(outer->path, &type, &value))
        return true;
    *symbol = external_symbol(compiler, attribute, external_member(compiler, outer->path, attribute->text));
    return *symbol;
}

bool resolve(Compiler *compiler, const View *view, const Ast *expression, Symbol **symbol)
{
    *symbol = NULL;
    if (expression->kind == AST_ATTRIBUTE)
        return resolve(compiler, view, expression->value, symbol) &&
               resolve_member(compiler, *symbol, expression, symbol);
    if (expression->kind != AST_NAME) return true;
    *symbol = find_name(compiler, view, expression);
    return *symbol && resolve_alias(compiler, symbol);
}

static bool follow_alias(Compiler *compiler, Symbol **symbol)
{
    View view = view_of_constant(*symbol);
    const Ast *value = (*symbol)->syntax;
    if (value->kind == AST_CALL && value->count == 1) {
        const char *path;
        if (!resolve_path(compiler, &view, value->value, &path)) return false;
        if (names_equal(path, "torch.jit.script")) value = value->items[0];
    }
    Symbol *target;
    if (!resolve(compiler, &view, value, &target)) return false;
    if (target && target->kind != SYMBOL_CONSTANT) *symbol = target;
    return true;
}

bool resolve_alias(Compiler *compiler, Symbol **symbol)
{
    if ((*symbol)->kind != SYMBOL_CONSTANT || (*symbol)->value || !(*symbol)->syntax) return true;
    Span span = (*symbol)->span;
    if (!compiler_enter(compiler, span)) return false;
    bool ok = follow_alias(compiler, symbol);
    compiler_leave(compiler, span, ok);
    return ok;
}

bool resolve_path(Compiler *compiler, const View *view, const Ast *expression, const char **path)
{
    Symbol *symbol;
    if (!resolve(compiler, view, expression, &symbol)) return false;
    *path = symbol && symbol->kind == SYMBOL_EXTERNAL ? symbol->path : NULL;
    return true;
}
