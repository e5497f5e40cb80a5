/* `cat` onto a tensor that keeps growing, such as a cache of keys. Each example's result has a buffer of its own, with
 * room to spare along the dimension, and the next `cat` onto it copies only the new part.
 * The result may share memory with the first argument and has gaps in its strides, so the compiler uses this only
 * where neither can be noticed. */
#include "batch/rules/copy.h"
#include "ops/nested/rules.h"
#include "ops/primitives/join.h"

/* Below this, one block for all examples is cheaper than a buffer for each. */
enum { MIN_BYTES = 2048 };
enum { MIN_STEP = 8, STEPS_PER_DOUBLING = 4 };

typedef struct {
    int dim;
    bool *extends; /* By lane: the first argument is already in place. */
} Growth;

/* Small steps leave little of a buffer unused, and each element is still copied only a few times. */
static int64_t room_for(int64_t length)
{
    int64_t step = MIN_STEP;
    while (step * 2 * STEPS_PER_DOUBLING < length)
        step *= 2;
    return (length + step - 1) / step * step;
}

/* The example's result, or false if plain `cat` should make it or refuse it. */
static bool grown_layout(const Call *call, int example, int dim, Layout *grown, size_t *bytes)
{
    const Tensor *first = call->args[0].tensor;
    const int64_t *added = tensor_sizes(call->args[1].tensor, example);
    tensor_layout(first, example, grown);
    for (int d = 0; d < grown->rank; d++) {
        if (d != dim && grown->size[d] != added[d]) return false;
    }
    int64_t length = grown->size[dim] + added[dim];
    Error ignored;
    grown->size[dim] = room_for(length);
    if (!layout_check_sizes(grown, &ignored)) return false;
    layout_make_contiguous(grown);
    *bytes = layout_numel(grown) * dtype_size(first->dtype);
    grown->size[dim] = length;
    return layout_numel(grown) * dtype_size(first->dtype) >= MIN_BYTES;
}

/* Whether the tensor is all that its buffer holds so far, and the buffer is laid out as `grown` is. */
static bool can_extend(const Call *call, int example, int dim, const Layout *grown, size_t bytes, bool varies)
{
    const Tensor *first = call->args[0].tensor;
    const Storage *storage = tensor_storage(first, example);
    const int64_t *shape = tensor_sizes(first, example);
    return !first->negated && storage->grown > 0 && storage->grown == shape[dim] && storage->grown_dim == dim &&
           storage->size == bytes && tensor_offset(first, example) == 0 &&
           context_may_write(call->ctx, storage->owner, !varies) &&
           memcmp(shape + first->rank, grown->stride, first->rank * sizeof *shape) == 0;
}

static Tensor *make_room(Call *call, const Growth *growth, bool varies, Error *err)
{
    Context *ctx = call->ctx;
    const Tensor *first = call->args[0].tensor;
    int count = varies ? ctx->active->count : 1, width = 2 * first->rank, ready = 0;
    Storage **storages = arena_raw(&ctx->scratch, count, sizeof *storages, err);
    int64_t *shapes = arena_raw(&ctx->scratch, count, width * sizeof *shapes, err);
    if (!storages || !shapes) return NULL;
    for (; ready < count; ready++) {
        int example = ctx->active->examples[ready];
        Layout grown;
        size_t bytes = 0;
        grown_layout(call, example, growth->dim, &grown, &bytes);
        layout_store(&grown, shapes + (size_t)ready * width);
        growth->extends[ready] = can_extend(call, example, growth->dim, &grown, bytes, varies);
        ctx->example = varies ? example : ALL_EXAMPLES;
        storages[ready] = growth->extends[ready] ? storage_retain(tensor_storage(first, example))
                                                 : storage_new(ctx, first->device, NULL, bytes, NULL, err);
        ctx->example = ALL_EXAMPLES;
        if (!storages[ready]) break;
        storages[ready]->grown = grown.size[growth->dim];
        storages[ready]->grown_dim = growth->dim;
    }
    Tensor *tensor = NULL;
    if (ready == count) {
        TensorParts parts = {.dtype = first->dtype, .rank = first->rank, .storage = storages[0], .shape = shapes};
        parts.uncommitted = first->uncommitted && call->args[1].tensor->uncommitted;
        parts.storages = varies ? storages : NULL;
        parts.shape_step = varies ? width : 0;
        tensor = tensor_from_parts(ctx, &parts, err);
    }
    while (ready > 0)
        storage_release(storages[--ready]);
    return tensor;
}

static bool old_part_rule(const Job *job, Plan *plan, Error *err)
{
    (void)err;
    const Growth *growth = job->data;
    if (growth->extends[cohort_lane(job->call->ctx->active, plan->example)]) plan->in[1].size[growth->dim] = 0;
    plan->in[0].size[growth->dim] = plan->in[1].size[growth->dim];
    return true;
}

static bool new_part_rule(const Job *job, Plan *plan, Error *err)
{
    (void)err;
    int dim = ((const Growth *)job->data)->dim;
    Layout *place = &plan->in[0];
    place->offset = (place->size[dim] - plan->in[1].size[dim]) * place->stride[dim];
    place->size[dim] = plan->in[1].size[dim];
    return true;
}

static bool fill(Call *call, const Growth *growth, Tensor *grown, bool varies, Error *err)
{
    bool all_extend = true;
    for (int lane = 0; lane < (varies ? call->ctx->active->count : 1); lane++)
        all_extend &= growth->extends[lane];
    Tensor *inputs[] = {grown, call->args[0].tensor};
    Job copy = {call, old_part_rule, kernel_copy, growth, .input_count = 2, .inputs = inputs, .ragged = varies};
    if (!all_extend && !job_run(&copy, NULL, err)) return false;
    inputs[1] = call->args[1].tensor;
    copy.rule = new_part_rule;
    copy.ragged = false;
    return job_run(&copy, NULL, err);
}

/* Examples that differ on this are grouped by it. */
static bool all_suit(Call *call, int dim, bool *suit, Error *err)
{
    const Cohort *active = call->ctx->active;
    bool ragged = call->args[0].tensor->shape_step || call->args[1].tensor->shape_step;
    Layout grown;
    size_t bytes;
    *suit = grown_layout(call, active->examples[0], dim, &grown, &bytes);
    for (int lane = 1; ragged && lane < active->count; lane++) {
        if (grown_layout(call, active->examples[lane], dim, &grown, &bytes) == *suit) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = 1;
    }
    return !call->groups;
}

static bool grow(Call *call, Value *result, Error *err)
{
    const Tensor *first = call->args[0].tensor, *second = call->args[1].tensor;
    Growth growth;
    bool suit = first->rank > 0 && first->rank == second->rank && first->dtype == second->dtype &&
                first->device == second->device && dim_wrap(call->args[2].i, first->rank, &growth.dim, err);
    if (suit && !all_suit(call, growth.dim, &suit, err)) return false;
    if (!suit) return cat_pair(call, result, err);

    bool varies = tensor_varies(first) || tensor_varies(second);
    growth.extends = arena_raw(&call->ctx->scratch, call->ctx->active->count, sizeof *growth.extends, err);
    Tensor *grown = growth.extends ? make_room(call, &growth, varies, err) : NULL;
    if (grown && fill(call, &growth, grown, varies, err)) return return_tensor(grown, result);
    tensor_release(grown);
    return false;
}

static const Op ops[] = {{"prim.grow(first: Tensor, second: Tensor, dim: int) -> Tensor", .primitive = grow,
                          .id = ID_GROW, .nested = nested_join_pair}};
OP_FAMILY(grow, ops);
