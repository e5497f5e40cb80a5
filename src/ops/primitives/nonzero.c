#include "ops/primitives/nonzero.h"

#include "batch/rules/copy.h"
#include "ops/inference/inference.h"
#include "ops/primitives/readout.h"

static bool total_rule(const Job *job, Plan *plan, Error *err)
{
    (void)job;
    plan->results[0].rank = 0;
    plan->results[0].offset = 0;
    return plan->in[0].rank > 0 || layout_insert(&plan->in[0], 0, 1, 1, err);
}

static bool total_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    (void)job;
    return backend->reduce(backend, launch, COMBINE_SUM, err);
}

static bool count_true(Call *call, Tensor *mask, Value *counts, Error *err)
{
    Tensor *ones = tensor_cast(call, mask, DTYPE_INT64, err), *total = NULL;
    Job job = {call, total_rule, total_kernel, .result_count = 1, .input_count = 1, {DTYPE_INT64}, &ones};
    bool ok = ones && job_run(&job, &total, err) && tensor_item(call, total, counts, err);
    tensor_release(ones);
    tensor_release(total);
    return ok;
}

static bool coordinates_rule(const Job *job, Plan *plan, Error *err)
{
    (void)err;
    Layout *result = &plan->results[0];
    result->rank = 2;
    result->size[0] = plan->in[0].rank;
    result->size[1] = value_for(*(const Value *)job->data, plan->example).i;
    layout_make_contiguous(result);
    layout_move(result, 0, 1); /* As in PyTorch, each coordinate's column is contiguous. */
    return true;
}

static bool coordinates_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    (void)job;
    return backend->nonzero(backend, launch, err);
}

Tensor *tensor_nonzero(Call *call, Tensor *tensor, Error *err)
{
    Tensor *mask = tensor_cast(call, tensor, DTYPE_BOOL, err), *coordinates = NULL;
    Value counts = value_none();
    if (mask && count_true(call, mask, &counts, err)) {
        Job job = {
            call, coordinates_rule, coordinates_kernel, &counts, .result_count = 1, .input_count = 1, {DTYPE_INT64},
            &mask};
        job.ragged = counts.kind == VALUE_LANES;
        job_run(&job, &coordinates, err);
    }
    value_release(counts);
    tensor_release(mask);
    return coordinates;
}

static bool nonzero(Call *call, Value *result, Error *err)
{
    return return_tensor(tensor_nonzero(call, call->args[0].tensor, err), result);
}

static const Op ops[] = {{"torch.nonzero(self: Tensor) -> Tensor", .primitive = nonzero, .infer = infer_nonzero}};
OP_FAMILY(nonzero, ops);
