/* Joins two neighbouring chains whose results are both needed, like an LSTM's cell and its output, into one operator
 * with two results. That saves a launch, which only an accelerator notices. */
#include "fuse/joining.h"
#include "ir/effects.h"

enum { MAX_SKIPPED = 16 }; /* Nodes between the two, which keeps the pass linear. */

static bool uses(const Node *node, const Var *var)
{
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == var) return true;
    }
    return false;
}

/* Only then are their sizes likely to be the same. */
static bool are_related(const Node *first, const Node *second)
{
    for (int i = 0; i < first->input_count; i++) {
        if (first->inputs[i]->type->kind == TYPE_TENSOR && uses(second, first->inputs[i])) return true;
    }
    return uses(second, first->outputs[0]);
}

/* The chain before this one, if it may as well run here. */
static Node *partner_of(const Node *second)
{
    Node *first = node_before(second);
    for (int skipped = 0; first && !node_is_chain(first); first = node_before(first)) {
        if (++skipped > MAX_SKIPPED || first->block_count > 0 || node_may_fail(first) || node_has_effects(first))
            return NULL;
    }
    if (!first || first->outputs[0]->varying != second->outputs[0]->varying) return NULL;
    for (const Node *between = first->next; between != second; between = between->next) {
        if (uses(between, first->outputs[0])) return NULL;
    }
    return are_related(first, second) ? first : NULL;
}

/* The chain becomes an item of the pair, so its uses stay as they are. */
static bool read_from_pair(Rewrite *rewrite, Node *chain, Var *pair, int item)
{
    Var *index = constant_before(rewrite->function, chain, type_simple(TYPE_INT), value_int(item), rewrite->err);
    if (!index) return false;
    index->varying = false;
    chain->op = op_find(ID_FIELD);
    chain->data = NULL;
    chain->input_count = 0;
    return append_inputs(rewrite, chain, (Var *[]){pair, index}, 2);
}

static bool join(Rewrite *rewrite, Node *first, Node *second)
{
    Function *function = rewrite->function;
    ChainSequence both;
    if (!chain_sequence(rewrite, first, second, &both)) return false;
    if (!both.steps) return true;
    both.steps->first_steps = both.first_steps;
    const Type *items[] = {first->outputs[0]->type, second->outputs[0]->type};
    const Type *type = type_compound(function->arena, TYPE_TUPLE, items, 2, rewrite->err);
    Node *node = type ? node_new(function, NODE_OP, second->site, both.args, both.arg_count, rewrite->err) : NULL;
    Var *pair = node ? node_add_output(function, node, type, rewrite->err) : NULL;
    if (!pair) return false;
    node->op = op_find(ID_FUSED_PAIR);
    node->data = both.steps;
    pair->varying = second->outputs[0]->varying;
    node_insert_before(second, node);
    node_move_before(second, first);
    return read_from_pair(rewrite, first, pair, 0) && read_from_pair(rewrite, second, pair, 1);
}

static bool join_pairs(Rewrite *rewrite)
{
    if (!may_join_operators(rewrite->function)) return true;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        Node *first = node_is_chain(node) ? partner_of(node) : NULL;
        if (first && !join(rewrite, first, node)) return false;
    }
    return true;
}

const Pass pass_pairs = {.name = "pairs", .run = join_pairs};
