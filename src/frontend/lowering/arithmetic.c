/* arithmetic.c: Python's operators. Each is a class's method, a tensor operator, or one from `operator`. */
#include "frontend/lowering/lowering.h"

typedef struct {
    const char *symbol, *name, *tensor_name, *method;
} OperatorNames;

static const OperatorNames operators[] = {
#define OPERATOR(id, symbol, name, tensor_name, method) [OPERATOR_##id] = {symbol, name, tensor_name, method},
#include "frontend/syntax/operators.def"
};

static const char *spelled(Lowering *fn, const char *prefix, const char *name, const char *suffix)
{
    return names_format(fn->arena, fn->err, "%s%s%s", prefix, name, suffix);
}

Var *emit_unary(Lowering *fn, Operator op, Var *operand)
{
    operand = gradient_as_tensor(fn, operand);
    if (!operand) return NULL;
    const OperatorNames *names = &operators[op];
    const Value *constant = op == OPERATOR_NEGATE ? constant_of(operand) : NULL;
    if (constant && constant->kind == VALUE_FLOAT) return emit_constant(fn, operand->type, value_float(-constant->f));
    if (constant && constant->kind == VALUE_INT) return emit_int(fn, (int64_t)(0 - (uint64_t)constant->i));
    if (operand->type->kind == TYPE_TENSOR) return CALL(fn, spelled(fn, "torch.", names->tensor_name, ""), operand);
    Var *result;
    if (!try_method(fn, spelled(fn, "__", names->method, "__"), &operand, 1, &result)) return NULL;
    if (!result && !try_operator(fn, spelled(fn, "operator.", names->name, ""), &operand, 1, &result)) return NULL;
    if (result) return result;
    return refuse(fn, fn->span, "unary '%s' does not apply to %s%s", names->symbol, spell(fn, operand->type),
                  conversion_advice(operand->type, NULL));
}

static bool is_operand(const Type *type)
{
    const Type *members[] = {type_simple(TYPE_TENSOR), type_simple(TYPE_SCALAR)};
    return type_is_subtype(type, &(Type){.kind = TYPE_UNION, .count = 2, .items = members});
}

static bool is_tensor_operation(const Var *left, const Var *right)
{
    return (left->type->kind == TYPE_TENSOR || right->type->kind == TYPE_TENSOR) && is_operand(left->type) &&
           is_operand(right->type);
}

/* The comparison that gives the same answer with its operands swapped. */
static Operator mirrored(Operator op)
{
    switch (op) {
    case OPERATOR_LESS:
        return OPERATOR_GREATER;
    case OPERATOR_GREATER:
        return OPERATOR_LESS;
    case OPERATOR_LESS_EQUAL:
        return OPERATOR_GREATER_EQUAL;
    case OPERATOR_GREATER_EQUAL:
        return OPERATOR_LESS_EQUAL;
    default:
        return op;
    }
}

static bool try_methods(Lowering *fn, Operator op, Var *left, Var *right, Var **result)
{
    *result = NULL;
    if (!class_of(left->type) && !class_of(right->type)) return true;
    if (!try_method(fn, spelled(fn, "__", operators[op].method, "__"), VARS(left, right), result)) return false;
    if (*result) return true;
    const char *reflected = spelled(fn, op >= OPERATOR_EQUAL ? "__" : "__r", operators[mirrored(op)].method, "__");
    if (!try_method(fn, reflected, VARS(right, left), result)) return false;
    if (*result || op != OPERATOR_NOT_EQUAL || !class_method(left->type, "__eq__")) return true;
    if (try_method(fn, "__eq__", VARS(left, right), result)) *result = emit_not(fn, emit_truth(fn, *result));
    return *result;
}

/* The lengths of tuples are static, so joining and repeating them is the compiler's work. */
static bool try_tuples(Lowering *fn, Operator op, Var *left, Var *right, Var **result)
{
    const Value *times = op == OPERATOR_MULTIPLY && right->type->kind == TYPE_INT ? constant_of(right) : NULL;
    bool joins = op == OPERATOR_ADD && right->type->kind == TYPE_TUPLE;
    if (left->type->kind != TYPE_TUPLE || (!times && !joins)) return true;
    if (times && times->i > MAX_TYPE_PARTS)
        return refuse(fn, fn->span, "a tuple may have at most %d items", MAX_TYPE_PARTS);
    Vars items = {0};
    for (int64_t i = 0; i < (times ? times->i : 1); i++) {
        if (!vars_push_fields(fn, &items, left)) return false;
    }
    if (joins && !vars_push_fields(fn, &items, right)) return false;
    *result = emit_tuple(fn, items.items, items.count);
    return *result;
}

static Var *report_operands(Lowering *fn, Operator op, const Type *left, const Type *right)
{
    const char *advice = conversion_advice(left, NULL);
    if (!advice[0]) advice = conversion_advice(right, NULL);
    if (!advice[0] && op == OPERATOR_ADD && (left->kind == TYPE_STR || right->kind == TYPE_STR))
        advice = "; use str() or an f-string";
    return refuse(fn, fn->span, "'%s' does not apply to %s and %s%s", operators[op].symbol, spell(fn, left),
                  spell(fn, right), advice);
}

static Var *emit_membership(Lowering *fn, Var *item, Var *container)
{
    Var *result;
    if (!try_method(fn, "__contains__", VARS(container, item), &result)) return NULL;
    if (result) return emit_truth(fn, result);
    if (container->type->kind == TYPE_TENSOR && is_operand(item->type))
        return emit_truth(fn, CALL(fn, "Tensor.any", CALL(fn, "torch.eq", container, item)));
    const Node *keys = fresh_from(container, ID_DICT_KEYS);
    if (keys) container = keys->inputs[0];
    if (!try_operator(fn, "operator.contains", VARS(container, item), &result)) return NULL;
    return result ? result : report_operands(fn, OPERATOR_IN, item->type, container->type);
}

/* `x.shape == (2, 3)` holds in Python, where a shape is a tuple. */
static Var *like(Lowering *fn, Var *var, const Var *other)
{
    bool converts = var->type->kind == TYPE_TUPLE && other->type->kind == TYPE_LIST &&
                    conversion_rank(var, other->type, RULES_SCRIPT) <= RANK_WIDENING;
    return converts ? convert(fn, var, other->type, RULES_SCRIPT) : var;
}

Var *emit_binary(Lowering *fn, Operator op, Var *left, Var *right)
{
    if (!left || !right) return NULL;
    if (op == OPERATOR_IS) return emit_is(fn, left, right);
    if (op == OPERATOR_IS_NOT) return emit_not(fn, emit_is(fn, left, right));
    if (op == OPERATOR_IN) return emit_membership(fn, left, right);
    if (op == OPERATOR_NOT_IN) return emit_not(fn, emit_membership(fn, left, right));
    left = gradient_as_tensor(fn, left);
    right = left ? gradient_as_tensor(fn, right) : NULL;
    if (!right) return NULL;
    if (is_tensor_operation(left, right))
        return CALL(fn, spelled(fn, "torch.", operators[op].tensor_name, ""), left, right);
    Var *result;
    if (!try_methods(fn, op, left, right, &result) || (!result && !try_tuples(fn, op, left, right, &result)))
        return NULL;
    if (result) return result;
    left = like(fn, left, right);
    right = left ? like(fn, right, left) : NULL;
    if (!right || !try_operator(fn, spelled(fn, "operator.", operators[op].name, ""), VARS(left, right), &result))
        return NULL;
    return result ? result : report_operands(fn, op, left->type, right->type);
}

Var *emit_augmented(Lowering *fn, Operator op, Var *left, Var *right)
{
    left = gradient_as_tensor(fn, left);
    right = left ? gradient_as_tensor(fn, right) : NULL;
    if (!left || !right) return NULL;
    const OperatorNames *names = &operators[op];
    if (left->type->kind == TYPE_TENSOR && is_operand(right->type) && op != OPERATOR_MATMUL)
        return CALL(fn, spelled(fn, "Tensor.", names->tensor_name, "_"), left, right);
    if (left->type->kind == TYPE_DICT && op == OPERATOR_BIT_OR)
        return CALL(fn, "dict.update", left, right) ? left : NULL;
    Var *result;
    if (!try_method(fn, spelled(fn, "__i", names->method, "__"), VARS(left, right), &result)) return NULL;
    if (left->type->kind == TYPE_LIST &&
        !try_operator(fn, spelled(fn, "operator.i", names->name, ""), VARS(left, right), &result))
        return NULL;
    return result ? result : emit_binary(fn, op, left, right);
}

static bool is_special_name(const char *name, const char *prefix, Operator op)
{
    const char *rest = names_after(name, prefix);
    return rest && operators[op].tensor_name && names_equal(names_after(rest, operators[op].method), "__");
}

bool lower_special_method(Lowering *fn, Var *self, const Ast *call, Var **result)
{
    const char *name = call->value->text;
    *result = NULL;
    for (Operator op = 0; op < OPERATOR_IN; op++) {
        bool plain = is_special_name(name, "__", op), reflected = is_special_name(name, "__r", op);
        bool updates = is_special_name(name, "__i", op);
        if (!plain && (op >= OPERATOR_NEGATE || (!reflected && !updates))) continue;
        bool is_unary = op >= OPERATOR_NEGATE && op <= OPERATOR_INVERT;
        if (call->count != !is_unary || (!is_unary && call->items[0]->kind == AST_KEYWORD))
            return refuse(fn, call->span, "%s() takes %s", name, is_unary ? "no arguments" : "one plain argument");
        if (is_unary) return (*result = emit_unary(fn, op, self));
        Var *other = lower_expression(fn, call->items[0], NULL);
        if (updates) return (*result = emit_augmented(fn, op, self, other));
        return (*result = reflected ? emit_binary(fn, op, other, self) : emit_binary(fn, op, self, other));
    }
    return true;
}
