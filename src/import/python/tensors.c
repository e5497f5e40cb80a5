/* Tensors that are made while a model loads. Weights that a checkpoint will replace get no elements until something
 * needs them, so their random initialisation costs nothing. */
#include <string.h>

#include "base/memory.h"
#include "import/python/evaluator.h"

Object *tensor_uninitialized(Evaluator *e, Object *shape, Object *dtype)
{
    CallArguments args = {0};
    if (!call_arguments_push(e, &args, NULL, tuple_new(e, NULL, 0)) || !call_arguments_push(e, &args, "dtype", dtype))
        return NULL;
    Object *tensor = call_library_with(e, "Tensor.expand", OBJECTS(call_library(e, "torch.zeros", &args), shape));
    if (!tensor) return NULL;
    if (!e->is_loading) return unsupported(e, "a layer that is made within a method would have random weights");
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
    bool kept = list_push(e->kept.list, dense, e->err);
    if (kept) tensor->value = dense;
    value_release(dense);
    tensor->is_uninitialized = false;
    return kept;
}

bool tensor_prepare(Evaluator *e, Object *tensor)
{
    if (!tensor_initialize(e, tensor)) return false;
    tensor->value.tensor->is_parameter |= tensor->requires_grad;
    if (!(tensor->self ? tensor->self : tensor)->is_random) return true;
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
    if (!alias) return NULL;
    alias->self = tensor->self ? tensor->self : tensor;
    alias->is_uninitialized = tensor->is_uninitialized;
    alias->is_random = tensor->is_random;
    return alias;
}

static void set_random(Object *tensor, bool is_random)
{
    tensor->is_random = is_random;
    if (tensor->self) tensor->self->is_random = is_random;
}

static bool answer_while_loading(Evaluator *e, const char *name, const CallArguments *args, Object **result)
{
    static const char *const random_fills[] = {"normal_", "uniform_", "bernoulli_", "exponential_", "random_"};
    Object *tensor = args->values[0];
    if (tensor->is_uninitialized && is_among(name, random_fills, COUNT_OF(random_fills))) {
        set_random(tensor, true);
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

static bool is_random(const Object *object)
{
    return object_is(object, VALUE_TENSOR) && (object->self ? object->self : object)->is_random;
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && names_equal(text + strlen(text) - strlen(end), end);
}

bool tensor_note_origin(Evaluator *e, const char *path, const CallArguments *args, Object *result)
{
    static const char *const readers[] = {"Tensor.item", "Tensor.tolist", "builtins.int", "builtins.float"};
    static const char *const overwriters[] = {"Tensor.zero_", "Tensor.fill_", "Tensor.copy_"};
    if (args->count > 0 && is_random(args->values[0]) && is_among(path, readers, COUNT_OF(readers)))
        return unsupported(e, "this reads numbers that were drawn at random while the model loaded");
    if (args->count == 0 || !object_is(result, VALUE_TENSOR)) return true;
    /* These use no more than the shape and the dtype of some operand. */
    if (is_among(path, overwriters, COUNT_OF(overwriters))) {
        set_random(result, args->count > 1 && is_random(args->values[1]));
    } else if (ends_with(path, "_like") || (names_after(path, "Tensor.new_") && !ends_with(path, "tensor"))) {
        result->is_random = e->fn.compiler->draws;
    } else if (ends_with(path, "_as") || names_equal(path, "Tensor.to")) {
        result->is_random = is_random(args->values[0]);
    } else if (result->is_random) {
        set_random(result, true);
    }
    return true;
}

bool tensor_set_data(Evaluator *e, Object *tensor, Object *data)
{
    if (!object_is(data, VALUE_TENSOR)) return raise_error(e, "TypeError", "a tensor's data must be a tensor");
    tensor->value = data->value;
    tensor->is_uninitialized = data->is_uninitialized;
    tensor->is_random = data->is_random;
    tensor->self = NULL;
    return true;
}
