/* An in-place operator on a tensor that nothing else can see yet, as in `out += identity` or `F.relu(conv(x), True)`,
 * becomes one that gives a new tensor. It is then no write, and can be fused. */
#include "ir/passes/pass.h"
#include "runtime/backend/pointwise.h"

/* A primitive that keeps nothing of its arguments, and gives a tensor in memory of its own if it gives one. */
static bool only_reads(const Node *node)
{
    return node->kind == NODE_OP && node->op->primitive &&
           !(node->op->flags & (OP_ALIASES | OP_WRITES | OP_SHOWS_STORAGE));
}

static bool may_replace_target(const Node *node, const bool *is_seen)
{
    if (!node_is_op(node, ID_ASSIGN_RESULT)) return false;
    const Var *target = node->inputs[0];
    const Node *computed = node->inputs[1]->node;
    return !is_seen[target->id] && target->node && only_reads(target->node) && target->node->parent == node->parent &&
           computed && computed->kind == NODE_OP && (computed->op->flags & OP_POINTWISE);
}

static bool remove_writes(Rewrite *rewrite)
{
    if (rewrite->function->tape_use != TAPE_UNUSED || !rewrite->function->is_flat) return true;
    bool *is_seen = VAR_TABLE(rewrite, bool);
    if (!is_seen) return false;
    const Op *assigned = op_find(ID_ASSIGNED);
    FOR_EACH_NESTED (node, rewrite->function->body) {
        rewrite_inputs(rewrite, node);
        if (may_replace_target(node, is_seen)) {
            node->op = assigned;
            if (!rewrite_replace(rewrite, node->inputs[0], node->outputs[0])) return false;
        }
        for (int i = 0; !only_reads(node) && i < node->input_count; i++)
            is_seen[node->inputs[i]->id] = true;
    }
    return true;
}

const Pass pass_in_place = {.name = "in_place", .run = remove_writes};
