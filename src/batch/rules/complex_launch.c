/* No kernel sees a complex tensor. Its real and imaginary parts are two float32 views. */
#include "batch/rules/copy.h"

static bool take_part(Context *ctx, const Launch *launch, int index, bool imaginary, Operand *part, Error *err)
{
    const Operand *whole = &launch->operands[index];
    *part = *whole;
    if (whole->dtype != DTYPE_COMPLEX64) return true;
    int64_t shift = imaginary ? sizeof(float) : 0, width = 2 * (int64_t)whole->rank;
    int64_t entries = (whole->shape_step ? launch->count : 1) * width;
    int64_t *shape = arena_raw(&ctx->scratch, entries, sizeof *shape, err);
    char **lanes = arena_raw(&ctx->scratch, launch->count, sizeof *lanes, err);
    if (!shape || !lanes) return false;
    for (int64_t i = 0; i < entries; i++)
        shape[i] = i % width < whole->rank ? whole->shape[i] : 2 * whole->shape[i];
    for (int lane = 0; whole->lanes && lane < launch->count; lane++)
        lanes[lane] = whole->lanes[lane] + shift;
    part->dtype = DTYPE_FLOAT32;
    part->data += shift;
    part->lanes = whole->lanes ? lanes : NULL;
    part->shape = shape;
    return true;
}

bool complex_launch(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    bool copies = job->kernel == kernel_copy;
    if (!copies && !job->componentwise)
        return error_set(err, "tsi does not support this on complex tensors; use .real, .imag or torch.view_as_real");
    if (launch->operands[0].dtype != DTYPE_COMPLEX64)
        return error_set(err, "a complex tensor cannot become %s; take .real or .abs() first",
                         dtype_name(launch->operands[0].dtype));
    Operand parts[JOB_MAX_RESULTS + JOB_MAX_INPUTS];
    Launch half = *launch;
    half.operands = parts;
    for (int imaginary = 0; imaginary < 2; imaginary++) {
        for (int i = 0; i < launch->operand_count; i++) {
            if (!take_part(job->call->ctx, launch, i, imaginary, &parts[i], err)) return false;
        }
        if (imaginary && copies && launch->operands[1].dtype != DTYPE_COMPLEX64) {
            PointwiseProgram zero = {.count = 1, .steps = {pointwise_constant(value_float(0), DTYPE_FLOAT32)}};
            half.operand_count = 1;
            return backend->pointwise(backend, &half, &zero, err);
        }
        if (!job->kernel(job, backend, &half, err)) return false;
    }
    return true;
}
