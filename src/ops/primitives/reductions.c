/* Operators that work along dimensions: reductions, scans, sorting, softmax and normalisation. */
#include <inttypes.h>

#include "batch/rules/copy.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"
#include "runtime/fused.h"

static const char *const combine_names[] = {
    [COMBINE_SUM] = "sum", [COMBINE_PRODUCT] = "prod",        [COMBINE_MAX] = "max",
    [COMBINE_MIN] = "min", [COMBINE_LOGSUMEXP] = "logsumexp", NULL,
};

typedef struct {
    int combine;
    uint32_t dims;
    bool keep;
} Reduction;

static bool reduce_rule(const Job *job, Plan *plan, Error *err)
{
    const Reduction *reduction = job->data;
    Layout *in = &plan->in[0], *result = &plan->results[0], *out = &plan->out[0];
    int rank = in->rank;
    layout_copy(result, in);
    for (int d = 0, moved = 0; d < rank; d++) {
        if (!(reduction->dims >> d & 1)) continue;
        if (result->size[d] == 0 && reduction->combine >= COMBINE_MAX)
            return error_set(err, "%s of no elements: dimension %d is empty", combine_names[reduction->combine], d);
        result->size[d] = 1;
        layout_move(in, d - moved++, rank - 1);
    }
    layout_make_contiguous(result);
    layout_copy(out, result);
    for (int d = rank - 1; d >= 0; d--) {
        if (reduction->dims >> d & 1) layout_remove(out, d);
    }
    if (!reduction->keep) layout_copy(result, out);
    if (job->result_count == 2) {
        layout_copy(&plan->results[1], result);
        layout_copy(&plan->out[1], out);
    }
    return rank > 0 || layout_insert(in, 0, 1, 1, err);
}

static bool reduce_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    Combine combine = ((const Reduction *)job->data)->combine;
    if (job->result_count == 2) return backend->reduce_index(backend, launch, combine, err);
    return backend->reduce(backend, launch, combine, err);
}

static bool check_combine(const Call *call, Combine combine, Error *err)
{
    bool is_extreme = combine == COMBINE_MAX || combine == COMBINE_MIN;
    return !is_extreme || dtype_check_ordered(call->args[0].tensor->dtype, combine_names[combine], err);
}

/* A job on the first argument, whose results are its values and, if `variant` is 2, their indices. */
static Job job_along(Call *call)
{
    Job job = {call, .result_count = call->op->variant, .input_count = 1, .inputs = &call->args[0].tensor};
    job.dtypes[0] = call->args[0].tensor->dtype;
    job.dtypes[1] = DTYPE_INT64;
    return job;
}

static bool reduce(Call *call, Value *result, Error *err)
{
    Reduction reduction = {.keep = call->args[3].i};
    int rank = call->args[0].tensor->rank;
    if (!call_choice(call, 1, combine_names, &reduction.combine, err) || !check_combine(call, reduction.combine, err))
        return false;
    if (call->args[2].kind == VALUE_INT) {
        int dim;
        if (!dim_wrap(call->args[2].i, rank, &dim, err)) return false;
        reduction.dims = 1u << dim;
    } else if (!call_dims(call, 2, rank, &reduction.dims, err)) {
        return false;
    }
    if (reduction.dims == 0) reduction.dims = UINT32_MAX;
    Job job = job_along(call);
    job.rule = reduce_rule;
    job.kernel = reduce_kernel;
    job.data = &reduction;
    job.componentwise = reduction.combine == COMBINE_SUM;
    return job_return(&job, result, err);
}

static bool sum_rule(const Job *job, Plan *plan, Error *err)
{
    const Reduction *reduction = job->data;
    Layout sum = {0};
    for (int i = 0; i < 2; i++) {
        if (layout_broadcast(&sum, &plan->in[i], err)) continue;
        return step_failed(((const Fused *)job->call->data)->steps, err);
    }
    if (!layout_expand(&plan->in[0], &sum, err) || !layout_expand(&plan->in[1], &sum, err)) return false;
    layout_move(&plan->in[1], __builtin_ctz(reduction->dims), sum.rank - 1);
    return reduce_rule(job, plan, err);
}

static bool sum_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->reduce_index_of_sum(backend, launch, ((const Reduction *)job->data)->combine, err);
}

static bool add_then_reduce(Call *call, Value *result, Error *err)
{
    Value args[] = {call->args[0], call->args[1], call->args[2], call->args[3]};
    Call part = *call;
    part.args = (Value[]){call->args[0], call->args[4]};
    part.count = 2;
    bool ok = pointwise_run_fused(&part, &args[0], err);
    if (ok) {
        part.args = args;
        ok = reduce(&part, result, err);
        value_release(args[0]);
    }
    call->groups = part.groups;
    return ok;
}

/* Call.data is the addition, as a Fused. */
static bool reduce_sum(Call *call, Value *result, Error *err)
{
    Tensor *inputs[] = {call->args[0].tensor, call->args[4].tensor};
    DType dtype = inputs[0]->dtype;
    int rank = inputs[0]->rank > inputs[1]->rank ? inputs[0]->rank : inputs[1]->rank, dim;
    bool is_native = (dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64) && inputs[1]->dtype == dtype;
    if (!call->ctx->backend->reduce_index_of_sum || !is_native || rank == 0 ||
        !dim_wrap(call->args[2].i, rank, &dim, err))
        return add_then_reduce(call, result, err);
    Reduction reduction = {.dims = 1u << dim, .keep = call->args[3].i};
    Job job = {call,  sum_rule, sum_kernel, &reduction, .result_count = 2, .input_count = 2, {dtype, DTYPE_INT64},
               inputs};
    return call_choice(call, 1, combine_names, &reduction.combine, err) && job_return(&job, result, err);
}

/* Of an operator that treats each row along `dim` by itself. */
typedef struct {
    int dim;
    int mode; /* A Combine, or a flag. */
    bool is_sum;
    int count_arg; /* The argument that shortens the rows, or 0. */
} Rows;

static bool rows_rule(const Job *job, Plan *plan, Error *err)
{
    const Rows *rows = job->data;
    Layout *in = &plan->in[0], *result = &plan->results[0], *out = &plan->out[0];
    int64_t length = in->rank > 0 ? in->size[rows->dim] : 1;
    int64_t count = rows->count_arg ? call_int(job->call, rows->count_arg, plan->example) : -1;
    if (count < -1 || count > length)
        return error_set(err, "k is %" PRId64 ", but the dimension has size %" PRId64, count, length);
    layout_copy(result, in);
    if (count >= 0) result->size[rows->dim] = count;
    if (rows->count_arg && count < 0) {
        layout_clone(result, in);
    } else {
        layout_make_contiguous(result);
    }
    layout_copy(out, result);
    if (in->rank == 0 && (!layout_insert(in, 0, 1, 1, err) || !layout_insert(out, 0, 1, 1, err))) return false;
    layout_move(in, rows->dim, in->rank - 1);
    layout_move(out, rows->dim, out->rank - 1);
    if (job->result_count == 2) {
        layout_copy(&plan->results[1], result);
        layout_copy(&plan->out[1], out);
    }
    return true;
}

typedef bool (*Kernel)(const Job *job, Backend *backend, const Launch *launch, Error *err);

static bool run_on_rows(Call *call, Kernel kernel, int dim_arg, Rows rows, Value *result, Error *err)
{
    Job job = job_along(call);
    job.rule = rows_rule;
    job.kernel = kernel;
    job.data = &rows;
    job.ragged = call->ragged;
    job.componentwise = rows.is_sum;
    return dim_wrap(call->args[dim_arg].i, call->args[0].tensor->rank, &rows.dim, err) && job_return(&job, result, err);
}

static bool scan_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->scan(backend, launch, ((const Rows *)job->data)->mode, err);
}

static bool require_float(const Tensor *tensor, const char *what, Error *err)
{
    if (dtype_is_float(tensor->dtype)) return true;
    return error_set(err, "%s needs a floating-point tensor, but got %s", what, dtype_name(tensor->dtype));
}

static bool scan(Call *call, Value *result, Error *err)
{
    Rows rows = {0};
    if (!call_choice(call, 1, combine_names, &rows.mode, err) || !check_combine(call, rows.mode, err)) return false;
    if (rows.mode == COMBINE_LOGSUMEXP && !require_float(call->args[0].tensor, "logcumsumexp", err)) return false;
    rows.is_sum = rows.mode == COMBINE_SUM;
    return run_on_rows(call, scan_kernel, 2, rows, result, err);
}

static bool sort_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->sort(backend, launch, ((const Rows *)job->data)->mode, err);
}

static bool sort(Call *call, Value *result, Error *err)
{
    return dtype_check_ordered(call->args[0].tensor->dtype, "sorting", err) &&
           run_on_rows(call, sort_kernel, 1, (Rows){.mode = (int)call->args[2].i, .count_arg = 3}, result, err);
}

static bool softmax_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->softmax(backend, launch, ((const Rows *)job->data)->mode, err);
}

static bool softmax(Call *call, Value *result, Error *err)
{
    return require_float(call->args[0].tensor, "softmax", err) &&
           run_on_rows(call, softmax_kernel, 1, (Rows){.mode = (int)call->args[2].i}, result, err);
}

static bool normalize_rule(const Job *job, Plan *plan, Error *err)
{
    const Layout *in = &plan->in[0];
    if (in->rank == 0) return error_set(err, "a 0-d tensor cannot be normalised");
    for (int i = 1; i <= 2; i++) {
        Layout *affine = &plan->in[i];
        if (!call_optional_tensor(job->call, i)) {
            affine->rank = 0;
        } else if (affine->rank != 1 || affine->size[0] != in->size[in->rank - 1]) {
            return error_set(err, "a %s of shape %s does not fit an input of shape %s", i == 1 ? "weight" : "bias",
                             layout_describe(affine).text, layout_describe(in).text);
        }
    }
    layout_copy(&plan->results[0], in);
    layout_make_contiguous(&plan->results[0]);
    return true;
}

static bool normalize_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->normalize(backend, launch, job->call->args[4].i, job->call->args[3].f, err);
}

static bool normalize(Call *call, Value *result, Error *err)
{
    Tensor *input = call->args[0].tensor;
    if (!require_float(input, "normalisation", err)) return false;
    /* The input stands in for an absent weight or bias, and the rule marks it so. */
    Tensor *inputs[] = {input, input, input};
    for (int i = 1; i <= 2; i++) {
        if (call_optional_tensor(call, i)) inputs[i] = call->args[i].tensor;
        if (inputs[i]->dtype != input->dtype) {
            return error_set(err, "the input is %s, but its weight or bias is %s", dtype_name(input->dtype),
                             dtype_name(inputs[i]->dtype));
        }
    }
    Job job = {call, normalize_rule, normalize_kernel, .result_count = 1, .input_count = 3, {input->dtype}, inputs};
    return job_return(&job, result, err);
}

#define PAIR "Tuple[Tensor, Tensor]"

/* The variant is the number of results. */
static const Op ops[] = {
    {"prim.reduce(self: Tensor, combine: str, dims: List[int], keepdim: bool) -> Tensor", .primitive = reduce,
     .variant = 1, .nested = nested_along_dims, .dims = ARG(2), .derivative = "reduce", .infer = infer_reduce},
    {"prim.reduce_index(self: Tensor, combine: str, dim: int, keepdim: bool) -> " PAIR, .primitive = reduce,
     .variant = 2, .id = ID_REDUCE_INDEX, .nested = nested_along_dims, .dims = ARG(2), .derivative = "reduce_index",
     .infer = infer_reduce},
    {"prim.reduce_index_of_sum(self: Tensor, combine: str, dim: int, keepdim: bool, other: Tensor) -> " PAIR,
     .primitive = reduce_sum, .variant = 2, .id = ID_REDUCE_INDEX_OF_SUM},
    {"prim.scan(self: Tensor, combine: str, dim: int) -> Tensor", .primitive = scan, .variant = 1,
     .nested = nested_along_dims, .dims = ARG(2), .derivative = "scan", .infer = infer_like_first},
    {"prim.scan_index(self: Tensor, combine: str, dim: int) -> " PAIR, .primitive = scan, .variant = 2,
     .nested = nested_along_dims, .dims = ARG(2), .derivative = "scan_index", .infer = infer_scan_index},
    {"prim.sort(self: Tensor, dim: int, descending: bool, count: int) -> " PAIR, .primitive = sort, .ragged = ARG(3),
     .variant = 2, .nested = nested_along_dims, .dims = ARG(1), .derivative = "sort", .infer = infer_sort},
    {"prim.softmax(self: Tensor, dim: int, log: bool) -> Tensor", .primitive = softmax, .variant = 1,
     .nested = nested_along_dims, .dims = ARG(1), .derivative = "softmax", .infer = infer_like_first},
    {"prim.normalize(self: Tensor, weight: Optional[Tensor], bias: Optional[Tensor], eps: float, centre: bool) -> "
     "Tensor",
     .primitive = normalize, .variant = 1, .nested = nested_each_vector, .derivative = "normalize",
     .infer = infer_like_first},
};
OP_FAMILY(reductions, ops);
