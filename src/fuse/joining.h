/* joining.h: what the passes share that make one operator of several. The whole stands where the last of them did.
 * An earlier part may have to leave a stand-in where it was, to meet its errors in their turn and to give its sizes:
 * see OP_ONLY_PLANS. */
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

typedef struct {
    Rewrite *rewrite;
    int *uses, *measures; /* By variable id. The second counts those that only ask for sizes or a dtype. */
    struct Moment {
        int writes, failures; /* How many nodes up to it may write, and may fail or have an effect. */
    } * moments;              /* By node id. */
} Joiner;

bool joiner_init(Joiner *joiner, Rewrite *rewrite);
/* The node that makes `operand`, if only `user` needs its elements and it may run as late as `place`; else NULL. */
Node *private_source(const Joiner *joiner, const Node *user, const Var *operand, const Node *place);
/* Takes a part out of its place, or makes it a stand-in if `place` does not come straight after it. */
bool withdraw(const Joiner *joiner, Node *part, const Node *place);
bool make_stand_in(Rewrite *rewrite, Node *part);
/* A copy of a chain's steps. Its arguments are the `*count` that are in `args` already, and then its others. */
Fused *chain_of(Rewrite *rewrite, const Node *chain, Var **args, int *count);
/* Appends a chain to `whole`, whose result so far is that chain's first argument. False if it does not fit. */
bool append_chain(Fused *whole, const Fused *chain);

/* The steps of two chains, one after the other, over the arguments of both. The second may use the first's result. */
typedef struct {
    Fused *steps; /* NULL if they do not fit. */
    int first_steps, arg_count;
    Var *args[FUSED_MAX_ARGS];
} ChainSequence;

bool chain_sequence(Rewrite *rewrite, const Node *first, const Node *second, ChainSequence *sequence);
bool append_inputs(Rewrite *rewrite, Node *node, Var *const *inputs, int count);
