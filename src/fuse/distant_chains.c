/* Joins two chains that something which may fail stands between, as a `cat` does in `x * cos + turned(x) * sin`.
 * The first leaves a stand-in, so the errors keep their order, and only its launch and its pass over memory are saved.
 */
#include "fuse/joining.h"

static bool join(const Joiner *joiner, Node *first, Node *second)
{
    Rewrite *rewrite = joiner->rewrite;
    ChainSequence both;
    if (!chain_sequence(rewrite, first, second, &both)) return false;
    if (!both.steps) return true;
    for (int i = 0; i < first->input_count; i++)
        joiner->uses[first->inputs[i]->id]++;
    second->op = op_find(ID_FUSED);
    second->data = both.steps;
    second->input_count = 0;
    return make_stand_in(rewrite, first) && append_inputs(rewrite, second, both.args, both.arg_count);
}

static bool join_distant_chains(Rewrite *rewrite)
{
    Joiner joiner;
    if (!may_join_operators(rewrite->function)) return true;
    if (!joiner_init(&joiner, rewrite)) return false;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        for (int i = 0; node_is_chain(node) && i < node->input_count; i++) {
            Node *source = private_source(&joiner, node, node->inputs[i], node);
            if (!node_is_chain(source) || source->outputs[0]->varying != node->outputs[0]->varying) continue;
            if (!join(&joiner, source, node)) return false;
            break;
        }
    }
    return true;
}

const Pass pass_distant_chains = {.name = "distant_chains", .run = join_distant_chains};
