/* pointwise.h: element-wise programs, as a back end runs them. */
#pragma once

#include "runtime/tensor/dtype.h"

typedef enum {
#define POINTWISE(name, arity, rule, real, integer) POINTWISE_##name,
#include "runtime/backend/pointwise.def"
    POINTWISE_FORMULAS,
    POINTWISE_LOAD = POINTWISE_FORMULAS, /* Launch operand number inputs[0]. */
    POINTWISE_CONSTANT,                  /* Not rounded or wrapped to its dtype: PyTorch keeps a number's precision. */
    POINTWISE_CAST,                      /* Step inputs[0], converted to this step's dtype. */
} PointwiseOp;

typedef enum {
    RULE_PROMOTE,  /* Operands and result have the promoted dtype. */
    RULE_NUMERIC,  /* The same, but not bool. */
    RULE_DIVISION, /* The same, and an integer divisor of zero is a fault. */
    RULE_INTEGRAL, /* Integers and bools only. */
    RULE_TO_FLOAT, /* Integers and bools become float32. */
    RULE_COMPARE,  /* Computed as 1 or 0 in the promoted dtype; a cast to bool follows. */
    RULE_SELECT,   /* The first operand is a bool, cast to the promoted dtype of the others. */
    RULE_ASSIGN,   /* The second operand, as it would be once written into the first. It is only ever a cast. */
} PointwiseRule;

/* A formula's columns in pointwise.def. */
const char *pointwise_name(PointwiseOp op);
int pointwise_arity(PointwiseOp op);
PointwiseRule pointwise_rule_of(PointwiseOp op);

static inline bool pointwise_is_costly(PointwiseOp op)
{
    return pointwise_rule_of(op) == RULE_TO_FLOAT || op == POINTWISE_pow;
}

enum { EPILOGUE_MAX_OPERANDS = 8 };
enum { POINTWISE_MAX_STEPS = 192, POINTWISE_MAX_INPUTS = 24 };

/* A formula's inputs are earlier steps of its own dtype, and its result is rounded or wrapped to that dtype.
 * So a program gives the same bits as its steps would one at a time. */
typedef struct {
    PointwiseOp op;
    DType dtype;
    int inputs[3];
    union {
        double real;     /* A constant of a float dtype. */
        int64_t integer; /* A constant of any other. */
    };
} PointwiseStep;

typedef struct {
    int count;
    PointwiseStep steps[POINTWISE_MAX_STEPS]; /* The last is the result, in the dtype of operand 0. */
} PointwiseProgram;
