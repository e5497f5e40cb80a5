/* Factorisations whose kernel only the CPU has. The prelude checks their operands, and composes them elsewhere. */
#include "batch/rules/job.h"

static Decomposition kind_of(const Call *call)
{
    bool has_basis = call->op->variant == DECOMPOSE_ROWS && call->args[1].i;
    return has_basis ? DECOMPOSE_ROWS_WITH_BASIS : (Decomposition)call->op->variant;
}

static bool decompose_rule(const Job *job, Plan *plan, Error *err)
{
    (void)err;
    Layout *results = plan->results;
    for (int i = 0; i < job->result_count; i++)
        layout_copy(&results[i], &plan->in[0]);
    int last = results->rank - 1;
    if (kind_of(job->call) == DECOMPOSE_QR) {
        results[0].size[last] = results[1].size[last - 1] = call_int(job->call, 1, plan->example);
    } else if (kind_of(job->call) == DECOMPOSE_SYMMETRIC) {
        results[1].rank--;
    }
    for (int i = 0; i < job->result_count; i++)
        layout_make_contiguous(&results[i]);
    return true;
}

static bool decompose_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    if (!backend->decompose) return error_set(err, "this back end cannot decompose matrices");
    return backend->decompose(backend, launch, kind_of(job->call), err);
}

static bool decompose(Call *call, Value *result, Error *err)
{
    Tensor *self = call->args[0].tensor;
    Job job = {call, decompose_rule, decompose_kernel, .input_count = 1, {self->dtype, self->dtype}, &self};
    job.result_count = kind_of(call) == DECOMPOSE_QR || kind_of(call) == DECOMPOSE_SYMMETRIC ? 2 : 1;
    job.ragged = call->ragged;
    return job_return(&job, result, err);
}

static const Op ops[] = {
    {"prim.row_order(pivots: Tensor) -> Tensor", .primitive = decompose, .flags = OP_DETACHES,
     .variant = DECOMPOSE_SWAPS},
    {"prim.qr(self: Tensor, columns: int) -> Tuple[Tensor, Tensor]", .primitive = decompose, .ragged = ARG(1),
     .variant = DECOMPOSE_QR},
    {"prim.orthogonal_rows(self: Tensor, has_basis: bool) -> Tensor", .primitive = decompose,
     .variant = DECOMPOSE_ROWS},
    {"prim.diagonalize(self: Tensor) -> Tuple[Tensor, Tensor]", .primitive = decompose, .variant = DECOMPOSE_SYMMETRIC},
};
OP_FAMILY(decompositions, ops);
