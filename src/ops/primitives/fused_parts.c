/* A fused chain computes every step for every element of its result. That wastes a costly step on a tensor which is
 * only broadcast afterwards, like the root in `x * rsqrt(mean + eps)`. So such a step is taken out and run first. */
#include "batch/rules/primitive.h"
#include "runtime/fused.h"

enum { MIN_SHRINKAGE = 4, MIN_ELEMENTS = 4096, TERMS = FUSED_MAX_ARGS + FUSED_MAX_STEPS };
enum { FROM_NUMBERS = -1, FROM_OTHERS = -2 }; /* Else a term comes from one float tensor, and this is its argument. */

/* On a GPU, a further launch would cost more than it saves. */
static int source_of_argument(const Call *call, int arg)
{
    const Tensor *tensor = call_optional_tensor(call, arg);
    if (tensor) return tensor->device == DEVICE_CPU && dtype_is_float(tensor->dtype) ? arg : FROM_OTHERS;
    return call->args[arg].kind == VALUE_FLOAT || call->args[arg].kind == VALUE_INT ? FROM_NUMBERS : FROM_OTHERS;
}

/* Only steps that cannot fail may go first, or an example's error would depend on its batch. */
static int source_of_step(const FusedStep *step, const int *sources)
{
    PointwiseRule rule = pointwise_rule_of(step->op);
    if (rule != RULE_PROMOTE && rule != RULE_NUMERIC && rule != RULE_TO_FLOAT) return FROM_OTHERS;
    int source = FROM_NUMBERS;
    for (int i = 0; i < pointwise_arity(step->op); i++) {
        int next = sources[step->inputs[i]];
        if (next == FROM_NUMBERS || next == source) continue;
        source = source == FROM_NUMBERS ? next : FROM_OTHERS;
    }
    return source == FROM_NUMBERS ? FROM_OTHERS : source;
}

static double elements_of(const int64_t *sizes, int rank)
{
    double count = 1;
    for (int d = 0; d < rank; d++)
        count *= (double)sizes[d];
    return count;
}

/* Of the first example, which stands for all. */
static double result_elements(const Call *call)
{
    int64_t sizes[MAX_RANK]; /* From the last dimension. */
    int rank = 0;
    for (int i = 0; i < call->count; i++) {
        const Tensor *tensor = call_optional_tensor(call, i);
        for (int d = 0; tensor && d < tensor->rank; d++) {
            int64_t size = tensor_sizes(tensor, call_first(call))[tensor->rank - 1 - d];
            if (d == rank) sizes[rank++] = 1;
            if (size != 1) sizes[d] = size;
        }
    }
    return elements_of(sizes, rank);
}

int fused_small_step(const Call *call, const Fused *chain)
{
    double elements = result_elements(call);
    if (elements * call->ctx->active->count < MIN_ELEMENTS || call->count == FUSED_MAX_ARGS) return -1;
    int sources[TERMS], found = -1;
    for (int i = 0; i < call->count; i++)
        sources[i] = source_of_argument(call, i);
    for (int s = 0; s < chain->count - 1; s++) {
        const FusedStep *step = &chain->steps[s];
        int source = sources[FUSED_MAX_ARGS + s] = source_of_step(step, sources);
        if (source < 0 || !pointwise_is_costly(step->op)) continue;
        const Tensor *tensor = call->args[source].tensor;
        if (MIN_SHRINKAGE * elements_of(tensor_sizes(tensor, call_first(call)), tensor->rank) <= elements) found = s;
    }
    return found;
}

static int add_argument(FusedPart *part, Value value, bool is_spent)
{
    if (is_spent) part->call.spent |= ARG(part->call.count);
    part->args[part->call.count] = value;
    return part->call.count++;
}

void fused_part(FusedPart *part, const Call *call, int last, int known, Value known_result)
{
    const Fused *chain = call->data;
    bool needed[TERMS] = {0};
    needed[FUSED_MAX_ARGS + last] = true;
    for (int s = last; s >= 0; s--) {
        for (int i = 0; s != known && needed[FUSED_MAX_ARGS + s] && i < pointwise_arity(chain->steps[s].op); i++)
            needed[chain->steps[s].inputs[i]] = true;
    }
    part->call = *call;
    part->call.args = part->args;
    part->call.data = &part->chain;
    part->call.count = part->chain.count = part->chain.first_steps = 0;
    part->call.spent = 0;
    int renamed[TERMS] = {0};
    for (int i = 0; i < call->count; i++) {
        if (needed[i]) renamed[i] = add_argument(part, call->args[i], call->spent & ARG(i));
    }
    for (int s = 0; s <= last; s++) {
        if (!needed[FUSED_MAX_ARGS + s]) continue;
        if (s == known) {
            renamed[FUSED_MAX_ARGS + s] = add_argument(part, known_result, false);
            continue;
        }
        FusedStep *step = &part->chain.steps[part->chain.count];
        *step = chain->steps[s];
        for (int i = 0; i < pointwise_arity(step->op); i++)
            step->inputs[i] = renamed[step->inputs[i]];
        renamed[FUSED_MAX_ARGS + s] = FUSED_MAX_ARGS + part->chain.count++;
    }
}
