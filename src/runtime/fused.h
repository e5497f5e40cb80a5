/* fused.h: a chain of element-wise operators as one use of `prim.fused`, whose Node.data this is.
 * It gives the same dtype, strides, bits and errors as the chain. */
#pragma once

#include "base/source.h"
#include "runtime/op.h"
#include "runtime/pointwise.h"

enum { FUSED_MAX_STEPS = 32, FUSED_MAX_ARGS = POINTWISE_MAX_INPUTS };

typedef struct {
    PointwiseOp op;
    int inputs[3]; /* Argument i is i; the result of step i is FUSED_MAX_ARGS + i. */
    Span span;     /* In the user's program: where an error in this step is reported. */
} FusedStep;

typedef struct {
    int count;
    FusedStep steps[FUSED_MAX_STEPS]; /* The last is the result. */
} Fused;

/* Runs the chain in Call.data, as a part of another operator. */
bool pointwise_run_fused(Call *call, Value *result, Error *err);
