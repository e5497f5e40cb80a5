#include "batch/rules/view.h"

#include <inttypes.h>

#include "base/memory.h"

/* Gives lanes [lane, end) this layout's shape. The parts keep one shape for all until a second turns up. */
static void put_shape(TensorParts *parts, int64_t *shapes, const Layout *layout, int lane, int end)
{
    int width = 2 * layout->rank;
    int64_t *own = shapes + (int64_t)lane * width;
    layout_store(layout, own);
    if (!parts->shape_step) {
        if (shapes_equal(own, shapes, width)) return;
        parts->shape_step = width;
        for (int64_t *number = shapes + width; number < own; number++)
            *number = number[-width];
    }
    for (int64_t *number = own + width; number < shapes + (int64_t)end * width; number++)
        *number = number[-width];
}

/* Fills the parts' shapes and offsets. The rule runs for each example if `ragged`, else for each run of like ones. */
static bool view_each(Call *call, const Tensor *tensor, ViewRule rule, const void *data, bool ragged,
                      TensorParts *parts, Error *err)
{
    const Cohort *active = call->ctx->active;
    int64_t *shapes = NULL;
    for (int lane = 0, end = 1; lane < active->count; lane = end++) {
        int example = active->examples[lane];
        Layout layout;
        tensor_layout(tensor, example, &layout);
        int64_t offset = layout.offset;
        if (!rule(call, data, example, &layout, err)) {
            if (!call_fail(call, example, err)) return false;
            continue;
        }
        if (!shapes) {
            parts->rank = layout.rank;
            parts->shape = shapes =
                arena_raw(&call->ctx->scratch, active->count, 2 * layout.rank * sizeof *shapes, err);
            if (!shapes) return false;
        }
        if (layout.rank != parts->rank && !call_groups(call, err)) return false;
        if (call->groups) {
            call->groups[lane] = layout.rank - parts->rank;
            continue;
        }
        if (!ragged) end = tensor_end_of_run(tensor, active, lane, active->count);
        put_shape(parts, shapes, &layout, lane, end);
        parts->offsets[lane] = layout.offset;
        for (int next = lane + 1; next < end; next++)
            parts->offsets[next] = tensor_offset(tensor, active->examples[next]) + (layout.offset - offset);
    }
    return !call->groups;
}

Tensor *tensor_view(Call *call, const Tensor *tensor, ViewRule rule, const void *data, bool ragged, Error *err)
{
    Context *ctx = call->ctx;
    const Cohort *active = ctx->active;
    bool each = ragged || tensor->shape_step;
    TensorParts parts = {.dtype = tensor->dtype, .uncommitted = tensor->uncommitted, .storage = tensor->storage};
    parts.negated = tensor->negated;
    if (tensor->storages) {
        parts.storages = arena_raw(&ctx->scratch, active->count, sizeof *parts.storages, err);
        if (!parts.storages) return NULL;
        for (int lane = 0; lane < active->count; lane++)
            parts.storages[lane] = tensor_storage(tensor, active->examples[lane]);
    }
    if (each || tensor->offsets) {
        parts.offsets = arena_raw(&ctx->scratch, active->count, sizeof *parts.offsets, err);
        if (!parts.offsets) return NULL;
    }
    if (each)
        return view_each(call, tensor, rule, data, ragged, &parts, err) ? tensor_from_parts(ctx, &parts, err) : NULL;

    int first = active->examples[0];
    Layout layout;
    tensor_layout(tensor, first, &layout);
    if (!rule(call, data, first, &layout, err)) return NULL;
    int64_t shape[2 * MAX_RANK], moved = layout.offset - tensor_offset(tensor, first);
    for (int lane = 0; parts.offsets && lane < active->count; lane++)
        parts.offsets[lane] = tensor_offset(tensor, active->examples[lane]) + moved;
    layout_store(&layout, shape);
    parts.rank = layout.rank;
    parts.offset = layout.offset;
    parts.shape = shape;
    return tensor_from_parts(ctx, &parts, err);
}

static bool select_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)call, (void)example;
    const int64_t *dim_and_index = data;
    return layout_select(layout, (int)dim_and_index[0], dim_and_index[1], err);
}

Tensor *tensor_select(Call *call, const Tensor *tensor, int dim, int64_t index, Error *err)
{
    return tensor_view(call, tensor, select_rule, (int64_t[]){dim, index}, false, err);
}

bool layout_select(Layout *layout, int dim, int64_t index, Error *err)
{
    int64_t size = layout->size[dim];
    if (index < -size || index >= size)
        return error_set(err, "index %" PRId64 " is out of range for a dimension of size %" PRId64, index, size);
    layout->offset += (index < 0 ? index + size : index) * layout->stride[dim];
    layout_remove(layout, dim);
    return true;
}

static int64_t clamp_bound(Value bound, int64_t size, int64_t fallback)
{
    if (bound.kind == VALUE_NONE) return fallback;
    return bound.i < 0 ? max_i64(bound.i + size, 0) : min_i64(bound.i, size);
}

bool layout_slice(Layout *layout, int dim, Value start, Value stop, int64_t step, Error *err)
{
    if (step <= 0) return error_set(err, "the step of a tensor's slice must be positive, but is %" PRId64, step);
    int64_t size = layout->size[dim];
    int64_t first = clamp_bound(start, size, 0), length = clamp_bound(stop, size, size) - first;
    layout->offset += first * layout->stride[dim];
    layout->size[dim] = length > 0 ? (length - 1) / step + 1 : 0;
    /* A step past the end is never taken, and might overflow. */
    if (step <= size) layout->stride[dim] *= step;
    return true;
}

bool tensor_replace(Context *ctx, Value tensors, Value replacements, Error *err)
{
    ctx->epoch++;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        int example = ctx->active->examples[lane];
        Value named = tensors.kind == VALUE_LANES ? lanes_get(tensors.lanes, example) : tensors;
        Value now = value_for(named, example), next = value_for(replacements, example);
        if (now.tensor == next.tensor) continue;
        /* Pointing `named` straight at the newest keeps chains short. */
        Tensor *changed[] = {now.tensor, named.tensor};
        for (size_t i = 0; i < COUNT_OF(changed); i++) {
            Tensor *tensor = changed[i];
            if (!tensor->replaced) tensor->replaced = lanes_new(context_writers(ctx, tensor->owner), err);
            if (!tensor->replaced) return false;
            Value *slot = &tensor->replaced->values[cohort_lane(tensor->replaced->cohort, example)], old = *slot;
            *slot = value_retain(next);
            value_release(old);
        }
    }
    return true;
}
