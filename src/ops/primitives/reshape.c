/* Operators that give a view where the strides allow it, and otherwise copy or refuse. */
#include <inttypes.h>
#include <string.h>

#include "batch/rules/copy.h"
#include "batch/rules/view.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"

enum { VIEW, RESHAPED_SIZES, RESHAPE, FLATTEN, CONTIGUOUS };

static bool infer_sizes(const Call *call, int example, const Layout *layout, Layout *shape, Error *err)
{
    if (!call_sizes(call, 1, example, shape, err)) return false;
    int unknown = -1;
    int64_t known = 1, numel = layout_numel(layout);
    bool valid = true;
    for (int d = 0; valid && d < shape->rank; d++) {
        if (shape->size[d] == -1 && unknown < 0) {
            unknown = d;
        } else {
            valid = shape->size[d] >= 0 && !__builtin_mul_overflow(known, shape->size[d], &known);
        }
    }
    if (!valid || (unknown < 0 ? known != numel : known == 0 || numel % known != 0)) {
        return error_set(err, "shape %s is invalid for a %" PRId64 "-element tensor", layout_describe(shape).text,
                         numel);
    }
    if (unknown >= 0) shape->size[unknown] = numel / known;
    return numel > 0 || layout_check_sizes(shape, err);
}

static bool flattened_sizes(const Call *call, const Layout *layout, Layout *shape, Error *err)
{
    int first, last;
    if (!dim_wrap(call->args[1].i, layout->rank, &first, err) || !dim_wrap(call->args[2].i, layout->rank, &last, err))
        return false;
    if (first > last) return error_set(err, "flatten: start_dim cannot come after end_dim");
    layout_copy(shape, layout);
    for (; last > first; last--) {
        shape->size[last - 1] *= shape->size[last];
        layout_remove(shape, last);
    }
    return shape->rank > 0 || layout_insert(shape, 0, 1, 1, err);
}

static bool new_sizes(const Call *call, int example, const Layout *layout, Layout *shape, Error *err)
{
    if (call->op->variant == FLATTEN) return flattened_sizes(call, layout, shape, err);
    return infer_sizes(call, example, layout, shape, err);
}

static bool view_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)data;
    Layout shape;
    if (!new_sizes(call, example, layout, &shape, err)) return false;
    if (call->op->variant == RESHAPED_SIZES) {
        shape.offset = layout->offset;
        memset(shape.stride, 0, sizeof shape.stride);
    } else if (!layout_view(layout, &shape)) {
        return error_set(err, "this tensor's strides allow no view of shape %s; use reshape()",
                         layout_describe(&shape).text);
    }
    layout_copy(layout, &shape);
    return true;
}

/* An example with bad sizes needs no copy to find that out. */
static bool needs_copy(const Call *call, int example)
{
    Layout layout, shape;
    tensor_layout(call->args[0].tensor, example, &layout);
    if (layout_is_contiguous(&layout)) return false;
    Error ignored;
    return call->op->variant == CONTIGUOUS ||
           (new_sizes(call, example, &layout, &shape, &ignored) && !layout_view(&layout, &shape));
}

/* Examples that differ on this are grouped by it. */
static bool all_need_copy(Call *call, bool *copy, Error *err)
{
    const Cohort *active = call->ctx->active;
    *copy = needs_copy(call, active->examples[0]);
    for (int lane = 1; (call->ragged || call->args[0].tensor->shape_step) && lane < active->count; lane++) {
        if (needs_copy(call, active->examples[lane]) == *copy) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = 1;
    }
    return !call->groups;
}

static bool reshape(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    bool copy = false;
    if (call->op->variant >= RESHAPE && !all_need_copy(call, &copy, err)) return false;
    tensor = copy ? tensor_clone(call, tensor, tensor->dtype, ORDER_CONTIGUOUS, err) : tensor_retain(tensor);
    if (!tensor || call->op->variant == CONTIGUOUS) return return_tensor(tensor, result);
    Tensor *view = tensor_view(call, tensor, view_rule, NULL, call->ragged, err);
    tensor_release(tensor);
    return return_tensor(view, result);
}

static const Op ops[] = {
    {"Tensor.view(self: Tensor, size: List[int]) -> Tensor", .primitive = reshape,
     .flags = OP_ALIASES | OP_SHOWS_LAYOUT, .ragged = ARG(1), .variant = VIEW, .id = ID_VIEW, .nested = nested_reshape,
     .derivative = "reshape", .infer = infer_reshape},
    {"torch.reshape(self: Tensor, shape: List[int]) -> Tensor", .primitive = reshape, .flags = OP_ALIASES,
     .ragged = ARG(1), .variant = RESHAPE, .id = ID_RESHAPE, .nested = nested_reshape, .derivative = "reshape",
     .infer = infer_reshape},
    /* The sizes and the errors of a reshape, with its first element for every other. */
    {"prim.reshaped_sizes(self: Tensor, shape: List[int]) -> Tensor", .primitive = reshape, .flags = OP_ALIASES,
     .ragged = ARG(1), .variant = RESHAPED_SIZES, .id = ID_RESHAPED_SIZES},
    {"torch.flatten(self: Tensor, start_dim: int = 0, end_dim: int = -1) -> Tensor", .primitive = reshape,
     .flags = OP_ALIASES, .variant = FLATTEN, .nested = nested_along_dims, .dims = ARG(1) | ARG(2),
     .derivative = "reshape", .infer = infer_flatten},
    {"Tensor.contiguous(self: Tensor) -> Tensor", .primitive = reshape, .flags = OP_ALIASES, .variant = CONTIGUOUS,
     .id = ID_CONTIGUOUS, .nested = nested_contiguous, .derivative = "identity", .infer = infer_like_first},
};
OP_FAMILY(reshape, ops);
