/* joining.h: what the passes share that make one operator of several. The whole stands where the last of them did. */
#pragma once

#include "ir/passes/pass.h"
#include "runtime/fused.h"

/* Joined operators have no derivative, and no rule for nested tensors. */
static inline bool may_join_operators(const Function *function)
{
    return function->tape_use == TAPE_UNUSED && function->is_flat;
}

/* An element-wise operator, or several that are fused. */
static inline bool node_is_chain(const Node *node)
{
    return node && node->kind == NODE_OP && ((node->op->flags & OP_POINTWISE) || node->op->id == ID_FUSED);
}

/* The last node before `user` that can fail, compute a tensor or have an effect, if only `user` needs its result; else
 * NULL. It may then run where `user` does. */
Node *last_producer(const Node *user, const int *uses);
/* A copy of a chain's steps. Its arguments are the `*count` that are in `args` already, and then its others. */
Fused *chain_of(Rewrite *rewrite, const Node *chain, Var **args, int *count);
bool append_inputs(Rewrite *rewrite, Node *node, Var *const *inputs, int count);
const Site *site_copy(Rewrite *rewrite, const Node *node);
