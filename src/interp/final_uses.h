/* final_uses.h: the uses of strings that are the last on their own path, though not in program order.
 * In `if c: s += t`, the other arm yields the old `s`. But the examples that append never see it again, so their string
 * can grow in place. */
#pragma once

#include "interp/liveness.h"

typedef struct {
    bool **by_node; /* Then by input. NULL where there is none. */
} FinalUses;

bool final_uses_find(Arena *arena, const Function *function, const Liveness *liveness, FinalUses *uses, Error *err);

static inline bool is_final_use(const FinalUses *uses, const Node *node, int input)
{
    return uses->by_node && uses->by_node[node->id] && uses->by_node[node->id][input];
}
