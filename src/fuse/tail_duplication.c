/* Copies a chain that follows an `if` into both arms, where each of those ends in a chain that feeds it. The passes
 * after this one then join them, so the launch after the merge is saved. */
#include "fuse/joining.h"

static int output_number(const Node *branch, const Var *var)
{
    for (int i = 0; i < branch->output_count; i++) {
        if (branch->outputs[i] == var) return i;
    }
    return -1;
}

static bool ends_in_chain_for(const Block *arm, const Node *tail)
{
    const Node *exit = arm->last, *chain = node_before(exit);
    if (exit->kind != NODE_EXIT || exit->target != arm->owner || !node_is_chain(chain)) return false;
    if (chain->outputs[0]->varying != tail->outputs[0]->varying) return false;
    for (int i = 0; i < tail->input_count; i++) {
        int number = output_number(arm->owner, tail->inputs[i]);
        if (number >= 0 && exit->inputs[number] == chain->outputs[0]) return true;
    }
    return false;
}

static bool copy_into(Rewrite *rewrite, Block *arm, const Node *tail)
{
    Function *function = rewrite->function;
    Node *exit = arm->last;
    Node *copy = node_new(function, NODE_OP, tail->site, tail->inputs, tail->input_count, rewrite->err);
    Var *result = copy ? node_add_output(function, copy, tail->outputs[0]->type, rewrite->err) : NULL;
    if (!result) return false;
    copy->op = tail->op;
    copy->data = tail->data;
    result->varying = tail->outputs[0]->varying;
    for (int i = 0; i < copy->input_count; i++) {
        int number = output_number(arm->owner, copy->inputs[i]);
        if (number >= 0) copy->inputs[i] = exit->inputs[number];
    }
    node_insert_before(exit, copy);
    return node_add_input(function, exit, result, rewrite->err);
}

static bool duplicate(Rewrite *rewrite, Node *branch, Node *tail)
{
    while (branch->next != tail) /* These are constants, which the copies may need. */
        node_move_before(branch, branch->next);
    if (!copy_into(rewrite, branch->blocks[0], tail) || !copy_into(rewrite, branch->blocks[1], tail)) return false;
    Var *merged = node_add_output(rewrite->function, branch, tail->outputs[0]->type, rewrite->err);
    if (!merged) return false;
    merged->varying = tail->outputs[0]->varying;
    return rewrite_node_to_var(rewrite, tail, merged);
}

static Node *tail_of(const Node *branch)
{
    Node *tail = branch->next;
    while (tail->kind == NODE_CONSTANT)
        tail = tail->next;
    return node_is_chain(tail) ? tail : NULL;
}

static bool duplicate_tails(Rewrite *rewrite)
{
    if (!may_join_operators(rewrite->function)) return true;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        Node *tail = node->kind == NODE_IF ? tail_of(node) : NULL;
        if (!tail || !ends_in_chain_for(node->blocks[0], tail) || !ends_in_chain_for(node->blocks[1], tail)) continue;
        if (!duplicate(rewrite, node, tail)) return false;
    }
    FOR_EACH_NESTED (node, rewrite->function->body)
        rewrite_inputs(rewrite, node);
    return true;
}

const Pass pass_tail_duplication = {.name = "tail_duplication", .run = duplicate_tails};
