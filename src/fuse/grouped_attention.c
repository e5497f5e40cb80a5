/* Grouped-query attention is written as `expand` and `reshape` of the keys and values, or `repeat_interleave`, which
 * copies them for each head. Attention can read them where they lie, so the reshapes need only give their sizes, or
 * their errors. */
#include "ir/passes/pass.h"

enum { KEY = 1, VALUE = 2 };

/* Looks through copies that only the reshape uses. */
static Var *uncopied(Var *var, const int *uses)
{
    while ((node_is_op(var->node, ID_CLONE) || node_is_op(var->node, ID_CONTIGUOUS)) && uses[var->id] == 1)
        var = var->node->inputs[0];
    return var;
}

/* The reshape that makes an operand, if it can wait until the attention runs. */
static Node *repetition_of(const Rewrite *rewrite, const Node *attention, int operand, const int *uses)
{
    const Var *repeated = attention->inputs[operand];
    Node *reshape = repeated->node;
    if (!node_is_op(reshape, ID_RESHAPE) || uses[repeated->id] != 1 || reshape->parent != attention->parent)
        return NULL;
    const Var *expanded = uncopied(reshape->inputs[0], uses);
    bool is_written = rewrite->aliases[expanded->id].written & 1u << KIND_TENSOR;
    return node_is_op(expanded->node, ID_EXPAND) && !is_written ? reshape : NULL;
}

static bool group_attention(Rewrite *rewrite)
{
    /* The joined operator has no derivative, and no rule for nested tensors. */
    if (rewrite->function->tape_use != TAPE_UNUSED || !rewrite->function->is_flat) return true;
    int *uses = rewrite_count_uses(rewrite);
    if (!uses) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        if (!node_is_op(node, ID_ATTENTION)) continue;
        Node *reshapes[] = {repetition_of(rewrite, node, KEY, uses), repetition_of(rewrite, node, VALUE, uses)};
        if (!reshapes[0] || !reshapes[1]) continue;
        node->op = op_find(ID_GROUPED_ATTENTION);
        for (int i = 0; i < 2; i++) {
            Var *expanded = uncopied(reshapes[i]->inputs[0], uses);
            for (const Var *copy = reshapes[i]->inputs[0]; copy != expanded; copy = copy->node->inputs[0])
                node_unlink(copy->node);
            node->inputs[KEY + i] = reshapes[i]->inputs[0] = expanded;
            reshapes[i]->op = op_find(ID_RESHAPED_SIZES);
            if (!node_add_input(rewrite->function, node, reshapes[i]->outputs[0], rewrite->err)) return false;
        }
        rewrite->changed = true;
    }
    return true;
}

const Pass pass_grouped_attention = {.name = "grouped_attention", .run = group_attention, .needs_aliases = true};
