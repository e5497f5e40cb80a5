/* statement.c: blocks, branches, and the ways to leave a function. Code that control cannot reach is not compiled. */
#include <string.h>

#include "frontend/dialect.h"

static bool lower_if(Lowering *fn, const Ast *statement)
{
    Condition condition;
    if (!lower_condition(fn, statement->condition, &condition)) return false;
    if (condition.known) return lower_statement(fn, condition.known->i ? statement->body : statement->otherwise);
    Join join;
    if (!join_open(fn, &join, NODE_IF, &condition.var, 1) || !refine(fn, &condition, true) ||
        !lower_statement(fn, statement->body) || !join_exit(fn, &join, NULL))
        return false;
    join_enter_else(fn, &join);
    return refine(fn, &condition, false) && lower_statement(fn, statement->otherwise) && join_exit(fn, &join, NULL) &&
           join_close(fn, &join);
}

static Var *lower_message(Lowering *fn, const Ast *message)
{
    Var *value = message ? emit_printable(fn, lower_expression(fn, message, NULL)) : emit_string(fn, "");
    return !value || value->type->kind == TYPE_STR ? value : CALL(fn, "builtins.str", value);
}

static bool lower_assert(Lowering *fn, const Ast *statement)
{
    Condition condition;
    if (!lower_condition(fn, statement->condition, &condition)) return false;
    if (condition.known)
        return condition.known->i || emit_raise(fn, "AssertionError", lower_message(fn, statement->value));
    Join join;
    if (!join_open(fn, &join, NODE_IF, &condition.var, 1) || !refine(fn, &condition, true) ||
        !join_exit(fn, &join, NULL))
        return false;
    join_enter_else(fn, &join);
    return refine(fn, &condition, false) && emit_raise(fn, "AssertionError", lower_message(fn, statement->value)) &&
           join_close(fn, &join);
}

static bool is_exception_name(const Lowering *fn, const char *name)
{
    const Symbol *symbol = names_find(&fn->view.scope->symbols, name);
    if (symbol) return symbol->kind == SYMBOL_CLASS;
    return strstr(name, "Error") || strstr(name, "Exception") || strstr(name, "Warning") ||
           names_equal(name, "StopIteration");
}

static bool lower_raise(Lowering *fn, const Ast *statement)
{
    const Ast *call = statement->value && statement->value->kind == AST_CALL ? statement->value : NULL;
    const Ast *kind = call ? call->value : statement->value;
    if (!kind || (kind->kind != AST_NAME && kind->kind != AST_ATTRIBUTE) || !is_exception_name(fn, kind->text))
        return refuse(fn, statement->span, "'raise' needs an exception, as in: raise ValueError(\"why\")");
    if (!call || call->count == 0) return emit_raise(fn, kind->text, lower_message(fn, NULL));
    if (call->items[call->count - 1]->kind == AST_KEYWORD)
        return refuse(fn, call->span, "an exception takes no keyword arguments");
    Ast several = {.kind = AST_TUPLE, .span = call->span, .items = call->items, .count = call->count};
    return emit_raise(fn, kind->text, lower_message(fn, call->count == 1 ? call->items[0] : &several));
}

static bool leave_manager(Lowering *fn, Var *object)
{
    Var *none = emit_none(fn), *ignored;
    return try_method(fn, "__exit__", VARS(object, none, none, none), &ignored);
}

bool leave_managers(Lowering *fn, const Manager *until)
{
    for (const Manager *manager = fn->manager; manager != until; manager = manager->outer) {
        bool left = manager->object ? leave_manager(fn, manager->object)
                                    : CALL(fn, "prim.swap_grad_mode", manager->grad_mode) != NULL;
        if (!left) return false;
    }
    return true;
}

bool enter_grad_mode(Lowering *fn, Var *enabled)
{
    Var *previous = enabled ? CALL(fn, "prim.swap_grad_mode", enabled) : NULL;
    Manager *manager = previous ? arena_raw(fn->arena, 1, sizeof *manager, fn->err) : NULL;
    if (!manager) return false;
    *manager = (Manager){.grad_mode = previous, .outer = fn->manager};
    fn->manager = manager;
    return true;
}

/* These change no value. */
static bool is_inert_manager(const char *path)
{
    return names_equal(path, "torch.autograd.profiler.record_function") || names_equal(path, "torch.jit.strict_fusion");
}

/* An archive has this class, but what it does lies in PyTorch's executor. */
static bool is_autocast(const Type *type)
{
    return names_after(type->name, "__torch__.torch.") && names_equal(strrchr(type->name, '.'), ".autocast");
}

static bool check_autocast(Lowering *fn, Var *object)
{
    Var *device = emit_attribute(fn, object, "device", fn->span);
    return device && CALL(fn, "_check_autocast", device, emit_attribute(fn, object, "_enabled", fn->span));
}

static bool enter_manager(Lowering *fn, const Ast *item)
{
    const char *path = NULL;
    if (item->value->kind == AST_CALL && !lower_path(fn, item->value->value, &path)) return false;
    const char *mode = grad_mode_chooser(path);
    if (mode || is_inert_manager(path)) {
        Arguments args = {0};
        if (!lower_arguments(fn, item->value, &args)) return false;
        if (mode && !enter_grad_mode(fn, invoke_operator(fn, mode, &args))) return false;
        return !item->target || assign_target(fn, item->target, emit_none(fn));
    }
    Var *object = lower_expression(fn, item->value, NULL), *entered;
    Manager *manager = object ? arena_raw(fn->arena, 1, sizeof *manager, fn->err) : NULL;
    if (!manager) return false;
    if (!class_method(object->type, "__enter__") || !class_method(object->type, "__exit__"))
        return refuse(fn, item->span, "'with' needs __enter__ and __exit__, which %s lacks", spell(fn, object->type));
    if (is_autocast(object->type) && !check_autocast(fn, object)) return false;
    *manager = (Manager){.object = object, .outer = fn->manager};
    fn->manager = manager;
    return try_method(fn, "__enter__", &object, 1, &entered) &&
           (!item->target || assign_target(fn, item->target, entered));
}

static bool lower_with(Lowering *fn, const Ast *statement)
{
    const Manager *outer = fn->manager;
    for (int i = 0; i < statement->count; i++) {
        if (!enter_manager(fn, statement->items[i])) return false;
    }
    bool ok = lower_statement(fn, statement->body) && (!fn->block || leave_managers(fn, outer));
    fn->manager = outer;
    return ok;
}

/* Printed code declares `x.grad` a Tensor, yet gives None for one that is absent. Nothing may have relied on the
 * declared type so far. */
static bool returns_gradient(const Lowering *fn, const Var *value)
{
    if (!fn->definition || !dialect_of(fn->compiler, fn->view.scope)) return false;
    return value && value->type == type_gradient() && !fn->returned && !fn->definition->is_recursive;
}

bool emit_return(Lowering *fn, Var *value, Span span)
{
    if (returns_gradient(fn, value)) fn->function->result = value->type;
    const Type *declared = fn->function->result, *earlier = fn->returned;
    if (declared) value = require(fn, value, declared, span, "the result");
    if (value && !declared && earlier && is_empty_display(value) &&
        conversion_rank(value, earlier, RULES_SCRIPT) == RANK_EXACT)
        value = convert(fn, value, earlier, RULES_SCRIPT);
    if (!value) return false;
    fn->returned = declared ? declared : value->type;
    if (earlier && !declared && !type_unify(fn->arena, earlier, value->type, NULL, &fn->returned, fn->err))
        return false;
    if (!fn->returned) {
        return refuse(fn, span,
                      "this returns %s, but an earlier 'return' gives %s; a function needs one type of result",
                      spell(fn, value->type), spell(fn, earlier));
    }
    return leave_managers(fn, NULL) && emit_terminator(fn, NODE_RETURN, NULL, &value, 1);
}

static bool lower_block(Lowering *fn, const Ast *block)
{
    for (int i = 0; i < block->count; i++) {
        if (!lower_statement(fn, block->items[i])) return false;
    }
    return true;
}

static bool lower_kind(Lowering *fn, const Ast *statement)
{
    const Ast *value = statement->value;
    switch (statement->kind) {
    case AST_EXPRESSION:
        return value->kind == AST_STRING || value->kind == AST_ELLIPSIS || lower_expression(fn, value, NULL);
    case AST_ASSIGN:
        return lower_assignment(fn, statement);
    case AST_ANNOTATED:
        return lower_annotated(fn, statement);
    case AST_AUGMENTED:
        return lower_augmented(fn, statement);
    case AST_DELETE:
        return lower_delete(fn, statement->target);
    case AST_PASS:
        return true;
    case AST_BREAK:
    case AST_CONTINUE:
        return lower_jump(fn, statement);
    case AST_RETURN:
        return emit_return(fn, value ? lower_expression(fn, value, fn->function->result) : emit_none(fn),
                           (value ? value : statement)->span);
    case AST_RAISE:
        return lower_raise(fn, statement);
    case AST_ASSERT:
        return lower_assert(fn, statement);
    case AST_IF:
        return lower_if(fn, statement);
    case AST_WHILE:
    case AST_FOR:
        return lower_loop(fn, statement);
    case AST_WITH:
        return lower_with(fn, statement);
    case AST_UNSUPPORTED ... AST_TRY:
        return refuse(fn, statement->span, "%s", statement->text);
    default:
        return refuse(fn, statement->span, "imports, functions and classes belong outside any function");
    }
}

bool lower_statement(Lowering *fn, const Ast *statement)
{
    if (!statement || !fn->block) return true;
    if (statement->kind == AST_BLOCK) return lower_block(fn, statement);
    if (!compiler_enter(fn->compiler, statement->span)) return false;
    Span outer = fn->span;
    fn->span = statement->span;
    const Dialect *dialect = dialect_of(fn->compiler, fn->view.scope);
    bool ok = dialect ? dialect->statement(fn, statement, lower_kind) : lower_kind(fn, statement);
    fn->span = outer;
    compiler_leave(fn->compiler, statement->span, ok);
    return ok;
}
