/* Removes the parameters of a loop that no turn changes, and the outputs that every exit gives the same value. */
#include "ir/passes/pass.h"

typedef struct {
    Rewrite *rewrite;
    Jumps jumps;
    int *defined_at; /* By variable id: the clock when it was defined. */
    int clock;
} Search;

static bool same_value(const Var *a, const Var *b)
{
    if (a == b) return true;
    return var_is_constant(a) && var_is_constant(b) && value_identical(a->node->constant, b->node->constant);
}

static bool is_carried_unchanged(Search *search, const Node *loop, int index)
{
    Var *initial = rewrite_resolve(search->rewrite, loop->inputs[index]);
    FOR_EACH_JUMP (jump, &search->jumps, loop) {
        if (jump->kind != NODE_CONTINUE) continue;
        Var *next = rewrite_resolve(search->rewrite, jump->inputs[index]);
        if (next != loop->blocks[0]->params[index] && !same_value(next, initial)) return false;
    }
    return true;
}

/* The value that all exits agree on, if it is a constant or was defined before the construct began. */
static Var *agreed_output(Search *search, const Node *construct, int index, int began_at)
{
    Var *agreed = NULL;
    FOR_EACH_JUMP (jump, &search->jumps, construct) {
        if (jump->kind != NODE_EXIT) continue;
        Var *given = rewrite_resolve(search->rewrite, jump->inputs[index]);
        if (agreed && !same_value(agreed, given)) return NULL;
        agreed = given;
    }
    return agreed && (var_is_constant(agreed) || search->defined_at[agreed->id] < began_at) ? agreed : NULL;
}

static bool remove_params(Search *search, Node *loop)
{
    Rewrite *rewrite = search->rewrite;
    bool *dropped = arena_alloc(&rewrite->scratch, loop->input_count, sizeof *dropped, rewrite->err);
    if (!dropped) return false;
    for (int i = 0; i < loop->input_count; i++) {
        dropped[i] = is_carried_unchanged(search, loop, i);
        if (dropped[i] && !rewrite_replace(rewrite, loop->blocks[0]->params[i], loop->inputs[i])) return false;
    }
    construct_drop_values(loop, NODE_CONTINUE, &search->jumps, dropped);
    return true;
}

static bool remove_outputs(Search *search, Node *construct, int began_at)
{
    Rewrite *rewrite = search->rewrite;
    bool *dropped = arena_alloc(&rewrite->scratch, construct->output_count, sizeof *dropped, rewrite->err);
    if (!dropped) return false;
    for (int i = 0; i < construct->output_count; i++) {
        Var *agreed = agreed_output(search, construct, i, began_at);
        if (!agreed) continue;
        if (var_is_constant(agreed)) {
            agreed = constant_before(rewrite->function, construct, agreed->type, agreed->node->constant, rewrite->err);
        }
        if (!agreed || !rewrite_replace(rewrite, construct->outputs[i], agreed)) return false;
        dropped[i] = true;
    }
    construct_drop_values(construct, NODE_EXIT, &search->jumps, dropped);
    return true;
}

static void note_definitions(Search *search, Var *const *vars, int count)
{
    for (int i = 0; i < count; i++)
        search->defined_at[vars[i]->id] = search->clock;
}

/* Inner constructs go first, so that a value which they only hand on is seen as unchanged by the outer ones. */
static bool search_block(Search *search, Block *block)
{
    note_definitions(search, block->params, block->param_count);
    for (Node *node = block->first; node; node = node->next) {
        int began_at = ++search->clock;
        for (int i = 0; i < node->block_count; i++) {
            if (!search_block(search, node->blocks[i])) return false;
        }
        if (node->kind == NODE_LOOP && !remove_params(search, node)) return false;
        if (node->block_count > 0 && !remove_outputs(search, node, began_at)) return false;
        note_definitions(search, node->outputs, node->output_count);
    }
    return true;
}

static bool remove_unchanged(Rewrite *rewrite)
{
    Block *body = rewrite->function->body;
    Search search = {.rewrite = rewrite, .defined_at = VAR_TABLE(rewrite, int)};
    if (!search.defined_at || !jumps_find(&search.jumps, rewrite->function, &rewrite->scratch, rewrite->err))
        return false;
    if (!search_block(&search, body)) return false;
    FOR_EACH_NESTED (node, body)
        rewrite_inputs(rewrite, node);
    return true;
}

const Pass pass_unchanged = {.name = "unchanged", .run = remove_unchanged};
