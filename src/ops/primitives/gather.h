/* gather.h: reading and writing through index tensors, as `x[i, :, mask]` does. */
#pragma once

#include "batch/rules/primitive.h"

/* By dimension of the indexed tensor: an int64 tensor, or NULL for all of it. At least one is not NULL. Owned. */
typedef struct {
    Tensor *by_dim[MAX_RANK];
    int count;
} Indices;

/* Adds an integer tensor for the next dimension of `tensor`, a mask for the next few, or NULL. */
bool indices_add(Call *call, Indices *indices, const Tensor *tensor, Tensor *index, Error *err);
void indices_release(Indices *indices);

Tensor *tensor_index(Call *call, Tensor *tensor, const Indices *indices, Error *err);
bool tensor_index_put(Call *call, Tensor *tensor, const Indices *indices, Tensor *values, bool accumulate, Error *err);
