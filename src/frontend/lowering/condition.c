/* condition.c: truth, short circuits, and what a test shows about types.
 * Where the types decide a test, the code that it rules out is not compiled, as in TorchScript. */
#include "frontend/dialect.h"
#include "frontend/types/tensor_objects.h"

Var *emit_not(Lowering *fn, Var *truth)
{
    if (!truth) return NULL;
    return constant_of(truth) ? emit_bool(fn, !constant_of(truth)->i) : CALL(fn, "operator.not_", truth);
}

Var *emit_is(Lowering *fn, Var *left, Var *right)
{
    if (!left || !right) return NULL;
    if (left->type->kind == TYPE_NONE && right->type->kind != TYPE_NONE) return emit_is(fn, right, left);
    if (right->type->kind == TYPE_NONE && !type_is_optional(left->type) && left->type->kind != TYPE_ANY)
        return emit_bool(fn, left->type->kind == TYPE_NONE);
    return emit_primitive(fn, "prim.is", type_simple(TYPE_BOOL), VARS(left, right));
}

static Var *optional_truth(Lowering *fn, Var *var)
{
    const Type *none, *present;
    Join join;
    if (!type_split(fn->arena, var->type, type_simple(TYPE_NONE), &none, &present, fn->err) ||
        !join_open(fn, &join, NODE_IF, VARS(emit_is(fn, var, emit_none(fn)))))
        return NULL;
    Var *no = emit_bool(fn, false);
    if (!no || !join_exit(fn, &join, no)) return NULL;
    join_enter_else(fn, &join);
    Var *truth = emit_truth(fn, emit_cast(fn, var, present));
    return truth && join_exit(fn, &join, truth) ? join_close_with_value(fn, &join, NULL) : NULL;
}

static Var *object_truth(Lowering *fn, Var *object)
{
    Var *truth;
    if (!try_method(fn, "__bool__", &object, 1, &truth)) return NULL;
    if (truth) return require(fn, truth, type_simple(TYPE_BOOL), fn->span, "the result of __bool__");
    return class_method(object->type, "__len__") ? emit_truth(fn, emit_length(fn, object)) : emit_bool(fn, true);
}

Var *emit_truth(Lowering *fn, Var *var)
{
    if (!var) return NULL;
    const Type *type = var->type;
    if (type_is_optional(type)) return optional_truth(fn, var);
    switch (type->kind) {
    case TYPE_BOOL:
        return var;
    case TYPE_NONE:
    case TYPE_TUPLE:
        return emit_bool(fn, type->count > 0);
    case TYPE_STR:
    case TYPE_LIST:
    case TYPE_DICT:
        return emit_truth(fn, emit_length(fn, var));
    case TYPE_CLASS:
    case TYPE_ENUM:
    case TYPE_DEVICE:
    case TYPE_DTYPE:
        return object_truth(fn, var);
    default:
        if (type->kind == TYPE_INT && constant_of(var)) return emit_bool(fn, constant_of(var)->i != 0);
        if (type->kind == TYPE_TENSOR || type_is_number(type)) return CALL(fn, "builtins.bool", var);
        return refuse(fn, fn->span, "%s cannot be used as a condition%s", spell(fn, type),
                      conversion_advice(type, NULL));
    }
}

static bool settle(Condition *condition, Var *truth)
{
    condition->var = truth;
    condition->known = truth ? constant_of(truth) : NULL;
    return truth;
}

/* Records what an outcome shows, if the subject is a variable. */
static bool show(Lowering *fn, Condition *condition, bool outcome, const Ast *subject, const Type *type)
{
    Local *local = subject->kind == AST_NAME ? local_find(fn, subject->text) : NULL;
    if (!local || !type) return true;
    Refinement *refinement = arena_raw(fn->arena, 1, sizeof *refinement, fn->err);
    if (!refinement) return false;
    *refinement = (Refinement){local, type};
    condition->shown[outcome] = (Refinements){refinement, 1};
    return true;
}

bool refine(Lowering *fn, const Condition *condition, bool outcome)
{
    const Refinements *shown = &condition->shown[outcome];
    for (int i = 0; i < shown->count; i++) {
        Local *local = shown->items[i].local;
        LocalState state = local->state;
        state.var = emit_cast(fn, state.var, shown->items[i].type);
        if (state.var != local->state.var && !local_set(fn, local, state)) return false;
    }
    return true;
}

static bool negate(Lowering *fn, Condition *condition)
{
    const Value *known = condition->known;
    Refinements if_false = condition->shown[false];
    condition->shown[false] = condition->shown[true];
    condition->shown[true] = if_false;
    return settle(condition, known ? emit_bool(fn, !known->i) : emit_not(fn, condition->var));
}

static bool test_type(Lowering *fn, const Ast *subject, const Type *test, Condition *condition)
{
    Var *value = test ? lower_expression(fn, subject, NULL) : NULL;
    const Type *passing, *failing;
    if (!value || !type_split(fn->arena, value->type, test, &passing, &failing, fn->err)) return false;
    bool may_mislead = !fn->view.scope->module->is_prelude && test->kind != TYPE_NONE;
    const TensorObject *object = may_mislead ? tensor_object_in(value->type) : NULL;
    if (object) return refuse(fn, fn->span, "isinstance() is not supported for %s tensors", object->adjective);
    const Type *tuple = type_member(test, TYPE_TUPLE);
    if (value->type->kind == TYPE_ANY && tuple && tuple->count == 0)
        return refuse(fn, fn->span, "test an Any for one type of tuple, as in isinstance(x, Tuple[int, int])");
    if (may_mislead && !failing && value->type->kind == TYPE_SCALAR &&
        !type_is_subtype(type_simple(TYPE_COMPLEX), test) && !CALL(fn, "prim.check_real", value))
        return false;
    if (!passing || !failing) return settle(condition, emit_bool(fn, passing));
    bool for_none = test->kind == TYPE_NONE;
    Var *truth = for_none ? emit_is(fn, value, emit_none(fn))
                          : emit_primitive(fn, "prim.isinstance", type_simple(TYPE_BOOL), &value, 1);
    if (!settle(condition, truth)) return false;
    if (!for_none) truth->node->data = passing;
    return show(fn, condition, true, subject, passing) && show(fn, condition, false, subject, failing);
}

bool is_type_test(const char *path)
{
    return names_equal(path, "builtins.isinstance") || names_equal(path, "torch.jit.isinstance") ||
           names_equal(path, "torch.is_tensor");
}

static bool lower_type_test(Lowering *fn, const char *path, const Ast *call, Condition *condition)
{
    bool for_tensor = names_equal(path, "torch.is_tensor");
    if (call->count != (for_tensor ? 1 : 2) || call->items[call->count - 1]->kind == AST_KEYWORD)
        return refuse(fn, call->span, "%s() takes a value%s, by position", external_spelling(path),
                      for_tensor ? "" : " and a type");
    const Type *test = for_tensor ? type_simple(TYPE_TENSOR) : annotation_test(fn->compiler, &fn->view, call->items[1]);
    return test_type(fn, call->items[0], test, condition);
}

/* The other side of a comparison with None, or NULL if it is no such thing. */
static const Ast *compared_with_none(const Ast *comparison)
{
    if (comparison->kind != AST_COMPARISON || comparison->count != 1) return NULL;
    const Ast *link = comparison->items[0];
    if (link->op != OPERATOR_IS && link->op != OPERATOR_IS_NOT && link->op != OPERATOR_EQUAL &&
        link->op != OPERATOR_NOT_EQUAL)
        return NULL;
    return link->value->kind == AST_NONE ? comparison->left : comparison->left->kind == AST_NONE ? link->value : NULL;
}

static bool concatenate(Lowering *fn, Refinements first, Refinements second, Refinements *both)
{
    Refinement *items = arena_raw(fn->arena, first.count + second.count, sizeof *items, fn->err);
    if (!items) return false;
    for (int i = 0; i < first.count + second.count; i++)
        items[i] = i < first.count ? first.items[i] : second.items[i - first.count];
    *both = (Refinements){items, first.count + second.count};
    return true;
}

static const Type *shown_type(Refinements shown, const Local *local)
{
    for (int i = shown.count - 1; i >= 0; i--) {
        if (shown.items[i].local == local) return shown.items[i].type;
    }
    return NULL;
}

/* What holds when one or the other does. */
static bool intersect(Lowering *fn, Refinements first, Refinements second, Refinements *either)
{
    *either = (Refinements){arena_raw(fn->arena, second.count, sizeof *either->items, fn->err), 0};
    if (!either->items) return false;
    for (int i = 0; i < second.count; i++) {
        Local *local = second.items[i].local;
        const Type *other = shown_type(first, local);
        if (!other) continue;
        either->items[either->count] =
            (Refinement){local, type_either(fn->arena, other, second.items[i].type, fn->err)};
        if (!either->items[either->count++].type) return false;
    }
    return true;
}

/* `decisive` is the value of the left side that settles the whole: false for `and`, true for `or`. */
static bool lower_short_circuit(Lowering *fn, const Ast *expression, bool decisive, Condition *condition)
{
    Condition left, right;
    if (!lower_condition(fn, expression->left, &left)) return false;
    if (left.known && left.known->i == decisive) return settle(condition, emit_bool(fn, decisive));
    if (left.known) return lower_condition(fn, expression->right, condition);
    Join join;
    if (!join_open(fn, &join, NODE_IF, &left.var, 1)) return false;
    for (int outcome = true; outcome >= false; outcome--) {
        if (!outcome) join_enter_else(fn, &join);
        if (outcome != decisive && (!refine(fn, &left, outcome) || !lower_condition(fn, expression->right, &right)))
            return false;
        Var *value = outcome == decisive ? emit_bool(fn, decisive) : right.var;
        if (!value || !join_exit(fn, &join, value)) return false;
    }
    Var *truth = join_close_with_value(fn, &join, NULL);
    if (truth && right.known && right.known->i == decisive) return settle(condition, emit_bool(fn, decisive));
    if (!settle(condition, truth)) return false;
    condition->shown[decisive] = left.shown[decisive];
    return concatenate(fn, left.shown[!decisive], right.shown[!decisive], &condition->shown[!decisive]) &&
           (right.known || intersect(fn, left.shown[decisive], right.shown[decisive], &condition->shown[decisive]));
}

static bool lower_test(Lowering *fn, const Ast *expression, Condition *condition)
{
    if (expression->kind == AST_NOT) return lower_condition(fn, expression->value, condition) && negate(fn, condition);
    if (expression->kind == AST_AND || expression->kind == AST_OR)
        return lower_short_circuit(fn, expression, expression->kind == AST_OR, condition);
    const Ast *subject = compared_with_none(expression);
    if (subject) {
        Operator op = expression->items[0]->op;
        return test_type(fn, subject, type_simple(TYPE_NONE), condition) &&
               (op == OPERATOR_IS || op == OPERATOR_EQUAL || negate(fn, condition));
    }
    const char *path = NULL;
    if (expression->kind == AST_CALL && !lower_path(fn, expression->value, &path)) return false;
    if (is_type_test(path)) return lower_type_test(fn, path, expression, condition);
    Var *value = lower_expression(fn, expression, NULL);
    if (!settle(condition, emit_truth(fn, value))) return false;
    const Type *none, *present;
    return !type_is_optional(value->type) ||
           (type_split(fn->arena, value->type, type_simple(TYPE_NONE), &none, &present, fn->err) &&
            show(fn, condition, true, expression, present));
}

bool lower_condition(Lowering *fn, const Ast *expression, Condition *condition)
{
    *condition = (Condition){0};
    if (!compiler_enter(fn->compiler, expression->span)) return false;
    Span outer = fn->span;
    fn->span = expression->span;
    bool ok = lower_test(fn, expression, condition);
    fn->span = outer;
    compiler_leave(fn->compiler, expression->span, ok);
    return ok;
}

/* `a < b < c` is `a < b and b < c`, with b evaluated once. */
static Var *lower_links(Lowering *fn, const Ast *comparison, int index, Var *left)
{
    const Ast *link = comparison->items[index];
    Var *right = left ? lower_expression(fn, link->value, NULL) : NULL;
    Var *result = emit_binary(fn, link->op, left, right);
    if (comparison->count == 1) return result;
    result = emit_truth(fn, result);
    if (index + 1 == comparison->count) return result;
    Join join;
    if (!join_open(fn, &join, NODE_IF, &result, 1) || !compiler_enter(fn->compiler, link->span)) return NULL;
    Var *rest = lower_links(fn, comparison, index + 1, right);
    compiler_leave(fn->compiler, link->span, rest);
    if (!rest || !join_exit(fn, &join, rest)) return NULL;
    join_enter_else(fn, &join);
    return join_exit(fn, &join, result) ? join_close_with_value(fn, &join, NULL) : NULL;
}

Var *lower_comparison(Lowering *fn, const Ast *comparison)
{
    Condition condition;
    if (compared_with_none(comparison)) return lower_condition(fn, comparison, &condition) ? condition.var : NULL;
    return lower_links(fn, comparison, 0, lower_expression(fn, comparison->left, NULL));
}

static bool lower_arm(Lowering *fn, Join *join, const Condition *condition, bool outcome, const Ast *arm,
                      const Type *hint)
{
    Var *value = refine(fn, condition, outcome) ? lower_expression(fn, arm, hint) : NULL;
    if (value && hint && conversion_rank(value, hint, RULES_SCRIPT) <= RANK_WIDENING)
        value = convert(fn, value, hint, RULES_SCRIPT);
    return value && join_exit(fn, join, value);
}

Var *lower_conditional(Lowering *fn, const Ast *conditional, const Type *hint)
{
    Condition condition;
    if (!lower_condition(fn, conditional->condition, &condition)) return NULL;
    if (condition.known) return lower_expression(fn, condition.known->i ? conditional->left : conditional->right, hint);
    Join join;
    if (!join_open(fn, &join, NODE_IF, &condition.var, 1) ||
        !lower_arm(fn, &join, &condition, true, conditional->left, hint))
        return NULL;
    join_enter_else(fn, &join);
    if (!lower_arm(fn, &join, &condition, false, conditional->right, hint)) return NULL;
    return join_close_with_value(fn, &join, hint);
}
