/* record.h: runs primitives for the active examples, and puts them on the tape. */
#pragma once

#include "grad/step.h"

Value record_primitive(Tape *tape, const Call *call);
Value record_derived(Tape *tape, const Call *call);
/* Gives views whose bases were written new steps, straight from those bases. */
void record_view_again(Tape *tape, Groups views, Groups bases);

/* For write.c and fused.c. */

/* What the derivatives of one operator may save. */
typedef struct {
    const char *schema, *derivative;
    const Value *args;
    int count;
    Value output, indices;
    Value position, start;
    uint32_t ignored; /* Arguments that get no edge, one bit each. */
} Occasion;

Cohort *with_grad_enabled(Tape *tape, Cohort *cohort);
Groups differentiable_among(Tape *tape, Groups tensors);
/* A step for those of the examples that have an argument which requires a gradient; NULL if none has. */
Step *record_step(Tape *tape, const Occasion *occasion, Cohort *cohort);
/* An edge whose derivative takes only the outlines of a base and its view. */
void record_layout_edge(Tape *tape, Step *step, int operand, Groups to, Groups bases, Groups views);

Value record_write(Tape *tape, const Call *call);
Value record_fused(Tape *tape, const Call *call);
Value record_plain(Tape *tape, const Call *call);
