/* Dict operators. They look at keys, which never vary within a dict, and only move values. */
#include "ops/builtins/builtin.h"
#include "runtime/value/dict.h"

static Value seen(const Call *call, const Value *place)
{
    return value_retain(value_for(*place, current_example(call->ctx)));
}

/* For a key that is absent: the third argument if there is one, else an error. */
static bool give_default(Call *call, Value *result, Error *err)
{
    if (call->count > 2) return give(result, value_retain(call->args[2]));
    return error_about(call->ctx, "KeyError", call->args[1], err);
}

static bool construct(Call *call, Value *result, Error *err)
{
    Value dict;
    if (!list_new(call->ctx, VALUE_DICT, call->count, &dict, err)) return false;
    bool filled = true;
    for (int i = 0; filled && i + 1 < call->count; i += 2)
        filled = dict_set(dict.list, call->args[i], call->args[i + 1], err);
    return give_if(filled, result, dict);
}

static bool from_pairs(Call *call, Value *result, Error *err)
{
    const List *pairs = call->args[0].list;
    Value dict;
    if (!list_new(call->ctx, VALUE_DICT, 2 * pairs->count, &dict, err)) return false;
    bool filled = true;
    for (size_t i = 0; filled && i < pairs->count; i++) {
        const List *pair = item_at(call->ctx, pairs, i).list;
        filled = dict_set(dict.list, item_at(call->ctx, pair, 0), item_at(call->ctx, pair, 1), err);
    }
    return give_if(filled, result, dict);
}

static bool length(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_int((int64_t)dict_length(call->args[0].list)));
}

static bool contains(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(dict_find(call->args[0].list, call->args[1]) != NULL));
}

static bool get_item(Call *call, Value *result, Error *err)
{
    const Value *place = dict_find(call->args[0].list, call->args[1]);
    return place ? give(result, seen(call, place)) : give_default(call, result, err);
}

static bool set_item(Call *call, Value *result, Error *err)
{
    return dict_set(call->args[0].list, call->args[1], call->args[2], err) && give(result, value_none());
}

static bool set_default(Call *call, Value *result, Error *err)
{
    const Value *place = dict_find(call->args[0].list, call->args[1]);
    return place ? give(result, seen(call, place)) : set_item(call, result, err) && give_default(call, result, err);
}

static void remove_entry(Call *call, Value *place)
{
    if (dict_remove(call->args[0].list, place)) call->ctx->has_shuffled = true;
}

static bool pop(Call *call, Value *result, Error *err)
{
    Value *place = dict_find(call->args[0].list, call->args[1]);
    if (!place) return give_default(call, result, err);
    *result = seen(call, place);
    remove_entry(call, place);
    return true;
}

static bool delete_item(Call *call, Value *result, Error *err)
{
    Value value = value_none();
    if (!pop(call, &value, err)) return false;
    value_release(value);
    return give(result, value_none());
}

/* TorchScript takes the oldest entry, where Python takes the newest. */
static bool pop_item(Call *call, Value *result, Error *err)
{
    List *dict = call->args[0].list;
    if (dict->count == 0) return error_set(err, "popitem: the dict is empty");
    Value *oldest = dict_entry(dict, 0);
    if (!container_of(call->ctx, VALUE_TUPLE, oldest, 2, result, err)) return false;
    remove_entry(call, oldest + 1);
    return true;
}

static bool clear(Call *call, Value *result, Error *err UNUSED)
{
    dict_clear(call->args[0].list);
    return give(result, value_none());
}

static bool set_all(Context *ctx, List *dict, List *other, Error *err)
{
    dict_order(other);
    for (size_t i = 0; i < other->count; i += 2) {
        if (!dict_set(dict, other->items[i], item_at(ctx, other, i + 1), err)) return false;
    }
    return true;
}

static bool update(Call *call, Value *result, Error *err)
{
    return set_all(call->ctx, call->args[0].list, call->args[1].list, err) && give(result, value_none());
}

static bool copy(Call *call, Value *result, Error *err)
{
    return list_copy(call->ctx, call->args[0], result, err);
}

static bool join(Call *call, Value *result, Error *err)
{
    Value joined;
    return copy(call, &joined, err) &&
           give_if(set_all(call->ctx, joined.list, call->args[1].list, err), result, joined);
}

/* The first two are also offsets within an entry. */
enum { PART_KEY, PART_VALUE, PART_BOTH };

static bool entry_part(Call *call, size_t entry, Value *part, Error *err)
{
    const Value *items = dict_entry(call->args[0].list, entry);
    if (call->op->variant == PART_BOTH) return container_of(call->ctx, VALUE_TUPLE, items, 2, part, err);
    return give(part, seen(call, items + call->op->variant));
}

static bool part_at(Call *call, Value *result, Error *err)
{
    size_t entry = call->args[1].i;
    if (entry >= dict_length(call->args[0].list)) return error_set(err, "the dict changed size during iteration");
    return entry_part(call, entry, result, err);
}

/* As an item of the list that all_parts would make. */
static bool listed_part(Call *call, Value *result, Error *err)
{
    size_t entry;
    return wrap_index(call->args[1].i, dict_length(call->args[0].list), "list", &entry, err) &&
           entry_part(call, entry, result, err);
}

static bool all_parts(Call *call, Value *result, Error *err)
{
    size_t count = dict_length(call->args[0].list);
    Value parts, part;
    dict_order(call->args[0].list);
    if (!list_new(call->ctx, VALUE_LIST, count, &parts, err)) return false;
    bool filled = true;
    for (size_t entry = 0; filled && entry < count; entry++)
        filled = entry_part(call, entry, &part, err) && push_owned(parts.list, part, err);
    return give_if(filled, result, parts);
}

/* The last bit would stand for keys too. */
#define ODD_ARGS 0x2AAAAAAAu

enum { OP_LOOKS_UP = OP_MOVES | OP_TOTAL };

static const Op ops[] = {
    {"prim.dict(*keys_and_values: Any) -> Any", .builtin = construct, .flags = OP_LOOKS_UP, .ragged = ODD_ARGS,
     .id = ID_DICT},
    {"prim.dict_key(self: Dict[K, V], position: int) -> K", .builtin = part_at, .flags = OP_MOVES, .variant = PART_KEY},
    {"prim.dict_value(self: Dict[K, V], position: int) -> V", .builtin = part_at, .flags = OP_MOVES,
     .variant = PART_VALUE},
    {"prim.listed_key(self: Dict[K, V], index: int) -> K", .builtin = listed_part, .flags = OP_MOVES,
     .variant = PART_KEY, .id = ID_LISTED_KEY},
    {"prim.listed_value(self: Dict[K, V], index: int) -> V", .builtin = listed_part, .flags = OP_MOVES,
     .variant = PART_VALUE, .id = ID_LISTED_VALUE},
    {"prim.listed_item(self: Dict[K, V], index: int) -> Tuple[K, V]", .builtin = listed_part, .flags = OP_MOVES,
     .variant = PART_BOTH, .id = ID_LISTED_ITEM},
    {"prim.dict_length(self: Dict[K, V]) -> int", .builtin = length, .flags = OP_STRUCTURAL | OP_TOTAL,
     .id = ID_DICT_LENGTH},
    {"prim.dict_has(self: Dict[K, V], key: K) -> bool", .builtin = contains, .flags = OP_STRUCTURAL | OP_TOTAL,
     .id = ID_DICT_HAS},
    {"builtins.dict(other: Dict[K, V]) -> Dict[K, V]", .builtin = copy, .flags = OP_LOOKS_UP},
    {"builtins.dict(pairs: List[Tuple[K, V]]) -> Dict[K, V]", .builtin = from_pairs, .flags = OP_ALIASES | OP_TOTAL},
    {"builtins.list(items: Dict[K, V]) -> List[K]", .builtin = all_parts, .flags = OP_LOOKS_UP, .variant = PART_KEY},
    {"builtins.len(self: Dict[K, V]) -> int", .builtin = length, .flags = OP_STRUCTURAL | OP_TOTAL, .id = ID_LEN},
    {"operator.contains(self: Dict[K, V], key: K) -> bool", .builtin = contains, .flags = OP_STRUCTURAL | OP_TOTAL,
     .id = ID_CONTAINS},
    {"operator.getitem(self: Dict[K, V], key: K) -> V", .builtin = get_item, .flags = OP_MOVES, .id = ID_GETITEM},
    {"operator.setitem(self: Dict[K, V], key: K, value: V) -> None", .builtin = set_item, .flags = OP_EDITS,
     .ragged = ARG(2)},
    {"operator.delitem(self: Dict[K, V], key: K) -> None", .builtin = delete_item, .flags = OP_STRUCTURAL | OP_WRITES},
    {"operator.or_(a: Dict[K, V], b: Dict[K, V]) -> Dict[K, V]", .builtin = join, .flags = OP_LOOKS_UP},
    {"dict.get(self: Dict[K, V], key: K, default: V) -> V", .builtin = get_item, .flags = OP_LOOKS_UP,
     .ragged = ARG(2)},
    {"dict.get(self: Dict[K, V], key: K, default: Optional[V] = None) -> Optional[V]", .builtin = get_item,
     .flags = OP_LOOKS_UP, .ragged = ARG(2)},
    {"dict.setdefault(self: Dict[K, V], key: K, default: V) -> V", .builtin = set_default, .flags = OP_EDITS,
     .ragged = ARG(2)},
    {"dict.pop(self: Dict[K, V], key: K) -> V", .builtin = pop, .flags = OP_EDITS},
    {"dict.pop(self: Dict[K, V], key: K, default: V) -> V", .builtin = pop, .flags = OP_EDITS, .ragged = ARG(2)},
    {"dict.pop(self: Dict[K, V], key: K, default: Optional[V]) -> Optional[V]", .builtin = pop, .flags = OP_EDITS,
     .ragged = ARG(2)},
    {"dict.popitem(self: Dict[K, V]) -> Tuple[K, V]", .builtin = pop_item, .flags = OP_EDITS},
    {"dict.clear(self: Dict[K, V]) -> None", .builtin = clear, .flags = OP_STRUCTURAL | OP_WRITES},
    {"dict.update(self: Dict[K, V], other: Dict[K, V]) -> None", .builtin = update, .flags = OP_EDITS},
    {"dict.copy(self: Dict[K, V]) -> Dict[K, V]", .builtin = copy, .flags = OP_LOOKS_UP},
    {"dict.keys(self: Dict[K, V]) -> List[K]", .builtin = all_parts, .flags = OP_LOOKS_UP, .variant = PART_KEY,
     .id = ID_DICT_KEYS},
    {"dict.values(self: Dict[K, V]) -> List[V]", .builtin = all_parts, .flags = OP_LOOKS_UP, .variant = PART_VALUE,
     .id = ID_DICT_VALUES},
    {"dict.items(self: Dict[K, V]) -> List[Tuple[K, V]]", .builtin = all_parts, .flags = OP_LOOKS_UP,
     .variant = PART_BOTH, .id = ID_DICT_ITEMS},
};
OP_FAMILY(builtin_dictionary, ops);
