/* call_graph.h: the functions that a root reaches through calls. Start from `CallGraph graph = {0}`. */
#pragma once

#include "ir/ir.h"

typedef struct {
    Function **functions; /* Roots come before what they reach. */
    int count;
    size_t capacity;
    int *slots; /* A hash table of 1 + index. */
    size_t slot_count;
} CallGraph;

/* Adds `root` and all that it reaches. The functions themselves are not touched. */
bool call_graph_add(CallGraph *graph, const Function *root, Error *err);
int call_graph_index(const CallGraph *graph, const Function *function); /* -1 if it is not there. */
bool call_graph_applies(const CallGraph *graph, OpId id); /* Whether any of its functions uses the operator. */
void call_graph_free(CallGraph *graph);
