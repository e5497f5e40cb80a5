/* Changes where tensors lie in memory, if nothing writes them or looks at their layout. A `cat` that adds to its own
 * earlier result appends in place (prim.grow), and examples that leave a loop take their elements along (prim.compact).
 * On the same terms, a loop may run as a circuit.
 * The first pass takes a pair out of its list, which would otherwise tie the two tensors' alias classes together. */
#include "ir/effects.h"
#include "ir/passes/pass.h"

enum { MAX_TRACED_VALUES = 64 };

static bool unlist_pairs(Rewrite *rewrite)
{
    FOR_EACH_NESTED (node, rewrite->function->body) {
        if (!node_is_op(node, ID_CAT)) continue;
        const Var *list = var_origin(node->inputs[0]);
        if (!node_is_op(list->node, ID_LIST) || list->node->input_count != 2) continue;
        /* Nothing can have written a literal that stands just before its use, whatever its class. */
        const Node *before = node->prev;
        while (before && (before->kind == NODE_CONSTANT || before->kind == NODE_CAST))
            before = before->prev;
        if (before != list->node) continue;
        Var *dim = node->inputs[1];
        node->op = op_find(ID_CAT_PAIR);
        node->inputs[0] = list->node->inputs[0];
        node->inputs[1] = list->node->inputs[1];
        rewrite->changed = true;
        if (!node_add_input(rewrite->function, node, dim, rewrite->err)) return false;
    }
    return true;
}

const Pass pass_unlist_pairs = {.name = "unlist_pairs", .run = unlist_pairs};

static bool shows_layout(const Node *node)
{
    return node->kind == NODE_OP && (node->op->flags & (OP_SHOWS_LAYOUT | OP_SHOWS_STORAGE));
}

/* `x is None` says nothing about x's memory. */
static bool is_test_for_none(const Alias *aliases, const Node *node)
{
    return node_is_op(node, ID_IS) && !aliases[node->inputs[1]->id].holds;
}

/* Whether it is a view of what an operator has just made, which this pass leaves where it is. So the `view` that splits
 * a new key into heads does not keep the cache that it starts from growing. */
static bool stays_as_made(const Var *var)
{
    enum { LONGEST_CHAIN = 16 };
    for (int i = 0; i < LONGEST_CHAIN && var->type->kind == TYPE_TENSOR; i++) {
        const Node *node = var->node;
        if (!node || node->kind != NODE_OP || !node->op->primitive || node_is_op(node, ID_CAT_PAIR)) return false;
        if (!(node->op->flags & (OP_ALIASES | OP_WRITES))) return true;
        if (node->input_count == 0) return false;
        var = node->inputs[0];
    }
    return false;
}

static void mark_shown_layouts(const Aliases *aliases, bool *shown)
{
    bool keeps_state = aliases->graph.functions[0]->keeps_state;
    for (int f = 0; f < aliases->graph.count; f++) {
        const Function *function = aliases->graph.functions[f];
        const Alias *own = aliases_of(aliases, function);
        FOR_EACH_NESTED (node, function->body) {
            /* Another call may write to what this one leaves in an attribute. */
            if (keeps_state && node_is_op(node, ID_ATTRIBUTE)) shown[own[node->outputs[0]->id].class_id] = true;
            if (!shows_layout(node) || is_test_for_none(own, node)) continue;
            if (node_is_op(node, ID_VIEW) && stays_as_made(node->inputs[0])) continue;
            shown[own[node->inputs[0]->id].class_id] = true;
            if (node_is_op(node, ID_IS)) shown[own[node->inputs[1]->id].class_id] = true;
        }
    }
}

typedef struct {
    Function *function;
    const Alias *aliases;
    const bool *shown; /* By class. */
} Placer;

static bool may_move(const Placer *placer, const Var *var)
{
    const Alias *alias = &placer->aliases[var->id];
    return var->type->kind == TYPE_TENSOR && !(alias->written & 1u << KIND_TENSOR) && !placer->shown[alias->class_id];
}

static void grow_if_self_appending(const Placer *placer, Node *cat)
{
    const Var *first = cat->inputs[0], *result = cat->outputs[0];
    bool same_class = placer->aliases[first->id].class_id == placer->aliases[result->id].class_id;
    if (same_class && may_move(placer, result)) cat->op = op_find(ID_GROW);
}

static bool compact_outputs(const Placer *placer, Node *exit, Error *err)
{
    for (int i = 0; i < exit->input_count; i++) {
        if (!may_move(placer, exit->inputs[i])) continue;
        Node *compact = node_new(placer->function, NODE_OP, exit->site, &exit->inputs[i], 1, err);
        Var *moved = compact ? node_add_output(placer->function, compact, exit->inputs[i]->type, err) : NULL;
        if (!moved) return false;
        compact->op = op_find(ID_COMPACT);
        moved->name = exit->inputs[i]->name;
        node_insert_before(exit, compact);
        exit->inputs[i] = moved;
    }
    return true;
}

/* An arm that cannot be traced costs only the examples that take it, so only the body itself is looked at. */
static bool may_complete_a_turn(const Block *body)
{
    for (const Node *node = body->first; node; node = node->next) {
        if (node_has_effects(node)) return false;
        if (node->kind != NODE_OP || (node->op->flags & OP_POINTWISE)) continue;
        /* A number that changes from turn to turn cannot be an index or a size. */
        bool has_counter = false, has_other = false;
        for (int i = 0; i < node->input_count; i++) {
            bool is_number = type_is_plain_number(node->inputs[i]->type);
            has_other |= !is_number;
            for (int p = 0; is_number && p < body->param_count; p++)
                has_counter |= node->inputs[i] == body->params[p];
        }
        if (has_counter && has_other) return false;
    }
    return true;
}

/* A circuit copies the tensors that the loop carries, and works on stand-ins for all others. */
static bool is_traceable(const Placer *placer, const Node *loop)
{
    const Block *body = loop->blocks[0];
    if (loop->input_count == 0 || loop->input_count > MAX_TRACED_VALUES || !may_complete_a_turn(body)) return false;
    for (int i = 0; i < body->param_count; i++) {
        const Alias *alias = &placer->aliases[body->params[i]->id];
        if ((alias->holds & 1u << KIND_TENSOR) && !may_move(placer, body->params[i])) return false;
    }
    FOR_EACH_NESTED (node, body) {
        if (shows_layout(node) && !node_is_op(node, ID_VIEW) && !is_test_for_none(placer->aliases, node)) return false;
    }
    return true;
}

static bool place_in_function(const Placer *placer, Error *err)
{
    FOR_EACH_NESTED (node, placer->function->body) {
        if (node_is_op(node, ID_CAT_PAIR)) grow_if_self_appending(placer, node);
        if (node->kind == NODE_LOOP) node->is_traceable = is_traceable(placer, node);
        /* A loop that carries nothing only wraps an inlined call. */
        bool leaves_loop = node->kind == NODE_EXIT && node->target->kind == NODE_LOOP && node->target->input_count > 0;
        if (leaves_loop && !compact_outputs(placer, node, err)) return false;
    }
    return true;
}

static bool place_tensors(Function *root, Error *err)
{
    Aliases aliases;
    Arena scratch = {0};
    bool *shown = aliases_find(&aliases, root, err) ? arena_alloc(&scratch, aliases.slot_count, 1, err) : NULL;
    bool ok = shown != NULL;
    if (ok) mark_shown_layouts(&aliases, shown);
    for (int f = 0; ok && f < aliases.graph.count; f++) {
        Function *function = aliases.graph.functions[f];
        ok = place_in_function(&(Placer){function, aliases_of(&aliases, function), shown}, err);
    }
    aliases_free(&aliases);
    arena_free(&scratch);
    return ok;
}

const Pass pass_placement = {.name = "placement", .run_on_program = place_tensors};
