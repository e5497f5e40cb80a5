/* In a program that makes no nested tensor, none is nested, and the branches for them can go. */
#include "ir/passes/pass.h"

static bool assume_flat_tensors(Function *root, Error *err)
{
    CallGraph graph = {0};
    bool ok = call_graph_add(&graph, root, err);
    bool all_flat = ok && !call_graph_applies(&graph, ID_NEST);
    for (int f = 0; all_flat && f < graph.count; f++) {
        Rewrite rewrite = {.function = graph.functions[f], .err = err};
        rewrite.function->is_flat = true;
        FOR_EACH_NESTED (node, rewrite.function->body) {
            if (node_is_op(node, ID_IS_NESTED)) rewrite_node_to_constant(&rewrite, node, value_bool(false));
        }
    }
    call_graph_free(&graph);
    return ok;
}

const Pass pass_flat_tensors = {.name = "flat_tensors", .run_on_program = assume_flat_tensors};
