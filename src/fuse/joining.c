#include "fuse/joining.h"

#include "ir/effects.h"

static bool only_measures(const Node *node)
{
    if (node->kind != NODE_OP || !node->op->infer || (node->op->flags & (OP_SHOWS_LAYOUT | OP_READS_NUMBER)))
        return false;
    return !type_holds(node->outputs[0]->type, TYPE_TENSOR);
}

bool joiner_init(Joiner *joiner, Rewrite *rewrite)
{
    *joiner =
        (Joiner){rewrite, rewrite_count_uses(rewrite), VAR_TABLE(rewrite, int), NODE_TABLE(rewrite, struct Moment)};
    if (!joiner->uses || !joiner->measures || !joiner->moments) return false;
    struct Moment now = {0};
    FOR_EACH_NESTED (node, rewrite->function->body) {
        now.writes += node->kind == NODE_CALL || node_written_kinds(node);
        now.failures += node->block_count > 0 || node_may_fail(node) || node_has_effects(node);
        joiner->moments[node->id] = now;
        for (int i = 0; only_measures(node) && i < node->input_count; i++)
            joiner->measures[node->inputs[i]->id]++;
    }
    return true;
}

/* An integer division fails on its data, which a stand-in would not notice. */
static bool has_division(const Node *chain)
{
    if (!node_is_op(chain, ID_FUSED)) return pointwise_rule_of(chain->op->variant) == RULE_DIVISION;
    const Fused *fused = chain->data;
    for (int s = 0; s < fused->count; s++) {
        if (pointwise_rule_of(fused->steps[s].op) == RULE_DIVISION) return true;
    }
    return false;
}

Node *private_source(const Joiner *joiner, const Node *user, const Var *operand, const Node *place)
{
    Node *source = operand->node;
    int uses = joiner->measures[operand->id];
    for (int i = 0; i < user->input_count; i++)
        uses += user->inputs[i] == operand;
    if (!source || source->parent != place->parent || joiner->uses[operand->id] != uses) return NULL;
    if (node_is_chain(source) && has_division(source)) return NULL;
    return joiner->moments[source->id].writes == joiner->moments[place->id].writes ? source : NULL;
}

bool make_stand_in(Rewrite *rewrite, Node *part)
{
    static const OpId stand_ins[ID_COUNT] = {
        [ID_MATMUL] = ID_MATMUL_SIZES,   [ID_LINEAR] = ID_LINEAR_SIZES,        [ID_CONVOLUTION] = ID_CONVOLUTION_SIZES,
        [ID_SOFTMAX] = ID_SOFTMAX_SIZES, [ID_SAFE_SOFTMAX] = ID_SOFTMAX_SIZES,
    };
    if (!node_is_chain(part)) {
        part->op = op_find(stand_ins[part->op->id]);
        return true;
    }
    Var *args[FUSED_MAX_ARGS];
    int count = 0;
    part->data = chain_of(rewrite, part, args, &count);
    part->op = op_find(ID_FUSED_SIZES);
    part->input_count = 0;
    return part->data && append_inputs(rewrite, part, args, count);
}

bool withdraw(const Joiner *joiner, Node *part, const Node *place)
{
    bool is_adjacent = joiner->moments[part->id].failures == joiner->moments[place->id].failures - node_may_fail(place);
    if (!is_adjacent || joiner->measures[part->outputs[0]->id] > 0) return make_stand_in(joiner->rewrite, part);
    node_unlink(part);
    return true;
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
    Site *site = arena_raw(rewrite->function->arena, 1, sizeof *site, rewrite->err);
    if (!fused || !site) return NULL;
    *site = chain->site;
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

bool append_chain(Fused *whole, const Fused *chain)
{
    int before = whole->count, so_far = before > 0 ? FUSED_MAX_ARGS + before - 1 : 0;
    if (before + chain->count > FUSED_MAX_STEPS) return false;
    for (int s = 0; s < chain->count; s++) {
        FusedStep *step = &whole->steps[whole->count++];
        *step = chain->steps[s];
        for (int i = 0; i < pointwise_arity(step->op); i++) {
            if (step->inputs[i] >= FUSED_MAX_ARGS) {
                step->inputs[i] += before;
            } else if (step->inputs[i] == 0) {
                step->inputs[i] = so_far;
            }
        }
    }
    return true;
}

bool chain_sequence(Rewrite *rewrite, const Node *first, const Node *second, ChainSequence *sequence)
{
    sequence->steps = NULL;
    if (1 + first->input_count + second->input_count > FUSED_MAX_ARGS) return true;
    Var *args[FUSED_MAX_ARGS] = {first->outputs[0]};
    int count = 1;
    Fused *whole = chain_of(rewrite, first, args, &count);
    const Fused *rest = whole ? chain_of(rewrite, second, args, &count) : NULL;
    if (!rest) return false;
    sequence->first_steps = whole->count;
    if (!append_chain(whole, rest)) return true;
    for (FusedStep *step = whole->steps; step < whole->steps + whole->count; step++) {
        for (int i = 0; i < pointwise_arity(step->op); i++)
            step->inputs[i] -= step->inputs[i] < FUSED_MAX_ARGS; /* The first argument has become a step. */
    }
    sequence->steps = whole;
    sequence->arg_count = count - 1;
    for (int i = 1; i < count; i++)
        sequence->args[i - 1] = args[i];
    return true;
}

bool append_inputs(Rewrite *rewrite, Node *node, Var *const *inputs, int count)
{
    rewrite->changed = true;
    for (int i = 0; i < count; i++) {
        if (!node_add_input(rewrite->function, node, inputs[i], rewrite->err)) return false;
    }
    return true;
}
