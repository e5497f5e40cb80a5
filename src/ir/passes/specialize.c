/* Uses what is known of the arguments' and the weights' dtypes and shapes. The tests that operators make of those fold
 * away, with the casts that change nothing, so that what stood on either side of them can be fused. */
#include "ir/analysis/analysis.h"
#include "ir/passes/pass.h"

static bool is_plain_constant(Fact fact)
{
    return fact.kind == FACT_CONSTANT && fact.constant.kind <= VALUE_DTYPE;
}

static bool replace_constants(Rewrite *rewrite, const Findings *findings, Var *const *vars, int count)
{
    Function *function = rewrite->function;
    for (int i = 0; i < count; i++) {
        Fact fact = findings->facts[vars[i]->id];
        if (!is_plain_constant(fact) || var_is_constant(vars[i]) || vars[i]->type->kind == TYPE_NONE) continue;
        Var *constant = constant_before(function, function->body->first, vars[i]->type, fact.constant, rewrite->err);
        if (!constant || !rewrite_replace(rewrite, vars[i], constant)) return false;
    }
    return true;
}

static bool is_idle_cast(const Node *node, const Fact *facts)
{
    if (!node_is_op(node, ID_TO)) return false;
    Fact tensor = facts[node->inputs[0]->id], dtype = facts[node->inputs[1]->id], copy = facts[node->inputs[3]->id];
    if (!is_plain_constant(dtype) || !is_plain_constant(copy) || !fact_is_none(facts[node->inputs[2]->id]))
        return false;
    return tensor.kind == FACT_TENSOR && tensor.tensor.dtype != UNKNOWN && tensor.tensor.dtype == dtype.constant.i &&
           !copy.constant.i;
}

static bool apply_findings(Rewrite *rewrite, const Findings *findings)
{
    Block *body = rewrite->function->body;
    for (Node *node = body->first, *next; node; node = next) {
        next = node_walk(node, body);
        if (is_idle_cast(node, findings->facts) && !rewrite_node_to_var(rewrite, node, node->inputs[0])) return false;
        if (!replace_constants(rewrite, findings, node->outputs, node->output_count)) return false;
        if (node->kind == NODE_LOOP &&
            !replace_constants(rewrite, findings, node->blocks[0]->params, node->input_count))
            return false;
    }
    return pass_fold.run(rewrite) && remove_dead_code(rewrite, findings->cannot_fail);
}

/* By alias class. If one argument may be reshaped, so may any: the caller may have passed a tensor twice. */
static bool *find_reshaped(const Aliases *aliases, Arena *arena, Error *err)
{
    bool *may_reshape = arena_alloc(arena, aliases->slot_count, sizeof *may_reshape, err), reshapes_argument = false;
    for (int f = 0; may_reshape && f < aliases->graph.count; f++) {
        const Function *function = aliases->graph.functions[f];
        FOR_EACH_NESTED (node, function->body) {
            if (!node_is_op(node, ID_BECOME) && !node_is_op(node, ID_ASSIGN_OUT)) continue;
            const Alias *alias = &aliases_of(aliases, function)[node->inputs[0]->id];
            may_reshape[alias->class_id] = true;
            reshapes_argument |= alias->arguments != 0;
        }
    }
    for (int i = 0; reshapes_argument && i < aliases->slot_count; i++)
        may_reshape[aliases->slots[i].class_id] |= aliases->slots[i].arguments != 0;
    return may_reshape;
}

static bool specialize(Function *root, Error *err)
{
    if (!root->signature || !root->is_flat) return true;
    Aliases aliases;
    Arena arena = {0};
    const bool *may_reshape = aliases_find(&aliases, root, err) ? find_reshaped(&aliases, &arena, err) : NULL;
    bool ok = may_reshape != NULL;
    for (int f = 0; ok && f < aliases.graph.count; f++) {
        Rewrite rewrite = {.function = aliases.graph.functions[f], .err = err};
        Findings findings;
        ok = analyze(rewrite.function, f == 0 ? root->signature : NULL, aliases_of(&aliases, rewrite.function),
                     may_reshape, &rewrite.scratch, &findings, err) &&
             (!findings.is_complete || apply_findings(&rewrite, &findings));
        arena_free(&rewrite.scratch);
    }
    aliases_free(&aliases);
    arena_free(&arena);
    return ok;
}

const Pass pass_specialize = {.name = "specialize", .run_on_program = specialize};
