/* view.h: new sizes and strides over the same elements, for all active examples. */
#pragma once

#include "batch/rules/primitive.h"

/* Changes one example's layout. Unless the view is `ragged`, it runs once for examples whose shapes agree, and so may
 * only add to the offset, not read it. */
typedef bool (*ViewRule)(const Call *call, const void *data, int example, Layout *layout, Error *err);

/* `ragged`: the rule depends on the example by more than its shape. Always gives a new Tensor. */
Tensor *tensor_view(Call *call, const Tensor *tensor, ViewRule rule, const void *data, bool ragged, Error *err);
Tensor *tensor_select(Call *call, const Tensor *tensor, int dim, int64_t index, Error *err);

/* The rules of `x[i]` and `x[a:b:c]` along a valid `dim`. Bounds of a slice are None or ints. */
bool layout_select(Layout *layout, int dim, int64_t index, Error *err);
bool layout_slice(Layout *layout, int dim, Value start, Value stop, int64_t step, Error *err);

/* Each active example's tensor becomes its replacement, for everything that refers to it. */
bool tensor_replace(Context *ctx, Value tensors, Value replacements, Error *err);
