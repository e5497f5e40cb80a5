/* Python's operators. Those of numbers, strings, tensors and variables are tsi's; any other is a class's method. */
#include <string.h>

#include "import/python/evaluator.h"

static const char *const method_names[] = {
#define OPERATOR(id, symbol, name, tensor_name, method) [OPERATOR_##id] = (method),
#include "frontend/syntax/operators.def"
};

static bool is_value(const Object *object)
{
    return object->kind == OBJECT_VALUE || (object->kind == OBJECT_VAR && !is_record(object));
}

static TypeKind kind_of(Evaluator *e, Object *object)
{
    return is_value(object) ? type_of(e, object)->kind : TYPE_CLASS;
}

/* Leaves NULL if the class has no such method, or it declines. */
static bool try_method_of(Evaluator *e, const char *prefix, Operator op, Object **operands, int count, Object **result)
{
    char name[sizeof "__rfloordiv__"] = "__";
    strcat(strcat(strcat(name, prefix), method_names[op]), "__"); // NOLINT: no name is longer.
    if (!call_special(e, name, operands, count, result)) return false;
    if (*result == builtin(e, "NotImplemented")) *result = NULL;
    return true;
}

static Object *unary_narrowed(Evaluator *e, Object **operands, int count, const void *data)
{
    Operator op = *(const Operator *)data;
    Object *result;
    if (!try_method_of(e, "", op, operands, count, &result)) return NULL;
    Operation operation;
    if (result || !operation_begin(e, &operation, operands, 1, true)) return result;
    return operation_end(e, &operation, emit_unary(&e->fn, op, var_of(e, operands[0])));
}

Object *apply_unary(Evaluator *e, Operator op, Object *operand)
{
    return with_narrowed(e, &operand, 1, 1, unary_narrowed, &op);
}

static Operator mirrored(Operator op)
{
    static const Operator mirrors[] = {[OPERATOR_LESS] = OPERATOR_GREATER,
                                       [OPERATOR_GREATER] = OPERATOR_LESS,
                                       [OPERATOR_LESS_EQUAL] = OPERATOR_GREATER_EQUAL,
                                       [OPERATOR_GREATER_EQUAL] = OPERATOR_LESS_EQUAL};
    return op >= OPERATOR_LESS && op <= OPERATOR_GREATER_EQUAL ? mirrors[op] : op;
}

static bool try_methods(Evaluator *e, Operator op, Object *left, Object *right, Object **result)
{
    if (op == OPERATOR_IN) {
        if (!try_method_of(e, "", op, OBJECTS(right, left), result)) return false;
        if (!*result && !is_value(right)) *result = call_with(e, builtin(e, "_is_among"), OBJECTS(left, right));
        return *result ? (*result = truth_of(e, *result)) != NULL : is_value(right);
    }
    if (!try_method_of(e, "", op, OBJECTS(left, right), result)) return false;
    if (!*result && !try_method_of(e, op >= OPERATOR_EQUAL ? "" : "r", mirrored(op), OBJECTS(right, left), result))
        return false;
    if (*result || op != OPERATOR_NOT_EQUAL || (is_value(left) && is_value(right))) return true;
    return (*result = negation_of(e, apply_binary(e, OPERATOR_EQUAL, left, right)));
}

static bool is_integer(Evaluator *e, Object *object)
{
    return kind_of(e, object) == TYPE_INT || kind_of(e, object) == TYPE_BOOL;
}

static bool is_numeric(TypeKind kind)
{
    return kind == TYPE_BOOL || kind == TYPE_INT || kind == TYPE_FLOAT || kind == TYPE_COMPLEX || kind == TYPE_SCALAR ||
           kind == TYPE_TENSOR;
}

static bool may_be_equal(Evaluator *e, Object *left, Object *right)
{
    TypeKind a = kind_of(e, left), b = kind_of(e, right);
    return a != TYPE_CLASS && (a == b || (is_numeric(a) && is_numeric(b)));
}

/* Whether it equals another such object only by being the same. */
static bool is_atom(const Object *object)
{
    bool is_int = object_is(object, VALUE_INT) && !is_scalar(object);
    return is_int || object_is(object, VALUE_STRING) || object_is(object, VALUE_NONE);
}

static bool is_tuple_of_atoms(const Object *object)
{
    for (int i = 0; object->kind == OBJECT_TUPLE && i < object->count; i++) {
        if (!is_atom(item_of(object, i))) return false;
    }
    return object->kind == OBJECT_TUPLE && !object->class;
}

static bool have_same_items(const Object *left, const Object *right)
{
    for (int i = 0; left->count == right->count && i < left->count; i++) {
        if (!objects_same(item_of(left, i), item_of(right, i))) return false;
    }
    return left->count == right->count;
}

static Object *search_quickly(Evaluator *e, Object *atom, const Object *among)
{
    int position = -1;
    if (is_tuple_of_atoms(among)) {
        for (int i = 0; position < 0 && i < among->count; i++)
            position = objects_same(atom, item_of(among, i)) ? i : -1;
    } else if (!among->is_dict || among->class || among->kind != OBJECT_CONTAINER ||
               !has_items(among->contents.value) || !dict_position(e, among->contents.value, atom, &position)) {
        return NULL;
    }
    return object_bool(e, position >= 0);
}

/* Loading a model does little else, so these skip the library and the lowering. NULL for any other. */
static Object *count_quickly(Evaluator *e, Operator op, Object *left, const Object *right)
{
    if (op == OPERATOR_IN) return is_atom(left) ? search_quickly(e, left, right) : NULL;
    if (op == OPERATOR_EQUAL || op == OPERATOR_NOT_EQUAL) {
        bool wanted = op == OPERATOR_EQUAL;
        if (is_atom(left) && is_atom(right)) return object_bool(e, objects_same(left, right) == wanted);
        if (!is_tuple_of_atoms(left) || !is_tuple_of_atoms(right)) return NULL;
        return object_bool(e, have_same_items(left, right) == wanted);
    }
    if (!object_is(left, VALUE_INT) || !object_is(right, VALUE_INT) || is_scalar(left) || is_scalar(right)) return NULL;
    if (op == OPERATOR_LESS) return object_bool(e, left->value.i < right->value.i);
    int64_t sum;
    return op == OPERATOR_ADD && !__builtin_add_overflow(left->value.i, right->value.i, &sum) ? object_int(e, sum)
                                                                                              : NULL;
}

static bool is_small(const Object *number)
{
    enum { SMALL = 1 << 20 };
    return number->kind == OBJECT_VALUE && number->value.i > -SMALL && number->value.i < SMALL;
}

/* Python's ints have no bounds, so one that passes 64 bits must not wrap. Sizes and counting never get there. */
static bool check_overflow(Evaluator *e, Operator op, Object **operands, Object *result)
{
    TypeKind kind = kind_of(e, result);
    if ((kind != TYPE_INT && kind != TYPE_SCALAR) || !e->frame->module->file || e->frame->is_script) return true;
    bool is_modest[] = {operands[0]->is_size || is_small(operands[0]), operands[1]->is_size || is_small(operands[1])};
    bool is_sum = op == OPERATOR_ADD || op == OPERATOR_SUBTRACT, is_shift = op == OPERATOR_SHIFT_LEFT;
    if (!is_shift && op != OPERATOR_POWER && is_modest[0] && is_modest[1]) return (result->is_size = true);
    if (is_sum ? is_modest[0] || is_modest[1] : op != OPERATOR_MULTIPLY && !is_shift) return true;
    const char *check = is_shift             ? "_check_shift"
                        : !is_sum            ? "_check_product"
                        : op == OPERATOR_ADD ? "_check_sum"
                                             : "_check_difference";
    return call_library_with(e, check, OBJECTS(operands[0], operands[1], result));
}

/* Arithmetic on a list from JSON is that of a tensor. Lists may be compared, and those of ints joined. */
static void suspect_arithmetic(Evaluator *e, Operator op, Object **operands)
{
    bool is_guess[] = {is_guessed_list(e, operands[0]), is_guessed_list(e, operands[1])};
    if (op == OPERATOR_IN || (!is_guess[0] && !is_guess[1])) return;
    const Type *other = type_of(e, operands[is_guess[0]]);
    if (!other || other->kind == TYPE_NONE) return;
    bool has_floats = other->kind == TYPE_LIST && (type_holds(other, TYPE_FLOAT) || type_holds(other, TYPE_SCALAR));
    bool is_of_lists = other->kind == TYPE_LIST || other->kind == TYPE_TUPLE;
    if (is_of_lists && !(is_guess[0] && is_guess[1] && has_floats && op == OPERATOR_ADD) &&
        (op == OPERATOR_ADD || op >= OPERATOR_EQUAL))
        return;
    used_as_tensors(e, operands, 2);
}

static bool keeps_undrawn(const Evaluator *e, Operator op, Object *tensor, const Object *number)
{
    bool is_affine = op == OPERATOR_ADD || op == OPERATOR_SUBTRACT || op == OPERATOR_MULTIPLY || op == OPERATOR_DIVIDE;
    return e->is_loading && is_affine && is_undrawn_with_number(tensor, number);
}

static Object *binary_narrowed(Evaluator *e, Object **operands, int count, const void *data)
{
    Operator op = *(const Operator *)data;
    Object *left = operands[0], *right = operands[1], *result = count_quickly(e, op, left, right);
    if (!result) suspect_arithmetic(e, op, operands);
    if (!result && !try_methods(e, op, left, right, &result)) return NULL;
    if (result) return result;
    if (keeps_undrawn(e, op, left, right)) return tensor_undrawn_like(e, left);
    if (keeps_undrawn(e, op, right, left)) return tensor_undrawn_like(e, right);
    if ((op == OPERATOR_EQUAL || op == OPERATOR_NOT_EQUAL) && !may_be_equal(e, left, right))
        return apply_binary(e, op == OPERATOR_EQUAL ? OPERATOR_IS : OPERATOR_IS_NOT, left, right);
    if (op == OPERATOR_POWER && is_integer(e, left) && is_integer(e, right) && !e->frame->is_script)
        return call_with(e, builtin(e, "_integer_power"), operands, count);
    bool is_of_numbers = is_value(left) && is_value(right) && type_is_plain_number(type_of(e, left)) &&
                         type_is_plain_number(type_of(e, right));
    if (op == OPERATOR_DIVIDE && is_of_numbers && !e->frame->is_script &&
        !call_library_with(e, "_check_divisor", &right, 1))
        return NULL;
    Operation operation;
    if (!operation_begin(e, &operation, operands, count, true)) return NULL;
    Var *first = var_of(e, left);
    result = operation_end(e, &operation, first ? emit_binary(&e->fn, op, first, var_of(e, right)) : NULL);
    return result && check_overflow(e, op, operands, result) ? result : NULL;
}

static bool may_be_same(const Type *a, const Type *b)
{
    bool is_open = a->kind == TYPE_UNION || a->kind == TYPE_ANY || b->kind == TYPE_UNION || b->kind == TYPE_ANY;
    return is_open || types_of_a_kind(a, b);
}

static Object *identity_narrowed(Evaluator *e, Object **operands, int count, const void *data)
{
    (void)count, (void)data;
    Object *left = operands[0], *right = operands[1];
    for (int i = 0; i < 2; i++) {
        bool is_numpy = is_scalar(operands[i]) && class_find(operands[i]->class, NULL, "_torch");
        if (is_numpy && !is_scalar(operands[!i])) return object_bool(e, false);
    }
    bool is_open = (left->kind == OBJECT_VAR || right->kind == OBJECT_VAR) && left->kind <= OBJECT_VAR &&
                   right->kind <= OBJECT_VAR;
    if (!is_open || objects_same(left, right)) return object_bool(e, objects_same(left, right));
    if (!may_be_same(type_of(e, left), type_of(e, right))) return object_bool(e, false);
    Var *first = var_of(e, left);
    return first ? object_of_var(e, emit_is(&e->fn, first, var_of(e, right))) : NULL;
}

Object *apply_binary(Evaluator *e, Operator op, Object *left, Object *right)
{
    if (!left || !right) return NULL;
    if (op == OPERATOR_IS_NOT || op == OPERATOR_NOT_IN)
        return negation_of(e, apply_binary(e, op == OPERATOR_IS_NOT ? OPERATOR_IS : OPERATOR_IN, left, right));
    if (op != OPERATOR_IS) return with_narrowed(e, OBJECTS(left, right), 2, binary_narrowed, &op);
    bool has_choice = left->kind == OBJECT_CHOICE || right->kind == OBJECT_CHOICE;
    return with_narrowed(e, OBJECTS(left, right), has_choice ? 2 : 0, identity_narrowed, NULL);
}

static Object *augmented_narrowed(Evaluator *e, Object **operands, int count, const void *data)
{
    Operator op = *(const Operator *)data;
    Object *result;
    suspect_arithmetic(e, op, operands);
    if (!try_method_of(e, "i", op, operands, count, &result)) return NULL;
    if (result) return result;
    if (keeps_undrawn(e, op, operands[0], operands[1])) return operands[0];
    if (kind_of(e, operands[0]) != TYPE_TENSOR) return apply_binary(e, op, operands[0], operands[1]);
    Operation operation;
    operands[1] = with_tensors_for_arrays(e, operands[1]);
    if (!operation_begin(e, &operation, operands, count, false)) return NULL;
    Var *first = var_of(e, operands[0]);
    result = operation_end(e, &operation, first ? emit_augmented(&e->fn, op, first, var_of(e, operands[1])) : NULL);
    return result && op != OPERATOR_MATMUL && operands[0]->kind == OBJECT_VALUE ? operands[0] : result;
}

Object *apply_augmented(Evaluator *e, Operator op, Object *left, Object *right)
{
    return with_narrowed(e, OBJECTS(left, right), 2, augmented_narrowed, &op);
}

static Object *truth_narrowed(Evaluator *e, Object **operands, int count, const void *data)
{
    (void)data;
    Object *object = operands[0], *result;
    if (object_is(object, VALUE_BOOL)) return object;
    if (!call_special(e, "__bool__", operands, count, &result)) return NULL;
    if (result) return truth_of(e, result);
    if (!is_value(object)) {
        bool has_length = class_find(class_of_object(e, object), NULL, "__len__");
        return has_length ? truth_of(e, length_of(e, object)) : object_bool(e, true);
    }
    Operation operation;
    if (!operation_begin(e, &operation, operands, count, true)) return NULL;
    return operation_end(e, &operation, emit_truth(&e->fn, var_of(e, object)));
}

Object *truth_of(Evaluator *e, Object *object)
{
    return with_narrowed(e, &object, 1, 1, truth_narrowed, NULL);
}

Object *negation_of(Evaluator *e, Object *object)
{
    Object *truth = truth_of(e, object);
    if (!truth) return NULL;
    return truth->kind == OBJECT_VALUE ? object_bool(e, !truth->value.i)
                                       : object_of_var(e, emit_not(&e->fn, truth->var));
}

static Object *length_narrowed(Evaluator *e, Object **operands, int count, const void *data)
{
    (void)data;
    Object *object = operands[0], *result;
    if (!call_special(e, "__len__", operands, count, &result)) return NULL;
    if (result) return result;
    used_as_sequence(e, object);
    if (object_is(object, VALUE_TENSOR)) return call_library_with(e, "Tensor.size", OBJECTS(object, object_int(e, 0)));
    if (kind_of(e, object) != TYPE_TENSOR && kind_of(e, object) != TYPE_STR)
        return raise_error(e, "TypeError", "'%s' object has no len()", class_name_of(e, object));
    return call_library_with(e, "builtins.len", operands, count);
}

Object *length_of(Evaluator *e, Object *object)
{
    Object *length = with_narrowed(e, &object, 1, 1, length_narrowed, NULL);
    if (length && length->kind == OBJECT_VAR) length->is_size = true;
    return length;
}
