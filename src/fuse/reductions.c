/* Joins a reduction with the element-wise chain that only it uses, whose result is often far larger than its operands
 * and is then never stored: `(a - b).square().sum(-1)`, or the step of Viterbi's algorithm, `(a + b).max(0)`. */
#include "fuse/joining.h"

enum { SETTINGS = 3 }; /* The arguments of a reduction after its first. */

static bool join(const Joiner *joiner, Node *chain, Node *reduction)
{
    Rewrite *rewrite = joiner->rewrite;
    Var *args[FUSED_MAX_ARGS];
    int count = 0;
    Fused *steps = chain_of(rewrite, chain, args, &count);
    if (!steps || !withdraw(joiner, chain, reduction)) return false;
    steps->first_arg = SETTINGS;
    reduction->op = op_find(node_is_op(reduction, ID_REDUCE) ? ID_REDUCE_OF : ID_REDUCE_INDEX_OF);
    reduction->data = steps;
    Var *settings[SETTINGS] = {reduction->inputs[1], reduction->inputs[2], reduction->inputs[3]};
    reduction->input_count = 0;
    return append_inputs(rewrite, reduction, settings, SETTINGS) && append_inputs(rewrite, reduction, args, count);
}

static bool join_reductions(Rewrite *rewrite)
{
    if (!may_join_operators(rewrite->function)) return true;
    Joiner joiner;
    if (!joiner_init(&joiner, rewrite)) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        if (!node_is_op(node, ID_REDUCE) && !node_is_op(node, ID_REDUCE_INDEX)) continue;
        Node *chain = private_source(&joiner, node, node->inputs[0], node);
        if (!node_is_chain(chain) || chain->outputs[0]->varying != node->outputs[0]->varying) continue;
        if (chain->input_count <= EPILOGUE_MAX_OPERANDS && !join(&joiner, chain, node)) return false;
    }
    return true;
}

const Pass pass_reductions = {.name = "reductions", .run = join_reductions};
