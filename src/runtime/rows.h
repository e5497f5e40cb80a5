/* rows.h: examples within examples. torch.vmap runs a function for each row of a tensor, and an operator on a nested
 * tensor runs for each component, by giving every active example, the parent, some rows: further examples of the same
 * context, which the one batching mechanism then serves.
 * A value is looked up only by examples of the level that made it, so it has to be carried across. A tensor that goes
 * inward is not copied: it gets an alias of its storage (see storage_alias.h). */
#pragma once

#include "runtime/context.h"

/* Its examples have consecutive numbers, which no others get for as long as it is held. */
typedef struct Rows {
    uint32_t refs;
    Cohort *cohort, *parents;
    int *sources;         /* By lane of `cohort`: that row's parent. */
    struct Rows *outer;   /* What ctx->rows was when these were made. */
    Cohort *entered;      /* While they are entered: the parents that were active, */
    struct Rows *resumed; /* and what ctx->rows was. */
    Context *context;
    bool jagged;                 /* They are the components of such a tensor. */
    struct Rows *higher, *lower; /* Among those that it holds. */
    Value parents_slots;         /* Context.slots, while the rows of a mapped call have their own view of them. */
    int firsts[];                /* By lane of `parents`: its first row. Then the number after the last. */
} Rows;

/* Gives each active example `counts` rows: an int, which may differ between them and is at least 1. */
Rows *rows_new(Context *ctx, Value counts, Error *err);
void rows_release(Rows *rows); /* Accepts NULL. */

static inline Rows *rows_retain(Rows *rows)
{
    rows->refs++;
    return rows;
}

static inline int rows_parent(const Rows *rows, int row)
{
    return rows->sources[row - rows->firsts[0]];
}

static inline int rows_first(const Rows *rows, int parent)
{
    return rows->firsts[cohort_lane(rows->parents, parent)];
}

static inline int rows_count(const Rows *rows, int parent)
{
    return rows->firsts[cohort_lane(rows->parents, parent) + 1] - rows_first(rows, parent);
}

/* Activates the rows of the active examples, which are among the parents. Each starts with its parent's Example. */
bool rows_enter(Context *ctx, Rows *rows, Error *err);
/* Activates those parents again, even if it fails. One with a failed row gets the first such error, and drops out. */
bool rows_leave(Context *ctx, Rows *rows, Error *err);

/* Whether it is a block with a slice for every row, and has one user. */
bool rows_own_block(const Rows *rows, const Storage *storage);
/* A block with a slice for each row of the active parents, as one with a slice for each of those. */
Storage *rows_join_slices(Context *ctx, const Rows *rows, Storage *block, Error *err);
