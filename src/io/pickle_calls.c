/* The globals that a TorchScript pickle may name, and what each of them makes. */
#include <string.h>

#include "base/memory.h"
#include "io/unpickler.h"

#define MAX_STRIDE ((int64_t)1 << 48)

static const struct {
    const char *name, *dtype;
} storage_classes[] = {
    {"torch.FloatStorage", "float32"},
    {"torch.DoubleStorage", "float64"},
    {"torch.HalfStorage", "float16"},
    {"torch.BFloat16Storage", "bfloat16"},
    {"torch.LongStorage", "int64"},
    {"torch.IntStorage", "int32"},
    {"torch.ShortStorage", "int16"},
    {"torch.CharStorage", "int8"},
    {"torch.ByteStorage", "uint8"},
    {"torch.UInt16Storage", "uint16"},
    {"torch.UInt32Storage", "uint32"},
    {"torch.UInt64Storage", "uint64"},
    {"torch.BoolStorage", "bool"},
    {"torch.ComplexFloatStorage", "complex64"},
    {"torch.ComplexDoubleStorage", "complex128"},
};

static bool find_dtype(const char *name, DType *dtype)
{
    for (size_t i = 0; name && i < COUNT_OF(storage_classes); i++) {
        if (strcmp(storage_classes[i].name, name) == 0) return dtype_from_name(storage_classes[i].dtype, dtype);
    }
    return false;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* NULL if the value is not a global. */
static const char *global_name(Value value)
{
    return value.kind == VALUE_OBJECT && value.list->count == 1 ? value.list->items[0].string->bytes : NULL;
}

static bool is_script_class(const char *name)
{
    return name && starts_with(name, "__torch__.");
}

static bool has_kinds(Value tuple, const ValueKind *kinds, size_t count)
{
    if (tuple.kind != VALUE_TUPLE || tuple.list->count < count) return false;
    for (size_t i = 0; i < count; i++) {
        if (tuple.list->items[i].kind != kinds[i]) return false;
    }
    return true;
}

static bool read_layout(const List *sizes, const List *strides, Layout *layout, Error *err)
{
    if (sizes->count > MAX_RANK) return error_set(err, "a tensor has more than %d dimensions", MAX_RANK);
    if (sizes->count != strides->count) return error_set(err, "a tensor's sizes and strides differ in number");
    layout->rank = (int)sizes->count;
    for (int d = 0; d < layout->rank; d++) {
        if (sizes->items[d].kind != VALUE_INT || strides->items[d].kind != VALUE_INT)
            return error_set(err, "a tensor's sizes and strides must be integers");
        layout->size[d] = sizes->items[d].i;
        layout->stride[d] = strides->items[d].i;
        if (layout->stride[d] < 0 || layout->stride[d] > MAX_STRIDE)
            return error_set(err, "a tensor has the stride %lld", (long long)layout->stride[d]);
    }
    return layout_check_sizes(layout, err);
}

static bool lies_within(const Layout *layout, int64_t elements)
{
    int64_t last = layout->offset;
    if (last < 0 || last > MAX_STRIDE) return false;
    for (int d = 0; d < layout->rank; d++) {
        int64_t reach;
        if (__builtin_mul_overflow(max_i64(layout->size[d] - 1, 0), layout->stride[d], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    }
    return layout_numel(layout) == 0 || last < elements;
}

static bool keep_tensor(Unpickler *unpickler, Storage *storage, DType dtype, const Layout *layout, Value *result)
{
    Tensor *tensor = tensor_new(NULL, storage, dtype, layout, unpickler->err);
    *result = value_tensor(tensor);
    return tensor && unpickler_keep(unpickler, *result);
}

/* Of (storage, offset, sizes, strides, requires_grad, hooks). */
static bool rebuild_tensor(Unpickler *unpickler, Value arguments, Value *result)
{
    static const ValueKind kinds[] = {VALUE_TENSOR, VALUE_INT, VALUE_TUPLE, VALUE_TUPLE, VALUE_BOOL};
    Error *err = unpickler->err;
    if (!has_kinds(arguments, kinds, COUNT_OF(kinds))) return error_set(err, "a tensor is described wrongly");
    const Value *items = arguments.list->items;
    if (arguments.list->count > COUNT_OF(kinds) + 1)
        return error_set(err, "a tensor is a lazy conjugate or negation; resolve it before saving");
    const Tensor *whole = items[0].tensor;
    int64_t elements = (int64_t)(whole->storage->size / dtype_size(whole->dtype));
    Layout layout = {.offset = items[1].i};
    if (!read_layout(items[2].list, items[3].list, &layout, err)) return false;
    if (!lies_within(&layout, elements)) {
        return error_set(err, "a tensor of shape %s at offset %lld reaches outside its storage of %lld elements",
                         layout_describe(&layout).text, (long long)layout.offset, (long long)elements);
    }
    if (layout_numel(&layout) == 0) layout.offset = min_i64(layout.offset, elements);
    if (!keep_tensor(unpickler, whole->storage, whole->dtype, &layout, result)) return false;
    result->tensor->is_parameter = items[4].i && dtype_is_float(whole->dtype);
    return true;
}

static bool make_dict(Unpickler *unpickler, Value arguments, Value *result)
{
    if (arguments.list->count > 0) return error_set(unpickler->err, "an OrderedDict is described wrongly");
    return unpickler_container(unpickler, VALUE_DICT, NULL, 0, result);
}

/* Every saved device means the one that the model runs on. */
static bool make_device(Unpickler *unpickler, Value arguments, Value *result)
{
    if (!has_kinds(arguments, &(ValueKind){VALUE_STRING}, 1))
        return error_set(unpickler->err, "a device is described wrongly");
    *result = (Value){.kind = VALUE_DEVICE, .i = DEVICE_CPU};
    return true;
}

/* These only say what type a container has, which the code says too. */
static bool pass_container(Unpickler *unpickler, Value arguments, Value *result)
{
    if (arguments.list->count == 0 || arguments.list->items[0].kind < VALUE_TUPLE)
        return error_set(unpickler->err, "a list or dict is described wrongly");
    *result = arguments.list->items[0];
    return true;
}

typedef bool (*Maker)(Unpickler *unpickler, Value arguments, Value *result);

static Maker find_maker(const char *name)
{
    static const struct {
        const char *name;
        Maker make;
    } makers[] = {
        {"torch._utils._rebuild_tensor_v2", rebuild_tensor},
        {"collections.OrderedDict", make_dict},
        {"torch.device", make_device},
        {"torch.jit._pickle.build_intlist", pass_container},
        {"torch.jit._pickle.build_doublelist", pass_container},
        {"torch.jit._pickle.build_boollist", pass_container},
        {"torch.jit._pickle.build_tensorlist", pass_container},
        {"torch.jit._pickle.restore_type_tag", pass_container},
    };
    for (size_t i = 0; name && i < COUNT_OF(makers); i++) {
        if (strcmp(makers[i].name, name) == 0) return makers[i].make;
    }
    return NULL;
}

bool unpickler_global(Unpickler *unpickler, Value name, Value *result)
{
    const char *text = name.string->bytes;
    DType dtype;
    bool is_native = starts_with(text, "__torch__.torch.classes.");
    if ((is_script_class(text) && !is_native) || find_maker(text) || find_dtype(text, &dtype))
        return unpickler_container(unpickler, VALUE_OBJECT, &name, 1, result);
    Error *err = unpickler->err;
    if (strstr(text, "qtensor") || strstr(text, ".quantized.") || starts_with(text, "torch.Q"))
        return error_set(err, "the model is quantised (it needs %s), which is not supported; save it in floats", text);
    if (is_native) return error_set(err, "the model needs %s, a class written in C++, which tsi lacks", text);
    return error_set(err, "the pickle names %s, which is not among the values that tsi builds", text);
}

static bool make_object(Unpickler *unpickler, Value class, Value state, Value *result)
{
    return unpickler_container(unpickler, VALUE_OBJECT, (Value[]){class.list->items[0], state}, 2, result);
}

bool unpickler_call(Unpickler *unpickler, Value callee, Value arguments, Value *result)
{
    const char *name = global_name(callee);
    if (is_script_class(name)) return make_object(unpickler, callee, arguments, result);
    Maker make = find_maker(name);
    if (make && arguments.kind == VALUE_TUPLE) return make(unpickler, arguments, result);
    return error_set(unpickler->err, "the pickle calls something that cannot be called in that way");
}

bool unpickler_new_object(Unpickler *unpickler, Value class, Value *result)
{
    if (is_script_class(global_name(class))) return make_object(unpickler, class, value_none(), result);
    return error_set(unpickler->err,
                     "the pickle makes an object of something that is not one of the archive's classes");
}

/* Files may say true with any byte but 0; kernels expect 1. */
static void normalize_bools(Storage *storage)
{
    for (size_t i = 0; i < storage->size; i++)
        storage->data[i] = storage->data[i] != 0;
}

/* Of ("storage", class, key, device, count of elements). */
bool unpickler_storage(Unpickler *unpickler, Value description, Value *result)
{
    static const ValueKind kinds[] = {VALUE_STRING, VALUE_OBJECT, VALUE_STRING, VALUE_STRING, VALUE_INT};
    Error *err = unpickler->err;
    const Value *items = has_kinds(description, kinds, COUNT_OF(kinds)) ? description.list->items : NULL;
    DType dtype;
    if (!items || !find_dtype(global_name(items[1]), &dtype) || items[4].i < 0 || items[4].i > MAX_STRIDE)
        return error_set(err, "a storage is described wrongly");
    const Value *earlier = dict_find(unpickler->storages.list, items[2]);
    Layout layout = {.rank = 1, .stride = {1}};
    Storage *storage = earlier ? storage_retain(earlier->tensor->storage)
                               : unpickler->reader.read(unpickler->reader.data, items[2].string->bytes,
                                                        (size_t)items[4].i * dtype_size(dtype), err);
    if (!storage) return false;
    if (dtype == DTYPE_BOOL && !earlier) normalize_bools(storage);
    layout.size[0] = (int64_t)(storage->size / dtype_size(dtype));
    bool ok = keep_tensor(unpickler, storage, dtype, &layout, result);
    storage_release(storage);
    return ok && (earlier || dict_set(unpickler->storages.list, items[2], *result, err));
}
