/* fused.h: a chain of element-wise operators as one use of `prim.fused`, whose Node.data this is.
 * It gives the same dtype, strides, bits and errors as the chain. */
#pragma once

#include "base/source.h"
#include "runtime/backend/pointwise.h"
#include "runtime/op.h"

enum { FUSED_MAX_STEPS = 32, FUSED_MAX_ARGS = POINTWISE_MAX_INPUTS };

typedef struct {
    PointwiseOp op;
    int inputs[3];    /* Argument i is i; the result of step i is FUSED_MAX_ARGS + i. */
    const Site *site; /* Where an error in this step is reported; NULL for the place of the whole. */
} FusedStep;

/* Marks the error as this step's, and is false. */
static inline bool step_failed(const FusedStep *step, Error *err)
{
    err->step = step->site;
    return false;
}

#define step_error(step, err, ...) (error_fill(err, ERROR_INPUT, (Span){0}, __VA_ARGS__), step_failed(step, err))

typedef struct {
    int count;
    int first_arg;    /* If it is a part of another operator: where among that one's arguments its own start. */
    int first_steps;  /* Of prim.fused_pair: how many steps give its first result. Else 0. */
    bool may_reorder; /* Of a convolution's epilogue: nothing can tell how the result lies in memory. */
    FusedStep steps[FUSED_MAX_STEPS]; /* The last is the result. */
} Fused;

/* Whether the operator is only element-wise steps. */
static inline bool op_is_elementwise(const Op *op)
{
    return (op->flags & OP_POINTWISE) || op->id == ID_FUSED || op->id == ID_FUSED_SIZES || op->id == ID_FUSED_PAIR;
}

/* Runs the chain in Call.data, as a part of another operator. */
bool pointwise_run_fused(Call *call, Value *result, Error *err);

/* Some steps of a chain, as a call of their own. It borrows its arguments, and points into itself. */
typedef struct {
    Call call;
    Fused chain;
    Value args[FUSED_MAX_ARGS];
} FusedPart;

/* A step that is better run before the others, and by itself; or -1. */
int fused_small_step(const Call *call, const Fused *chain);
/* What step `last` of the chain in Call.data needs, given the result of step `known`, which may be -1. */
void fused_part(FusedPart *part, const Call *call, int last, int known, Value known_result);
