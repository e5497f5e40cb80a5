/* rows_carry.h: values on their way between examples and their rows. */
#pragma once

#include "runtime/rows.h"

/* Carries a value that holds only tensors across, as the next three do. */
typedef bool (*RowsCarrier)(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);

/* With rows active: each sees its parent's tensor, and cannot write to it. */
bool rows_share(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);
/* With rows active: row i sees tensor[i], which must exist. A write reaches the parent's tensor. */
bool rows_spread(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);
/* With parents active: their rows' tensors, stacked. Those whose rows differ in shape fail, and drop out. */
bool rows_stack(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);

/* These copy any value across, and leave the tensors in it to `carrier`. */
bool rows_carry_in(Context *ctx, Rows *rows, Value value, RowsCarrier carrier, Value *result, Error *err);
bool rows_carry_out(Context *ctx, Rows *rows, Value value, RowsCarrier carrier, Value *result, Error *err);
