/* copy.h: copying and converting elements, for all active examples. Helpers of primitives: see primitive.h. */
#pragma once

#include "batch/rules/job.h"

/* What an in-place operator asks of its result. */
bool check_assigned_dtype(DType target, DType result, Error *err);
bool check_assigned_sizes(const Layout *target, const Layout *result, Error *err);

typedef enum { ORDER_KEEP, ORDER_CONTIGUOUS } Order;

bool kernel_copy(const Job *job, Backend *backend, const Launch *launch, Error *err);
/* Dense strides for a copy of `layout`, in the same order. */
void layout_clone(Layout *clone, const Layout *layout);

Tensor *tensor_clone(Call *call, Tensor *tensor, DType dtype, Order order, Error *err);
Tensor *tensor_cast(Call *call, Tensor *tensor, DType dtype, Error *err); /* Itself, if it has that dtype. */
/* A number in `dtype`, through the same roundings as one that differs between examples and is cast. */
PointwiseStep pointwise_constant(Value number, DType dtype);
/* A number, which may differ between examples, as a 0-d tensor on the CPU. */
Tensor *tensor_of_number(Call *call, Value number, DType dtype, Error *err);
/* `source`, or a clone of it if some example's shares elements with its `target`. */
Tensor *tensor_apart_from(Call *call, Tensor *source, const Tensor *target, Error *err);
/* Broadcasts and converts `source` into `target`. With `strip`, it may have more leading dimensions, of size 1. */
bool tensor_assign(Call *call, Tensor *target, Tensor *source, bool strip, Error *err);
bool tensor_fill(Call *call, Tensor *target, Value number, Error *err);
/* Fails the examples whose number, a Scalar, cannot be held by `dtype`. */
bool number_check_fits(Call *call, Value number, DType dtype, Error *err);
