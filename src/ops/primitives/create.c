/* New tensors: filled, counted or random. */

#include "batch/rules/copy.h"
#include "batch/rules/device.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"

/* Runs a job without inputs on the device that argument `arg` names, if it names one. */
static bool run_on_device(Job *job, int arg, Tensor **result, Error *err)
{
    Device device = DEVICE_CPU;
    if (!call_device(job->call, arg, &device, err)) return false;
    Job placed = *job;
    if (job->call->args[arg].kind != VALUE_NONE) placed.device = call_pins_device(job->call, arg) ? &device : NULL;
    return job_run(&placed, result, err);
}

static bool sized_rule(const Job *job, Plan *plan, Error *err)
{
    if (!call_sizes(job->call, 0, plan->example, &plan->results[0], err)) return false;
    layout_make_contiguous(&plan->results[0]);
    return true;
}

static bool like_rule(const Job *job, Plan *plan, Error *err)
{
    (void)err;
    Layout model;
    tensor_layout(job->call->args[0].tensor, plan->example, &model);
    layout_clone(&plan->results[0], &model);
    return true;
}

static bool constant_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    PointwiseProgram program;
    program.count = 1;
    program.steps[0] = pointwise_constant(job->call->args[1], job->dtypes[0]);
    return backend->pointwise(backend, launch, &program, err);
}

static bool full(Call *call, Value *result, Error *err)
{
    Value number = call->args[1];
    const Tensor *model = call_optional_tensor(call, 0);
    bool one_number = is_number(number) && !dtype_is_complex((DType)call->args[2].i);
    Job job = {call, model ? like_rule : sized_rule, one_number ? constant_kernel : NULL, .result_count = 1};
    job.ragged = model ? model->shape_step != 0 : value_varies(call->args[0]);
    job.varies = number.kind == VALUE_LANES;
    if (model && !model->uncommitted) job.device = &model->device;
    Tensor *tensor = NULL;
    if (!call_dtype(call, 2, &job.dtypes[0], err) || !number_check_fits(call, number, job.dtypes[0], err) ||
        !run_on_device(&job, 3, &tensor, err))
        return false;
    if (one_number || tensor_fill(call, tensor, number, err)) return return_tensor(tensor, result);
    tensor_release(tensor);
    return false;
}

static bool iota_rule(const Job *job, Plan *plan, Error *err)
{
    plan->results[0].rank = 0;
    plan->results[0].offset = 0;
    return layout_insert(&plan->results[0], 0, call_int(job->call, 0, plan->example), 1, err);
}

static bool iota_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    (void)job;
    return backend->iota(backend, launch, err);
}

static bool iota(Call *call, Value *result, Error *err)
{
    Job job = {call, iota_rule, iota_kernel, .result_count = 1, .dtypes = {DTYPE_INT64}, .ragged = call->ragged};
    Tensor *tensor = NULL;
    return run_on_device(&job, 1, &tensor, err) && return_tensor(tensor, result);
}

static bool random_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->random(backend, launch, *(const int *)job->data, err);
}

/* Each example's seed, index and number of earlier draws. */
static Tensor *random_keys(Call *call, Device device, Error *err)
{
    enum { KEY_LENGTH = 3 };
    Context *ctx = call->ctx;
    TensorParts parts = {.dtype = DTYPE_INT64, .rank = 1, .shape = (int64_t[]){KEY_LENGTH, 1}};
    parts.storage = storage_new(ctx, DEVICE_CPU, ctx->active, KEY_LENGTH * sizeof(int64_t), NULL, err);
    if (!parts.storage) return NULL;
    int64_t *key = (int64_t *)parts.storage->data;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        const Example *example = &ctx->examples[ctx->active->examples[lane]];
        *key++ = (int64_t)ctx->options.seed;
        *key++ = example->is_seeded ? 0 : example->index;
        *key++ = example->draws;
    }
    Tensor *host = tensor_from_parts(ctx, &parts, err);
    Tensor *keys = host ? tensor_on_device(call, host, device, err) : NULL;
    storage_release(parts.storage);
    tensor_release(host);
    return keys;
}

static bool may_draw(Call *call, Error *err)
{
    const Context *ctx = call->ctx;
    for (int lane = 0; ctx->rows && lane < ctx->active->count; lane++) {
        if (ctx->examples[ctx->active->examples[lane]].draws != DRAWS_FORBIDDEN) continue;
        error_set(err, "vmap: to draw random numbers, pass randomness='different' or randomness='same'");
        if (!call_fail(call, ctx->active->examples[lane], err)) return false;
    }
    return !call->groups;
}

static bool set_draws(Call *call, Value *result, Error *err)
{
    (void)err;
    call->ctx->examples[call->ctx->example].draws = call->args[0].i;
    *result = value_none();
    return true;
}

/* Each seed starts the count of draws at its own place, far from that of any nearby seed. */
static bool manual_seed(Call *call, Value *result, Error *err)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    Example *example = &call->ctx->examples[call->ctx->example];
    if (example->draws == DRAWS_FORBIDDEN)
        return error_set(err, "vmap: to set a seed, pass randomness='different' or randomness='same'");
    example->is_seeded = true;
    example->draws = (int64_t)(((uint64_t)call->args[0].i + 1) * golden_ratio >> 2);
    *result = value_none();
    return true;
}

static bool random_tensor(Call *call, Value *result, Error *err)
{
    static const char *const names[] = {[RANDOM_UNIFORM] = "uniform", [RANDOM_NORMAL] = "normal", "bits", NULL};
    Context *ctx = call->ctx;
    int distribution;
    Device device = ctx->backend->device;
    Tensor *keys = NULL;
    Job job = {call, sized_rule, random_kernel, &distribution, .result_count = 1, .input_count = 1, .inputs = &keys};
    job.ragged = call->ragged;
    if (!call_choice(call, 1, names, &distribution, err) || !call_dtype(call, 2, &job.dtypes[0], err) ||
        !call_device(call, 3, &device, err))
        return false;
    bool is_real = dtype_is_float(job.dtypes[0]) && !dtype_is_float8(job.dtypes[0]);
    if (distribution == RANDOM_BITS ? job.dtypes[0] != DTYPE_INT64 : !is_real)
        return error_set(err, "%s random numbers cannot be %s", names[distribution], dtype_name(job.dtypes[0]));
    keys = may_draw(call, err) ? random_keys(call, device, err) : NULL;
    if (!keys) return false;
    keys->uncommitted = !call_pins_device(call, 3);
    bool ok = job_return(&job, result, err);
    tensor_release(keys);
    for (int lane = 0; ok && lane < ctx->active->count; lane++)
        ctx->examples[ctx->active->examples[lane]].draws++;
    return ok;
}

static const Op ops[] = {
    {"prim.full(size: List[int], value: Scalar, dtype: dtype, device: Optional[device]) -> Tensor", .primitive = full,
     .ragged = ARG(0) | ARG(1), .infer = infer_full},
    {"prim.full_like(self: Tensor, value: Scalar, dtype: dtype, device: Optional[device]) -> Tensor", .primitive = full,
     .flags = OP_DETACHES | OP_TAKES_FLOAT8, .ragged = ARG(1), .nested = nested_each, .infer = infer_full_like},
    {"prim.iota(count: int, device: Optional[device]) -> Tensor", .primitive = iota, .ragged = ARG(0),
     .infer = infer_iota},
    {"prim.random(size: List[int], distribution: str, dtype: dtype, device: Optional[device]) -> Tensor",
     .primitive = random_tensor, .flags = OP_VARIES, .ragged = ARG(0), .id = ID_RANDOM, .infer = infer_full},
    {"torch.manual_seed(seed: int) -> None", .builtin = manual_seed, .flags = OP_VARIES, .id = ID_MANUAL_SEED},
    {"prim.set_draws(draws: int) -> None", .builtin = set_draws, .flags = OP_VARIES},
};
OP_FAMILY(create, ops);
