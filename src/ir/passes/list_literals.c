/* Reads the length and the items of a list literal that is never written straight from the literal. */
#include "ir/passes/pass.h"

/* The literal behind the node's first input, if its items can never change places. */
static const Node *unwritten_literal(const Rewrite *rewrite, const Node *node)
{
    const Var *list = var_origin(node->inputs[0]);
    bool is_written = rewrite->aliases[list->id].written & 1u << KIND_LIST;
    return node_is_op(list->node, ID_LIST) && !is_written ? list->node : NULL;
}

static bool read_item(Rewrite *rewrite, Node *node)
{
    const Node *literal = unwritten_literal(rewrite, node);
    if (!literal || !var_is_constant(node->inputs[1])) return true;
    int64_t index = node->inputs[1]->node->constant.i;
    if (index < 0) index += literal->input_count;
    return index < 0 || index >= literal->input_count || rewrite_node_to_var(rewrite, node, literal->inputs[index]);
}

static bool read_literals(Rewrite *rewrite)
{
    const Block *body = rewrite->function->body;
    for (Node *node = body->first, *next; node; node = next) {
        next = node_walk(node, body);
        rewrite_inputs(rewrite, node);
        if (node_is_op(node, ID_GETITEM) && !read_item(rewrite, node)) return false;
        const Node *literal = node_is_op(node, ID_LEN) ? unwritten_literal(rewrite, node) : NULL;
        if (literal) rewrite_node_to_constant(rewrite, node, value_int(literal->input_count));
    }
    return true;
}

const Pass pass_list_literals = {.name = "list_literals", .run = read_literals, .needs_aliases = true};
