/* assignment.c: binding, unpacking, updating and deleting targets. */
#include <string.h>

#include "frontend/lowering/transforms.h"

static int find_star(const Ast *pattern, int from)
{
    for (int i = from; i < pattern->count; i++) {
        if (pattern->items[i]->kind == AST_STARRED) return i;
    }
    return -1;
}

static bool unpack_tuple(Lowering *fn, const Ast *pattern, int star, Var *tuple, Vars *parts)
{
    int count = tuple->type->count, spare = count - pattern->count + 1;
    if (star < 0 ? count != pattern->count : spare < 0) {
        return refuse(fn, pattern->span, "%s has %d item%s, but is unpacked into %d", spell(fn, tuple->type), count,
                      count == 1 ? "" : "s", pattern->count);
    }
    Vars fields = {0};
    if (!vars_push_fields(fn, &fields, tuple)) return false;
    for (int i = 0; i < pattern->count; i++) {
        int index = star >= 0 && i > star ? i + spare - 1 : i;
        Var *part = i == star ? emit_tuple(fn, spare > 0 ? fields.items + i : NULL, spare) : fields.items[index];
        if (!vars_push(fn, parts, part)) return false;
    }
    return true;
}

static Var *middle_of(Lowering *fn, Var *list, int before, int after)
{
    Var *none = emit_none(fn), *start = emit_int(fn, before);
    return CALL(fn, "operator.getslice", list, start, after > 0 ? emit_int(fn, -after) : none, none);
}

static bool unpack_list(Lowering *fn, const Ast *pattern, int star, Var *list, Vars *parts)
{
    list = as_list(fn, list);
    Var *count = list ? emit_int(fn, pattern->count - (star >= 0)) : NULL;
    if (!count || !CALL(fn, "prim.check_unpack", list, count, emit_bool(fn, star >= 0))) return false;
    for (int i = 0; i < pattern->count; i++) {
        int index = star >= 0 && i > star ? i - pattern->count : i;
        int after = pattern->count - i - 1;
        Var *part = i == star ? middle_of(fn, list, i, after) : CALL(fn, "operator.getitem", list, emit_int(fn, index));
        if (!vars_push(fn, parts, part)) return false;
    }
    return true;
}

static bool unpack(Lowering *fn, const Ast *pattern, Var *value)
{
    int star = find_star(pattern, 0);
    if (star >= 0 && find_star(pattern, star + 1) >= 0)
        return refuse(fn, pattern->span, "only one target may be starred");
    Vars parts = {0};
    if (!(value->type->kind == TYPE_TUPLE ? unpack_tuple : unpack_list)(fn, pattern, star, value, &parts)) return false;
    for (int i = 0; i < parts.count; i++) {
        if (!assign_target(fn, i == star ? pattern->items[i]->value : pattern->items[i], parts.items[i])) return false;
    }
    return true;
}

static Var *lower_owner(Lowering *fn, const Ast *attribute)
{
    return lower_expression(fn, attribute->value, NULL);
}

bool assign_target(Lowering *fn, const Ast *target, Var *value)
{
    Subscript subscript;
    if (!value) return false;
    switch (target->kind) {
    case AST_NAME:
        return local_assign(fn, target, value, NULL);
    case AST_TUPLE:
    case AST_LIST:
        return unpack(fn, target, value);
    case AST_ATTRIBUTE:
        return emit_set_attribute(fn, lower_owner(fn, target), target->text, value, ast_attribute_span(target));
    case AST_SUBSCRIPT:
        return subscript_evaluate(fn, target, &subscript) && subscript_write(fn, &subscript, value);
    default:
        return refuse(fn, target->span, "only a variable, an attribute or an item can be assigned to");
    }
}

/* The type that a target is known to take, if that can be told without evaluating anything. */
static bool expected_type(Lowering *fn, const Ast *target, const Type **type)
{
    *type = NULL;
    const Ast *name = target->kind == AST_ATTRIBUTE ? target->value : target;
    const Local *local = name->kind == AST_NAME ? local_find(fn, name->text) : NULL;
    if (!local || !local->state.var) return true;
    if (name != target) return attribute_type(fn, local->state.var, target->text, type);
    /* Outside any branch or loop a variable may change its type, and it takes any number as it is. */
    const Type *declared = local->state.declared;
    if (declared && !type_is_number(declared) && local_outside(fn, local)) *type = declared;
    return true;
}

/* As in TorchScript, a number stays one when a branch or loop assigns it a tensor: `total += x.sum()`. */
static Var *kept_a_number(Lowering *fn, const Ast *target, Var *value)
{
    const Local *local = target->kind == AST_NAME ? local_find(fn, target->text) : NULL;
    const Var *outside = local ? local_outside(fn, local) : NULL;
    if (!value || value->type->kind != TYPE_TENSOR || !outside || !type_is_number(outside->type)) return value;
    if (local->state.declared && type_is_subtype(value->type, local->state.declared)) return value;
    TypeKind kind = outside->type->kind;
    if (kind == TYPE_BOOL) return value;
    return convert(fn, value, type_simple(kind == TYPE_FLOAT ? TYPE_FLOAT : TYPE_SCALAR), RULES_SCRIPT);
}

static bool is_callable(Lowering *fn, const Symbol *symbol)
{
    const Type *type;
    Value value;
    if (!symbol || symbol->kind == SYMBOL_CONSTANT) return false;
    if (symbol->kind != SYMBOL_EXTERNAL) return true;
    return !external_constant(symbol->path, &type, &value) &&
           (!strchr(symbol->path, '.') || operator_exists(fn, symbol->path));
}

static bool assign_callable(Lowering *fn, const Ast *name, Symbol *symbol)
{
    LocalState state = {.symbol = symbol, .problem = "must name the same function on every path to here"};
    return local_set(fn, local_declare(fn, name->text), state);
}

/* The variable whose method `x.add` is, or NULL. */
static Var *method_receiver(Lowering *fn, const Ast *value)
{
    if (value->kind != AST_ATTRIBUTE || value->value->kind != AST_NAME) return NULL;
    const Local *local = local_find(fn, value->value->text);
    return local && local->state.var && is_method_of(fn, local->state.var->type, value->text) ? local->state.var : NULL;
}

/* The receiver goes in a hidden variable, since its own may be assigned again before the call. */
static bool assign_method(Lowering *fn, const Ast *name, const Ast *attribute, Var *receiver)
{
    Ast hidden = {.kind = AST_NAME, .span = attribute->value->span}, bound = *attribute;
    hidden.text = names_format(fn->arena, fn->err, "%s.%u", name->text, name->span.start);
    bound.value = hidden.text ? ast_new(fn->arena, &hidden, fn->err) : NULL;
    Symbol *symbol = bound.value ? arena_raw(fn->arena, 1, sizeof *symbol, fn->err) : NULL;
    if (!symbol) return false;
    *symbol = (Symbol){.kind = SYMBOL_METHOD, .name = name->text, .syntax = ast_new(fn->arena, &bound, fn->err)};
    return symbol->syntax && local_assign(fn, &hidden, receiver, NULL) && assign_callable(fn, name, symbol);
}

bool lower_assignment(Lowering *fn, const Ast *statement)
{
    const Ast *first = statement->items[0];
    Symbol *symbol;
    if (!lower_symbol(fn, statement->value, &symbol)) return false;
    if (statement->count == 1 && first->kind == AST_NAME) {
        if (is_callable(fn, symbol)) return assign_callable(fn, first, symbol);
        const Callable *transformed;
        if (!lower_transformed(fn, statement->value, &transformed)) return false;
        if (transformed)
            return (symbol = transformed_symbol(fn, first, transformed)) && assign_callable(fn, first, symbol);
        Var *receiver = method_receiver(fn, statement->value);
        if (receiver) return assign_method(fn, first, statement->value, receiver);
    }
    const Type *hint;
    Var *value = expected_type(fn, first, &hint) ? lower_expression(fn, statement->value, hint) : NULL;
    if (value && statement->count > 1 && !value->name) value->name = "value"; /* The targets share one object. */
    for (int i = 0; i < statement->count; i++) {
        const Ast *target = statement->items[i];
        if (!assign_target(fn, target, kept_a_number(fn, target, value))) return false;
    }
    return true;
}

bool lower_annotated(Lowering *fn, const Ast *statement)
{
    const Ast *target = statement->target;
    const Type *type = annotation_type(fn->compiler, &fn->view, statement->annotation);
    if (!type) return false;
    if (target->kind == AST_TUPLE || target->kind == AST_LIST)
        return refuse(fn, target->span, "only a single target can be annotated");
    if (!statement->value) {
        if (target->kind != AST_NAME || local_find(fn, target->text)) return true;
        return local_set(fn, local_declare(fn, target->text),
                         (LocalState){.declared = type, .problem = "has no value yet"});
    }
    Var *value = lower_expression(fn, statement->value, type);
    value = emit_cast(fn, require(fn, value, type, statement->value->span, "the value"), type);
    return target->kind == AST_NAME ? local_assign(fn, target, value, type) : assign_target(fn, target, value);
}

static Var *updated(Lowering *fn, const Ast *statement, Var *old)
{
    const Type *hint = old && old->type->kind == TYPE_LIST ? old->type : NULL;
    return old ? emit_augmented(fn, statement->op, old, lower_expression(fn, statement->value, hint)) : NULL;
}

static bool update_item(Lowering *fn, const Ast *statement)
{
    Subscript subscript;
    if (!subscript_evaluate(fn, statement->target, &subscript)) return false;
    Var *value = updated(fn, statement, subscript_read(fn, &subscript));
    /* Without a tensor among the indices, what was read is a view, and has been updated in place. */
    bool wrote_through = subscript.pattern && !strchr(subscript.pattern, 't') && statement->op != OPERATOR_MATMUL;
    return value && (wrote_through || subscript_write(fn, &subscript, value));
}

bool lower_augmented(Lowering *fn, const Ast *statement)
{
    const Ast *target = statement->target;
    if (target->kind == AST_SUBSCRIPT) return update_item(fn, statement);
    if (target->kind != AST_ATTRIBUTE) {
        if (target->kind != AST_NAME)
            return refuse(fn, target->span, "only a variable, an attribute or an item can be updated");
        Var *value = updated(fn, statement, lower_expression(fn, target, NULL));
        return assign_target(fn, target, kept_a_number(fn, target, value));
    }
    Var *object = lower_owner(fn, target);
    Span span = ast_attribute_span(target);
    return emit_set_attribute(fn, object, target->text,
                              updated(fn, statement, emit_attribute(fn, object, target->text, span)), span);
}

bool lower_delete(Lowering *fn, const Ast *target)
{
    Subscript subscript;
    if (target->kind == AST_SUBSCRIPT)
        return subscript_evaluate(fn, target, &subscript) && subscript_delete(fn, &subscript);
    if (target->kind == AST_TUPLE || target->kind == AST_LIST) {
        for (int i = 0; i < target->count; i++) {
            if (!lower_delete(fn, target->items[i])) return false;
        }
        return true;
    }
    Local *local = target->kind == AST_NAME ? local_find(fn, target->text) : NULL;
    if (!local) return refuse(fn, target->span, "only a variable of this function or an item can be deleted");
    return local_set(fn, local, (LocalState){.problem = "has been deleted"});
}
