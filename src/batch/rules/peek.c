#include "batch/rules/peek.h"

static inline const char *element_for(Value tensors, const Value *indices, int rank, DType dtype, int example)
{
    const Tensor *tensor = value_for(tensors, example).tensor;
    if (tensor->rank != rank || tensor->dtype != dtype || tensor->device != DEVICE_CPU || tensor->negated) return NULL;
    const int64_t *shape = tensor_sizes(tensor, example);
    int64_t offset = tensor_offset(tensor, example);
    for (int d = 0; d < rank; d++) {
        int64_t index = (indices[d].kind == VALUE_LANES ? lanes_get(indices[d].lanes, example) : indices[d]).i;
        if (index < 0) index += shape[d];
        if ((uint64_t)index >= (uint64_t)shape[d]) return NULL;
        offset += index * shape[rank + d];
    }
    return storage_data(tensor_storage(tensor, example), example) + offset * (int64_t)dtype_size(dtype);
}

static inline Value number_at(const char *element, DType dtype, ValueKind kind)
{
    if (kind == VALUE_INT)
        return value_int(dtype == DTYPE_INT64 ? *(const int64_t *)element : element_load_int(dtype, element));
    double number = element_load_float(dtype, element);
    return kind == VALUE_FLOAT ? value_float(number) : value_bool(number != 0);
}

/* All the elements are asked for before any is read, so that their cache misses overlap. */
static bool find_elements(const Cohort *active, int count, Value tensors, const Value *indices, int rank, DType dtype,
                          const char **elements)
{
    for (int lane = 0; lane < count; lane++) {
        elements[lane] = element_for(tensors, indices, rank, dtype, active->examples[lane]);
        if (!elements[lane]) return false;
        __builtin_prefetch(elements[lane]);
    }
    return true;
}

bool tensor_peek(Context *ctx, Value tensors, const Value *indices, int rank, ValueKind kind, Value *result)
{
    if (ctx->has_nested || ctx->has_resized || ctx->options.force_fallback) return false;
    Cohort *active = ctx->active;
    DType dtype = value_for(tensors, active->examples[0]).tensor->dtype;
    if (kind == VALUE_NONE) kind = dtype == DTYPE_BOOL ? VALUE_BOOL : dtype_is_float(dtype) ? VALUE_FLOAT : VALUE_INT;
    bool is_unusual = dtype_is_complex(dtype) || dtype == DTYPE_UINT64 || dtype == DTYPE_PLACEHOLDER;
    if (is_unusual || (kind == VALUE_INT && dtype_is_float(dtype))) return false;
    bool varies = value_differs(tensors);
    for (int d = 0; d < rank; d++)
        varies |= indices[d].kind == VALUE_LANES;

    Error ignored;
    int count = varies ? active->count : 1;
    const char **elements = arena_raw(&ctx->scratch, count, sizeof *elements, &ignored);
    bool found = elements && find_elements(active, count, tensors, indices, rank, dtype, elements);
    Lanes *lanes = found && count > 1 ? lanes_unfilled(active, &ignored) : NULL;
    for (int lane = 0; lanes && lane < count; lane++)
        lanes->values[lane] = number_at(elements[lane], dtype, kind);
    found &= lanes || count == 1;
    if (found) *result = lanes ? lanes_finish(lanes) : number_at(elements[0], dtype, kind);
    arena_reset(&ctx->scratch);
    return found;
}
