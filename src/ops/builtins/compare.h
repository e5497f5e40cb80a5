/* compare.h: Python's ==, < and `is`, for ctx->example. The values have been through value_for. */
#pragma once

#include "ops/builtins/builtin.h"

/* Bits, so that a comparison is the set of outcomes for which it holds. */
typedef enum { ORDER_LESS = 1, ORDER_EQUAL = 2, ORDER_GREATER = 4, ORDER_NONE = 8 } Order;

bool compare_equal(Context *ctx, Value a, Value b, bool *equal, Error *err);
/* ORDER_NONE is for NaN. Values that have no order are an error. */
bool compare_order(Context *ctx, Value a, Value b, Order *order, Error *err);
