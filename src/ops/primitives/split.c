/* Operators that cut a tensor into a list of views. Examples are grouped by the length of that list. */
#include <inttypes.h>

#include "base/memory.h"
#include "batch/rules/view.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"

enum { CHUNK, SPLIT, SPLIT_WITH_SIZES, UNBIND };

typedef struct {
    int dim;
    int64_t part;
    int64_t *starts; /* By lane: where the next part of split_with_sizes begins. */
} Cut;

static int64_t ceiling_divide(int64_t size, int64_t divisor)
{
    return size / divisor + (size % divisor != 0);
}

static bool count_listed_parts(const Call *call, int example, int64_t size, int64_t *count, Error *err)
{
    const List *sizes = value_for(call->args[1], example).list;
    int64_t left = size;
    for (size_t i = 0; left >= 0 && i < sizes->count; i++) {
        int64_t part = value_for(sizes->items[i], example).i;
        left = part < 0 ? -1 : left - part;
    }
    *count = (int64_t)sizes->count;
    return left == 0 || error_set(err, "split: the sizes must be at least 0 and add up to %" PRId64, size);
}

static bool count_parts(const Call *call, int example, int dim, int64_t *count, Error *err)
{
    int64_t size = *count = tensor_sizes(call->args[0].tensor, example)[dim];
    if (call->op->variant == UNBIND) return true;
    if (call->op->variant == SPLIT_WITH_SIZES) return count_listed_parts(call, example, size, count, err);
    int64_t number = call_int(call, 1, example);
    bool is_chunk = call->op->variant == CHUNK;
    if (size == 0 && number >= is_chunk) {
        *count = is_chunk ? number : 1;
        return true;
    }
    if (number <= 0) return error_set(err, "the size or number of parts must be positive, but is %" PRId64, number);
    *count = ceiling_divide(size, is_chunk ? max_i64(ceiling_divide(size, number), 1) : number);
    return true;
}

static bool agree_on_count(Call *call, int dim, int64_t *count, Error *err)
{
    if (!call->ragged && !call->args[0].tensor->shape_step) return count_parts(call, call_first(call), dim, count, err);
    const Cohort *active = call->ctx->active;
    *count = -1;
    for (int lane = 0; lane < active->count; lane++) {
        int64_t own;
        if (!count_parts(call, active->examples[lane], dim, &own, err)) {
            if (!call_fail(call, active->examples[lane], err)) return false;
            continue;
        }
        if (*count < 0) *count = own;
        if (own == *count) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = own + 1;
    }
    return !call->groups;
}

static bool part_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    const Cut *cut = data;
    if (call->op->variant == UNBIND) return layout_select(layout, cut->dim, cut->part, err);
    int64_t size = layout->size[cut->dim], length, start;
    if (call->op->variant == SPLIT_WITH_SIZES) {
        int64_t *next = &cut->starts[cohort_lane(call->ctx->active, example)];
        length = value_for(value_for(call->args[1], example).list->items[cut->part], example).i;
        start = *next;
        *next += length;
    } else {
        length = call_int(call, 1, example);
        if (call->op->variant == CHUNK) length = ceiling_divide(size, length);
        start = cut->part * length;
    }
    layout->offset += start * layout->stride[cut->dim];
    layout->size[cut->dim] = min_i64(length, size - start);
    return true;
}

static bool split(Call *call, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    const Tensor *tensor = call->args[0].tensor;
    if (tensor->rank == 0) return error_set(err, "a 0-d tensor cannot be split");
    Cut cut = {0};
    int64_t count;
    if (!dim_wrap(call->args[call->count - 1].i, tensor->rank, &cut.dim, err) ||
        !agree_on_count(call, cut.dim, &count, err))
        return false;
    if (call->op->variant == SPLIT_WITH_SIZES) {
        cut.starts = arena_alloc(&ctx->scratch, ctx->active->count, sizeof *cut.starts, err);
        if (!cut.starts) return false;
    }
    Value parts;
    if (!list_new(ctx, VALUE_LIST, count, &parts, err)) return false;
    for (; cut.part < count; cut.part++) {
        Tensor *view = tensor_view(call, tensor, part_rule, &cut, call->ragged, err);
        if (!view) {
            value_release(parts);
            return false;
        }
        parts.list->items[parts.list->count++] = value_tensor(view);
    }
    *result = parts;
    return true;
}

#define SPLITTER(schema, which, ...)                                                                      \
    {                                                                                                     \
        schema " -> List[Tensor]", .primitive = split, .flags = OP_ALIASES, .variant = which, __VA_ARGS__ \
    }

static const Op ops[] = {
    SPLITTER("torch.chunk(self: Tensor, chunks: int, dim: int = 0)", CHUNK, .ragged = ARG(1),
             .nested = nested_along_dims, .dims = ARG(2), .derivative = "split", .infer = infer_chunk),
    SPLITTER("torch.split(self: Tensor, split_size: int, dim: int = 0)", SPLIT, .ragged = ARG(1),
             .nested = nested_along_dims, .dims = ARG(2), .derivative = "split", .infer = infer_split),
    SPLITTER("torch.split_with_sizes(self: Tensor, split_sizes: List[int], dim: int = 0)", SPLIT_WITH_SIZES,
             .ragged = ARG(1), .nested = nested_along_dims, .dims = ARG(2), .derivative = "split",
             .infer = infer_split),
    SPLITTER("torch.unbind(self: Tensor, dim: int = 0)", UNBIND, .nested = nested_unbind, .derivative = "unbind",
             .infer = infer_unbind),
};
OP_FAMILY(split, ops);
