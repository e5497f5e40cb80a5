#include "ir/gradients.h"

#include "ir/passes/pass.h"

/* A set of AutogradOps, one bit each. */
typedef unsigned Uses;

static bool is_autograd(const Node *node)
{
    return node->kind == NODE_OP && (node->op->flags & OP_AUTOGRAD);
}

static Uses find_uses(const CallGraph *graph)
{
    Uses uses = 0;
    for (int f = 0; f < graph->count; f++) {
        FOR_EACH_NESTED (node, graph->functions[f]->body) {
            if (is_autograd(node)) uses |= 1u << node->op->variant;
        }
    }
    return uses;
}

static bool settle_node(Rewrite *rewrite, Node *node, Uses uses)
{
    TapeUse use = rewrite->function->tape_use;
    switch (node->op->variant) {
    case AUTOGRAD_READ_MODE:
        if (!(uses >> AUTOGRAD_SWAP_MODE & 1)) rewrite_node_to_constant(rewrite, node, value_bool(true));
        return true;
    case AUTOGRAD_SWAP_MODE:
        if (use == TAPE_UNUSED && !(uses >> AUTOGRAD_READ_MODE & 1))
            rewrite_node_to_constant(rewrite, node, value_bool(true));
        return true;
    case AUTOGRAD_IS_RECORDING:
        rewrite_node_to_constant(rewrite, node, value_bool(use == TAPE_RECORDS));
        return true;
    case AUTOGRAD_TRACK:
        if (use == TAPE_UNUSED) rewrite_node_to_constant(rewrite, node, value_none());
        return true;
    case AUTOGRAD_DERIVED:
        return use == TAPE_RECORDS || rewrite_node_to_var(rewrite, node, node->inputs[0]);
    default:
        return true;
    }
}

static bool settle_function(Function *function, Uses uses, Error *err)
{
    Rewrite rewrite = {.function = function, .err = err};
    bool ok = true;
    for (Node *node = function->body->first, *next; ok && node; node = next) {
        next = node_walk(node, function->body);
        rewrite_inputs(&rewrite, node);
        if (is_autograd(node)) ok = settle_node(&rewrite, node, uses);
    }
    arena_free(&rewrite.scratch);
    return ok;
}

static bool starts_tracking(const Node *node)
{
    if (!is_autograd(node) || node->op->variant != AUTOGRAD_TRACK) return false;
    const Var *wanted = var_origin(node->inputs[1]);
    return !var_is_constant(wanted) || wanted->node->constant.i;
}

/* A write to a tracked leaf is an error, even in a program that never looks at a gradient. */
static bool may_write_tracked(Function *root, bool *may, Error *err)
{
    root->keeps_history = false; /* Or every tensor would count as written. */
    Aliases aliases;
    bool ok = aliases_find(&aliases, root, err);
    *may = false;
    for (int f = 0; ok && f < aliases.graph.count; f++) {
        const Alias *of = aliases_of(&aliases, aliases.graph.functions[f]);
        FOR_EACH_NESTED (node, aliases.graph.functions[f]->body)
            *may |= starts_tracking(node) && alias_may_change(&of[node->inputs[0]->id]);
    }
    aliases_free(&aliases);
    return ok;
}

bool settle_gradients(Function *root, TapeUse least, bool at_last, Error *err)
{
    CallGraph graph = {0};
    bool ok = call_graph_add(&graph, root, err);
    Uses uses = ok ? find_uses(&graph) : 0;
    TapeUse use = uses >> AUTOGRAD_PREDATES ? TAPE_RECORDS : uses >> AUTOGRAD_MOMENT ? TAPE_FLAGS : TAPE_UNUSED;
    if (use < least) use = least;
    bool writes_tracked = false;
    if (use == TAPE_UNUSED && uses >> AUTOGRAD_TRACK & 1) ok = may_write_tracked(root, &writes_tracked, err);
    if (writes_tracked) use = TAPE_FLAGS;
    bool changes_flags = uses & (1u << AUTOGRAD_SWAP_MODE | 1u << AUTOGRAD_TRACK);
    for (int f = 0; ok && f < graph.count; f++) {
        Function *function = graph.functions[f];
        function->tape_use = use;
        function->keeps_history = use == TAPE_RECORDS || (use == TAPE_FLAGS && changes_flags);
        if (uses && (at_last || use == TAPE_UNUSED)) ok = settle_function(function, uses, err);
    }
    call_graph_free(&graph);
    return ok;
}
