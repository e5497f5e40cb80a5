/* epilogue.h: a product or a convolution, and then the element-wise chain in Call.data. The chain's first argument is
 * that result, and its others follow the operator's own.
 * They are one launch if the chain keeps the result's dtype, shape and strides, and otherwise two. */
#pragma once

#include "batch/rules/job.h"

typedef struct {
    /* Runs the plain operator. It ends with head_return. */
    OpFunction run;
    /* Turns a layout of the result's sizes into what the kernel sees of the result. */
    bool (*arrange)(const Job *job, Layout *layout, Error *err);
} Head;

bool epilogue_run(Call *call, const Head *head, Value *result, Error *err);
/* job_return, for an operator that may be a head. */
bool head_return(const Job *job, Value *result, Error *err);
