#include "ir/effects.h"

/* With one tensor there are no shapes or devices to clash, which leaves only formulas that refuse some dtypes. */
static bool pointwise_may_fail(const Node *node)
{
    int tensors = 0;
    for (int i = 0; i < node->input_count; i++)
        tensors += !type_is_plain_number(node->inputs[i]->type);
    if (tensors > 1) return true;
    PointwiseOp op = node->op->variant;
    PointwiseRule rule = pointwise_rule_of(op);
    return rule != RULE_TO_FLOAT && rule != RULE_COMPARE && op != POINTWISE_add && op != POINTWISE_mul;
}

bool node_may_fail(const Node *node)
{
    if (node->kind != NODE_OP) return node->kind == NODE_CALL;
    if (node->op->flags & OP_POINTWISE) return pointwise_may_fail(node);
    return !(node->op->flags & OP_TOTAL);
}

bool node_has_effects(const Node *node)
{
    return node->kind == NODE_CALL || (node->kind == NODE_OP && (node->op->flags & (OP_WRITES | OP_VARIES)));
}

bool node_is_pure(const Node *node, const Alias *aliases)
{
    if (node->kind != NODE_OP || node_has_effects(node)) return false;
    for (int i = 0; i < node->input_count; i++) {
        if (alias_may_change(&aliases[node->inputs[i]->id])) return false;
    }
    return !alias_has_identity(&aliases[node->outputs[0]->id]);
}
