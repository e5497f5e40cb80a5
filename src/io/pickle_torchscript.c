/* TorchScript's dialect: the globals that its pickles may name, and what each of them makes.
 * A storage is a tensor of all its elements. */
#include <string.h>

#include "base/memory.h"
#include "io/saved_tensor.h"
#include "io/unpickler.h"
#include "runtime/native_classes.h"

static const char SPARSE_MAKER[] = "torch._utils._rebuild_sparse_tensor";

/* A quantised storage is read as its integers. */
static bool find_dtype(const char *name, DType *dtype)
{
    const StorageClass *class = name ? storage_class_find(name) : NULL;
    return class && dtype_from_name(class->dtype + (class->dtype[0] == 'q'), dtype);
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

static bool keep_tensor(Unpickler *unpickler, Storage *storage, DType dtype, const Layout *layout, Value *result)
{
    Tensor *tensor = tensor_new(NULL, storage, dtype, layout, unpickler->err);
    *result = value_tensor(tensor);
    return tensor && unpickler_keep(unpickler, *result);
}

/* `arguments` starts with a storage. */
static bool view_storage(Unpickler *unpickler, Value arguments, Value *result)
{
    const Tensor *whole = arguments.list->items[0].tensor;
    int64_t elements = (int64_t)(whole->storage->size / dtype_size(whole->dtype));
    Layout layout;
    return saved_layout(arguments, elements, &layout, unpickler->err) &&
           keep_tensor(unpickler, whole->storage, whole->dtype, &layout, result);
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
    if (!view_storage(unpickler, arguments, result)) return false;
    result->tensor->is_parameter = items[4].i && dtype_category(result->tensor->dtype) >= CATEGORY_FLOAT;
    return true;
}

static bool make_object(Unpickler *unpickler, Value class, Value state, Value *result)
{
    return unpickler_container(unpickler, VALUE_OBJECT, (Value[]){class.list->items[0], state}, 2, result);
}

/* Of (storage, offset, sizes, strides, (scheme, its parameters...), requires_grad, hooks). */
static bool rebuild_quantized(Unpickler *unpickler, Value arguments, Value *result)
{
    static const ValueKind kinds[] = {VALUE_TENSOR, VALUE_INT, VALUE_TUPLE, VALUE_TUPLE, VALUE_TUPLE};
    Value quantizer = tuple_item(arguments, 4), scheme = tuple_item(quantizer, 0), integers, state;
    if (!has_kinds(arguments, kinds, COUNT_OF(kinds)) || !native_class_find(global_name(scheme)))
        return error_set(unpickler->err, "a quantised tensor is described wrongly");
    return view_storage(unpickler, arguments, &integers) &&
           unpickler_container(unpickler, VALUE_TUPLE, &integers, 1, &state) &&
           unpickler_append(unpickler, state.list, quantizer.list->items + 1, quantizer.list->count - 1) &&
           make_object(unpickler, scheme, state, result);
}

/* Of (layout, sizes, requires_grad, its tensors..., hooks). The object's state is (layout, sizes, tensors). */
static bool rebuild_sparse(Unpickler *unpickler, Value arguments, Value *result)
{
    static const ValueKind kinds[] = {VALUE_INT, VALUE_TUPLE, VALUE_BOOL, VALUE_TENSOR, VALUE_TENSOR};
    enum { FIRST_TENSOR = 3 };
    Error *err = unpickler->err;
    if (!has_kinds(arguments, kinds, COUNT_OF(kinds))) return error_set(err, "a sparse tensor is described wrongly");
    const Value *items = arguments.list->items;
    size_t tensors = arguments.list->count - FIRST_TENSOR - 1;
    Value parts[] = {items[0], value_none(), value_none()}, object[2];
    return unpickler_container(unpickler, VALUE_LIST, items[1].list->items, items[1].list->count, &parts[1]) &&
           unpickler_container(unpickler, VALUE_LIST, items + FIRST_TENSOR, tensors, &parts[2]) &&
           string_new(SPARSE_MAKER, strlen(SPARSE_MAKER), &object[0], err) && unpickler_keep(unpickler, object[0]) &&
           unpickler_container(unpickler, VALUE_TUPLE, parts, COUNT_OF(parts), &object[1]) &&
           unpickler_container(unpickler, VALUE_OBJECT, object, COUNT_OF(object), result);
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

static bool make_complex(Unpickler *unpickler, Value arguments, Value *result)
{
    if (!has_kinds(arguments, (ValueKind[]){VALUE_FLOAT, VALUE_FLOAT}, 2))
        return error_set(unpickler->err, "a complex number is described wrongly");
    const Value *parts = arguments.list->items;
    return complex_new(parts[0].f, parts[1].f, result, unpickler->err) && unpickler_keep(unpickler, *result);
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
        {"torch._utils._rebuild_qtensor", rebuild_quantized},
        {SPARSE_MAKER, rebuild_sparse},
        {"collections.OrderedDict", make_dict},
        {"torch.device", make_device},
        {"builtins.complex", make_complex},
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

static bool admit_global(Unpickler *unpickler, Value name, Value *result)
{
    const char *text = name.string->bytes;
    DType dtype;
    bool is_native = starts_with(text, "__torch__.torch.classes.");
    if ((is_script_class(text) && !is_native) || native_class_find(text) || find_maker(text) ||
        find_dtype(text, &dtype))
        return unpickler_container(unpickler, VALUE_OBJECT, &name, 1, result);
    Error *err = unpickler->err;
    if (is_native) return error_set(err, "the model needs %s, a class written in C++, which tsi lacks", text);
    return error_set(err, "the pickle names %s, which is not among the values that tsi builds", text);
}

static bool call(Unpickler *unpickler, Value callee, Value arguments, Value *result)
{
    const char *name = global_name(callee);
    if (is_script_class(name)) return make_object(unpickler, callee, arguments, result);
    Maker make = find_maker(name);
    if (make && arguments.kind == VALUE_TUPLE) return make(unpickler, arguments, result);
    return error_set(unpickler->err, "the pickle calls something that cannot be called in that way");
}

static bool new_object(Unpickler *unpickler, Value class, Value arguments, Value *result)
{
    (void)arguments;
    if (is_script_class(global_name(class))) return make_object(unpickler, class, value_none(), result);
    return error_set(unpickler->err,
                     "the pickle makes an object of something that is not one of the archive's classes");
}

/* Of ("storage", class, key, device, count of elements). */
static bool load_storage(Unpickler *unpickler, Value description, Value *result)
{
    static const ValueKind kinds[] = {VALUE_STRING, VALUE_OBJECT, VALUE_STRING, VALUE_STRING, VALUE_INT};
    Error *err = unpickler->err;
    const Value *items = has_kinds(description, kinds, COUNT_OF(kinds)) ? description.list->items : NULL;
    DType dtype;
    if (!items || !find_dtype(global_name(items[1]), &dtype) || items[4].i < 0 || items[4].i > MAX_SAVED_ELEMENTS)
        return error_set(err, "a storage is described wrongly");
    const Value *earlier = dict_find(unpickler->pickle->storages.list, items[2]);
    Layout layout = {.rank = 1, .stride = {1}};
    Storage *storage = earlier ? storage_retain(earlier->tensor->storage)
                               : unpickler->reader.read(unpickler->reader.data, items[2].string->bytes,
                                                        (size_t)items[4].i * dtype_size(dtype), err);
    if (!storage) return false;
    if (dtype == DTYPE_BOOL && !earlier) storage_normalize_bools(storage);
    layout.size[0] = (int64_t)(storage->size / dtype_size(dtype));
    bool ok = keep_tensor(unpickler, storage, dtype, &layout, result);
    storage_release(storage);
    return ok && (earlier || dict_set(unpickler->pickle->storages.list, items[2], *result, err));
}

static bool set_state(Unpickler *unpickler, Value value, Value state)
{
    List *object = value.kind == VALUE_OBJECT ? value.list : NULL;
    if (!object || object->count != 2 || object->items[1].kind != VALUE_NONE)
        return error_set(unpickler->err, "the pickle gives a state to a value that is not a new object");
    object->items[1] = value_retain(state);
    return true;
}

static bool refuse_other(Unpickler *unpickler, const char *what, Value *result)
{
    (void)result;
    return error_set(unpickler->err, "the pickle holds %s, which TorchScript does not write", what);
}

bool pickle_read(Pickle *pickle, const char *bytes, size_t size, StorageReader storages, Error *err)
{
    static const Dialect torchscript = {.max_opcodes = SIZE_MAX,
                                        .global = admit_global,
                                        .call = call,
                                        .new_object = new_object,
                                        .persistent = load_storage,
                                        .set_state = set_state,
                                        .other = refuse_other};
    return unpickle(&(Unpickler){pickle, storages, err}, &torchscript, bytes, size);
}
