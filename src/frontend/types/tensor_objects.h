/* tensor_objects.h: quantised and sparse tensors, which PyTorch calls Tensor, but which are objects of the prelude's.
 * So the types tell where they go, and no kernel can mistake their parts for their values. */
#pragma once

#include "frontend/compiler.h"

typedef struct {
    const char *class;     /* How the names of the prelude's classes for it begin. */
    const char *adjective; /* For messages. */
    const char *rows;      /* Its namespace in the ATen table. */
    const char *refusal;   /* The prelude's function that fails an entry which returns one. */
    bool may_be_attribute;
} TensorObject;

enum { TENSOR_OBJECT_COUNT = 2 };
extern const TensorObject tensor_objects[TENSOR_OBJECT_COUNT];

const TensorObject *tensor_object_in(const Type *type); /* The first kind that it holds, or NULL. */
