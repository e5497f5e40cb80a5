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

static bool join(const Joiner *joiner, Node *head, Node *chain)
{
    Rewrite *rewrite = joiner->rewrite;
    Var *args[FUSED_MAX_ARGS] = {head->outputs[0]};
    int count = 1;
    Fused *steps = chain_of(rewrite, chain, args, &count);
    if (!steps) return false;
    if (count - 1 > EPILOGUE_MAX_OPERANDS) return true;
    const Op *joined = op_find(joined_operator(head));
    if (!withdraw(joiner, head, chain)) return false;
    steps->first_arg = head->input_count;
    chain->op = joined;
    chain->data = steps;
    chain->site = head->site;
    chain->input_count = 0;
    return append_inputs(rewrite, chain, head->inputs, head->input_count) &&
           append_inputs(rewrite, chain, args + 1, count - 1);
}

/* Of several, the last. */
static Node *head_of(const Joiner *joiner, const Node *chain)
{
    Node *last = NULL;
    for (int i = 0; i < chain->input_count; i++) {
        Node *head = private_source(joiner, chain, chain->inputs[i], chain);
        if (joined_operator(head) == ID_NONE || head->outputs[0]->varying != chain->outputs[0]->varying) continue;
        if (!last || joiner->moments[head->id].failures > joiner->moments[last->id].failures) last = head;
    }
    return last;
}

static bool join_epilogues(Rewrite *rewrite)
{
    Joiner joiner;
    if (!may_join_operators(rewrite->function)) return true;
    if (!joiner_init(&joiner, rewrite)) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        Node *head = node_is_chain(node) ? head_of(&joiner, node) : NULL;
        if (head && !join(&joiner, head, node)) return false;
    }
    return true;
}

const Pass pass_epilogues = {.name = "epilogues", .run = join_epilogues};
