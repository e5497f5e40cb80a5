/* Operators that copy, convert or overwrite elements. */
#include "batch/rules/copy.h"
#include "batch/rules/device.h"
#include "batch/rules/view.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"
#include "runtime/tensor/storage_alias.h"

static bool copy_into(Call *call, Value *result, Error *err)
{
    Tensor *target = call->args[0].tensor, *source = call_optional_tensor(call, 1);
    bool ok = source ? tensor_assign(call, target, source, false, err) : tensor_fill(call, target, call->args[1], err);
    return ok && return_tensor(tensor_retain(target), result);
}

static bool is_spent_with_storage(const Call *call, int arg)
{
    const Tensor *tensor = call->args[arg].tensor;
    return (call->spent & ARG(arg)) && tensor->storage && storage_is_private(tensor->storage) && !tensor->offsets;
}

/* Whether nothing else can see the tensor, and a copy would be just like it. Exports have a clone for each dropout. */
static bool is_own_clone(const Call *call)
{
    const Tensor *tensor = call->args[0].tensor;
    if (call->ctx->tape || !is_spent_with_storage(call, 0) || tensor->is_parameter || tensor->negated) return false;
    const Cohort *active = call->ctx->active;
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        Layout layout, clone;
        tensor_layout(tensor, example, &layout);
        layout_clone(&clone, &layout);
        if (memcmp(layout.stride, clone.stride, layout.rank * sizeof *layout.stride) != 0 || layout.offset != 0 ||
            storage_size(tensor->storage, example) != layout_numel(&layout) * dtype_size(tensor->dtype))
            return false;
    }
    return true;
}

static bool clone_tensor(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    if (call->op->id == ID_CLONE && is_own_clone(call)) return return_tensor(tensor_retain(tensor), result);
    return return_tensor(tensor_clone(call, tensor, tensor->dtype, ORDER_KEEP, err), result);
}

/* A few examples that hold on to a tensor would keep alive the whole block that it lies in, so they get a copy.
 * The compiler uses this only where a copy cannot be told from the original, but that of a weight would not be
 * quantised. */
static bool compact(Call *call, Value *result, Error *err)
{
    const Cohort *active = call->ctx->active;
    Tensor *tensor = call->args[0].tensor;
    bool wasteful = false, expanded = false, is_weight = false;
    for (int lane = 0; tensor_varies(tensor) && lane < active->count; lane++) {
        int example = active->examples[lane];
        Storage *storage = tensor_storage(tensor, example);
        Layout layout;
        tensor_layout(tensor, example, &layout);
        wasteful |= storage->cohort && storage->cohort->count >= 2 * active->count;
        expanded |= layout_numel(&layout) > layout_span(&layout);
        is_weight |= storage_base(storage, &example)->is_weight;
    }
    if (wasteful && !expanded && !is_weight) return clone_tensor(call, result, err);
    return return_tensor(tensor_retain(tensor), result);
}

static bool convert(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    DType dtype;
    Device device = tensor->device;
    if (!call_dtype(call, 1, &dtype, err) || !call_device(call, 2, &device, err)) return false;
    bool must_clone = call->args[3].i && device == tensor->device;
    Tensor *cast =
        must_clone ? tensor_clone(call, tensor, dtype, ORDER_KEEP, err) : tensor_cast(call, tensor, dtype, err);
    Tensor *moved = cast ? tensor_on_device(call, cast, device, err) : NULL;
    tensor_release(cast);
    return return_tensor(moved, result);
}

static bool same_shape_rule(const Job *job, Plan *plan, Error *err)
{
    (void)job;
    return check_assigned_sizes(&plan->in[0], &plan->in[1], err);
}

/* The last step of an in-place operator, or of one with `out=`. */
static bool write_result(Call *call, Tensor *target, Tensor *computed, Error *err)
{
    Tensor *inputs[] = {target, computed};
    if (!check_assigned_dtype(target->dtype, computed->dtype, err)) return false;
    Job check = {call, same_shape_rule, .input_count = 2, .inputs = inputs};
    return job_run(&check, NULL, err) && tensor_assign(call, target, computed, false, err);
}

/* Whether nothing else can see either tensor, and they differ only in their elements. So it is in `norm(x).relu_()`. */
static bool may_stand_in(const Call *call, const Tensor *target, const Tensor *computed)
{
    if (call->ctx->tape || !is_spent_with_storage(call, 0) || !is_spent_with_storage(call, 1)) return false;
    if (target->dtype != computed->dtype || target->rank != computed->rank || target->offset != computed->offset ||
        target->device != computed->device || target->uncommitted != computed->uncommitted || target->is_parameter)
        return false;
    const Cohort *active = call->ctx->active;
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        if (!shapes_equal(tensor_sizes(target, example), tensor_sizes(computed, example), 2 * target->rank) ||
            storage_size(target->storage, example) != storage_size(computed->storage, example))
            return false;
    }
    return true;
}

static bool assign_result(Call *call, Value *result, Error *err)
{
    Tensor *target = call->args[0].tensor, *computed = call->args[1].tensor;
    if (may_stand_in(call, target, computed)) return return_tensor(tensor_retain(computed), result);
    return write_result(call, target, computed, err) && return_tensor(tensor_retain(target), result);
}

static bool shapes_match(const Call *call, int example)
{
    Layout out, computed;
    tensor_layout(value_for(call->args[0], example).tensor, example, &out);
    tensor_layout(call->args[1].tensor, example, &computed);
    return layout_same_sizes(&out, &computed);
}

/* An `out` of another shape is resized, which here means that it becomes a copy of the result. */
static bool assign_out(Call *call, Value *result, Error *err)
{
    const Cohort *active = call->ctx->active;
    bool match = shapes_match(call, active->examples[0]);
    for (int lane = 1; lane < active->count; lane++) {
        if (shapes_match(call, active->examples[lane]) == match) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = 1;
    }
    Value out;
    if (call->groups || !call_regroup(call, call->args[0], false, &out, err)) return false;
    Tensor *computed = call->args[1].tensor;
    Tensor *resized = match ? NULL : tensor_clone(call, computed, out.tensor->dtype, ORDER_KEEP, err);
    bool ok = match ? write_result(call, out.tensor, computed, err)
                    : resized && tensor_replace(call->ctx, call->args[0], value_tensor(resized), err);
    value_release(out);
    tensor_release(resized);
    if (ok) *result = value_retain(call->args[0]);
    return ok;
}

static const Op ops[] = {
    {"Tensor.copy_(self: Tensor, src: Operand, non_blocking: bool = False) -> Tensor", .primitive = copy_into,
     .flags = OP_WRITES | OP_ALIASES | OP_TAKES_FLOAT8, .ragged = ARG(1), .nested = nested_broadcast,
     .derivative = "copy", .infer = infer_like_first},
    {"torch.clone(self: Tensor) -> Tensor", .primitive = clone_tensor, .flags = OP_TOTAL | OP_TAKES_FLOAT8,
     .id = ID_CLONE, .nested = nested_each, .derivative = "identity", .infer = infer_like_first},
    {"prim.compact(self: Tensor) -> Tensor", .primitive = compact, .flags = OP_ALIASES | OP_TOTAL, .id = ID_COMPACT,
     .nested = nested_unchanged},
    {"prim.to(self: Tensor, dtype: dtype, device: Optional[device], copy: bool) -> Tensor", .primitive = convert,
     .flags = OP_ALIASES, .nested = nested_each, .derivative = "identity", .infer = infer_to, .id = ID_TO},
    {"prim.assign_result(self: Tensor, result: Tensor) -> Tensor", .primitive = assign_result,
     .flags = OP_WRITES | OP_ALIASES, .id = ID_ASSIGN_RESULT, .nested = nested_broadcast, .derivative = "assign_result",
     .infer = infer_like_first},
    {"prim.assign_out(out: Tensor, result: Tensor) -> Tensor", .primitive = assign_out,
     .flags = OP_WRITES | OP_ALIASES | OP_STRUCTURAL, .ragged = ARG(0), .id = ID_ASSIGN_OUT},
};
OP_FAMILY(copies, ops);
