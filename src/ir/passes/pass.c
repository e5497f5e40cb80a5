#include "ir/passes/pass.h"

#include "runtime/backend/pointwise.h"

bool pass_run_on(const Pass *pass, Rewrite *rewrite)
{
    bool ok = pass->run(rewrite);
    arena_free(&rewrite->scratch);
    if (!ok) return false;
    if (!rewrite->changed || function_verify(rewrite->function, rewrite->err)) return true;
    error_prefix(rewrite->err, "after %s", pass->name);
    return false;
}

bool pass_run(const Pass *pass, Function *root, bool *changed, Error *err)
{
    if (pass->run_on_program) return pass->run_on_program(root, err);
    Aliases aliases = {0};
    bool ok = pass->needs_aliases ? aliases_find(&aliases, root, err) : call_graph_add(&aliases.graph, root, err);
    for (int i = 0; ok && i < aliases.graph.count; i++) {
        Rewrite rewrite = {.function = aliases.graph.functions[i], .err = err};
        if (pass->needs_aliases) rewrite.aliases = aliases_of(&aliases, rewrite.function);
        ok = pass_run_on(pass, &rewrite);
        *changed |= rewrite.changed;
    }
    aliases_free(&aliases);
    return ok;
}

bool rewrite_replace(Rewrite *rewrite, const Var *old, Var *with)
{
    if (!ARENA_RESERVE(&rewrite->scratch, rewrite->replacements, rewrite->replacement_capacity,
                       rewrite->function->var_count, rewrite->err))
        return false;
    rewrite->replacements[old->id] = with;
    if (!with->name) with->name = old->name;
    rewrite->changed = true;
    return true;
}

static Var *replacement_of(const Rewrite *rewrite, const Var *var)
{
    return (size_t)var->id < rewrite->replacement_capacity ? rewrite->replacements[var->id] : NULL;
}

Var *rewrite_resolve(Rewrite *rewrite, Var *var)
{
    Var *last = var;
    for (Var *next; (next = replacement_of(rewrite, last));)
        last = next;
    for (Var *next; var != last; var = next) {
        next = rewrite->replacements[var->id];
        rewrite->replacements[var->id] = last;
    }
    return last;
}

void rewrite_inputs(Rewrite *rewrite, Node *node)
{
    for (int i = 0; i < node->input_count; i++)
        node->inputs[i] = rewrite_resolve(rewrite, node->inputs[i]);
}

bool rewrite_node_to_var(Rewrite *rewrite, Node *node, Var *with)
{
    node_unlink(node);
    return rewrite_replace(rewrite, node->outputs[0], with);
}

void rewrite_node_to_constant(Rewrite *rewrite, Node *node, Value value)
{
    node->kind = NODE_CONSTANT;
    node->constant = value;
    node->op = NULL;
    node->data = NULL;
    node->input_count = 0;
    rewrite->changed = true;
}

int *rewrite_count_uses(Rewrite *rewrite)
{
    int *uses = VAR_TABLE(rewrite, int);
    if (!uses) return NULL;
    FOR_EACH_NESTED (node, rewrite->function->body) {
        for (int i = 0; i < node->input_count; i++)
            uses[node->inputs[i]->id]++;
    }
    return uses;
}

Node *node_before(const Node *node)
{
    Node *before = node->prev;
    while (before && before->kind == NODE_CONSTANT)
        before = before->prev;
    return before;
}

bool node_adds_tensors(const Node *node)
{
    if (node->kind != NODE_OP || !(node->op->flags & OP_POINTWISE)) return false;
    return node->op->variant == POINTWISE_add && node->inputs[0]->type->kind == TYPE_TENSOR &&
           node->inputs[1]->type->kind == TYPE_TENSOR;
}

Var *var_origin(Var *var)
{
    while (var->node && var->node->kind == NODE_CAST)
        var = var->node->inputs[0];
    return var;
}

static void drop_vars(Var **vars, int *count, const bool *dropped)
{
    int kept = 0;
    for (int i = 0; i < *count; i++) {
        if (!dropped[i]) vars[kept++] = vars[i];
    }
    *count = kept;
}

void construct_drop_values(Node *construct, NodeKind jump_kind, const Jumps *jumps, const bool *dropped)
{
    FOR_EACH_JUMP (jump, jumps, construct) {
        if (jump->kind == jump_kind) drop_vars(jump->inputs, &jump->input_count, dropped);
    }
    if (jump_kind == NODE_EXIT) {
        drop_vars(construct->outputs, &construct->output_count, dropped);
    } else {
        drop_vars(construct->inputs, &construct->input_count, dropped);
        drop_vars(construct->blocks[0]->params, &construct->blocks[0]->param_count, dropped);
    }
}
