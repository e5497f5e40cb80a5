#include "ops/builtins/compare.h"

#include <string.h>

#include "batch/rules/over_lanes.h"
#include "runtime/value/dict.h"

typedef struct {
    Context *ctx;
    bool needs_order; /* If not, unequal values may be reported as ORDER_NONE. */
    int depth;
} Comparison;

static bool compare(Comparison how, Value a, Value b, Order *order, Error *err);

static Order order_integers(int64_t a, int64_t b)
{
    if (a == b) return ORDER_EQUAL;
    return a < b ? ORDER_LESS : ORDER_GREATER;
}

static Order order_numbers(Value a, Value b)
{
    if (a.kind != VALUE_FLOAT && b.kind != VALUE_FLOAT) return order_integers(a.i, b.i);
    double x = value_number(a), y = value_number(b);
    if (x < y) return ORDER_LESS;
    if (x > y) return ORDER_GREATER;
    return x == y ? ORDER_EQUAL : ORDER_NONE;
}

/* UTF-8 sorts by bytes as it does by characters. */
static Order order_strings(const String *a, const String *b)
{
    int sign = memcmp(a->bytes, b->bytes, a->length < b->length ? a->length : b->length);
    return sign ? order_integers(sign, 0) : order_integers((int64_t)a->length, (int64_t)b->length);
}

static bool compare_sequences(Comparison how, const List *a, const List *b, Order *order, Error *err)
{
    *order = ORDER_NONE;
    if (!how.needs_order && a->count != b->count) return true;
    for (size_t i = 0; i < a->count && i < b->count; i++) {
        if (!compare(how, item_at(how.ctx, a, i), item_at(how.ctx, b, i), order, err)) return false;
        if (*order != ORDER_EQUAL) return true;
    }
    *order = order_integers((int64_t)a->count, (int64_t)b->count);
    return true;
}

static bool compare_dicts(Comparison how, List *a, const List *b, Order *order, Error *err)
{
    how.needs_order = false;
    *order = a->count == b->count ? ORDER_EQUAL : ORDER_NONE;
    if (*order == ORDER_EQUAL) dict_order(a);
    for (size_t i = 0; i < a->count && *order == ORDER_EQUAL; i += 2) {
        const Value *other = dict_find(b, a->items[i]);
        *order = ORDER_NONE;
        if (!other) break;
        Value theirs = value_for(*other, current_example(how.ctx));
        if (!compare(how, item_at(how.ctx, a, i + 1), theirs, order, err)) return false;
    }
    if (*order != ORDER_EQUAL) *order = ORDER_NONE;
    return true;
}

/* Inside a container, Python takes a tensor to equal itself, and otherwise needs it to be one number. */
static bool compare_tensors(Comparison how, Value a, Value b, Order *order, Error *err)
{
    *order = ORDER_EQUAL;
    if (value_identical(a, b)) return true;
    if (a.kind == VALUE_TENSOR && !tensor_as_number(how.ctx, a.tensor, &a, err)) return false;
    if (b.kind == VALUE_TENSOR && !tensor_as_number(how.ctx, b.tensor, &b, err)) return false;
    *order = order_numbers(a, b);
    return true;
}

static bool compare_objects(Comparison how, const List *a, const List *b, Order *order, Error *err)
{
    *order = a == b ? ORDER_EQUAL : ORDER_NONE;
    if (a == b || !a->type) return true;
    if (a->type->equality == EQUAL_BY_METHOD)
        return error_set(err, "%s.__eq__ is not called within a container; compare the items in a loop", a->type->name);
    how.needs_order = false;
    return a->type != b->type || a->type->equality == EQUAL_IF_SAME || compare_sequences(how, a, b, order, err);
}

static bool is_numeric(Value value)
{
    return is_number(value) || value.kind == VALUE_TENSOR;
}

/* A torch.Size is held as a list, but Python compares it as a tuple. */
static bool is_tuple(Value value)
{
    return value.kind == VALUE_TUPLE || (value.kind == VALUE_LIST && value.list->is_size);
}

static bool compare(Comparison how, Value a, Value b, Order *order, Error *err)
{
    if (++how.depth > MAX_VALUE_DEPTH) {
        return error_set(err, "cannot compare values nested more than %d deep", MAX_VALUE_DEPTH);
    }
    if (is_number(a) && is_number(b)) {
        *order = order_numbers(a, b);
    } else if (value_is_scalar(a) && value_is_scalar(b)) {
        *order = complex_equal(a, b) ? ORDER_EQUAL : ORDER_NONE;
    } else if (a.kind == VALUE_STRING && b.kind == VALUE_STRING) {
        *order = order_strings(a.string, b.string);
    } else if ((a.kind == VALUE_LIST && b.kind == VALUE_LIST) || (is_tuple(a) && is_tuple(b))) {
        return compare_sequences(how, a.list, b.list, order, err);
    } else if (is_numeric(a) && is_numeric(b)) {
        return compare_tensors(how, a, b, order, err);
    } else if (a.kind == VALUE_DICT && b.kind == VALUE_DICT) {
        if (!compare_dicts(how, a.list, b.list, order, err)) return false;
    } else if (a.kind == VALUE_OBJECT && b.kind == VALUE_OBJECT) {
        if (!compare_objects(how, a.list, b.list, order, err)) return false;
    } else {
        *order = value_identical(a, b) ? ORDER_EQUAL : ORDER_NONE;
    }
    /* Items of a sequence need no order as long as they are equal. */
    bool is_ordered = a.kind == VALUE_STRING ? b.kind == VALUE_STRING : is_number(a) && is_number(b);
    if (!how.needs_order || is_ordered || (how.depth > 1 && *order == ORDER_EQUAL)) return true;
    return error_set(err, "cannot order %s and %s", kind_name(a), kind_name(b));
}

bool compare_equal(Context *ctx, Value a, Value b, bool *equal, Error *err)
{
    if (a.kind == VALUE_STRING && b.kind == VALUE_STRING) {
        *equal = a.string->hash == b.string->hash && order_strings(a.string, b.string) == ORDER_EQUAL;
        return true;
    }
    Order order;
    if (!compare((Comparison){.ctx = ctx}, a, b, &order, err)) return false;
    *equal = order == ORDER_EQUAL;
    return true;
}

bool compare_order(Context *ctx, Value a, Value b, Order *order, Error *err)
{
    return compare((Comparison){.ctx = ctx, .needs_order = true}, a, b, order, err);
}

static bool numbers_hold(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(order_numbers(call->args[0], call->args[1]) & call->op->variant));
}

OVER_LANES(numbers_hold)

static inline bool holds_in_lane(NumberColumn a, NumberColumn b, const Cohort *active, int lane, int orders)
{
    return order_integers(column_bits(a, active, lane), column_bits(b, active, lane)) & orders;
}

/* A loop's test comes out the same for all examples on most turns, and then needs no lanes. */
static bool numbers_hold_for_all(Call *call, Value *result, Error *err)
{
    Cohort *active = call->ctx->active;
    NumberColumn a = number_column(&call->args[0], active), b = number_column(&call->args[1], active);
    if (a.kind != VALUE_INT || b.kind != VALUE_INT) return numbers_hold_over_lanes(call, result, err);
    int orders = call->op->variant, count = active->count, same = 1;
    Value first = value_bool(holds_in_lane(a, b, active, 0, orders));
    while (same < count && holds_in_lane(a, b, active, same, orders) == first.i)
        same++;
    if (same == count) return give(result, first);
    Lanes *lanes = lanes_unfilled(active, err);
    if (!lanes) return false;
    lanes->number_kind = VALUE_BOOL;
    for (int lane = 0; lane < same; lane++)
        lanes->values[lane] = first;
    for (int lane = same; lane < count; lane++)
        lanes->values[lane] = value_bool(holds_in_lane(a, b, active, lane, orders));
    return give(result, (Value){.kind = VALUE_LANES, .lanes = lanes});
}

static bool equality_holds(Call *call, Value *result, Error *err)
{
    bool equal;
    if (!compare_equal(call->ctx, call->args[0], call->args[1], &equal, err)) return false;
    return give(result, value_bool(equal == (call->op->variant == ORDER_EQUAL)));
}

static bool order_holds(Call *call, Value *result, Error *err)
{
    Order order;
    if (!compare_order(call->ctx, call->args[0], call->args[1], &order, err)) return false;
    return give(result, value_bool(order & call->op->variant));
}

static bool is_same(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(value_identical(call->args[0], call->args[1])));
}

// clang-format off
#define COMPARISON(name, function, ...) \
    {name "(a: Scalar, b: Scalar) -> bool", ON_NUMBERS(numbers_hold), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: int, b: int) -> bool", .builtin = numbers_hold, .over_lanes = numbers_hold_for_all, \
     .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: float, b: float) -> bool", ON_NUMBERS(numbers_hold), .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: str, b: str) -> bool", .builtin = function, .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: List[T], b: List[T]) -> bool", .builtin = function, .flags = OP_STOPS_EARLY, __VA_ARGS__}

/* Not for any T, since an Optional must be refined before it is ordered. */
#define ORDERING(name, ...) \
    COMPARISON(name, order_holds, __VA_ARGS__), \
    {name "(a: Tuple[T, K], b: Tuple[T, K]) -> bool", .builtin = order_holds, .flags = OP_STOPS_EARLY, \
     __VA_ARGS__}, \
    {name "(a: Tuple[T, K, V], b: Tuple[T, K, V]) -> bool", .builtin = order_holds, .flags = OP_STOPS_EARLY, \
     __VA_ARGS__}

#define EQUALITY(name, ...) \
    COMPARISON(name, equality_holds, __VA_ARGS__), \
    {name "(a: T, b: T) -> bool", .builtin = equality_holds, .flags = OP_STOPS_EARLY, __VA_ARGS__}, \
    {name "(a: device, b: device) -> bool", .builtin = equality_holds, .flags = OP_TOTAL, __VA_ARGS__}, \
    {name "(a: Optional[T], b: Optional[T]) -> bool", .builtin = equality_holds, .flags = OP_STOPS_EARLY, \
     __VA_ARGS__}
// clang-format on

static const Op ops[] = {
    EQUALITY("operator.eq", .variant = ORDER_EQUAL, .gate = AS_GATE(POINTWISE_eq)),
    EQUALITY("operator.ne", .variant = ORDER_LESS | ORDER_GREATER | ORDER_NONE, .gate = AS_GATE(POINTWISE_ne)),
    ORDERING("operator.lt", .variant = ORDER_LESS, .gate = AS_GATE(POINTWISE_lt), .id = ID_LT),
    ORDERING("operator.le", .variant = ORDER_LESS | ORDER_EQUAL, .gate = AS_GATE(POINTWISE_le)),
    ORDERING("operator.gt", .variant = ORDER_GREATER, .gate = AS_GATE(POINTWISE_gt)),
    ORDERING("operator.ge", .variant = ORDER_GREATER | ORDER_EQUAL, .gate = AS_GATE(POINTWISE_ge)),
    {"prim.is(a: Any, b: Any) -> bool", .builtin = is_same, .flags = OP_STRUCTURAL | OP_TOTAL | OP_SHOWS_LAYOUT,
     .id = ID_IS},
};
OP_FAMILY(builtin_compare, ops);
