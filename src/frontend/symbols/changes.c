/* changes.c: finds the names whose contents a statement of the module would change if it were run, also through the
 * functions that it calls. Code is walked backwards, so that an assignment can hand a change on to the name that it
 * copies, or drop it. */
#include "base/memory.h"
#include "frontend/compiler.h"

typedef struct {
    Compiler *compiler;
    const Scope *scope;
    NameTable *changed;
    bool assigns_globals; /* The function has a `global` statement. */
    bool gives_result;    /* Then `x += 1` is taken to compute it, and not to change an argument. */
} Walk;

static bool walk_syntax(Walk *walk, const Ast *node);

static bool makes_view(const Ast *call)
{
    static const char *const methods[] = {
        "chunk",     "contiguous", "detach",    "diagonal", "expand",  "flatten", "movedim",   "narrow",
        "permute",   "reshape",    "select",    "split",    "squeeze", "t",       "transpose", "unbind",
        "unflatten", "unfold",     "unsqueeze", "view",     "view_as", "get",     "values",    "items",
    };
    for (size_t i = 0; call->kind == AST_CALL && call->value->kind == AST_ATTRIBUTE && i < COUNT_OF(methods); i++) {
        if (names_equal(methods[i], call->value->text)) return true;
    }
    return false;
}

const Ast *changes_base(const Ast *expression)
{
    const Ast *root = ast_root(expression);
    return makes_view(root) ? changes_base(root->value) : root;
}

static bool note(Walk *walk, const Ast *expression, const Ast *place)
{
    const Ast *root = changes_base(expression);
    return root->kind != AST_NAME ||
           names_put(walk->compiler->arena, walk->changed, root->text, (Ast *)place, walk->compiler->err);
}

static bool holds(const Ast *body, bool (*test)(const Ast *statement))
{
    if (!body) return false;
    for (int i = 0; body->kind == AST_BLOCK && i < body->count; i++) {
        if (holds(body->items[i], test)) return true;
    }
    return test(body) || holds(body->body, test) || holds(body->otherwise, test);
}

static bool is_global(const Ast *statement)
{
    return statement->kind == AST_GLOBAL;
}

static bool returns_value(const Ast *statement)
{
    return statement->kind == AST_RETURN && statement->value;
}

/* Of a function's parameters and the module's names. A recursive call sees those found so far. */
static const NameTable *changed_by(const Walk *caller, Definition *function)
{
    Compiler *compiler = caller->compiler;
    if (function->changes) return function->changes;
    function->changes = arena_alloc(compiler->arena, 1, sizeof *function->changes, compiler->err);
    const Ast *body = function->syntax->body;
    Walk walk = {compiler, caller->scope, function->changes, holds(body, is_global), holds(body, returns_value)};
    return function->changes && walk_syntax(&walk, body) ? function->changes : NULL;
}

static int parameter_index(const Definition *function, const char *name)
{
    const Ast *parameters = function->syntax->left;
    for (int i = 0; i < parameters->count && i < MAX_PARAMETERS; i++) {
        if (names_equal(parameters->items[i]->text, name)) return i;
    }
    return -1;
}

static bool note_argument(Walk *walk, const Ast *call, int position, const char *name)
{
    for (int i = 0; i < call->count && i < MAX_PARAMETERS; i++) {
        const Ast *item = call->items[i];
        if (item->kind != AST_KEYWORD && i == position) return note(walk, item, call);
        if (item->kind == AST_KEYWORD && names_equal(item->text, name)) return note(walk, item->value, call);
    }
    return true;
}

static bool note_function_call(Walk *walk, const Ast *call, Definition *function)
{
    Compiler *compiler = walk->compiler;
    const NameTable *found = changed_by(walk, function);
    if (!found || !compiler_spend(compiler, found->capacity, call->span)) return false;
    NameTable changed = *found; /* Under recursion, the table grows as it is read. */
    for (size_t i = 0; i < changed.capacity; i++) {
        const char *name = changed.slots[i].name;
        if (!changed.slots[i].value) continue;
        int position = parameter_index(function, name);
        bool ok = position >= 0 ? note_argument(walk, call, position, name)
                                : names_put(compiler->arena, walk->changed, name, (Ast *)call, compiler->err);
        if (!ok) return false;
    }
    return true;
}

/* A tensor's sort() makes a new one, so it is a list's only where the result is dropped. */
static bool note_call(Walk *walk, const Ast *call, bool drops_result)
{
    const Ast *callee = call->value, *root = ast_root(callee);
    if (callee->kind != AST_NAME && callee->kind != AST_ATTRIBUTE) return true;
    const Symbol *known = root->kind == AST_NAME ? names_find(&walk->scope->symbols, root->text) : NULL;
    if (known && known->kind == SYMBOL_FUNCTION && root == callee)
        return note_function_call(walk, call, known->definition);
    if (!note_argument(walk, call, -1, "out")) return false;
    bool changes = scope_changes_receiver(callee->text) && (drops_result || !names_equal(callee->text, "sort"));
    /* A constant's method whose result is dropped can only be there for what it changes. */
    changes |= drops_result && known && known->kind == SYMBOL_CONSTANT;
    bool is_library = known && known->kind == SYMBOL_EXTERNAL;
    if (names_equal(callee->text, "shuffle") || (changes && is_library)) return note_argument(walk, call, 0, "tensor");
    return !changes || root == callee || note(walk, callee, call);
}

bool changes_copies_list(const Scope *scope, const Ast *expression)
{
    if (expression->kind != AST_SUBSCRIPT || expression->right->kind != AST_SLICE) return false;
    const Symbol *known =
        expression->value->kind == AST_NAME ? names_find(&scope->symbols, expression->value->text) : NULL;
    if (!known || known->kind != SYMBOL_CONSTANT) return true;
    const Ast *maker = known->syntax;
    return maker->kind != AST_CALL || maker->value->kind != AST_ATTRIBUTE;
}

static bool note_assignment(Walk *walk, const Ast *target, const Ast *value)
{
    for (int i = 0; (target->kind == AST_TUPLE || target->kind == AST_LIST) && i < target->count; i++) {
        if (!note_assignment(walk, target->items[i], value)) return false;
    }
    if (target->kind != AST_NAME || walk->assigns_globals) return note(walk, target, target);
    const Ast *place = names_find(walk->changed, target->text);
    if (!place) return true;
    if (!names_put(walk->compiler->arena, walk->changed, target->text, NULL, walk->compiler->err)) return false;
    return !value || changes_copies_list(walk->scope, value) || note(walk, value, place);
}

static bool note_statement(Walk *walk, const Ast *node)
{
    switch (node->kind) {
    case AST_ASSIGN:
        for (int i = 0; i < node->count; i++) {
            if (!note_assignment(walk, node->items[i], node->value)) return false;
        }
        return true;
    case AST_ANNOTATED:
    case AST_FOR:
    case AST_DELETE:
        return note_assignment(walk, node->target, node->value);
    case AST_AUGMENTED:
        if (node->target->kind == AST_NAME && walk->gives_result && !walk->assigns_globals) return true;
        return note(walk, node->target, node);
    case AST_EXPRESSION:
        return node->value->kind != AST_CALL || note_call(walk, node->value, true);
    default:
        return node->kind != AST_CALL || note_call(walk, node, false);
    }
}

static bool walk_syntax(Walk *walk, const Ast *node)
{
    if (!node || node->kind == AST_FUNCTION || node->kind == AST_CLASS) return true;
    if (!compiler_enter(walk->compiler, node->span)) return false;
    bool ok = walk_syntax(walk, node->otherwise) && walk_syntax(walk, node->body) && note_statement(walk, node);
    for (int i = node->count - 1; ok && i >= 0; i--)
        ok = walk_syntax(walk, node->items[i]);
    const Ast *parts[] = {node->right, node->left, node->value, node->condition};
    for (size_t i = 0; ok && i < COUNT_OF(parts); i++)
        ok = walk_syntax(walk, parts[i]);
    compiler_leave(walk->compiler, node->span, ok);
    return ok;
}

bool changes_check_function(Compiler *compiler, Definition *function)
{
    const Scope *module = function->scope->module;
    const NameTable *changed = changed_by(&(Walk){.compiler = compiler, .scope = module}, function);
    for (size_t i = 0; changed && i < changed->capacity; i++) {
        const char *name = changed->slots[i].name;
        const Ast *place = changed->slots[i].value;
        const Symbol *constant =
            place && parameter_index(function, name) < 0 ? names_find(&module->symbols, name) : NULL;
        const Type *type = constant && constant->value ? constant->value->result : NULL;
        /* `n = SIZES[0]`, then `n += 1`, changes no list. */
        if (!type || !(place->kind == AST_AUGMENTED && place->target->kind == AST_NAME ? type_holds(type, TYPE_TENSOR)
                                                                                       : type_holds_mutable(type)))
            continue;
        return refuse(compiler, place->span, "this changes '%s', a constant of the module; work on a copy", name);
    }
    return changed;
}

bool changes_find(Compiler *compiler, const Scope *scope, const Ast *statement, NameTable *changed)
{
    return walk_syntax(&(Walk){.compiler = compiler, .scope = scope, .changed = changed}, statement);
}
