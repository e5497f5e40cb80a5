/* Turns what the examples hold, each for itself, into one argument of a primitive, or else into groups that can. */
#include "batch/rules/primitive.h"

/* SplitMix64's finaliser. It is a bijection, so keys that differ in one part never collide. */
static uint64_t mix(uint64_t key, uint64_t part)
{
    key = (key ^ part) + 0x9E3779B97F4A7C15u;
    key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9u;
    key = (key ^ key >> 27) * 0x94D049BB133111EBu;
    return key ^ key >> 31;
}

static uint64_t plain_signature(Value value, int example, bool ragged);

/* What examples must agree on. Arguments of primitives nest only one list deep. */
static inline uint64_t signature(Value value, int example, bool ragged)
{
    value = value_for(value, example);
    if (value.kind != VALUE_TENSOR) return plain_signature(value, example, ragged);
    const Tensor *tensor = value.tensor;
    uint64_t traits = tensor->negated << 27 | tensor->jagged << 26 | !tensor->components << 25 |
                      tensor->uncommitted << 24 | tensor->dtype << 16 | tensor->rank << 8 | VALUE_TENSOR;
    return (uint64_t)(uint32_t)tensor->device << 32 | traits;
}

static uint64_t plain_signature(Value value, int example, bool ragged)
{
    uint64_t key = value.kind;
    if (value.kind == VALUE_STRING) {
        for (size_t i = 0; i < value.string->length; i++)
            key = mix(key, (unsigned char)value.string->bytes[i]);
    } else if (value.kind == VALUE_COMPLEX) {
        for (int part = 0; !ragged && part < 2; part++)
            key = mix(key, (uint64_t)value_float(value.number->parts[part]).i);
    } else if (value.kind >= VALUE_TUPLE) {
        for (size_t i = 0; i < value.list->count; i++)
            key = mix(key, signature(value.list->items[i], example, ragged));
    } else if (value.kind != VALUE_NONE && !(ragged && value.kind <= VALUE_FLOAT)) {
        key = mix(mix(key, value.member), (uint64_t)value.i);
    }
    return key;
}

static bool examples_agree(Call *call, Value value, bool ragged, Error *err)
{
    const Cohort *active = call->ctx->active;
    if (ragged && value.kind == VALUE_LANES && value.lanes->number_kind != VALUE_NONE) return true;
    uint64_t first = signature(value, active->examples[0], ragged);
    int lane = 1;
    while (lane < active->count && signature(value, active->examples[lane], ragged) == first)
        lane++;
    if (lane == active->count) return true;
    uint64_t *groups = call_groups(call, err);
    for (lane = 0; groups && lane < active->count; lane++)
        groups[lane] = signature(value, active->examples[lane], ragged);
    return false;
}

static bool holds_tensor(const List *list, int example)
{
    for (size_t i = 0; i < list->count; i++) {
        if (value_for(list->items[i], example).kind == VALUE_TENSOR) return true;
    }
    return false;
}

static bool item_of(Call *call, const void *data, Value *result, Error *err)
{
    (void)err;
    const Value *list_and_index = data;
    *result = value_retain(value_for(list_and_index[0], call->ctx->example).list->items[list_and_index[1].i]);
    return true;
}

/* Lists of equal length become one list, of regrouped items. */
static bool regroup_items(Call *call, Value value, size_t count, Value *result, Error *err)
{
    Value regrouped;
    if (!list_new(call->ctx, VALUE_LIST, count, &regrouped, err)) return false;
    for (List *list = regrouped.list; list->count < count; list->count++) {
        Value item = value_none(), list_and_index[] = {value, value_int((int64_t)list->count)};
        bool ok = call_each(call, value_differs(value), item_of, list_and_index, &item, err) &&
                  call_regroup(call, item, false, &list->items[list->count], err);
        value_release(item);
        if (!ok) {
            value_release(regrouped);
            return false;
        }
    }
    *result = regrouped;
    return true;
}

Tensor *lanes_kept_tensor(const Context *ctx, Value value)
{
    bool kept = value.kind == VALUE_LANES && value.lanes->as_tensor_epoch == ctx->epoch;
    return kept ? value.lanes->as_tensor : NULL;
}

Tensor *lanes_keep_tensor(const Context *ctx, Value value, Tensor *tensor)
{
    if (!tensor || value.kind != VALUE_LANES) return tensor;
    tensor_release(value.lanes->as_tensor);
    value.lanes->as_tensor = tensor_retain(tensor);
    value.lanes->as_tensor_epoch = ctx->epoch;
    return tensor;
}

bool call_regroup(Call *call, Value value, bool ragged, Value *result, Error *err)
{
    if (value.kind == VALUE_TENSOR ? !value.tensor->replaced : !value_varies(value)) {
        *result = value_retain(value);
        return true;
    }
    Context *ctx = call->ctx;
    Value first = value_for(value, call_first(call));
    Tensor *kept = first.kind == VALUE_TENSOR ? lanes_kept_tensor(ctx, value) : NULL;
    if (kept) return return_tensor(tensor_retain(kept), result);
    bool of_tensors = first.kind >= VALUE_TUPLE && holds_tensor(first.list, call_first(call));
    /* The items of one list that all examples share are compared as they are regrouped. */
    if ((!of_tensors || value_differs(value)) && !examples_agree(call, value, ragged, err)) return false;
    if (of_tensors) return regroup_items(call, value, first.list->count, result, err);
    if (first.kind == VALUE_TENSOR)
        return return_tensor(lanes_keep_tensor(ctx, value, tensor_regroup(ctx, value, err)), result);
    bool stays_ragged = ragged && (first.kind >= VALUE_TUPLE || value_is_scalar(first));
    call->ragged |= stays_ragged;
    *result = value_retain(stays_ragged ? value : first);
    return true;
}
