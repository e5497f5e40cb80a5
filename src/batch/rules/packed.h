/* packed.h: an element-wise job on ragged tensors that lie back to back, run as if they were one tensor.
 * So it is planned once, and its kernel sees one long lane. */
#pragma once

#include "batch/rules/job.h"

typedef struct {
    Tensor *const *inputs; /* The job's, all on one device. */
    const Tensor *model;   /* An input that has the result's sizes and strides. */
    Layout whole;          /* Of the model: all examples' rows, then the dimensions that shared inputs run along. */
} Packed;

/* False unless the ragged inputs are alike and packed, and the others are shared and broadcast into them. */
bool packed_find(const Job *job, Tensor *const *inputs, Packed *packed);
bool packed_run(const Job *job, const Packed *packed, bool uncommitted, Tensor **result, Error *err);
