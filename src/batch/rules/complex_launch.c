/* A kernel that only moves or sums elements takes the real and the imaginary parts as two views of floats. */
#include "batch/rules/job.h"

static bool take_part(Context *ctx, const Launch *launch, int index, bool imaginary, Operand *part, Error *err)
{
    const Operand *whole = &launch->operands[index];
    *part = *whole;
    if (!dtype_is_complex(whole->dtype)) return true;
    part->dtype = dtype_of_parts(whole->dtype);
    int64_t shift = imaginary ? (int64_t)dtype_size(part->dtype) : 0, width = 2 * (int64_t)whole->rank;
    int64_t entries = (whole->shape_step ? launch->count : 1) * width;
    int64_t *shape = arena_raw(&ctx->scratch, entries, sizeof *shape, err);
    char **lanes = arena_raw(&ctx->scratch, launch->count, sizeof *lanes, err);
    if (!shape || !lanes) return false;
    for (int64_t i = 0; i < entries; i++)
        shape[i] = i % width < whole->rank ? whole->shape[i] : 2 * whole->shape[i];
    for (int lane = 0; whole->lanes && lane < launch->count; lane++)
        lanes[lane] = whole->lanes[lane] + shift;
    part->data += shift;
    part->lanes = whole->lanes ? lanes : NULL;
    part->shape = shape;
    return true;
}

bool complex_launch(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    if (!job->componentwise) return error_set(err, "this operator does not take complex tensors");
    Operand parts[JOB_MAX_RESULTS + JOB_MAX_INPUTS];
    Launch half = *launch;
    half.operands = parts;
    for (int imaginary = 0; imaginary < 2; imaginary++) {
        for (int i = 0; i < launch->operand_count; i++) {
            if (!take_part(job->call->ctx, launch, i, imaginary, &parts[i], err)) return false;
        }
        if (!job->kernel(job, backend, &half, err)) return false;
    }
    return true;
}
