/* quantized_product.h: which matrix products RunOptions.quantize applies to.
 * That depends on an example's own right operand: on its shape, and on where its storage came from. It never depends
 * on whether the operand is shared, since in a batch of one everything is. */
#pragma once

#include "batch/rules/job.h"

typedef bool ProductKernel(Backend *self, const Launch *launch, Error *err);

/* Launches a job whose inputs are those of `matmul`. The lanes that are not quantised go to `exact`. */
bool launch_product(const Job *job, Backend *backend, const Launch *launch, ProductKernel *exact, Error *err);
