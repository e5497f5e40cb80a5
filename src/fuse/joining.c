#include "fuse/joining.h"

#include "ir/effects.h"

/* How many other nodes an operator may move past, which keeps the passes linear. */
enum { MAX_SKIPPED = 64 };

static int uses_by(const Node *user, const Var *var)
{
    int uses = 0;
    for (int i = 0; i < user->input_count; i++)
        uses += user->inputs[i] == var;
    return uses;
}

Node *last_producer(const Node *user, const int *uses)
{
    Node *node = user->prev;
    for (int skipped = 0; node && skipped < MAX_SKIPPED; node = node->prev, skipped++) {
        if (node->block_count > 0 || node_has_effects(node)) return NULL;
        const Var *result = node->outputs[0];
        bool is_operand = node->kind == NODE_OP && node->op->primitive && result->type->kind == TYPE_TENSOR &&
                          uses[result->id] > 0 && uses_by(user, result) == uses[result->id];
        if (node_may_fail(node)) return is_operand ? node : NULL;
        if (is_operand && node_is_chain(node)) return node;
    }
    return NULL;
}

const Site *site_copy(Rewrite *rewrite, const Node *node)
{
    Site *site = arena_raw(rewrite->function->arena, 1, sizeof *site, rewrite->err);
    if (site) *site = node->site;
    return site;
}

static int argument_number(Var **args, int *count, Var *var)
{
    for (int i = 0; i < *count; i++) {
        if (args[i] == var) return i;
    }
    args[*count] = var;
    return (*count)++;
}

Fused *chain_of(Rewrite *rewrite, const Node *chain, Var **args, int *count)
{
    Fused *fused = arena_raw(rewrite->function->arena, 1, sizeof *fused, rewrite->err);
    const Site *site = site_copy(rewrite, chain);
    if (!fused || !site) return NULL;
    if (node_is_op(chain, ID_FUSED)) {
        *fused = *(const Fused *)chain->data;
    } else {
        *fused = (Fused){.count = 1, .steps = {{chain->op->variant, {0, 1, 2}, site}}};
    }
    for (FusedStep *step = fused->steps; step < fused->steps + fused->count; step++) {
        for (int i = 0; i < pointwise_arity(step->op); i++) {
            if (step->inputs[i] < FUSED_MAX_ARGS)
                step->inputs[i] = argument_number(args, count, chain->inputs[step->inputs[i]]);
        }
    }
    return fused;
}

bool append_inputs(Rewrite *rewrite, Node *node, Var *const *inputs, int count)
{
    rewrite->changed = true;
    for (int i = 0; i < count; i++) {
        if (!node_add_input(rewrite->function, node, inputs[i], rewrite->err)) return false;
    }
    return true;
}
