/* Tensors that are made while a model loads. Weights that a checkpoint will replace get no elements until something
 * needs them, so their random initialisation costs nothing.
 * Tensors with the same memory have one *base*, which no name leads to. It says whether that memory is yet there, and
 * whether it holds random numbers. A tensor that shares with none is its own. */
#include <string.h>

#include "base/memory.h"
#include "import/python/evaluator.h"

static Object *base_of(Object *tensor)
{
    return tensor->self ? tensor->self : tensor;
}

static bool share_base(Evaluator *e, Object *alias, Object *tensor)
{
    if (!tensor->self) {
        Object *base = object_of_value(e, tensor->value);
        if (!base) return false;
        base->is_uninitialized = tensor->is_uninitialized;
        base->is_random = tensor->is_random;
        tensor->self = base;
    }
    alias->self = tensor->self;
    return true;
}

bool tensor_is_uninitialized(Object *object)
{
    return object_is(object, VALUE_TENSOR) && object->is_uninitialized && base_of(object)->is_uninitialized;
}

bool holds_random(Object *object)
{
    if (object->kind == OBJECT_CONTAINER) object = object->contents.value;
    for (int i = 0; has_items(object) && i < object->count; i++) {
        if (holds_random(item_of(object, i))) return true;
    }
    return object_is(object, VALUE_TENSOR) && base_of(object)->is_random;
}

Object *tensor_uninitialized(Evaluator *e, Object *shape, Object *dtype)
{
    CallArguments args = {0};
    if (!call_arguments_push(e, &args, NULL, tuple_new(e, NULL, 0)) || !call_arguments_push(e, &args, "dtype", dtype))
        return NULL;
    Object *tensor = call_library_with(e, "Tensor.expand", OBJECTS(call_library(e, "torch.zeros", &args), shape));
    if (!tensor) return NULL;
    if (!e->is_loading) return unsupported(e, "a layer that is made within a method would have random weights");
    tensor->self = NULL; /* It will not stay a view of that zero. */
    tensor->is_uninitialized = tensor->is_random = true;
    return tensor;
}

/* This runs within another operation, so it calls the primitive itself. */
bool tensor_initialize(Evaluator *e, Object *tensor)
{
    if (!tensor->is_uninitialized) return true;
    Object *base = tensor->self;
    Value dense;
    if (base && !tensor_initialize(e, base)) return false;
    if (base) {
        dense = value_retain(base->value);
    } else if (!op_apply(e->ctx, op_find(ID_CLONE), type_simple(TYPE_TENSOR), NULL, &tensor->value, 1, &dense,
                         e->err)) {
        return false;
    }
    bool kept = keep_tensor(e, dense.tensor);
    if (kept) tensor->value = dense;
    value_release(dense);
    tensor->is_uninitialized = false;
    return kept;
}

bool tensor_prepare(Evaluator *e, Object *tensor)
{
    if (!tensor_initialize(e, tensor)) return false;
    tensor->value.tensor->is_parameter |= tensor->requires_grad;
    if (!holds_random(tensor)) return true;
    return unsupported(e, "this uses a tensor that was drawn at random while the model loaded, and is not among its "
                          "weights; make it a parameter, a buffer or an argument");
}

Var *tensor_var(Evaluator *e, Object *tensor)
{
    if (!e->is_eager) return held_var(e, tensor, type_simple(TYPE_TENSOR));
    return tensor_initialize(e, tensor) ? emit_constant(&e->fn, type_simple(TYPE_TENSOR), tensor->value) : NULL;
}

static Object *shape_of(Evaluator *e, const Tensor *tensor)
{
    Object *sizes[MAX_RANK];
    for (int d = 0; d < tensor->rank; d++)
        sizes[d] = object_int(e, tensor_sizes(tensor, 0)[d]);
    return tuple_new(e, sizes, tensor->rank);
}

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (names_equal(name, names[i])) return true;
    }
    return false;
}

static bool answer_layout(Evaluator *e, const char *name, const CallArguments *args, Object **result)
{
    const Tensor *tensor = args->values[0]->value.tensor;
    Layout layout;
    tensor_layout(tensor, 0, &layout);
    if (names_equal(name, "size") && args->count == 2)
        return (*result = get_item(e, shape_of(e, tensor), args->values[1]));
    if (args->count > 1) return true;
    if (names_equal(name, "size") || names_equal(name, "shape.getter")) return (*result = shape_of(e, tensor));
    if (names_equal(name, "dim") || names_equal(name, "ndim.getter") || names_equal(name, "ndimension"))
        return (*result = object_int(e, tensor->rank));
    if (names_equal(name, "numel")) return (*result = object_int(e, layout_numel(&layout)));
    if (names_equal(name, "is_floating_point")) return (*result = object_bool(e, dtype_is_float(tensor->dtype)));
    if (!names_equal(name, "dtype.getter")) return true;
    return (*result = object_of_value(e, (Value){.kind = VALUE_DTYPE, .i = tensor->dtype}));
}

static Object *alias_of(Evaluator *e, Object *tensor)
{
    Object *alias = object_of_value(e, tensor->value);
    return alias && tensor_set_data(e, alias, tensor) ? alias : NULL;
}

bool is_undrawn_with_number(Object *tensor, const Object *number)
{
    bool is_undrawn = tensor_is_uninitialized(tensor) && holds_random(tensor);
    return is_undrawn && dtype_is_float(tensor->value.tensor->dtype) && number->kind == OBJECT_VALUE &&
           value_is_number(number->value);
}

Object *tensor_undrawn_like(Evaluator *e, const Object *tensor)
{
    Object *result = object_of_value(e, tensor->value);
    if (result) result->is_uninitialized = result->is_random = true;
    return result;
}

static bool answer_while_loading(Evaluator *e, const char *name, const CallArguments *args, Object **result)
{
    static const char *const random_fills[] = {"normal_", "uniform_", "bernoulli_", "exponential_", "random_"};
    static const char *const scalings[] = {"mul_", "div_", "add_", "sub_"};
    Object *tensor = args->values[0];
    if (args->count == 2 && is_undrawn_with_number(tensor, args->values[1]) &&
        is_among(name, scalings, COUNT_OF(scalings)))
        return (*result = tensor);
    if (tensor_is_uninitialized(tensor) && is_among(name, random_fills, COUNT_OF(random_fills))) {
        base_of(tensor)->is_random = true;
        return (*result = tensor);
    }
    if (names_equal(name, "data.getter") || names_equal(name, "detach")) return (*result = alias_of(e, tensor));
    if (names_equal(name, "device.getter"))
        return (*result = object_of_value(e, (Value){.kind = VALUE_DEVICE, .i = DEVICE_CPU}));
    if (names_equal(name, "requires_grad.getter")) return (*result = object_bool(e, tensor->requires_grad));
    if (!names_equal(name, "requires_grad_") && !names_equal(name, "requires_grad.setter")) return true;
    tensor->requires_grad = args->count == 1 || args->values[1]->value.i;
    return (*result = tensor);
}

bool tensor_shortcut(Evaluator *e, const char *path, const CallArguments *args, Object **result)
{
    *result = NULL;
    const char *name = names_after(path, "Tensor.");
    if (!name || args->count == 0 || !object_is(args->values[0], VALUE_TENSOR)) return true;
    if (!answer_layout(e, name, args, result)) return false;
    return *result || !e->is_loading || answer_while_loading(e, name, args, result);
}

/* A result is a view of an operand, or else as random as they are. */
static bool note_tensor(Evaluator *e, const Operation *operation, Object *result, bool is_random)
{
    for (int i = 0; i < operation->count; i++) {
        Object *operand = operation->operands[i];
        if (object_is(operand, VALUE_TENSOR) &&
            tensor_storage(operand->value.tensor, 0) == tensor_storage(result->value.tensor, 0))
            return share_base(e, result, operand);
    }
    result->is_random = is_random;
    return true;
}

static bool note_items(Evaluator *e, const Operation *operation, Object *result, bool is_random)
{
    if (object_is(result, VALUE_TENSOR)) return note_tensor(e, operation, result, is_random);
    const Object *items = stand_in(result);
    for (int i = 0; has_items(items) && i < items->count; i++) {
        if (!note_items(e, operation, item_of(items, i), is_random)) return false;
    }
    return true;
}

Object *operation_result(Evaluator *e, const Operation *operation, Value value)
{
    Object *written = NULL;
    bool is_random = e->fn.compiler->draws;
    for (int i = 0; e->is_loading && i < operation->count; i++) {
        Object *operand = operation->operands[i];
        is_random |= holds_random(operand);
        if (!object_is(operand, VALUE_TENSOR)) continue;
        /* An in-place operator gives its operand back, and an assignment to items gives None. */
        if (value.kind == VALUE_TENSOR ? operand->value.tensor == value.tensor : value.kind == VALUE_NONE && i == 0)
            written = operand;
    }
    if (written) base_of(written)->is_random |= is_random;
    if (written && value.kind == VALUE_TENSOR) return written;
    Object *result = object_of_result(e, value);
    return result && (!e->is_loading || note_items(e, operation, result, is_random)) ? result : NULL;
}

static int64_t count_elements(const Object *tensor)
{
    Layout layout;
    tensor_layout(tensor->value.tensor, 0, &layout);
    return layout_numel(&layout);
}

/* A view of only a part leaves the rest of its base random. */
static void note_overwritten(Object *tensor)
{
    if (!holds_random(tensor)) return;
    if (count_elements(tensor) != count_elements(base_of(tensor))) tensor->self = NULL;
    base_of(tensor)->is_random = false;
}

bool tensor_load(Evaluator *e, Object *tensor, const Object *weight)
{
    if (weight && tensor_is_uninitialized(tensor)) base_of(tensor)->value = weight->value;
    base_of(tensor)->is_uninitialized = false;
    note_overwritten(tensor);
    return tensor_initialize(e, tensor);
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && names_equal(text + strlen(text) - strlen(end), end);
}

bool tensor_note_origin(Evaluator *e, const char *path, const CallArguments *args, bool was_random, Object *result)
{
    static const char *const readers[] = {"Tensor.item", "Tensor.tolist", "builtins.int", "builtins.float"};
    static const char *const overwriters[] = {"Tensor.zero_", "Tensor.fill_", "Tensor.copy_"};
    if (was_random && is_among(path, readers, COUNT_OF(readers)))
        return unsupported(e, "this reads numbers that were drawn at random while the model loaded");
    if (args->count == 0 || !object_is(result, VALUE_TENSOR)) return true;
    /* These use no more than the shape and the dtype of some operand. */
    if (is_among(path, overwriters, COUNT_OF(overwriters))) {
        if (args->count == 1 || !holds_random(args->values[1])) note_overwritten(result);
    } else if (ends_with(path, "_like") || (names_after(path, "Tensor.new_") && !ends_with(path, "tensor"))) {
        result->is_random = e->fn.compiler->draws;
    } else if (ends_with(path, "_as") || names_equal(path, "Tensor.to")) {
        base_of(result)->is_random = was_random;
    }
    return true;
}

bool tensor_set_data(Evaluator *e, Object *tensor, Object *data)
{
    if (!object_is(data, VALUE_TENSOR)) return raise_error(e, "TypeError", "a tensor's data must be a tensor");
    tensor->value = data->value;
    tensor->is_uninitialized = data->is_uninitialized;
    return share_base(e, tensor, data);
}
