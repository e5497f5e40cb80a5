/* rules.h: where derivatives come from. An operator's record, or a call of prim.derived, gives a NAME, whose leading
 * underscores are dropped. The derivative by parameter P is the prelude's `_d_NAME_P`. If the operator has an argument
 * `combine`, `_d_NAME_COMBINE_P` is tried first. The function's parameters say by their names what is saved:
 *   grad               the gradient of the output
 *   total              P's gradient so far, to be added to in place. Without this, the function returns its share
 *   factors            None, or a list in which a share `left.T @ right` may be left as two items, by returning None.
 *                      All that are left there become one product, so a weight that a loop uses is written only once
 *   output, indices    the output; of a pair, the first and the second
 *   Q, Q_like          the operator's argument Q, or only its outline. There is an `output_like` too
 *   position, start    where P or the output is a list: which item, and where it begins along the argument `dim`
 * A share may have any shape that broadcasts from P's, and any dtype; a real P takes its real part.
 * Within the walk, a complex gradient is the conjugate of PyTorch's. So the derivative of a holomorphic operator is the
 * same formula as for real numbers. prelude/autograd/asking.ts conjugates the seeds and the results. */
#pragma once

#include "grad/step.h"

enum { RULE_MAX_PARAMETERS = 16 };

typedef enum {
    SOURCE_GRAD,
    SOURCE_TOTAL,
    SOURCE_FACTORS,
    SOURCE_COPY, /* Of the gradient: changed in place, it becomes the share. */
    SOURCE_ZERO,
    SOURCE_POSITION,
    SOURCE_START,
    SOURCE_OUTPUT,
    SOURCE_INDICES,
    SOURCE_ARGUMENT,
} SourceKind;

typedef struct {
    SourceKind kind;
    int argument;
    bool outline;
} RuleParameter;

typedef struct Rule {
    const Formula *formula;
    const Op *op;             /* Instead, for an operator that takes any number of arguments: */
    int rest;                 /* those from this one on follow the parameters. */
    bool accumulates, defers; /* It takes `total`; it takes `factors`. */
    int count;
    RuleParameter parameters[RULE_MAX_PARAMETERS];
} Rule;

/* NULL if there is none. The step's schema must outlive the tape. `combine` is NULL, or from rule_combine. */
const Rule *rule_find(Tape *tape, const Step *step, int operand, const char *const *combine);
const char *const *rule_combine(Value name);
/* `_d_NAME_factors_self`, if there is one. It has the parameters of `_d_NAME_self`, but takes and gives factors. */
const Rule *rule_for_factors(Tape *tape, const Step *step);
int schema_parameter(const char *schema, const char *name); /* Its number, or -1. */

/* Calls a function of the prelude, which must exist, for the active examples. `name` is a literal. */
Value tape_call(Tape *tape, const char *name, const Value *args);
