/* Reading freed storage is an error at the line that reads. Passes drop and fuse element-wise operators on the grounds
 * that they cannot fail, and results are read after the last line. So where a storage may be resized, these reads get
 * a check of their own. */
#include "ir/passes/pass.h"

/* `resized` is by class. */
static void mark_resized(bool *resized, const Aliases *aliases)
{
    for (int f = 0; f < aliases->graph.count; f++) {
        const Alias *own = aliases_of(aliases, aliases->graph.functions[f]);
        FOR_EACH_NESTED (node, aliases->graph.functions[f]->body) {
            if (node_is_op(node, ID_RESIZE_STORAGE)) resized[own[node->inputs[0]->id].class_id] = true;
        }
    }
}

static bool guard_function(const bool *resized, Function *function, const Alias *aliases, bool is_root, Error *err)
{
    FOR_EACH_NESTED (node, function->body) {
        bool hands_back = is_root && node->kind == NODE_RETURN;
        bool reads = node->kind == NODE_OP && (node->op->id == ID_CLONE || (node->op->flags & OP_POINTWISE));
        for (int i = 0; (reads || hands_back) && i < node->input_count; i++) {
            const Alias *alias = &aliases[node->inputs[i]->id];
            if (!(alias->holds & 1u << KIND_TENSOR) || !(hands_back || resized[alias->class_id])) continue;
            Node *check = node_new(function, NODE_OP, node->site, &node->inputs[i], 1, err);
            if (!check || !node_add_output(function, check, type_simple(TYPE_NONE), err)) return false;
            check->op = op_find(ID_CHECK_STORED);
            node_insert_before(node, check);
        }
    }
    return true;
}

static bool guard_freed_reads(Function *root, Error *err)
{
    CallGraph graph = {0};
    bool ok = call_graph_add(&graph, root, err), resizes = ok && call_graph_applies(&graph, ID_RESIZE_STORAGE);
    call_graph_free(&graph);
    if (!resizes) return ok;
    Aliases aliases;
    Arena scratch = {0};
    bool *resized = aliases_find(&aliases, root, err) ? arena_alloc(&scratch, aliases.slot_count, 1, err) : NULL;
    ok = resized != NULL;
    if (ok) mark_resized(resized, &aliases);
    for (int f = 0; ok && f < aliases.graph.count; f++) {
        Function *function = aliases.graph.functions[f];
        ok = guard_function(resized, function, aliases_of(&aliases, function), f == 0, err);
    }
    aliases_free(&aliases);
    arena_free(&scratch);
    return ok;
}

const Pass pass_freed_reads = {.name = "freed_reads", .run_on_program = guard_freed_reads};
