#include "ir/call_graph.h"

#include "base/memory.h"

static int *find_slot(const CallGraph *graph, const Function *function)
{
    size_t mask = graph->slot_count - 1;
    size_t at = ((uintptr_t)function * 0x9E3779B97F4A7C15u) >> 32 & mask;
    while (graph->slots[at] && graph->functions[graph->slots[at] - 1] != function)
        at = (at + 1) & mask;
    return &graph->slots[at];
}

int call_graph_index(const CallGraph *graph, const Function *function)
{
    return graph->slot_count ? *find_slot(graph, function) - 1 : -1;
}

static bool grow_slots(CallGraph *graph, Error *err)
{
    size_t count = graph->slot_count ? 2 * graph->slot_count : 16;
    int *slots = mem_zeroed(count, sizeof *slots, err);
    if (!slots) return false;
    mem_free(graph->slots);
    graph->slots = slots;
    graph->slot_count = count;
    for (int i = 0; i < graph->count; i++)
        *find_slot(graph, graph->functions[i]) = i + 1;
    return true;
}

static bool add_function(CallGraph *graph, const Function *function, Error *err)
{
    if (call_graph_index(graph, function) >= 0) return true;
    if (2 * (size_t)graph->count >= graph->slot_count && !grow_slots(graph, err)) return false;
    if (!ARRAY_RESERVE(graph->functions, graph->capacity, graph->count + 1, err)) return false;
    graph->functions[graph->count++] = (Function *)function;
    *find_slot(graph, function) = graph->count;
    return true;
}

bool call_graph_add(CallGraph *graph, const Function *root, Error *err)
{
    int next = graph->count;
    if (!add_function(graph, root, err)) return false;
    for (; next < graph->count; next++) {
        const Block *body = graph->functions[next]->body;
        FOR_EACH_NESTED (node, body) {
            if (node->kind == NODE_CALL && !add_function(graph, node->callee, err)) return false;
        }
    }
    return true;
}

void call_graph_free(CallGraph *graph)
{
    mem_free(graph->functions);
    mem_free(graph->slots);
    *graph = (CallGraph){0};
}

bool call_graph_applies(const CallGraph *graph, OpId id)
{
    for (int f = 0; f < graph->count; f++) {
        FOR_EACH_NESTED (node, graph->functions[f]->body) {
            if (node_is_op(node, id)) return true;
        }
    }
    return false;
}
