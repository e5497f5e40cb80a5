#include "ir/shared_constants.h"

#include <string.h>

#include "ir/alias.h"

typedef struct Use {
    Node *call;
    int caller;
    struct Use *next;
} Use;

/* Of each function of the call graph. */
typedef struct {
    Use *uses;
    bool is_ordered;
    Node *builder;         /* The root's one call of it, if it is a constant that is shared. */
    const Node *passes_on; /* The builder whose value it was last given, */
    Var *value;            /* and its variable for that. */
} Facts;

typedef struct {
    Aliases aliases;
    Arena scratch;
    Facts *facts;
    int *queue;
    Node *start; /* The root's first node but for the builders. */
    Error *err;
} Sharing;

static Function *function_at(const Sharing *sharing, int index)
{
    return sharing->aliases.graph.functions[index];
}

static bool note_use(Sharing *sharing, Node *call, int caller)
{
    Facts *callee = &sharing->facts[call_graph_index(&sharing->aliases.graph, call->callee)];
    Use *use = arena_raw(&sharing->scratch, 1, sizeof *use, sharing->err);
    if (!use) return false;
    *use = (Use){call, caller, callee->uses};
    callee->uses = use;
    return true;
}

static bool add_builder(Sharing *sharing, int index)
{
    Function *root = function_at(sharing, 0), *constant = function_at(sharing, index);
    Node *call = node_new(root, NODE_CALL, (Site){0}, NULL, 0, sharing->err);
    if (!call || !node_add_output(root, call, constant->result, sharing->err)) return false;
    call->callee = constant;
    node_insert_before(sharing->start, call);
    sharing->facts[index].builder = call;
    return note_use(sharing, call, 0);
}

/* Callees come first, so that a constant is built after those that it uses. The compiler has limited the depth. */
static bool survey(Sharing *sharing, int index)
{
    if (sharing->facts[index].is_ordered) return true;
    sharing->facts[index].is_ordered = true;
    const Function *function = function_at(sharing, index);
    FOR_EACH_NESTED (node, function->body) {
        if (node->kind != NODE_CALL) continue;
        if (!survey(sharing, call_graph_index(&sharing->aliases.graph, node->callee)) ||
            !note_use(sharing, node, index))
            return false;
    }
    if (!function->is_constant) return true;
    const Alias *result = &aliases_of(&sharing->aliases, function)[function->var_count];
    return !alias_may_change(result) || add_builder(sharing, index);
}

static Var *add_parameter(Function *function, const Function *constant, Error *err)
{
    int count = function->param_count;
    Parameter *params = arena_raw(function->arena, count + 1, sizeof *params, err);
    Var *var = params ? block_add_param(function, function->body, constant->result, err) : NULL;
    if (!var) return NULL;
    memcpy(params, function->params, count * sizeof *params);
    params[count] = (Parameter){.name = constant->name, .type = constant->result};
    function->params = params;
    function->param_count++;
    var->name = constant->name;
    return var;
}

static bool add_argument(Function *caller, Node *call, Var *value, Error *err)
{
    if (node_is_mapped(call)) {
        bool *mapped = arena_alloc(caller->arena, call->input_count + 1, sizeof *mapped, err);
        if (!mapped) return false;
        call->data = memcpy(mapped, call->data, call->input_count * sizeof *mapped);
    }
    return node_add_input(caller, call, value, err);
}

static bool become_cast(Function *caller, Node *call, Var *value, Error *err)
{
    call->kind = NODE_CAST;
    call->callee = NULL;
    call->input_count = 0;
    return node_add_input(caller, call, value, err);
}

/* Goes up from the constant through its callers, each of which gets it from its own. */
static bool hand_down(Sharing *sharing, int constant)
{
    const Node *builder = sharing->facts[constant].builder;
    sharing->facts[0].passes_on = builder;
    sharing->facts[0].value = builder->outputs[0];
    int queued = 0;
    sharing->queue[queued++] = constant;
    for (int taken = 0; taken < queued; taken++) {
        for (const Use *use = sharing->facts[sharing->queue[taken]].uses; use; use = use->next) {
            if (use->call == builder || use->call->kind != NODE_CALL) continue;
            Function *caller = function_at(sharing, use->caller);
            Facts *facts = &sharing->facts[use->caller];
            if (facts->passes_on != builder) {
                facts->passes_on = builder;
                facts->value = add_parameter(caller, builder->callee, sharing->err);
                sharing->queue[queued++] = use->caller;
            }
            if (!facts->value ||
                !(taken == 0 ? become_cast : add_argument)(caller, use->call, facts->value, sharing->err))
                return false;
        }
    }
    return true;
}

static bool share(Sharing *sharing, Function *root)
{
    if (!aliases_find(&sharing->aliases, root, sharing->err)) return false;
    int count = sharing->aliases.graph.count;
    sharing->facts = arena_alloc(&sharing->scratch, count, sizeof *sharing->facts, sharing->err);
    sharing->queue = arena_raw(&sharing->scratch, count + 1, sizeof *sharing->queue, sharing->err);
    if (!sharing->facts || !sharing->queue || !survey(sharing, 0)) return false;
    /* The last first, so that no call is given an argument and then turns out not to be needed. */
    for (const Node *builder = sharing->start->prev; builder; builder = builder->prev) {
        if (!hand_down(sharing, call_graph_index(&sharing->aliases.graph, builder->callee))) return false;
    }
    return true;
}

static bool has_mutable_constant(const CallGraph *graph)
{
    for (int i = 0; i < graph->count; i++) {
        if (graph->functions[i]->is_constant && type_holds_mutable(graph->functions[i]->result)) return true;
    }
    return false;
}

bool share_written_constants(Function *root, Error *err)
{
    CallGraph graph = {0};
    Sharing sharing = {.start = root->body->first, .err = err};
    bool ok = call_graph_add(&graph, root, err) && (!has_mutable_constant(&graph) || share(&sharing, root));
    call_graph_free(&graph);
    aliases_free(&sharing.aliases);
    arena_free(&sharing.scratch);
    return ok;
}
