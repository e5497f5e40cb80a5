/* What the compiler emits for the code of a saved model. */
#include "batch/rules/copy.h"
#include "ops/builtins/builtin.h"
#include "ops/inference/inference.h"
#include "runtime/module_slots.h"

static bool get_attribute(Call *call, Value *result, Error *err UNUSED)
{
    const Attribute *attribute = call->data;
    return give(result, value_retain(call->ctx->slots.list->items[attribute->slots[call->args[0].member]]));
}

/* Only for a state, whose one example has the batch's slots to itself. */
static bool set_attribute(Call *call, Value *result, Error *err UNUSED)
{
    const Attribute *attribute = call->data;
    Value *slot = &call->ctx->slots.list->items[attribute->slots[call->args[0].member]], old = *slot;
    *slot = value_retain(call->args[1]);
    value_release(old);
    return give(result, value_none());
}

static bool get_run_device(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, (Value){.kind = VALUE_DEVICE, .i = call->ctx->backend->device});
}

static bool placeholder_container(Context *ctx, ValueKind kind, const Type *type, Value *result, Error *err)
{
    int count = kind == VALUE_LIST || kind == VALUE_DICT ? 0 : type->count;
    Value container, item;
    if (!list_new(ctx, kind, count, &container, err)) return false;
    if (type->name) container.list->type = type;
    bool filled = true;
    for (int i = 0; filled && i < count; i++)
        filled = placeholder_new(ctx, type->items[i], &item, err) && push_owned(container.list, item, err);
    return give_if(filled, result, container);
}

static bool placeholder_tensor(Context *ctx, Value *result, Error *err)
{
    Storage *storage = storage_new_host(0, err);
    Layout empty = {.rank = 1, .stride = {1}};
    Tensor *tensor = storage ? tensor_new(ctx, storage, DTYPE_FLOAT32, &empty, err) : NULL;
    storage_release(storage);
    return tensor && give(result, value_tensor(tensor));
}

static const Type *plainest_member(const Type *either)
{
    const Type *plainest = either->items[0];
    for (int i = 1; i < either->count; i++) {
        if (either->items[i]->kind < plainest->kind) plainest = either->items[i];
    }
    return plainest;
}

bool placeholder_new(Context *ctx, const Type *type, Value *result, Error *err)
{
    switch (type->kind) {
    case TYPE_BOOL:
        return give(result, value_bool(false));
    case TYPE_INT:
    case TYPE_DTYPE:
    case TYPE_SCALAR:
        return give(result, value_int(0));
    case TYPE_FLOAT:
        return give(result, value_float(0));
    case TYPE_COMPLEX:
        return complex_new(0, 0, result, err);
    case TYPE_STR:
        return string_new("", 0, result, err);
    case TYPE_TENSOR:
        return placeholder_tensor(ctx, result, err);
    case TYPE_DEVICE:
        return give(result, (Value){.kind = VALUE_DEVICE, .i = DEVICE_CPU});
    case TYPE_LIST:
        return placeholder_container(ctx, VALUE_LIST, type, result, err);
    case TYPE_DICT:
        return placeholder_container(ctx, VALUE_DICT, type, result, err);
    case TYPE_TUPLE:
        return placeholder_container(ctx, VALUE_TUPLE, type, result, err);
    case TYPE_CLASS:
        return placeholder_container(ctx, VALUE_OBJECT, type, result, err);
    case TYPE_UNION:
        return placeholder_new(ctx, plainest_member(type), result, err);
    case TYPE_ENUM:
        if (type->count == 0) return error_set(err, "the archive holds no module of the class %s", type->name);
        return give(result, (Value){.kind = VALUE_ENUM, .type = type});
    default:
        return give(result, value_none());
    }
}

static bool make_placeholder(Call *call, Value *result, Error *err)
{
    return placeholder_new(call->ctx, call->type, result, err);
}

/* The tensor that lanes keep of themselves must never be written, so this is a copy. */
static bool number_tensor(Call *call, Value *result, Error *err)
{
    ValueKind kind = value_for(call->args[0], call_first(call)).kind;
    DType dtype = kind == VALUE_FLOAT ? DTYPE_FLOAT64 : kind == VALUE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    Tensor *kept = tensor_of_number(call, call->args[0], dtype, err);
    Tensor *own = kept ? tensor_clone(call, kept, dtype, ORDER_KEEP, err) : NULL;
    tensor_release(kept);
    return return_tensor(own, result);
}

static Fact infer_number_tensor(Inference *inference)
{
    return fact_tensor(tensor_fact_new(inference->types[0]->kind == TYPE_INT ? DTYPE_INT64 : UNKNOWN, 0));
}

static bool copy_containers_of(Context *ctx, Value value, int depth, Value *result, Error *err)
{
    if (value.kind < VALUE_TUPLE) return give(result, value_retain(value));
    if (depth > MAX_VALUE_DEPTH) return error_set(err, "cannot copy a value nested more than %d deep", MAX_VALUE_DEPTH);
    Value copy;
    if (!list_copy(ctx, value, &copy, err)) return false;
    for (size_t i = 0; i < copy.list->count; i++) {
        Value item;
        if (!copy_containers_of(ctx, copy.list->items[i], depth + 1, &item, err)) return give_if(false, result, copy);
        value_release(copy.list->items[i]);
        copy.list->items[i] = item;
    }
    return give(result, copy);
}

/* At every depth. The tensors stay the same ones. */
static bool copy_containers(Call *call, Value *result, Error *err)
{
    return copy_containers_of(call->ctx, call->args[0], 0, result, err);
}

static const Op ops[] = {
    {"prim.copy_containers(value: Any) -> Any", .builtin = copy_containers, .flags = OP_ALIASES},
    {"prim.number_tensor(number: Scalar) -> Tensor", .primitive = number_tensor, .flags = OP_TOTAL, .ragged = ARG(0),
     .id = ID_NUMBER_TENSOR, .infer = infer_number_tensor},
    {"prim.attribute(module: Any) -> Any", .builtin = get_attribute, .flags = OP_MOVES | OP_TOTAL, .id = ID_ATTRIBUTE},
    {"prim.set_attribute(module: Any, value: Any) -> None", .builtin = set_attribute, .flags = OP_VARIES | OP_ALIASES},
    {"prim.placeholder() -> Any", .builtin = make_placeholder, .flags = OP_TOTAL},
    {"prim.run_device() -> device", .builtin = get_run_device, .flags = OP_TOTAL},
};
OP_FAMILY(saved, ops);
