/* Two element-wise chains, of which the second may use the first's result, as one operator that gives both results.
 * They are one launch if the back end can do that and their layouts agree, and otherwise two. */
#include "ops/primitives/pointwise.h"

enum { RESULTS = 2 };

typedef struct {
    Builder builder;
    uint32_t sources[RESULTS]; /* The inputs that each result is made from. */
} Pair;

static const Term *result_term(const Builder *builder, const Fused *chain, int result)
{
    return &builder->terms[FUSED_MAX_ARGS + (result == 0 ? chain->first_steps : chain->count) - 1];
}

static void find_sources(Pair *pair, const Call *call)
{
    const Fused *chain = call->data;
    uint32_t sources[FUSED_MAX_ARGS + FUSED_MAX_STEPS] = {0};
    for (int i = 0; i < call->count; i++) {
        int input = pair->builder.terms[i].input;
        sources[i] = input < 0 ? 0 : 1u << input;
    }
    for (int s = 0; s < chain->count; s++) {
        for (int i = 0; i < pointwise_arity(chain->steps[s].op); i++)
            sources[FUSED_MAX_ARGS + s] |= sources[chain->steps[s].inputs[i]];
    }
    pair->sources[0] = sources[FUSED_MAX_ARGS + chain->first_steps - 1];
    pair->sources[1] = sources[FUSED_MAX_ARGS + chain->count - 1];
}

/* Whether each result would by itself be placed as the two are together: on the accelerator, and once or for each
 * example. */
static bool are_placed_alike(const Pair *pair)
{
    uint32_t placed = 0, varying = 0;
    for (int i = 0; i < pair->builder.input_count; i++) {
        const Tensor *input = pair->builder.inputs[i];
        placed |= (uint32_t)(input->device != DEVICE_CPU && !input->uncommitted) << i;
        varying |= (uint32_t)tensor_varies(input) << i;
    }
    for (int r = 0; r < RESULTS; r++) {
        if (!(pair->sources[r] & placed) || (varying && !(pair->sources[r] & varying))) return false;
    }
    return true;
}

static bool pair_rule(const Job *job, Plan *plan, Error *err)
{
    const Pair *pair = job->data;
    for (int r = 0; r < RESULTS; r++) {
        Layout *result = &plan->results[r];
        result->rank = 0;
        for (int i = 0; i < job->input_count; i++) {
            if (!(pair->sources[r] >> i & 1)) continue;
            if (!layout_is_row_major(&plan->in[i])) return error_set(err, "an operand has unusual strides");
            if (!layout_broadcast(result, &plan->in[i], err)) return false;
        }
        layout_make_contiguous(result);
    }
    if (!layout_same_sizes(&plan->results[0], &plan->results[1])) return error_set(err, "the results differ in size");
    for (int i = 0; i < job->input_count; i++) {
        if (!layout_expand(&plan->in[i], &plan->results[0], err)) return false;
    }
    return true;
}

/* The back end wants the first result after the inputs. */
static bool pair_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    const Builder *builder = &((const Pair *)job->data)->builder;
    Operand operands[RESULTS + JOB_MAX_INPUTS];
    for (int i = 0; i < launch->operand_count; i++)
        operands[i] = launch->operands[(i + 1) % launch->operand_count];
    Launch rotated = *launch;
    rotated.operands = operands;
    int first_result = result_term(builder, job->call->data, 0)->step;
    return backend->pointwise_pair(backend, &rotated, &builder->program, first_result, err);
}

/* Ragged tensors are better served one chain at a time: see packed.h. */
static bool may_run_together(const Call *call)
{
    for (int i = 0; i < call->count; i++) {
        const Tensor *tensor = call_optional_tensor(call, i);
        if (tensor && tensor->shape_step) return false;
    }
    return call->ctx->backend->pointwise_pair && arguments_suit_fusion(call);
}

/* Whatever goes wrong here is met again, and reported, when the two run apart. */
static bool try_together(Call *call, Value *result, Error *err)
{
    Pair pair; /* Large, and filled as it is used. */
    Builder *builder = &pair.builder;
    bool ok = pointwise_build_tentatively(builder, call, call->data) && !builder->assigns;
    if (ok) {
        find_sources(&pair, call);
        Job job = {call, pair_rule, pair_kernel, &pair, RESULTS, builder->input_count, .is_tentative = true};
        job.inputs = builder->inputs;
        for (int r = 0; r < RESULTS; r++)
            job.dtypes[r] = result_term(builder, call->data, r)->dtype;
        ok = are_placed_alike(&pair) && job_return(&job, result, err);
    }
    pointwise_release(builder);
    return ok;
}

static bool run_apart(Call *call, Value *result, Error *err)
{
    const Fused *chain = call->data;
    FusedPart part;
    Value first, second;
    fused_part(&part, call, chain->first_steps - 1, -1, value_none());
    bool has_first = pointwise_run_fused(&part.call, &first, err), has_both = false;
    if (!has_first && !err->step) step_failed(&chain->steps[chain->first_steps - 1], err);
    if (has_first) {
        fused_part(&part, call, chain->count - 1, chain->first_steps - 1, first);
        has_both = pointwise_run_whole(&part.call, &second, err);
        if (!has_both) value_release(first);
    }
    call->groups = part.call.groups;
    return has_both && return_pair(call->ctx, first.tensor, second.tensor, result, err);
}

static bool fused_pair(Call *call, Value *result, Error *err)
{
    err->kind = ERROR_INPUT;
    if (may_run_together(call) && try_together(call, result, err)) return true;
    return !call->groups && err->kind != ERROR_MEMORY && run_apart(call, result, err);
}

static const Op ops[] = {
    {"prim.fused_pair(*args: Operand) -> Tuple[Tensor, Tensor]", .primitive = fused_pair, .ragged = ALL_ARGS,
     .id = ID_FUSED_PAIR},
};
OP_FAMILY(pointwise_pair, ops);
