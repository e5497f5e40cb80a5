/* A fused chain that a gradient may pass through runs a step at a time, so the tape is the same with or without fusion.
 */
#include "runtime/fused.h"

#include "grad/history.h"
#include "grad/record.h"

/* The arguments that the result depends on other than through a comparison, one bit each. */
static uint32_t live_arguments(const Fused *chain)
{
    uint64_t live = 1ull << (FUSED_MAX_ARGS + chain->count - 1);
    for (int index = chain->count - 1; index >= 0; index--) {
        const FusedStep *step = &chain->steps[index];
        if (!(live >> (FUSED_MAX_ARGS + index) & 1) || pointwise_rule_of(step->op) == RULE_COMPARE) continue;
        for (int i = 0; i < pointwise_arity(step->op); i++)
            live |= 1ull << step->inputs[i];
    }
    return live & ((1u << FUSED_MAX_ARGS) - 1);
}

static bool is_tracked(Tape *tape, const Call *call, uint32_t live)
{
    Cohort *enabled = with_grad_enabled(tape, tape->ctx->active);
    for (int i = 0; i < call->count; i++) {
        if ((live >> i & 1) && links_of(tape, tensors_in(tape, call->args[i], enabled)).count > 0) return true;
    }
    return false;
}

static void place_failures(Context *ctx, int first, const FusedStep *step)
{
    for (int i = first; i < ctx->failed_count; i++) {
        Error *failure = context_failure_to_place(ctx, ctx->failed[i]);
        if (failure) step_failed(step, failure);
    }
}

static Value run_steps(Tape *tape, const Call *call)
{
    const Fused *chain = call->data;
    Value terms[FUSED_MAX_ARGS + FUSED_MAX_STEPS] = {0};
    memcpy(terms, call->args, call->count * sizeof *terms);
    for (int index = 0; tape->ctx->active && index < chain->count; index++) {
        const FusedStep *step = &chain->steps[index];
        Value args[3];
        for (int i = 0; i < pointwise_arity(step->op); i++)
            args[i] = terms[step->inputs[i]];
        int failed_before = tape->ctx->failed_count;
        tape_enter_site(tape, site_in_user_code(step->site));
        terms[FUSED_MAX_ARGS + index] = tape_op(tape, tape->pointwise[step->op], args, pointwise_arity(step->op));
        place_failures(tape->ctx, failed_before, step);
    }
    return terms[FUSED_MAX_ARGS + chain->count - 1];
}

Value record_fused(Tape *tape, const Call *call)
{
    uint32_t live = live_arguments(call->data);
    if (!is_tracked(tape, call, live)) return tape_op_unrecorded(tape, call);
    if (tape->saves) return run_steps(tape, call);
    Value result = tape_op_unrecorded(tape, call);
    Groups outputs = differentiable_among(tape, tensors_in(tape, result, tape->ctx->active));
    Occasion occasion = {call->op->schema, call->op->derivative, call->args, call->count, .ignored = ~live};
    Step *step = record_step(tape, &occasion, with_grad_enabled(tape, outputs.whole));
    if (step) history_set(tape, groups_within(tape, outputs, step->cohort), step);
    return result;
}
