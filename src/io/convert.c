#include "io/convert.h"

#include "io/host_tensor.h"

static bool changes(const Tensor *tensor, DType wanted)
{
    return tensor->dtype != wanted && dtype_is_float(tensor->dtype) && dtype_is_float(wanted);
}

static Tensor *converted(Backend *cpu, const Tensor *tensor, DType dtype, Error *err)
{
    Layout layout;
    tensor_layout(tensor, ALL_EXAMPLES, &layout);
    int64_t shape[] = {layout_numel(&layout), 1};
    Storage *storage = storage_new_host(shape[0] * dtype_size(dtype), err);
    if (!storage) return NULL;
    Operand operands[] = {
        {.dtype = dtype, .rank = 1, .data = storage->data, .shape = shape},
        {.dtype = tensor->dtype, .rank = 1, .data = tensor_data(tensor, ALL_EXAMPLES), .shape = shape},
    };
    bool ok = shape[0] == 0 || cpu->copy(cpu, &(Launch){.count = 1, .operand_count = 2, .operands = operands}, err);
    Tensor *result = ok ? host_tensor_within(storage, 0, dtype, &layout, err) : NULL;
    storage_release(storage);
    return result;
}

bool tensors_convert(Backend *cpu, List *dict, const DType *dtypes, Error *err)
{
    size_t changed = 0, unchanged = 0;
    for (size_t i = 0; i < dict->count / 2; i++) {
        const Tensor *tensor = dict->items[2 * i + 1].tensor;
        *(changes(tensor, dtypes[i]) ? &changed : &unchanged) += host_tensor_bytes(tensor);
    }
    for (size_t i = 0; i < dict->count / 2; i++) {
        Tensor *old = dict->items[2 * i + 1].tensor;
        if (!changes(old, dtypes[i]) && changed <= unchanged) continue;
        Tensor *new = changes(old, dtypes[i]) ? converted(cpu, old, dtypes[i], err)
                                              : tensor_to_host(NULL, old, ALL_EXAMPLES, err);
        if (!new) return false;
        dict->items[2 * i + 1] = value_tensor(new);
        tensor_release(old);
    }
    return true;
}
