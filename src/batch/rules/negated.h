/* negated.h: `z.conj()` is a view, as is its imaginary part. Such a tensor has Tensor.negated, which views pass on.
 * No kernel sees it: a job reads a copy with the signs applied, and what it writes there is stored back. */
#pragma once

#include "batch/rules/job.h"

/* The same elements, read with the other sign. */
Tensor *tensor_negated_view(Call *call, const Tensor *tensor, Error *err);
/* The tensor itself or, if it is negated, a copy that is not. */
Tensor *tensor_resolve(Call *call, Tensor *tensor, Error *err);
/* job_run, where some input is negated. */
bool job_run_resolved(const Job *job, Tensor **results, Error *err);
