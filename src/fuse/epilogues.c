/* Joins a matrix product or a convolution with the element-wise chain that alone uses it: a bias, a batch norm, an
 * activation, a residual. The kernel then finishes each block of its result while that is in the cache. */
#include "fuse/joining.h"

typedef struct {
    OpId head, joined;
} Pairing;

static const Pairing pairings[] = {
    {ID_MATMUL, ID_MATMUL_THEN},
    {ID_LINEAR, ID_LINEAR_THEN},
    {ID_CONVOLUTION, ID_CONVOLUTION_THEN},
};

static OpId joined_operator(const Node *head)
{
    for (size_t i = 0; i < sizeof pairings / sizeof *pairings; i++) {
        if (node_is_op(head, pairings[i].head)) return pairings[i].joined;
    }
    return ID_NONE;
}

static bool join(Rewrite *rewrite, Node *head, Node *chain)
{
    Var *args[FUSED_MAX_ARGS] = {head->outputs[0]};
    int count = 1;
    Fused *steps = chain_of(rewrite, chain, args, &count);
    if (!steps) return false;
    if (count - 1 > EPILOGUE_MAX_OPERANDS) return true;
    steps->first_arg = head->input_count;
    chain->op = op_find(joined_operator(head));
    chain->data = steps;
    chain->site = head->site;
    chain->input_count = 0;
    node_unlink(head);
    return append_inputs(rewrite, chain, head->inputs, head->input_count) &&
           append_inputs(rewrite, chain, args + 1, count - 1);
}

static bool join_epilogues(Rewrite *rewrite)
{
    if (!may_join_operators(rewrite->function)) return true;
    int *uses = rewrite_count_uses(rewrite);
    if (!uses) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        Node *head = node_is_chain(node) && node->input_count < FUSED_MAX_ARGS ? last_producer(node, uses) : NULL;
        if (joined_operator(head) != ID_NONE && !join(rewrite, head, node)) return false;
    }
    return true;
}

const Pass pass_epilogues = {.name = "epilogues", .run = join_epilogues};
