/* complex.h: complex64 tensors, which no kernel sees. Their real and imaginary parts are two float32 views, and each
 * operator that takes them is put in terms of those. Any other refuses them. */
#pragma once

#include "batch/rules/job.h"
#include "runtime/fused.h"

/* Element-wise steps whose arguments, those of `call`, hold a complex tensor. */
bool complex_run_steps(Call *call, const FusedStep *steps, int count, Value *result, Error *err);

/* From primitives/pointwise.c. */
bool pointwise_run_steps(Call *call, const FusedStep *steps, int count, Value *result, Error *err);

/* A view of the real or the imaginary parts. */
Tensor *complex_part(Call *call, const Tensor *tensor, bool imaginary, Error *err);
/* From two float32 tensors, which broadcast. */
Tensor *complex_from_parts(Call *call, Tensor *real, Tensor *imaginary, Error *err);
