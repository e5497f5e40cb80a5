#include "io/host_tensor.h"

#include <string.h>

bool shape_bytes(const Layout *shape, DType dtype, size_t *bytes)
{
    return !__builtin_mul_overflow((size_t)layout_numel(shape), dtype_size(dtype), bytes);
}

void host_tensor_normalize_bools(Tensor *tensor)
{
    if (tensor->dtype != DTYPE_BOOL) return;
    char *elements = tensor_data(tensor, ALL_EXAMPLES);
    for (size_t i = 0, count = host_tensor_bytes(tensor); i < count; i++)
        elements[i] = elements[i] != 0;
}

static Tensor *copy_of_bytes(const char *bytes, DType dtype, const Layout *shape, Error *err)
{
    Tensor *tensor = tensor_new_host(dtype, shape->rank, shape->size, err);
    if (!tensor) return NULL;
    memcpy(tensor_data(tensor, ALL_EXAMPLES), bytes, host_tensor_bytes(tensor));
    host_tensor_normalize_bools(tensor);
    return tensor;
}

Tensor *host_tensor_within(Storage *file, size_t start, DType dtype, const Layout *shape, Error *err)
{
    const char *bytes = file->data + start;
    if ((uintptr_t)bytes % dtype_size(dtype) != 0 || dtype == DTYPE_BOOL)
        return copy_of_bytes(bytes, dtype, shape, err);
    Layout layout;
    layout_copy(&layout, shape);
    layout_make_contiguous(&layout);
    Storage *storage = storage_within(file, start, (size_t)layout_numel(shape) * dtype_size(dtype), err);
    Tensor *tensor = storage ? tensor_new(NULL, storage, dtype, &layout, err) : NULL;
    storage_release(storage);
    return tensor;
}

bool tensor_dict_add(List *dict, const char *name, size_t length, Tensor *tensor, Error *err)
{
    if (utf8_valid_length(name, length) < length) return error_set(err, "the name of a tensor is not UTF-8");
    Value key;
    if (!string_new(name, length, &key, err)) return false;
    bool ok = dict_find(dict, key) ? error_set(err, "two tensors are named '%s'", key.string->bytes)
                                   : dict_set(dict, key, value_tensor(tensor), err);
    value_release(key);
    return ok;
}
