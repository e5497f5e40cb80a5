/* complex.h: what other primitives need for complex tensors. */
#pragma once

#include "batch/rules/job.h"
#include "runtime/fused.h"

/* Refuses an element-wise step that has no complex formula. Its result has the precision of the dtype `lead`. */
bool complex_check_step(const FusedStep *step, DType lead, Error *err);

/* A view of the real or the imaginary parts. */
Tensor *complex_part(Call *call, const Tensor *tensor, bool imaginary, Error *err);

/* For a primitive that is linear in each of its first two arguments, and adds any third: four calls on their parts. */
bool complex_product(Call *call, OpFunction real_product, Value *result, Error *err);
