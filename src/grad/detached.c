/* Copies of tensors' headers. See history.h. */
#include "grad/history.h"

/* Gives `parts` the tensor's tables, by lane of `cohort`. */
static bool take_tables(Tape *tape, const Tensor *tensor, const Cohort *cohort, TensorParts *parts)
{
    if (!tensor->cohort || tensor->cohort->count == cohort->count) return true;
    int width = tensor->shape_step;
    int64_t *shapes = width ? hold_zeroed(tape, cohort->count, width * sizeof *shapes) : NULL;
    if (parts->offsets) parts->offsets = hold_zeroed(tape, cohort->count, sizeof *parts->offsets);
    if (parts->storages) parts->storages = hold_zeroed(tape, cohort->count, sizeof(Storage *));
    if (tape->halted) return false;
    if (shapes) parts->shape = shapes;
    for (int lane = 0; lane < cohort->count; lane++) {
        int example = cohort->examples[lane];
        if (shapes) memcpy(shapes + (size_t)lane * width, tensor_sizes(tensor, example), width * sizeof *shapes);
        if (parts->offsets) parts->offsets[lane] = tensor_offset(tensor, example);
        if (parts->storages) parts->storages[lane] = tensor_storage(tensor, example);
    }
    return true;
}

static Value detached_copy(Tape *tape, const Group *group, bool outline)
{
    Context *ctx = tape->ctx;
    const Tensor *tensor = group->tensor;
    TensorParts parts = {.dtype = tensor->dtype, .rank = tensor->rank, .uncommitted = tensor->uncommitted};
    parts.negated = tensor->negated;
    parts.offset = tensor->offset;
    parts.offsets = tensor->offsets;
    parts.shape = tensor->shape;
    parts.shape_step = tensor->shape_step;
    parts.storages = outline ? NULL : tensor->storages;
    if (!take_tables(tape, tensor, group->cohort, &parts)) return value_none();

    /* Nothing here looks at what is cached for the active examples, so the epoch stays. */
    Cohort *active = ctx->active;
    ctx->active = group->cohort;
    Storage *blank = outline ? storage_new(ctx, tensor->device, NULL, 0, NULL, &tape->error) : NULL;
    parts.storage = outline ? blank : tensor->storage;
    Tensor *detached = outline && !blank ? NULL : tensor_from_parts(ctx, &parts, &tape->error);
    ctx->active = active;
    storage_release(blank);
    if (detached && tensor->components) {
        detached->components = tensor_retain(tensor->components);
        detached->jagged = tensor->jagged;
    }
    return tape_check(tape, detached) ? hold_value(tape, value_tensor(detached)) : value_none();
}

static Value copy_headers(Tape *tape, Groups tensors, bool outline)
{
    if (tensors.count <= 1) return tensors.count ? detached_copy(tape, tensors.items, outline) : value_none();
    Piece *pieces = hold_zeroed(tape, tensors.count, sizeof *pieces);
    for (int i = 0; pieces && i < tensors.count; i++)
        pieces[i] = (Piece){tensors.items[i].cohort, detached_copy(tape, &tensors.items[i], outline)};
    Value merged;
    if (!pieces || !tape_check(tape, value_merge(tensors.whole, pieces, tensors.count, &merged, &tape->error)))
        return value_none();
    return hold_value(tape, merged);
}

Value detached_copies(Tape *tape, Groups tensors)
{
    return copy_headers(tape, tensors, false);
}

Value outlines_of(Tape *tape, Groups tensors)
{
    return copy_headers(tape, tensors, true);
}
