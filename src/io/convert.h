/* convert.h: a checkpoint in the dtypes of the model that takes it. */
#pragma once

#include "runtime/backend/backend.h"
#include "runtime/value/value.h"

/* Gives each floating-point tensor of a host Dict[str, Tensor] the dtype at its position in `dtypes`, if that is one
 * too. If most of the bytes change, the others move as well, so that nothing keeps their file in memory. */
bool tensors_convert(Backend *cpu, List *dict, const DType *dtypes, Error *err);
