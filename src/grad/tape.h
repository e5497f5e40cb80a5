/* tape.h: records what primitives do to tensors that require gradients, and answers the autograd operators.
 * A step of the tape serves all the examples that were active, but everything that it knows holds example by example:
 * who requires a gradient, from which step, and who has overwritten or freed what it saved. So an example's walk
 * back takes the same steps, in the same order, in any batch. The walk runs ordinary operators. */
#pragma once

#include "batch/rules/rows_carry.h"
#include "runtime/autograd.h"
#include "runtime/op.h"

typedef struct Tape Tape;

/* A private function of the prelude, compiled. Derivatives are such: see rules.h. */
typedef struct {
    const void *code;
    int count;
    const char *const *names; /* Of its parameters. */
} Formula;

typedef struct Formulas Formulas;
struct Formulas {
    /* Leaves NULL if there is none. What it finds must outlive the tape. */
    bool (*find)(Formulas *self, const char *name, const Formula **formula, Error *err);
    /* For the active examples, on the terms of op_apply. */
    bool (*run)(Context *ctx, const Formula *formula, const Value *args, Value *result, Error *err);
};

Tape *tape_new(Context *ctx, Formulas *formulas, Error *err);
void tape_free(Tape *tape); /* Accepts NULL. */

/* Becomes ctx->tape for the batch that has begun. */
void tape_begin(Tape *tape, TapeUse use);
/* Forgets the batch, also in the tensors that outlive it. */
void tape_end(Tape *tape);

/* As op_apply. `site` is the call in the user's program that the operator is part of; nowhere, if there is none. */
bool tape_apply(Tape *tape, const Call *call, Span site, Value *result, Error *err);

/* As rows_share, rows_spread and rows_stack, but recorded if there is a ctx->tape. */
bool tape_share(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);
bool tape_spread(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);
bool tape_stack(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);
