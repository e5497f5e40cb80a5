/* List operators that move items without looking at them, and so run once for a whole batch. */
#include <string.h>

#include "base/memory.h"
#include "batch/rules/list_prefixes.h"
#include "ops/builtins/builtin.h"

static Slice whole(const List *list)
{
    return (Slice){.start = 0, .step = 1, .count = list->count};
}

static size_t slice_index(Slice slice, size_t position)
{
    return (size_t)slice.start + position * (size_t)slice.step;
}

/* The two lists may be the same. */
static bool push_slice(Context *ctx, List *to, const List *from, Slice slice, Error *err)
{
    if (!check_list_length(to->count + slice.count, 1, err)) return false;
    for (size_t i = 0; i < slice.count; i++) {
        if (!list_push(to, item_at(ctx, from, slice_index(slice, i)), err)) return false;
    }
    return true;
}

static bool push_repeats(Context *ctx, List *to, const List *from, int64_t times, Error *err)
{
    Slice all = whole(from);
    for (int64_t i = 0; i < times && all.count > 0; i++) {
        if (!push_slice(ctx, to, from, all, err)) return false;
    }
    return true;
}

static void replace_item(List *list, size_t index, Value item)
{
    Value old = list->items[index];
    list->items[index] = value_retain(item);
    value_release(old);
}

static void remove_slice(List *list, Slice slice)
{
    if (slice.count == 0) return;
    size_t first = slice_index(slice, slice.step > 0 ? 0 : slice.count - 1), kept = first;
    size_t step = slice.step > 0 ? (size_t)slice.step : -(size_t)slice.step;
    for (size_t i = 0; i < slice.count; i++) {
        size_t removed = first + i * step, next = i + 1 < slice.count ? removed + step : list->count;
        value_release(list->items[removed]);
        memmove(list->items + kept, list->items + removed + 1, (next - removed - 1) * sizeof(Value));
        kept += next - removed - 1;
    }
    list->count = kept;
}

static bool length(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_int((int64_t)call->args[0].list->count));
}

static bool get_item(Call *call, Value *result, Error *err)
{
    const List *list = call->args[0].list;
    size_t index;
    if (!wrap_index(call->args[1].i, list->count, "list", &index, err)) return false;
    return give(result, value_retain(item_at(call->ctx, list, index)));
}

static bool set_item(Call *call, Value *result, Error *err)
{
    List *list = call->args[0].list;
    size_t index;
    if (!wrap_index(call->args[1].i, list->count, "list", &index, err)) return false;
    replace_item(list, index, call->args[2]);
    return give(result, value_none());
}

static bool pop(Call *call, Value *result, Error *err)
{
    List *list = call->args[0].list;
    if (list->count == 0) return error_set(err, "cannot remove an item from an empty list");
    if (!get_item(call, result, err)) return false;
    remove_slice(list, (Slice){.start = (int64_t)clamp_index(call->args[1].i, list->count), .step = 1, .count = 1});
    return true;
}

static bool delete_item(Call *call, Value *result, Error *err)
{
    Value item;
    if (!pop(call, &item, err)) return false;
    value_release(item);
    return give(result, value_none());
}

static bool get_slice(Call *call, Value *result, Error *err)
{
    const List *list = call->args[0].list;
    Slice slice;
    Value part;
    if (!slice_resolve(call->args + 1, list->count, &slice, err)) return false;
    if (!list_new(call->ctx, VALUE_LIST, slice.count, &part, err)) return false;
    part.list->is_size = list->is_size;
    return give_if(push_slice(call->ctx, part.list, list, slice, err), result, part);
}

/* Only a slice of consecutive items may change the length. `items` is not `list`. */
static bool assign_slice(Context *ctx, List *list, Slice slice, const List *items, Error *err)
{
    if (slice.count == items->count) {
        for (size_t i = 0; i < slice.count; i++)
            replace_item(list, slice_index(slice, i), items->items[i]);
        return true;
    }
    if (slice.step != 1) {
        return error_set(err, "cannot assign %zu items to a stepped slice of %zu", items->count, slice.count);
    }
    remove_slice(list, slice);
    size_t end = list->count;
    if (!push_slice(ctx, list, items, whole(items), err)) return false;
    /* Three reversals move the new items from the end to their place. */
    reverse_items(list, slice.start, end);
    reverse_items(list, end, list->count);
    reverse_items(list, slice.start, list->count);
    return true;
}

static bool set_slice(Call *call, Value *result, Error *err)
{
    List *list = call->args[0].list;
    Slice slice;
    Value items;
    if (!slice_resolve(call->args + 1, list->count, &slice, err)) return false;
    if (!list_copy(call->ctx, call->args[4], &items, err)) return false;
    bool assigned = assign_slice(call->ctx, list, slice, items.list, err);
    value_release(items);
    return assigned && give(result, value_none());
}

static bool delete_slice(Call *call, Value *result, Error *err)
{
    Slice slice;
    if (!slice_resolve(call->args + 1, call->args[0].list->count, &slice, err)) return false;
    remove_slice(call->args[0].list, slice);
    return give(result, value_none());
}

static bool concatenate(Call *call, Value *result, Error *err)
{
    const List *a = call->args[0].list, *b = call->args[1].list;
    Value sum;
    if (!check_list_length(a->count + b->count, 1, err)) return false;
    if (!list_new(call->ctx, VALUE_LIST, a->count + b->count, &sum, err)) return false;
    sum.list->is_size = a->is_size || b->is_size;
    bool filled = push_repeats(call->ctx, sum.list, a, 1, err) && push_repeats(call->ctx, sum.list, b, 1, err);
    return give_if(filled, result, sum);
}

/* The variant says which argument is the list. */
static bool repeat(Call *call, Value *result, Error *err)
{
    const List *list = call->args[call->op->variant].list;
    int64_t times = max_i64(call->args[1 - call->op->variant].i, 0);
    Value product;
    if (!check_list_length(list->count, times, err)) return false;
    if (!list_new(call->ctx, VALUE_LIST, list->count * times, &product, err)) return false;
    product.list->is_size = list->is_size;
    return give_if(push_repeats(call->ctx, product.list, list, times, err), result, product);
}

static bool repeat_in_place(Call *call, Value *result, Error *err)
{
    List *list = call->args[0].list;
    int64_t times = max_i64(call->args[1].i, 0);
    if (times == 0) remove_slice(list, whole(list));
    if (!check_list_length(list->count, times, err)) return false;
    return push_repeats(call->ctx, list, list, times - 1, err) && give(result, value_retain(call->args[0]));
}

static bool extend(Call *call, Value *result, Error *err)
{
    return push_repeats(call->ctx, call->args[0].list, call->args[1].list, 1, err) && give(result, value_none());
}

static bool add_in_place(Call *call, Value *result, Error *err)
{
    return extend(call, result, err) && give(result, value_retain(call->args[0]));
}

static bool push_checked(List *list, Value item, Error *err)
{
    if (list->count >= MAX_LIST_LENGTH) return check_list_length(list->count + 1, 1, err);
    return list_push(list, item, err);
}

static bool append(Call *call, Value *result, Error *err)
{
    return push_checked(call->args[0].list, call->args[1], err) && give(result, value_none());
}

static bool insert(Call *call, Value *result, Error *err)
{
    List *list = call->args[0].list;
    size_t index = clamp_index(call->args[1].i, list->count);
    if (!push_checked(list, call->args[2], err)) return false;
    Value item = list->items[list->count - 1];
    memmove(list->items + index + 1, list->items + index, (list->count - 1 - index) * sizeof item);
    list->items[index] = item;
    return give(result, value_none());
}

static bool clear(Call *call, Value *result, Error *err UNUSED)
{
    remove_slice(call->args[0].list, whole(call->args[0].list));
    return give(result, value_none());
}

static bool reverse(Call *call, Value *result, Error *err UNUSED)
{
    reverse_items(call->args[0].list, 0, call->args[0].list->count);
    return give(result, value_none());
}

enum { COPY_PLAIN, COPY_AS_SIZE, COPY_REVERSED };

static bool copy(Call *call, Value *result, Error *err)
{
    const List *list = call->args[0].list;
    if (!container_of(call->ctx, VALUE_LIST, list->items, list->count, result, err)) return false;
    result->list->is_size = call->op->variant == COPY_AS_SIZE;
    if (call->op->variant == COPY_REVERSED) reverse_items(result->list, 0, list->count);
    return true;
}

#define BOUNDS "start: Optional[int], stop: Optional[int], step: Optional[int]"

static const Op ops[] = {
    {"builtins.len(self: List[T]) -> int", .builtin = length, .over_lanes = prefix_length,
     .flags = OP_STRUCTURAL | OP_TOTAL | OP_TAKES_PREFIXES, .id = ID_LEN},
    {"operator.getitem(self: List[T], index: int) -> T", .builtin = get_item, .over_lanes = prefix_item,
     .flags = OP_MOVES | OP_TAKES_PREFIXES, .id = ID_GETITEM},
    {"operator.setitem(self: List[T], index: int, value: T) -> None", .builtin = set_item, .flags = OP_EDITS,
     .ragged = ARG(2)},
    {"operator.delitem(self: List[T], index: int) -> None", .builtin = delete_item, .flags = OP_STRUCTURAL | OP_WRITES},
    {"operator.getslice(self: List[T], " BOUNDS ") -> List[T]", .builtin = get_slice, .flags = OP_MOVES},
    {"operator.setslice(self: List[T], " BOUNDS ", value: List[T]) -> None", .builtin = set_slice, .flags = OP_EDITS},
    {"operator.delslice(self: List[T], " BOUNDS ") -> None", .builtin = delete_slice,
     .flags = OP_STRUCTURAL | OP_WRITES},
    {"operator.add(a: List[T], b: List[T]) -> List[T]", .builtin = concatenate, .flags = OP_MOVES, .id = ID_ADD},
    {"operator.mul(a: List[T], b: int) -> List[T]", .builtin = repeat, .flags = OP_MOVES, .variant = 0, .id = ID_MUL},
    {"operator.mul(a: int, b: List[T]) -> List[T]", .builtin = repeat, .flags = OP_MOVES, .variant = 1, .id = ID_MUL},
    {"operator.iadd(self: List[T], other: List[T]) -> List[T]", .builtin = add_in_place, .flags = OP_EDITS},
    {"operator.imul(self: List[T], times: int) -> List[T]", .builtin = repeat_in_place, .flags = OP_EDITS},
    {"list.append(self: List[T], item: T) -> None", .builtin = append, .over_lanes = prefix_append,
     .flags = OP_EDITS | OP_TAKES_PREFIXES, .ragged = ARG(1)},
    {"list.insert(self: List[T], index: int, item: T) -> None", .builtin = insert, .flags = OP_EDITS, .ragged = ARG(2)},
    {"list.extend(self: List[T], other: List[T]) -> None", .builtin = extend, .flags = OP_EDITS},
    {"list.pop(self: List[T], index: int = -1) -> T", .builtin = pop, .flags = OP_EDITS},
    {"list.clear(self: List[T]) -> None", .builtin = clear, .flags = OP_STRUCTURAL | OP_WRITES},
    {"list.reverse(self: List[T]) -> None", .builtin = reverse, .flags = OP_STRUCTURAL | OP_WRITES},
    {"list.copy(self: List[T]) -> List[T]", .builtin = copy, .flags = OP_MOVES | OP_TOTAL},
    {"builtins.list(items: List[T]) -> List[T]", .builtin = copy, .flags = OP_MOVES | OP_TOTAL},
    {"builtins.reversed(items: List[T]) -> List[T]", .builtin = copy, .flags = OP_MOVES | OP_TOTAL,
     .variant = COPY_REVERSED},
    {"prim.tuple_to_list(self: Any) -> Any", .builtin = copy, .flags = OP_MOVES | OP_TOTAL, .id = ID_TUPLE_TO_LIST},
    {"prim.size(sizes: List[int]) -> List[int]", .builtin = copy, .flags = OP_STRUCTURAL | OP_TOTAL,
     .variant = COPY_AS_SIZE},
    {"torch.Size(sizes: List[int]) -> List[int]", .builtin = copy, .flags = OP_STRUCTURAL | OP_TOTAL,
     .variant = COPY_AS_SIZE},
};
OP_FAMILY(builtin_list, ops);
