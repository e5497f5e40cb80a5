/* pass.h: what a pass is given, and the helpers that passes share.
 * A pass rewrites in place, in time linear in the function's size. None changes a result by a bit, or which error an
 * example meets first. Their order is in batch/transform/pipeline.c. */
#pragma once

#include "ir/alias.h"
#include "ir/jumps.h"

typedef struct {
    Function *function;
    const Alias *aliases;    /* By variable id, if the pass needs them. */
    struct Inliner *inliner; /* NULL once calls have been inlined. */
    Arena scratch;           /* Lasts for this run of the pass. */
    Var **replacements;      /* By variable id: see rewrite_replace. */
    size_t replacement_capacity;
    bool changed;
    Error *err;
} Rewrite;

typedef struct {
    const char *name;
    bool (*run)(Rewrite *rewrite); /* For each function, */
    bool needs_aliases;
    bool (*run_on_program)(Function *root, Error *err); /* or else once. */
} Pass;

extern const Pass pass_flat_tensors, pass_inline, pass_freed_reads, pass_placement, pass_fold, pass_specialize,
    pass_unchanged, pass_dead_code, pass_list_literals, pass_invariants, pass_common, pass_dict_views,
    pass_unlist_pairs, pass_grouped_attention, pass_in_place, pass_spelled_attention, pass_reductions, pass_fuse,
    pass_epilogues, pass_channels_last, pass_tail_duplication, pass_distant_chains, pass_pairs;

/* Runs the pass on `root` and all that it calls, and verifies what it changed. Never clears `changed`. */
bool pass_run(const Pass *pass, Function *root, bool *changed, Error *err);
bool pass_run_on(const Pass *pass, Rewrite *rewrite);

/* A zeroed scratch array with an item for each variable or node that the function has now. */
#define VAR_TABLE(rewrite, type) \
    ((type *)arena_alloc(&(rewrite)->scratch, (rewrite)->function->var_count, sizeof(type), (rewrite)->err))
#define NODE_TABLE(rewrite, type) \
    ((type *)arena_alloc(&(rewrite)->scratch, (rewrite)->function->node_count, sizeof(type), (rewrite)->err))

/* Notes that uses of `old` are to use `with`. Nodes keep no list of uses, so each catches up in rewrite_inputs. */
bool rewrite_replace(Rewrite *rewrite, const Var *old, Var *with);
Var *rewrite_resolve(Rewrite *rewrite, Var *var);
void rewrite_inputs(Rewrite *rewrite, Node *node);
/* Replaces the one output of `node`, and unlinks it. */
bool rewrite_node_to_var(Rewrite *rewrite, Node *node, Var *with);
/* Turns a node with one output into a constant. */
void rewrite_node_to_constant(Rewrite *rewrite, Node *node, Value value);

/* pass_dead_code, for a caller that knows of more nodes that cannot fail. That table is by node id, and may be NULL. */
bool remove_dead_code(Rewrite *rewrite, const bool *cannot_fail);

int *rewrite_count_uses(Rewrite *rewrite); /* A VAR_TABLE. */

Node *node_before(const Node *node); /* In its block, and not a constant; or NULL. */
bool node_adds_tensors(const Node *node);
Var *var_origin(Var *var); /* Looks through casts. */
/* Drops outputs of an `if` or loop, or with NODE_CONTINUE a loop's parameters, and what jumps pass to them. */
void construct_drop_values(Node *construct, NodeKind jump_kind, const Jumps *jumps, const bool *dropped);
