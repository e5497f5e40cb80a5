/* In a program that makes no nested tensor, none is nested, and the branches for them can go. */
#include "ir/passes/pass.h"

static bool assume_flat_tensors(Function *root, Error *err)
{
    CallGraph graph = {0};
    bool ok = call_graph_add(&graph, root, err);
    const Op *is_nested = op_find("Tensor.is_nested.getter");
    bool all_flat = ok && !call_graph_applies(&graph, op_find("prim.nest"));
    for (int f = 0; all_flat && f < graph.count; f++) {
        Rewrite rewrite = {.function = graph.functions[f], .err = err};
        rewrite.function->is_flat = true;
        FOR_EACH_NESTED (node, rewrite.function->body) {
            if (node->op == is_nested) rewrite_node_to_constant(&rewrite, node, value_bool(false));
        }
    }
    call_graph_free(&graph);
    return ok;
}

const Pass pass_flat_tensors = {.name = "flat_tensors", .run_on_program = assume_flat_tensors};
