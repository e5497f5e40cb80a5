#include "io/saved_tensor.h"

#include <string.h>

#include "base/memory.h"
#include "io/pickle.h"

static const StorageClass storage_classes[] = {
    {"torch.FloatStorage", "float32", 4},
    {"torch.DoubleStorage", "float64", 8},
    {"torch.HalfStorage", "float16", 2},
    {"torch.BFloat16Storage", "bfloat16", 2},
    {"torch.Float8_e5m2Storage", "float8_e5m2", 1},
    {"torch.Float8_e4m3fnStorage", "float8_e4m3fn", 1},
    {"torch.LongStorage", "int64", 8},
    {"torch.IntStorage", "int32", 4},
    {"torch.ShortStorage", "int16", 2},
    {"torch.CharStorage", "int8", 1},
    {"torch.ByteStorage", "uint8", 1},
    {"torch.UInt16Storage", "uint16", 2},
    {"torch.UInt32Storage", "uint32", 4},
    {"torch.UInt64Storage", "uint64", 8},
    {"torch.BoolStorage", "bool", 1},
    {"torch.ComplexFloatStorage", "complex64", 8},
    {"torch.ComplexDoubleStorage", "complex128", 16},
    {"torch.QInt8Storage", "qint8", 1},
    {"torch.QInt32Storage", "qint32", 4},
    {"torch.QUInt8Storage", "quint8", 1},
    {"torch.QUInt4x2Storage", "quint4x2", 1},
    {"torch.QUInt2x4Storage", "quint2x4", 1},
    {"torch.storage.UntypedStorage", "uint8", 1},
};

const StorageClass *storage_class_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(storage_classes); i++) {
        if (strcmp(storage_classes[i].name, name) == 0) return &storage_classes[i];
    }
    return NULL;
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
    }
    return true;
}

static bool lies_within(const Layout *layout, int64_t elements)
{
    int64_t last = layout->offset;
    if (last < 0 || last > MAX_SAVED_ELEMENTS) return false;
    for (int d = 0; d < layout->rank; d++) {
        int64_t reach;
        if (__builtin_mul_overflow(max_i64(layout->size[d] - 1, 0), layout->stride[d], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    }
    return layout_numel(layout) == 0 || last < elements;
}

bool saved_layout(Value arguments, int64_t elements, Layout *layout, Error *err)
{
    Value offset = tuple_item(arguments, 1), sizes = tuple_item(arguments, 2), strides = tuple_item(arguments, 3);
    if (offset.kind != VALUE_INT || sizes.kind != VALUE_TUPLE || strides.kind != VALUE_TUPLE)
        return error_set(err, "a tensor is described wrongly");
    *layout = (Layout){.offset = offset.i};
    return read_layout(sizes.list, strides.list, layout, err) && saved_layout_check(layout, elements, err);
}

bool saved_layout_check(Layout *layout, int64_t elements, Error *err)
{
    for (int d = 0; d < layout->rank; d++) {
        if (layout->stride[d] < 0 || layout->stride[d] > MAX_SAVED_ELEMENTS)
            return error_set(err, "a tensor has the stride %lld", (long long)layout->stride[d]);
    }
    if (!layout_check_sizes(layout, err)) return false;
    if (!lies_within(layout, elements)) {
        return error_set(err, "a tensor of shape %s at offset %lld reaches outside its storage of %lld elements",
                         layout_describe(layout).text, (long long)layout->offset, (long long)elements);
    }
    if (layout_numel(layout) == 0) layout->offset = min_i64(layout->offset, elements);
    return true;
}

void storage_normalize_bools(Storage *storage)
{
    for (size_t i = 0; i < storage->size; i++)
        storage->data[i] = storage->data[i] != 0;
}
