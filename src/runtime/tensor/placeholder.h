/* placeholder.h: what stands for an entry of a file that tsi cannot read, such as an array of strings.
 * It can be passed about like any tensor, and whatever looks at it fails. Its elements are the text of that error,
 * so the error goes wherever a copy does. */
#pragma once

#include "runtime/tensor/tensor.h"

Tensor *tensor_new_placeholder(const Error *why, Error *err); /* A host tensor. */
/* Fills `err` with the placeholder's error, and is false. */
bool placeholder_refuse(const Tensor *placeholder, int example, Error *err);

static inline bool tensor_is_placeholder(const Tensor *tensor)
{
    return tensor->dtype == DTYPE_PLACEHOLDER;
}
