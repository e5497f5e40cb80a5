#include "batch/rules/copy.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "batch/rules/device.h"

bool kernel_copy(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    (void)job;
    return backend->copy(backend, launch, err);
}

void layout_clone(Layout *clone, const Layout *layout)
{
    layout_copy(clone, layout);
    clone->offset = 0;
    if (layout_numel(layout) == 0 || !layout_is_dense(layout)) layout_order_like(clone, &layout, 1);
}

static bool clone_rule(const Job *job, Plan *plan, Error *err)
{
    (void)err;
    if (*(const Order *)job->data == ORDER_KEEP) {
        layout_clone(&plan->results[0], &plan->in[0]);
    } else {
        layout_copy(&plan->results[0], &plan->in[0]);
        layout_make_contiguous(&plan->results[0]);
    }
    return true;
}

Tensor *tensor_clone(Call *call, Tensor *tensor, DType dtype, Order order, Error *err)
{
    Job job = {call, clone_rule, kernel_copy, &order, .result_count = 1, .input_count = 1, {dtype}, &tensor};
    Tensor *clone = NULL;
    return job_run(&job, &clone, err) ? clone : NULL;
}

Tensor *tensor_cast(Call *call, Tensor *tensor, DType dtype, Error *err)
{
    return tensor->dtype == dtype ? tensor_retain(tensor) : tensor_clone(call, tensor, dtype, ORDER_KEEP, err);
}

PointwiseStep pointwise_constant(Value number, DType dtype)
{
    PointwiseStep step = {.op = POINTWISE_CONSTANT, .dtype = dtype};
    int64_t element;
    element_store(dtype, &element, number);
    if (dtype_is_float(dtype)) {
        step.real = element_load_float(dtype, &element);
    } else {
        step.integer = element_load_int(dtype, &element);
    }
    return step;
}

Tensor *tensor_of_number(Call *call, Value number, DType dtype, Error *err)
{
    Context *ctx = call->ctx;
    Tensor *kept = lanes_kept_tensor(ctx, number);
    if (kept && kept->dtype == dtype) return tensor_retain(kept);
    Cohort *cohort = number.kind == VALUE_LANES ? ctx->active : NULL;
    size_t width = dtype_size(dtype);
    TensorParts parts = {.dtype = dtype, .uncommitted = true};
    parts.storage = storage_new(ctx, DEVICE_CPU, cohort, width, NULL, err);
    if (!parts.storage) return NULL;
    char *element = parts.storage->data;
    for (int lane = 0; lane < (cohort ? cohort->count : 1); lane++, element += width) {
        Value own = value_for(number, ctx->active->examples[lane]);
        if (dtype == (own.kind == VALUE_FLOAT ? DTYPE_FLOAT64 : DTYPE_INT64) && own.kind != VALUE_COMPLEX) {
            memcpy(element, &own.i, sizeof own.i); /* The usual case, for which a call would be most of the cost. */
        } else {
            element_store(dtype, element, own);
        }
    }
    Tensor *tensor = tensor_from_parts(ctx, &parts, err);
    storage_release(parts.storage);
    return lanes_keep_tensor(ctx, number, tensor);
}

typedef enum { OVERLAP_NONE, OVERLAP_SAME, OVERLAP_TANGLED, OVERLAP_SHIFTED } Overlap;

static Overlap overlap_of(const Tensor *a, const Tensor *b, int example)
{
    if (tensor_storage(a, example) != tensor_storage(b, example)) return OVERLAP_NONE;
    Layout first, second;
    tensor_layout(a, example, &first);
    tensor_layout(b, example, &second);
    int64_t first_end = first.offset + layout_span(&first), second_end = second.offset + layout_span(&second);
    if (first.offset == first_end || second.offset == second_end) return OVERLAP_NONE;
    if (first_end <= second.offset || second_end <= first.offset) return OVERLAP_NONE;
    if (first.offset == second.offset && layout_same_sizes(&first, &second) &&
        memcmp(first.stride, second.stride, first.rank * sizeof *first.stride) == 0)
        return OVERLAP_SAME;
    bool same_range = first.offset == second.offset && first_end == second_end;
    if (same_range && layout_is_contiguous(&first) && layout_is_contiguous(&second)) return OVERLAP_TANGLED;
    return layout_is_dense(&first) && layout_is_dense(&second) ? OVERLAP_SHIFTED : OVERLAP_TANGLED;
}

/* The worst overlap of any example. With `refuse`, those whose overlap PyTorch refuses are failed. */
static bool find_overlap(Call *call, const Tensor *a, const Tensor *b, bool refuse, Overlap *worst, Error *err)
{
    const Cohort *active = call->ctx->active;
    *worst = OVERLAP_NONE;
    if (a->storage && b->storage && a->storage != b->storage) return true;
    for (int lane = 0; lane < active->count; lane++) {
        Overlap overlap = overlap_of(a, b, active->examples[lane]);
        if (overlap > *worst) *worst = overlap;
        if (!refuse || overlap != OVERLAP_SHIFTED) continue;
        error_set(err, "the source and the tensor written to share some of their memory; clone() the source first");
        if (!call_fail(call, active->examples[lane], err)) return false;
    }
    return !call->groups;
}

static Tensor *clone_if_overlapping(Call *call, Tensor *source, const Tensor *target, bool refuse, Error *err)
{
    Overlap overlap;
    if (!find_overlap(call, source, target, refuse, &overlap, err)) return NULL;
    return overlap == OVERLAP_NONE ? tensor_retain(source) : tensor_clone(call, source, source->dtype, ORDER_KEEP, err);
}

Tensor *tensor_apart_from(Call *call, Tensor *source, const Tensor *target, Error *err)
{
    return clone_if_overlapping(call, source, target, false, err);
}

typedef struct {
    bool strip, is_fill;
} Assignment;

static bool assign_rule(const Job *job, Plan *plan, Error *err)
{
    const Assignment *assignment = job->data;
    Layout *target = &plan->in[0], *source = &plan->in[1];
    while (assignment->strip && source->rank > target->rank && source->size[0] == 1)
        layout_remove(source, 0);
    for (int d = 0; d < target->rank; d++) {
        if (target->stride[d] != 0 || target->size[d] <= 1) continue;
        if (!assignment->is_fill && layout_numel(target) > 0)
            return error_set(err, "several elements of the tensor written to are one in memory; clone() it first");
        target->size[d] = 1;
    }
    return layout_expand(source, target, err);
}

static bool assign(Call *call, Tensor *target, Tensor *source, Assignment assignment, Error *err)
{
    /* Unlike arithmetic, a copy may cross devices. */
    Tensor *moved = tensor_on_device(call, source, target->device, err);
    Tensor *inputs[] = {target, moved ? clone_if_overlapping(call, moved, target, true, err) : NULL};
    Job job = {call, assign_rule, kernel_copy, &assignment, .input_count = 2, .inputs = inputs, .writes = true};
    bool ok = inputs[1] && job_run(&job, NULL, err);
    tensor_release(inputs[1]);
    tensor_release(moved);
    return ok;
}

bool tensor_assign(Call *call, Tensor *target, Tensor *source, bool strip, Error *err)
{
    return assign(call, target, source, (Assignment){.strip = strip, .is_fill = strip && source->rank == 0}, err);
}

bool tensor_fill(Call *call, Tensor *target, Value number, Error *err)
{
    if (!number_check_fits(call, number, target->dtype, err)) return false;
    Tensor *source = tensor_of_number(call, number, target->dtype, err);
    bool ok = source && assign(call, target, source, (Assignment){.is_fill = true}, err);
    tensor_release(source);
    return ok;
}

static double largest_float(DType dtype)
{
    if (dtype_is_float8(dtype)) return dtype == DTYPE_FLOAT8_E5M2 ? 57344 : 448;
    return dtype == DTYPE_FLOAT16 ? 65504 : FLT_MAX;
}

static bool number_fits(Value number, DType dtype)
{
    if (number.kind == VALUE_COMPLEX) {
        const double *parts = number.number->parts;
        bool keeps_both = dtype_is_complex(dtype) || dtype == DTYPE_BOOL;
        return number_fits(value_float(parts[0]), dtype) &&
               (keeps_both ? number_fits(value_float(parts[1]), dtype) : parts[1] == 0);
    }
    double value = value_number(number);
    dtype = dtype_of_parts(dtype);
    if (dtype == DTYPE_BOOL || dtype == DTYPE_FLOAT64 || (dtype == DTYPE_INT64 && number.kind != VALUE_FLOAT))
        return true;
    if (dtype_is_float(dtype)) return !isfinite(value) || fabs(value) <= largest_float(dtype);
    double limit = ldexp(1, 8 * (int)dtype_size(dtype) - 1);
    /* A negative int wraps into an unsigned dtype, as in PyTorch. */
    if (dtype == DTYPE_UINT8 || dtype_is_wide_unsigned(dtype))
        return fabs(value) <= 2 * limit - 1 && (value >= 0 || number.kind != VALUE_FLOAT);
    return value >= -limit && value <= limit - 1;
}

bool number_check_fits(Call *call, Value number, DType dtype, Error *err)
{
    const Cohort *active = call->ctx->active;
    for (int lane = 0; lane < (number.kind == VALUE_LANES ? active->count : 1); lane++) {
        Value own = value_for(number, active->examples[lane]);
        if (number_fits(own, dtype)) continue;
        if (own.kind == VALUE_COMPLEX) {
            error_set(err, "this complex number cannot be converted to %s without loss", dtype_name(dtype));
        } else {
            error_set(err, "%g cannot be converted to %s without overflow", value_number(own), dtype_name(dtype));
        }
        if (number.kind != VALUE_LANES || !call_fail(call, active->examples[lane], err)) return false;
    }
    return !call->groups;
}

bool check_assigned_dtype(DType target, DType result, Error *err)
{
    if (dtype_category(result) <= dtype_category(target)) return true;
    return error_set(err, "a result of %s cannot be written into a tensor of %s", dtype_name(result),
                     dtype_name(target));
}

bool check_assigned_sizes(const Layout *target, const Layout *result, Error *err)
{
    if (layout_same_sizes(target, result)) return true;
    return error_set(err, "a result of shape %s cannot be written into a tensor of shape %s",
                     layout_describe(result).text, layout_describe(target).text);
}
