/* An image that passes only from one convolution to others may lie as suits them, with its channels adjacent. That
 * saves each of them a transposition. */
#include "fuse/joining.h"

enum { GROUPS = 6, CONVOLUTION_ARGS };

/* With groups, a position has too few channels of its own to fill a vector. */
static bool is_plain_convolution(const Node *node)
{
    OpId id = node->kind == NODE_OP ? node->op->id : ID_NONE;
    if (id != ID_CONVOLUTION && id != ID_CONVOLUTION_THEN && id != ID_CONVOLUTION_SIZES) return false;
    return var_is_constant(node->inputs[GROUPS]) && node->inputs[GROUPS]->node->constant.i == 1;
}

static bool keep_channels_last(Rewrite *rewrite)
{
    int *other_uses = rewrite_count_uses(rewrite);
    if (!other_uses) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        for (int i = 0; is_plain_convolution(node) && i < node->input_count; i++)
            other_uses[node->inputs[i]->id] -= i == 0 || i >= CONVOLUTION_ARGS;
    }
    FOR_EACH_NESTED (node, rewrite->function->body) {
        if (!node_is_op(node, ID_CONVOLUTION_THEN) || !is_plain_convolution(node)) continue;
        if (other_uses[node->outputs[0]->id] == 0) ((Fused *)node->data)->may_reorder = true;
    }
    return true;
}

const Pass pass_channels_last = {.name = "channels_last", .run = keep_channels_last};
