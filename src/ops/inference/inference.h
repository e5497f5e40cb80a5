/* inference.h: the primitives' Op.infer, and what those functions share. See runtime/fact.h. */
#pragma once

#include "runtime/op.h"

/* Whether an argument is a known int, bool or dtype. */
bool known_int(Fact fact, int64_t *number);
/* The dimension that an argument names among `rank`, or UNKNOWN. */
int known_dim(Fact fact, int rank);
int known_dtype(Fact fact);
/* A list or a tuple whose length is known, or NULL. */
const ContainerFact *known_sequence(Fact fact);
/* A list of sizes as a shape. A negative size is UNKNOWN. */
TensorFact known_shape(Fact sizes, int dtype);

void tensor_fact_insert(TensorFact *tensor, int dim, int32_t size);
void tensor_fact_remove(TensorFact *tensor, int dim);
TensorFact tensor_fact_broadcast(TensorFact a, TensorFact b); /* With the dtype of `a`. */
/* The product of the sizes from `first` to before `end`, or UNKNOWN. */
int64_t tensor_fact_product(TensorFact tensor, int first, int end);
/* A new list or tuple, or NULL. */
ContainerFact *inference_sequence(Inference *inference, ValueKind kind, int count);

static inline TensorFact tensor_argument(const Inference *inference, int arg)
{
    return tensor_fact_of(inference->args[arg]);
}

typedef Fact InferFunction(Inference *inference);

/* formulas.c */
InferFunction infer_formula, infer_result_type;
/* views.c */
InferFunction infer_select, infer_slice, infer_transpose, infer_permute, infer_unsqueeze, infer_squeeze, infer_expand,
    infer_diagonal, infer_unfold, infer_reshape, infer_flatten, infer_subscript, infer_split, infer_chunk, infer_unbind;
/* results.c */
InferFunction infer_like_first, infer_dtype_of_first, infer_to, infer_full, infer_full_like, infer_iota,
    infer_from_lists, infer_cat, infer_stack, infer_gather, infer_index_select, infer_index, infer_nonzero,
    infer_reduce, infer_sort, infer_scan_index, infer_matmul, infer_linear, infer_attention, infer_convolution;
