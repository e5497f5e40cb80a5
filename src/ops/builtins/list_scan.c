/* List operators that look at the items: searching, sorting and reducing. */
#include <string.h>

#include "base/memory.h"
#include "batch/rules/over_lanes.h"
#include "ops/builtins/compare.h"
#include "runtime/value/dict.h"

/* Advances `index` to the next item before `end` that equals the second argument, or else to `end` or beyond. */
static bool find_item(Call *call, size_t *index, size_t end, Error *err)
{
    for (; *index < end; ++*index) {
        bool equal;
        Value item = item_at(call->ctx, call->args[0].list, *index);
        if (!compare_equal(call->ctx, item, call->args[1], &equal, err)) return false;
        if (equal) break;
    }
    return true;
}

static bool require_item(Call *call, size_t *index, size_t end, Error *err)
{
    if (!find_item(call, index, end, err)) return false;
    if (*index < end) return true;
    value_order_dicts(call->args[1], current_example(call->ctx));
    return error_about(call->ctx, "the item is not in the list", call->args[1], err);
}

static bool contains(Call *call, Value *result, Error *err)
{
    size_t index = 0, end = call->args[0].list->count;
    return find_item(call, &index, end, err) && give(result, value_bool(index < end));
}

static bool index_of(Call *call, Value *result, Error *err)
{
    size_t length = call->args[0].list->count, index = clamp_index(call->args[2].i, length);
    size_t end = call->args[3].kind == VALUE_NONE ? length : clamp_index(call->args[3].i, length);
    return require_item(call, &index, end, err) && give(result, value_int((int64_t)index));
}

static bool count(Call *call, Value *result, Error *err)
{
    int64_t found = 0;
    for (size_t index = 0, end = call->args[0].list->count; index < end; index++) {
        if (!find_item(call, &index, end, err)) return false;
        found += index < end;
    }
    return give(result, value_int(found));
}

static bool remove_item(Call *call, Value *result, Error *err)
{
    List *list = call->args[0].list;
    size_t index = 0;
    if (!require_item(call, &index, list->count, err)) return false;
    value_release(list->items[index]);
    memmove(list->items + index, list->items + index + 1, (--list->count - index) * sizeof(Value));
    return give(result, value_none());
}

typedef struct {
    Context *ctx;
    Order precedes;
    Value *spare; /* Room for half of the items. */
} Sort;

/* Leaves a permutation of the items even if a comparison fails. */
static bool merge(const Sort *sort, Value *items, size_t middle, size_t count, Error *err)
{
    int example = current_example(sort->ctx);
    size_t left = 0, right = middle;
    bool compared = true;
    memcpy(sort->spare, items, middle * sizeof *items);
    while (left < middle && right < count) {
        Order order;
        Value earlier = value_for(sort->spare[left], example), later = value_for(items[right], example);
        compared = compare_order(sort->ctx, later, earlier, &order, err);
        if (!compared) break;
        Value *place = items + left + right - middle;
        *place = order == sort->precedes ? items[right++] : sort->spare[left++];
    }
    memcpy(items + left + right - middle, sort->spare + left, (middle - left) * sizeof *items);
    return compared;
}

static bool merge_sort(const Sort *sort, Value *items, size_t count, Error *err)
{
    size_t middle = count / 2;
    if (middle == 0) return true;
    return merge_sort(sort, items, middle, err) && merge_sort(sort, items + middle, count - middle, err) &&
           merge(sort, items, middle, count, err);
}

/* Stable in both directions, as in Python. */
static bool sort_list(Context *ctx, List *list, bool descending, Error *err)
{
    Sort sort = {ctx, descending ? ORDER_GREATER : ORDER_LESS, mem_alloc(list->count / 2, sizeof(Value), err)};
    bool sorted = sort.spare && merge_sort(&sort, list->items, list->count, err);
    mem_free(sort.spare);
    return sorted;
}

static bool sort_in_place(Call *call, Value *result, Error *err)
{
    return sort_list(call->ctx, call->args[0].list, call->args[1].i, err) && give(result, value_none());
}

static bool sorted(Call *call, Value *result, Error *err)
{
    const List *list = call->args[0].list;
    Value copy;
    if (!container_of(call->ctx, VALUE_LIST, list->items, list->count, &copy, err)) return false;
    return give_if(sort_list(call->ctx, copy.list, call->args[1].i, err), result, copy);
}

/* The first of the least or greatest items; the variant is the Order that wins. */
static bool pick_extreme(Call *call, const Value *items, size_t count, Value *result, Error *err)
{
    int example = current_example(call->ctx);
    Value best = value_for(items[0], example);
    for (size_t i = 1; i < count; i++) {
        Order order;
        Value item = value_for(items[i], example);
        if (!compare_order(call->ctx, item, best, &order, err)) return false;
        if ((int)order == call->op->variant) best = item;
    }
    return give(result, value_retain(best));
}

static bool extreme_item(Call *call, Value *result, Error *err)
{
    const List *list = call->args[0].list;
    if (list->count > 0) return pick_extreme(call, list->items, list->count, result, err);
    if (call->count > 1) return give(result, value_retain(call->args[1]));
    return error_set(err, "%s: the list is empty", call->op->variant == ORDER_LESS ? "min" : "max");
}

static bool extreme_argument(Call *call, Value *result, Error *err)
{
    return pick_extreme(call, call->args, call->count, result, err);
}

/* As in TorchScript, a float among the arguments makes the result one, and the later of two wins against NaN. */
static bool extreme_number(Call *call, Value *result, Error *err UNUSED)
{
    bool least = call->op->variant == ORDER_LESS;
    Value best = call->args[0];
    for (int i = 1; i < call->count; i++) {
        Value next = call->args[i];
        if (best.kind == VALUE_FLOAT || next.kind == VALUE_FLOAT) {
            double a = value_number(best), b = value_number(next);
            best = value_float((least ? a < b : a > b) ? a : b);
        } else if (least ? next.i < best.i : next.i > best.i) {
            best = next;
        }
    }
    return give(result, best);
}

OVER_LANES(extreme_number)

enum { FOLD_SUM, FOLD_PRODUCT };

/* Starts from the second argument, whose kind is that of the result for an empty list. */
static bool fold_numbers(Call *call, Value *result, Error *err)
{
    const List *list = call->args[0].list;
    bool is_sum = call->op->variant == FOLD_SUM;
    Value total = call->args[1];
    for (size_t i = 0; i < list->count; i++) {
        Value item = item_at(call->ctx, list, i);
        if (item.kind == VALUE_COMPLEX) return error_set(err, "complex numbers must be added or multiplied in a loop");
        if (total.kind == VALUE_FLOAT || item.kind == VALUE_FLOAT) {
            double a = value_number(total), b = value_number(item);
            total = value_float(is_sum ? a + b : a * b);
        } else {
            uint64_t a = total.i, b = item.i;
            total = value_int((int64_t)(is_sum ? a + b : a * b));
        }
    }
    return give(result, total);
}

/* The variant is the truth of an item that settles the answer: true for any, false for all. */
static bool any_or_all(Call *call, Value *result, Error *err)
{
    const List *list = call->args[0].list;
    bool decisive = call->op->variant;
    for (size_t i = 0; i < list->count; i++) {
        Value item = item_at(call->ctx, list, i);
        if (item.kind == VALUE_TENSOR && !tensor_as_number(call->ctx, item.tensor, &item, err)) return false;
        if (is_truthy(item) == decisive) return give(result, value_bool(decisive));
    }
    return give(result, value_bool(!decisive));
}

// clang-format off
#define OF_NUMBERS(name, parameters, wins) \
    {name parameters, ON_NUMBERS(extreme_number), .flags = OP_TOTAL, .variant = wins, \
     .gate = AS_GATE(wins == ORDER_LESS ? POINTWISE_lt : POINTWISE_gt)}
#define EXTREME(name, wins) \
    OF_NUMBERS(name, "(a: Scalar, b: Scalar, *rest: Scalar) -> Scalar", wins), \
    OF_NUMBERS(name, "(a: int, b: int, *rest: int) -> int", wins), \
    OF_NUMBERS(name, "(a: bool, b: bool) -> bool", wins), \
    OF_NUMBERS(name, "(a: float, b: float, *rest: float) -> float", wins), \
    OF_NUMBERS(name, "(a: float, b: int) -> float", wins), \
    OF_NUMBERS(name, "(a: int, b: float) -> float", wins), \
    OF_NUMBERS(name, "(a: float, b: Scalar) -> float", wins), \
    OF_NUMBERS(name, "(a: Scalar, b: float) -> float", wins), \
    {name "(a: str, b: str, *rest: str) -> str", .builtin = extreme_argument, .flags = OP_TOTAL, .variant = wins}, \
    {name "(a: List[T], b: List[T]) -> List[T]", .builtin = extreme_argument, .flags = OP_ALIASES | OP_STOPS_EARLY, \
     .variant = wins}, \
    {name "(items: List[T]) -> T", .builtin = extreme_item, .flags = OP_ALIASES, .variant = wins}, \
    {name "(items: List[T], *, default: T) -> T", .builtin = extreme_item, .flags = OP_ALIASES, .variant = wins}
// clang-format on

static const Op ops[] = {
    {"operator.contains(self: List[T], item: T) -> bool", .builtin = contains, .flags = OP_STOPS_EARLY,
     .id = ID_CONTAINS},
    {"operator.contains(self: List[T], item: Optional[T]) -> bool", .builtin = contains, .flags = OP_STOPS_EARLY,
     .id = ID_CONTAINS},
    {"list.index(self: List[T], item: T, start: int = 0, stop: Optional[int] = None) -> int", .builtin = index_of,
     .flags = OP_STOPS_EARLY},
    {"list.count(self: List[T], item: T) -> int", .builtin = count},
    {"list.remove(self: List[T], item: T) -> None", .builtin = remove_item, .flags = OP_WRITES},
    {"list.sort(self: List[T], reverse: bool = False) -> None", .builtin = sort_in_place, .flags = OP_WRITES},
    {"builtins.sorted(items: List[T], *, reverse: bool = False) -> List[T]", .builtin = sorted, .flags = OP_ALIASES},
    EXTREME("builtins.min", ORDER_LESS),
    EXTREME("builtins.max", ORDER_GREATER),
    {"builtins.sum(items: List[int], start: int = 0) -> int", .builtin = fold_numbers, .flags = OP_TOTAL},
    {"builtins.sum(items: List[bool], start: int = 0) -> int", .builtin = fold_numbers, .flags = OP_TOTAL},
    {"builtins.sum(items: List[float], start: float = 0.0) -> float", .builtin = fold_numbers, .flags = OP_TOTAL},
    {"builtins.sum(items: List[Scalar], start: Scalar = 0) -> Scalar", .builtin = fold_numbers, .flags = OP_TOTAL},
    {"math.prod(items: List[int], *, start: int = 1) -> int", .builtin = fold_numbers, .flags = OP_TOTAL,
     .variant = FOLD_PRODUCT},
    {"math.prod(items: List[float], *, start: float = 1.0) -> float", .builtin = fold_numbers, .flags = OP_TOTAL,
     .variant = FOLD_PRODUCT},
    {"builtins.any(items: List[T]) -> bool", .builtin = any_or_all, .flags = OP_STOPS_EARLY, .variant = true},
    {"builtins.all(items: List[T]) -> bool", .builtin = any_or_all, .flags = OP_STOPS_EARLY, .variant = false},
};
OP_FAMILY(builtin_list_scan, ops);
