/* infer.h: the type that untyped data has as itself, for a parameter that declares none.
 * Items of different kinds make a union, and numbers of different kinds a Scalar. An empty list holds what the lists
 * beside it hold, or else Any. With ConformOptions.has_dtype, numbers and nested lists of them are tensors. */
#pragma once

#include "io/conform.h"

/* Data of the same kinds gives the same type, in whatever order they come. NULL if memory runs out. */
const Type *infer_type(const Conformer *walk, const Datum *datum, Arena *arena);
/* Whether a value that was read as a `type` can be a `wider` as it stands. */
bool type_covers(const Type *wider, const Type *type);
