/* host_tensor.h: contiguous host tensors as bytes in files. */
#pragma once

#include "runtime/value/value.h"

/* False if the size overflows. */
bool shape_bytes(const Layout *shape, DType dtype, size_t *bytes);
/* The tensor whose elements start at byte `start` of `file`, which must hold them. A view, if they are aligned. */
Tensor *host_tensor_within(Storage *file, size_t start, DType dtype, const Layout *shape, Error *err);
/* Files may say true with any byte but 0; kernels expect 1. */
void host_tensor_normalize_bools(Tensor *tensor);

/* Adds a tensor to a Dict[str, Tensor], and refuses a repeated name. */
bool tensor_dict_add(List *dict, const char *name, size_t length, Tensor *tensor, Error *err);
