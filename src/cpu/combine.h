/* combine.h: what each Combine does to two single numbers. */
#pragma once

#include "base/memory.h"
#include "runtime/backend/backend.h"
#include "runtime/backend/formulas.h"

#include <math.h>

static inline int64_t combine_integers(Combine combine, int64_t a, int64_t b)
{
    switch (combine) {
    case COMBINE_SUM:
        return int_add(a, b);
    case COMBINE_PRODUCT:
        return int_mul(a, b);
    case COMBINE_MAX:
        return max_i64(a, b);
    case COMBINE_MIN:
        return min_i64(a, b);
    default:
        return b;
    }
}

static inline double log_add_exp(double a, double b)
{
    if (a == b && isinf(a)) return a;
    return (a > b ? a : b) + log1p(exp(-fabs(a - b)));
}

static inline double combine_reals(Combine combine, double a, double b)
{
    switch (combine) {
    case COMBINE_SUM:
        return a + b;
    case COMBINE_PRODUCT:
        return a * b;
    case COMBINE_MAX:
        return a >= b || isnan(a) ? a : b;
    case COMBINE_MIN:
        return a <= b || isnan(a) ? a : b;
    case COMBINE_LOGSUMEXP:
        return log_add_exp(a, b);
    default:
        return b;
    }
}
