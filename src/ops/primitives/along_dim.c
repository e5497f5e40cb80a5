/* gather, index_select and scatter: one index tensor for one dimension, with no negative indices. */
#include "batch/rules/copy.h"
#include "ops/inference/inference.h"

enum { GATHER, INDEX_SELECT, SCATTER };

typedef struct {
    int dim;
    int combine;
} Along;

/* These operators treat a 0-d tensor as a vector of one element. */
static void at_least_vector(Layout *layout)
{
    if (layout->rank > 0) return;
    layout->rank = 1;
    layout->size[0] = layout->stride[0] = 1;
}

/* Cuts `layout` down to the sizes of `index`, which must fit in it, but along `except`. */
static bool trim_to_index(Layout *layout, const Layout *index, int except, Error *err)
{
    if (layout_numel(index) == 0) {
        layout_copy(layout, index);
        return true;
    }
    bool fits = layout->rank == index->rank;
    for (int d = 0; fits && d < index->rank; d++)
        fits = d == except || index->size[d] <= layout->size[d];
    if (!fits) {
        return error_set(err, "an index of shape %s does not fit in a tensor of shape %s", layout_describe(index).text,
                         layout_describe(layout).text);
    }
    memcpy(layout->size, index->size, index->rank * sizeof *index->size);
    return true;
}

/* Gives the tensor the sizes of the index, and then the dimension that the index chooses along. */
static bool arrange_along(Layout *tensor, Layout *index, int dim, Error *err)
{
    at_least_vector(tensor);
    at_least_vector(index);
    int64_t size = tensor->size[dim], stride = tensor->stride[dim];
    tensor->stride[dim] = 0;
    return trim_to_index(tensor, index, dim, err) && layout_insert(tensor, tensor->rank, size, stride, err);
}

/* Spreads a vector of indices over the other dimensions of the tensor. */
static bool spread_index(const Layout *tensor, Layout *index, int dim, Error *err)
{
    if (index->rank > 1 || (tensor->rank == 0 && layout_numel(index) != 1))
        return error_set(err, "index_select: an index of shape %s does not fit", layout_describe(index).text);
    at_least_vector(index);
    int64_t count = index->size[0], stride = index->stride[0];
    index->rank = tensor->rank;
    for (int d = 0; d < tensor->rank; d++) {
        index->size[d] = d == dim ? count : tensor->size[d];
        index->stride[d] = d == dim ? stride : 0;
    }
    return true;
}

static bool gather_rule(const Job *job, Plan *plan, Error *err)
{
    int dim = ((const Along *)job->data)->dim;
    Layout *source = &plan->in[0], *index = &plan->in[1];
    if (job->call->op->variant == INDEX_SELECT && !spread_index(source, index, dim, err)) return false;
    layout_copy(&plan->results[0], index);
    layout_make_contiguous(&plan->results[0]);
    layout_copy(&plan->out[0], &plan->results[0]);
    at_least_vector(&plan->out[0]);
    return arrange_along(source, index, dim, err);
}

static bool gather_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    (void)job;
    return backend->gather(backend, launch, false, err);
}

static bool scatter_rule(const Job *job, Plan *plan, Error *err)
{
    at_least_vector(&plan->in[1]);
    return arrange_along(&plan->in[0], &plan->in[2], ((const Along *)job->data)->dim, err) &&
           trim_to_index(&plan->in[1], &plan->in[2], -1, err);
}

static bool scatter_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->scatter(backend, launch, ((const Along *)job->data)->combine, false, err);
}

static Tensor *take_index(Call *call, Along *along, Error *err)
{
    Tensor *index = call->args[2].tensor;
    if (!dim_wrap(call->args[1].i, call->args[0].tensor->rank, &along->dim, err)) return NULL;
    if (index->dtype == DTYPE_INT64 || index->dtype == DTYPE_INT32) return tensor_cast(call, index, DTYPE_INT64, err);
    error_set(err, "an index must be int64 or int32, but is %s", dtype_name(index->dtype));
    return NULL;
}

static bool gather(Call *call, Value *result, Error *err)
{
    Along along;
    Tensor *inputs[] = {call->args[0].tensor, take_index(call, &along, err)};
    Job job = {call,  gather_rule, gather_kernel, &along, .result_count = 1, .input_count = 2, {inputs[0]->dtype},
               inputs};
    job.componentwise = true;
    job.can_fault = true;
    bool ok = inputs[1] && job_return(&job, result, err);
    tensor_release(inputs[1]);
    return ok;
}

static bool scatter(Call *call, Value *result, Error *err)
{
    static const char *const names[] = {
        [COMBINE_SUM] = "sum",
        [COMBINE_PRODUCT] = "prod",
        [COMBINE_MAX] = "max",
        [COMBINE_MIN] = "min",
        [COMBINE_LOGSUMEXP] = "",
        [COMBINE_ASSIGN] = "assign",
        NULL,
    };
    Tensor *target = call->args[0].tensor, *values = call->args[3].tensor;
    if (values->dtype != target->dtype) {
        return error_set(err, "%s values cannot be scattered into a tensor of %s", dtype_name(values->dtype),
                         dtype_name(target->dtype));
    }
    Along along;
    if (!call_choice(call, 4, names, &along.combine, err)) return false;
    bool is_extreme = along.combine == COMBINE_MAX || along.combine == COMBINE_MIN;
    if (is_extreme && !dtype_check_ordered(target->dtype, names[along.combine], err)) return false;
    Tensor *index = take_index(call, &along, err);
    Tensor *inputs[] = {target, index ? tensor_apart_from(call, values, target, err) : NULL, NULL};
    if (inputs[1]) inputs[2] = tensor_apart_from(call, index, target, err);
    Job job = {call, scatter_rule, scatter_kernel, &along, .input_count = 3, .inputs = inputs, .writes = true};
    job.componentwise = along.combine == COMBINE_ASSIGN || along.combine == COMBINE_SUM;
    job.can_fault = true;
    bool ok = inputs[2] && job_run(&job, NULL, err);
    tensor_release(index);
    tensor_release(inputs[1]);
    tensor_release(inputs[2]);
    return ok && return_tensor(tensor_retain(target), result);
}

static const Op ops[] = {
    {"torch.gather(self: Tensor, dim: int, index: Tensor, *, sparse_grad: bool = False) -> Tensor", .primitive = gather,
     .variant = GATHER, .derivative = "gather", .infer = infer_gather},
    {"torch.index_select(self: Tensor, dim: int, index: Tensor) -> Tensor", .primitive = gather,
     .flags = OP_TAKES_FLOAT8, .variant = INDEX_SELECT, .derivative = "index_select", .infer = infer_index_select},
    {"prim.scatter_(self: Tensor, dim: int, index: Tensor, src: Tensor, combine: str) -> Tensor", .primitive = scatter,
     .flags = OP_WRITES | OP_ALIASES, .variant = SCATTER, .derivative = "scatter", .infer = infer_like_first},
};
OP_FAMILY(along_dim, ops);
