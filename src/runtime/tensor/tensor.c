#include "runtime/tensor/tensor.h"

#include <string.h>

#include "base/memory.h"
#include "runtime/context.h"
#include "runtime/tensor/placeholder.h"

static bool storages_differ(Storage *const *storages, int count)
{
    for (int lane = 1; lane < count; lane++) {
        if (storages[lane] != storages[0]) return true;
    }
    return false;
}

static uint32_t differing_sizes(const Tensor *tensor)
{
    uint32_t dims = 0;
    for (int lane = 1; lane < tensor->cohort->count; lane++) {
        const int64_t *sizes = tensor->shape + (int64_t)lane * tensor->shape_step;
        for (int d = 0; d < tensor->rank; d++)
            dims |= (uint32_t)(sizes[d] != tensor->shape[d]) << d;
    }
    return dims;
}

Tensor *tensor_from_parts(Context *ctx, const TensorParts *parts, Error *err)
{
    int count = parts->storages || parts->offsets || parts->shape_step ? ctx->active->count : 1;
    size_t storages = parts->storages && storages_differ(parts->storages, count) ? count : 0;
    size_t offsets = parts->offsets && table_rows_differ(parts->offsets, count, 1) ? count : 0;
    bool irregular = parts->shape_step && table_rows_differ(parts->shape, count, parts->shape_step);
    size_t numbers = (size_t)(irregular ? count : 1) * 2 * parts->rank;
    size_t bytes = sizeof(Tensor) + (numbers + offsets) * sizeof(int64_t) + storages * sizeof(Storage *);
    Tensor *tensor = mem_alloc(1, bytes, err);
    if (!tensor) return NULL;

    Storage *first = parts->storages ? parts->storages[0] : parts->storage;
    *tensor = (Tensor){.refs = 1, .dtype = parts->dtype, .rank = parts->rank, .device = first->device};
    tensor->uncommitted = parts->uncommitted;
    tensor->negated = parts->negated;
    tensor->owner = context_owner(ctx);
    if (storages || offsets || irregular) tensor->cohort = cohort_retain(ctx->active);
    if (numbers) memcpy(tensor->shape, parts->shape, numbers * sizeof(int64_t));
    if (irregular) {
        tensor->shape_step = parts->shape_step;
        tensor->dims = differing_sizes(tensor);
    }
    if (offsets) {
        tensor->offsets = memcpy(tensor->shape + numbers, parts->offsets, offsets * sizeof(int64_t));
    } else {
        tensor->offset = parts->offsets ? parts->offsets[0] : parts->offset;
    }
    if (storages) {
        tensor->storages = (Storage **)(tensor->shape + numbers + offsets);
        for (size_t lane = 0; lane < storages; lane++)
            tensor->storages[lane] = storage_retain(parts->storages[lane]);
    } else {
        tensor->storage = storage_retain(first);
    }
    return tensor;
}

Tensor *tensor_new(Context *ctx, Storage *storage, DType dtype, const Layout *layout, Error *err)
{
    int64_t shape[2 * MAX_RANK];
    layout_store(layout, shape);
    TensorParts parts = {.dtype = dtype, .rank = layout->rank, .storage = storage, .shape = shape};
    parts.offset = layout->offset;
    return tensor_from_parts(ctx, &parts, err);
}

Tensor *tensor_new_host(DType dtype, int rank, const int64_t *sizes, Error *err)
{
    Layout layout;
    layout.rank = 0;
    for (int d = 0; d < rank; d++) {
        if (!layout_insert(&layout, d, sizes[d], 0, err)) return NULL;
    }
    if (!layout_check_sizes(&layout, err)) return NULL;
    layout_make_contiguous(&layout);
    Storage *storage = storage_new_host(layout_numel(&layout) * dtype_size(dtype), err);
    Tensor *tensor = storage ? tensor_new(NULL, storage, dtype, &layout, err) : NULL;
    storage_release(storage);
    return tensor;
}

size_t host_tensor_bytes(const Tensor *host)
{
    size_t bytes = dtype_size(host->dtype);
    for (int d = 0; d < host->rank; d++)
        bytes *= host->shape[d];
    return bytes;
}

/* Consumes the regrouped tensor, and gives it with the components of the nested ones in `value`. */
static Tensor *regroup_components(Context *ctx, Value value, Tensor *tensor, Error *err)
{
    Lanes *lanes = tensor ? lanes_new(ctx->active, err) : NULL;
    if (lanes) {
        for (int lane = 0; lane < ctx->active->count; lane++) {
            Tensor *table = value_for(value, ctx->active->examples[lane]).tensor->components;
            lanes->values[lane] = value_tensor(tensor_retain(table));
        }
        Value tables = lanes_finish(lanes);
        tensor->components = tensor_regroup(ctx, tables, err);
        value_release(tables);
        if (tensor->components) return tensor;
    }
    tensor_release(tensor);
    return NULL;
}

Tensor *tensor_regroup(Context *ctx, Value value, Error *err)
{
    if (value.kind == VALUE_TENSOR && !value.tensor->replaced) return tensor_retain(value.tensor);
    const Cohort *active = ctx->active;
    Tensor *first = value_for(value, active->examples[0]).tensor;
    int width = 2 * first->rank;
    TensorParts parts = {
        .dtype = first->dtype, .rank = first->rank, .uncommitted = first->uncommitted, .shape_step = width};
    parts.negated = first->negated;
    int64_t *shapes = arena_raw(&ctx->scratch, active->count, width * sizeof *shapes, err);
    parts.storages = arena_raw(&ctx->scratch, active->count, sizeof *parts.storages, err);
    parts.offsets = arena_raw(&ctx->scratch, active->count, sizeof *parts.offsets, err);
    parts.shape = shapes;
    if (!shapes || !parts.storages || !parts.offsets) return NULL;
    bool one_tensor = true;
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        const Tensor *tensor = value_for(value, example).tensor;
        const int64_t *shape = tensor_sizes(tensor, example);
        one_tensor &= tensor == first;
        parts.storages[lane] = tensor_storage(tensor, example);
        parts.offsets[lane] = tensor_offset(tensor, example);
        for (int i = 0; i < width; i++)
            *shapes++ = shape[i];
    }
    if (one_tensor) return tensor_retain(first);
    Tensor *tensor = tensor_from_parts(ctx, &parts, err);
    if (tensor) tensor->jagged = first->jagged;
    return first->components ? regroup_components(ctx, value, tensor, err) : tensor;
}

int tensor_end_of_run(const Tensor *tensor, const Cohort *active, int lane, int end)
{
    if (!tensor->shape_step) return end;
    const int64_t *shape = tensor_sizes(tensor, active->examples[lane++]);
    if (cohort_offset(tensor->cohort, active) != SCATTERED_LANES) {
        int64_t width = tensor->shape_step, equal = 0, numbers = (end - lane) * width;
        while (equal < numbers && shape[equal] == shape[equal + width])
            equal++;
        return lane + (int)(equal / width);
    }
    while (lane < end && shapes_equal(shape, tensor_sizes(tensor, active->examples[lane]), tensor->shape_step))
        lane++;
    return lane;
}

void tensor_addresses(const Tensor *tensor, const Cohort *active, int lane, int end, char **restrict addresses)
{
    const Storage *storage = tensor->storage;
    if (!storage || !storage->cohort || tensor->offsets) {
        for (; lane < end; lane++)
            addresses[lane] = tensor_data(tensor, active->examples[lane]);
        return;
    }
    char *data = storage->data + tensor->offset * (int64_t)dtype_size(tensor->dtype);
    int offset = cohort_offset_of_lanes(storage->cohort, active, lane, end);
    for (int start = lane; lane < end; lane++) {
        size_t slice = offset + lane - start;
        if (offset == SCATTERED_LANES) slice = cohort_lane(storage->cohort, active->examples[lane]);
        addresses[lane] = data + (storage->starts ? storage->starts[slice] : slice * storage->size);
    }
}

bool tensor_check_stored(const Tensor *tensor, int example, Error *err)
{
    if (tensor_is_placeholder(tensor)) return placeholder_refuse(tensor, example, err);
    const Storage *storage = tensor_storage(tensor, example);
    if (!storage->resized) return true;
    Layout layout;
    tensor_layout(tensor, example, &layout);
    size_t held = storage_size(storage, example);
    size_t needed = (layout.offset + layout_span(&layout)) * dtype_size(tensor->dtype);
    if (needed <= held || layout_numel(&layout) == 0) return true;
    return error_set(err, "this tensor's storage has been %s: it holds %zu bytes, and shape %s needs %zu",
                     held == 0 ? "freed" : "shrunk", held, layout_describe(&layout).text, needed);
}

void tensor_release(Tensor *tensor)
{
    if (!tensor || --tensor->refs > 0) return;
    if (tensor->history) tensor->history->destroy(tensor->history);
    for (int lane = 0; tensor->storages && lane < tensor->cohort->count; lane++)
        storage_release(tensor->storages[lane]);
    storage_release(tensor->storage);
    if (tensor->replaced) value_release((Value){.kind = VALUE_LANES, .lanes = tensor->replaced});
    if (tensor->components) tensor_release(tensor->components);
    mem_free(tensor->addresses);
    cohort_release(tensor->cohort);
    cohort_release(tensor->owner);
    mem_free(tensor);
}
