/* Removes what nothing needs, also values that only go round a loop. What may fail, or never end, is needed. */
#include "ir/effects.h"
#include "ir/implications.h"
#include "ir/passes/pass.h"

/* The facts are "this variable is needed", by id, and after them "this node is needed". */
typedef struct {
    Rewrite *rewrite;
    const bool *cannot_fail;
    Implications needed;
    Jumps jumps;
} Sweep;

static int node_fact(const Sweep *sweep, const Node *node)
{
    return sweep->rewrite->function->var_count + node->id;
}

static bool is_needed_anyway(const Sweep *sweep, const Node *node)
{
    bool ends_own_block = node->kind == NODE_EXIT && node->target == node->parent->owner;
    if (node_is_terminator(node)) return !ends_own_block;
    return node_has_effects(node) || (node_may_fail(node) && !(sweep->cannot_fail && sweep->cannot_fail[node->id]));
}

/* The variables that take on the node's inputs, or NULL if the node itself uses them. */
static Var *const *receivers(const Node *node)
{
    if (node->kind == NODE_LOOP) return node->blocks[0]->params;
    if (node->kind == NODE_CONTINUE) return node->target->blocks[0]->params;
    return node->kind == NODE_EXIT ? node->target->outputs : NULL;
}

static void add_rules(Sweep *sweep, const Node *node)
{
    int fact = node_fact(sweep, node);
    Var *const *passed_to = receivers(node);
    sweep->needed.holds[fact] = is_needed_anyway(sweep, node);
    if (node->parent->owner) implications_add(&sweep->needed, fact, node_fact(sweep, node->parent->owner));
    for (int i = 0; i < node->output_count; i++)
        implications_add(&sweep->needed, node->outputs[i]->id, fact);
    for (int i = 0; i < node->input_count; i++)
        implications_add(&sweep->needed, passed_to ? passed_to[i]->id : fact, node->inputs[i]->id);
}

static bool drop_unneeded(Sweep *sweep, Node *construct, NodeKind jump_kind, Var *const *vars, int count)
{
    Rewrite *rewrite = sweep->rewrite;
    bool *dropped = arena_raw(&rewrite->scratch, count, sizeof *dropped, rewrite->err);
    if (!dropped) return false;
    for (int i = 0; i < count; i++) {
        dropped[i] = !sweep->needed.holds[vars[i]->id];
        rewrite->changed |= dropped[i];
    }
    construct_drop_values(construct, jump_kind, &sweep->jumps, dropped);
    return true;
}

static bool sweep_block(Sweep *sweep, Block *block)
{
    for (Node *node = block->first, *next; node != block->last; node = next) {
        next = node->next;
        if (!sweep->needed.holds[node_fact(sweep, node)]) {
            node_unlink(node);
            sweep->rewrite->changed = true;
            continue;
        }
        for (int i = 0; i < node->block_count; i++) {
            if (!sweep_block(sweep, node->blocks[i])) return false;
        }
        if (node->block_count > 0 && !drop_unneeded(sweep, node, NODE_EXIT, node->outputs, node->output_count))
            return false;
        if (node->kind == NODE_LOOP && !drop_unneeded(sweep, node, NODE_CONTINUE, receivers(node), node->input_count))
            return false;
    }
    return true;
}

bool remove_dead_code(Rewrite *rewrite, const bool *cannot_fail)
{
    Function *function = rewrite->function;
    Sweep sweep = {rewrite, .cannot_fail = cannot_fail};
    bool ok = implications_init(&sweep.needed, (size_t)function->var_count + function->node_count, rewrite->err) &&
              jumps_find(&sweep.jumps, function, &rewrite->scratch, rewrite->err);
    if (ok) {
        FOR_EACH_NESTED (node, function->body)
            add_rules(&sweep, node);
        ok = implications_solve(&sweep.needed, rewrite->err) && sweep_block(&sweep, function->body);
    }
    implications_free(&sweep.needed);
    return ok;
}

static bool run(Rewrite *rewrite)
{
    return remove_dead_code(rewrite, NULL);
}

const Pass pass_dead_code = {.name = "dead_code", .run = run};
