#include "batch/rules/peek.h"

#include "batch/rules/over_lanes.h"

/* What is read, for each of the first `count` active examples. */
typedef struct {
    const Cohort *active;
    int count, rank;
    const Value *indices;
    char **elements; /* On the tensors' device. */
} Reading;

/* For lanes [lane, end), which have the same tensor. False if an index is out of range. */
static bool locate(const Reading *reading, const Tensor *tensor, int lane, int end)
{
    const Cohort *active = reading->active;
    char **restrict elements = reading->elements;
    int64_t width = (int64_t)dtype_size(tensor->dtype);
    tensor_addresses(tensor, active, lane, end, elements);
    for (int d = 0, rank = reading->rank; d < rank; d++) {
        NumberColumn indices = number_column(&reading->indices[d], active);
        const int64_t *shape = tensor->shape;
        for (int own = lane; own < end; own++) {
            if (tensor->shape_step) shape = tensor_sizes(tensor, active->examples[own]);
            int64_t index = column_bits(indices, active, own);
            if (index < 0) index += shape[d];
            if ((uint64_t)index >= (uint64_t)shape[d]) return false;
            elements[own] += index * shape[rank + d] * width;
        }
    }
    return true;
}

static inline Value number_at(const char *element, DType dtype, ValueKind kind)
{
    if (kind == VALUE_INT)
        return value_int(dtype == DTYPE_INT64 ? *(const int64_t *)element : element_load_int(dtype, element));
    double number = element_load_float(dtype, element);
    return kind == VALUE_FLOAT ? value_float(number) : value_bool(number != 0);
}

static const Storage *storage_for(Value tensors, int example)
{
    return tensor_storage(value_for(tensors, example).tensor, example);
}

static bool point_at_mirrors(const int *examples, int count, Value tensors, char **elements)
{
    for (int lane = 0; lane < count; lane++) {
        if (!storage_for(tensors, examples[lane])->mirror) return false;
    }
    for (int lane = 0; lane < count; lane++)
        elements[lane] = (char *)storage_on_host(storage_for(tensors, examples[lane]), elements[lane]);
    return true;
}

static bool fetch_block(Context *ctx, int count, const Storage *block, char **elements, Error *err)
{
    char *copy = arena_raw(&ctx->scratch, block->allocated, 1, err);
    ctx->counters.device_copies++;
    if (!copy || !ctx->backend->download(ctx->backend, copy, block->data, block->allocated, err)) return false;
    for (int lane = 0; lane < count; lane++)
        elements[lane] = copy + (elements[lane] - block->data);
    return true;
}

/* Points elements that are on the accelerator at copies on the host. */
static bool fetch_elements(Context *ctx, int count, Value tensors, DType dtype, char **elements)
{
    enum { SMALL_BLOCK = 64 << 10 }; /* This many bytes come sooner than a kernel could pick some out. */
    if (point_at_mirrors(ctx->active->examples, count, tensors, elements)) return true;
    Error ignored;
    const Storage *block = tensors.kind == VALUE_TENSOR && !tensors.tensor->replaced ? tensors.tensor->storage : NULL;
    if (block && count > 1 && block->allocated <= SMALL_BLOCK)
        return fetch_block(ctx, count, block, elements, &ignored);
    char *copies = arena_raw(&ctx->scratch, count, dtype_size(dtype), &ignored);
    if (!copies || !context_fetch(ctx, dtype, 1, elements, count, copies, &ignored)) return false;
    for (int lane = 0; lane < count; lane++)
        elements[lane] = copies + lane * dtype_size(dtype);
    return true;
}

/* The first lane after this one that may have another tensor. */
static int end_of_run(const Reading *reading, Value tensors, const Tensor *tensor, int lane)
{
    if (tensors.kind == VALUE_TENSOR && !tensors.tensor->replaced) return reading->count;
    int end = lane + 1;
    if (tensors.kind != VALUE_LANES || tensor->replaced) return end;
    while (end < reading->count && lanes_get(tensors.lanes, reading->active->examples[end]).tensor == tensor)
        end++;
    return end;
}

/* All the elements are asked for before any is read, so that their cache misses overlap. */
static bool find_elements(Context *ctx, const Reading *reading, Value tensors)
{
    const int *examples = reading->active->examples;
    const Tensor *first = value_for(tensors, examples[0]).tensor;
    for (int lane = 0, end; lane < reading->count; lane = end) {
        const Tensor *tensor = value_for(tensors, examples[lane]).tensor;
        bool is_alike = tensor->dtype == first->dtype && tensor->device == first->device;
        if (!is_alike || tensor->rank != reading->rank || tensor->negated) return false;
        end = end_of_run(reading, tensors, tensor, lane);
        if (!locate(reading, tensor, lane, end)) return false;
    }
    if (first->device != DEVICE_CPU)
        return fetch_elements(ctx, reading->count, tensors, first->dtype, reading->elements);
    for (int lane = 0; lane < reading->count; lane++)
        __builtin_prefetch(reading->elements[lane]);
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
    char **elements = arena_raw(&ctx->scratch, count, sizeof *elements, &ignored);
    bool found = elements && find_elements(ctx, &(Reading){active, count, rank, indices, elements}, tensors);
    Lanes *lanes = found && count > 1 ? lanes_unfilled(active, &ignored) : NULL;
    for (int lane = 0; lanes && lane < count; lane++)
        lanes->values[lane] = number_at(elements[lane], dtype, kind);
    found &= lanes || count == 1;
    if (found) *result = lanes ? lanes_finish(lanes) : number_at(elements[0], dtype, kind);
    arena_reset(&ctx->scratch);
    return found;
}
