/* `(a + b).max(dim)` is the step of Viterbi's algorithm and of shortest paths. The sum is often far larger than its
 * operands and its result, so it becomes one operator that never stores it. */
#include "ir/effects.h"
#include "ir/passes/pass.h"
#include "runtime/fused.h"

static bool may_join(const Node *sum, const Node *search, const int *uses)
{
    return node_before(search) == sum && node_adds_tensors(sum) && uses[sum->outputs[0]->id] == 1;
}

static bool join(Rewrite *rewrite, Node *sum, Node *search)
{
    Fused *addition = arena_alloc(rewrite->function->arena, 1, sizeof *addition, rewrite->err);
    if (!addition || !node_add_input(rewrite->function, search, sum->inputs[1], rewrite->err)) return false;
    addition->steps[addition->count++] = (FusedStep){POINTWISE_add, {0, 1}, &sum->site};
    search->op = op_find(ID_REDUCE_INDEX_OF_SUM);
    search->data = addition;
    search->inputs[0] = sum->inputs[0];
    node_unlink(sum);
    rewrite->changed = true;
    return true;
}

static bool join_extreme_sums(Rewrite *rewrite)
{
    if (rewrite->function->keeps_history) return true; /* The joined operator has no derivative. */
    int *uses = rewrite_count_uses(rewrite);
    if (!uses) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        Node *sum = node_is_op(node, ID_REDUCE_INDEX) ? node->inputs[0]->node : NULL;
        if (sum && may_join(sum, node, uses) && !join(rewrite, sum, node)) return false;
    }
    return true;
}

const Pass pass_extreme_sums = {.name = "extreme_sums", .run = join_extreme_sums};
