/* cuda.h: the CUDA back end. Its kernels are in a shared object that is loaded on first use, so tsi builds without
 * the toolkit and starts without a driver. */
#pragma once

#include "runtime/backend/backend.h"

/* Each back end has its own stream, so threads may have one each. A failure says what the user can do about it. */
Backend *cuda_backend_new(int index, Error *err);

/* A line for each device, "cuda:0  NAME, 80 GiB, compute capability 9.0", or one line that says why there is none. */
void cuda_write_devices(Text *out);
/* A line that says where the back end is. It is not loaded. */
void cuda_write_version(Text *out);
