/* softmax(chain(query @ keys), dim) @ values, where Call.data is the chain: see fuse/spelled_attention.c.
 * The parts before the last product have been planned already, so only that can fail. */
#include "ops/primitives/pointwise.h"

enum { QUERY, KEYS, VALUES, DIM };

typedef struct {
    Call call; /* Of the chain, whose first argument is the scores. */
    Value args[1 + EPILOGUE_MAX_OPERANDS];
} Scoring;

static bool decline(Error *err)
{
    return error_set(err, "these operands do not suit one kernel");
}

/* The sizes of `batch`, and then those of the matrix. */
static bool expand_matrices(Layout *matrices, const Layout *batch, Error *err)
{
    Layout shape;
    layout_copy(&shape, batch);
    shape.size[shape.rank++] = matrices->size[matrices->rank - 2];
    shape.size[shape.rank++] = matrices->size[matrices->rank - 1];
    return layout_expand(matrices, &shape, err);
}

static bool attention_rule(const Job *job, Plan *plan, Error *err)
{
    Layout *in = plan->in, *result = &plan->results[0], scores;
    scores.rank = 0;
    for (int i = QUERY; i <= KEYS; i++) {
        in[i].rank -= 2;
        bool fits = layout_broadcast(&scores, &in[i], err);
        in[i].rank += 2;
        if (!fits) return false;
    }
    for (int i = QUERY; i <= VALUES; i++) {
        if (!expand_matrices(&in[i], &scores, err)) return false;
    }
    int rows = scores.rank, columns = rows + 1, dim;
    scores.size[scores.rank++] = in[QUERY].size[rows];
    scores.size[scores.rank++] = in[KEYS].size[columns];
    if (!dim_wrap(job->call->args[DIM].i, scores.rank, &dim, err)) return false;
    if (dim != columns || in[VALUES].size[rows] != scores.size[columns]) return decline(err);
    if (scores.size[columns] == 0 || in[QUERY].size[columns] == 0) return decline(err);
    for (int i = VALUES + 1; i < job->input_count; i++) {
        if (!layout_expand(&in[i], &scores, err)) return false;
    }
    layout_move(&in[KEYS], rows, columns);
    layout_copy(result, &scores);
    result->size[columns] = in[VALUES].size[columns];
    layout_make_contiguous(result);
    return true;
}

static bool attention_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    Launch whole = *launch;
    whole.epilogue = job->data;
    whole.epilogue_operands = job->input_count - (VALUES + 1);
    return backend->attention(backend, &whole, 1, false, err);
}

static bool may_join(const Call *call)
{
    const Context *ctx = call->ctx;
    for (int i = QUERY; i <= VALUES; i++) {
        const Tensor *tensor = call->args[i].tensor;
        bool may_be_weight = ctx->options.quantize && tensor->rank == 2;
        if (tensor->dtype != DTYPE_FLOAT32 || tensor->rank < 2 || may_be_weight) return false;
    }
    /* Scores that all examples share must be computed once. */
    return arguments_suit_fusion(call) &&
           (arguments_vary(call->args, VALUES) || !arguments_vary(call->args, call->count));
}

static bool try_joined(Call *call, Scoring *scoring, Value *result, Error *err)
{
    Builder builder; /* Large, and filled as it is used. */
    scoring->args[0] = call->args[QUERY];
    bool ok = pointwise_build_tentatively(&builder, &scoring->call, call->data) &&
              pointwise_result_dtype(&builder) == DTYPE_FLOAT32;
    Tensor *inputs[JOB_MAX_INPUTS] = {call->args[QUERY].tensor, call->args[KEYS].tensor, call->args[VALUES].tensor};
    Job job = {call,       attention_rule,  attention_kernel, &builder.program,    1,
               VALUES + 1, {DTYPE_FLOAT32}, inputs,           .is_tentative = true};
    for (int i = 1; i < builder.input_count; i++)
        inputs[job.input_count++] = builder.inputs[i];
    ok = ok && job_return(&job, result, err);
    pointwise_release(&builder);
    return ok;
}

/* Runs a part on `args`, of which it consumes the first, and leaves its result there. */
static bool run_part(Call *call, OpId id, Value *args, int count, Error *err)
{
    Call part = *call;
    part.op = op_find(id);
    part.data = id == ID_FUSED ? call->data : NULL;
    part.args = args;
    part.count = count;
    part.ragged &= id == ID_FUSED;
    part.spent = id == ID_FUSED ? ARG(0) : 0;
    Value result = value_none();
    bool ok = part.op->primitive(&part, &result, err);
    call->groups = part.groups;
    value_release(args[0]);
    args[0] = ok ? result : value_none();
    return ok;
}

static bool run_apart(Call *call, Scoring *scoring, Value *result, Error *err)
{
    const Fused *chain = call->data;
    Value args[] = {value_retain(call->args[QUERY]), call->args[KEYS], value_bool(false)};
    if (!run_part(call, ID_MATMUL, args, 2, err)) return false;
    scoring->args[0] = args[0];
    if (chain->count > 0 && !run_part(call, ID_FUSED, scoring->args, scoring->call.count, err)) return false;
    args[0] = scoring->args[0];
    args[1] = call->args[DIM];
    if (!run_part(call, ID_SOFTMAX, args, 3, err)) return false;
    args[1] = call->args[VALUES];
    return run_part(call, ID_MATMUL, args, 2, err) && give(result, args[0]);
}

static bool spelled_attention(Call *call, Value *result, Error *err)
{
    Scoring scoring = {.call = *call};
    scoring.call.args = scoring.args;
    scoring.call.count = 1;
    for (int i = DIM + 1; i < call->count; i++)
        scoring.args[scoring.call.count++] = call->args[i];
    err->kind = ERROR_INPUT;
    if (may_join(call) && try_joined(call, &scoring, result, err)) return true;
    return !call->groups && err->kind != ERROR_MEMORY && run_apart(call, &scoring, result, err);
}

static const Op ops[] = {
    {"prim.spelled_attention(query: Tensor, keys: Tensor, values: Tensor, dim: int, *args: Operand) -> Tensor",
     .primitive = spelled_attention, .ragged = ALL_ARGS << (DIM + 1), .id = ID_SPELLED_ATTENTION},
};
OP_FAMILY(spelled_attention, ops);
