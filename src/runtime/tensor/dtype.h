/* dtype.h: element types, and PyTorch's rules for mixing them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

/* The numbers are PyTorch's: scripts and archives use them as ints. */
typedef enum {
    DTYPE_UINT8 = 0,
    DTYPE_INT8 = 1,
    DTYPE_INT16 = 2,
    DTYPE_INT32 = 3,
    DTYPE_INT64 = 4,
    DTYPE_FLOAT16 = 5,
    DTYPE_FLOAT32 = 6,
    DTYPE_FLOAT64 = 7,
    DTYPE_COMPLEX64 = 9,
    DTYPE_COMPLEX128 = 10,
    DTYPE_BOOL = 11,
    DTYPE_BFLOAT16 = 15,
    DTYPE_PLACEHOLDER = 21, /* See placeholder.h. No script can name it. */
    DTYPE_FLOAT8_E5M2 = 23, /* These two are only moved and converted: see OP_TAKES_FLOAT8. */
    DTYPE_FLOAT8_E4M3 = 24,
    DTYPE_UINT16 = 27,
    DTYPE_UINT32 = 28,
    DTYPE_UINT64 = 29, /* Kernels take its bits for an int64's, so what needs their order is refused. */
    DTYPE_LIMIT
} DType;

typedef enum { CATEGORY_BOOL, CATEGORY_INTEGER, CATEGORY_FLOAT, CATEGORY_COMPLEX } DTypeCategory;

static inline size_t dtype_size(DType dtype)
{
    switch (dtype) {
    case DTYPE_COMPLEX128:
        return 16;
    case DTYPE_INT64:
    case DTYPE_UINT64:
    case DTYPE_FLOAT64:
    case DTYPE_COMPLEX64:
        return 8;
    case DTYPE_INT32:
    case DTYPE_UINT32:
    case DTYPE_FLOAT32:
        return 4;
    case DTYPE_INT16:
    case DTYPE_UINT16:
    case DTYPE_FLOAT16:
    case DTYPE_BFLOAT16:
        return 2;
    default:
        return 1;
    }
}

static inline bool dtype_is_float8(DType dtype)
{
    return dtype == DTYPE_FLOAT8_E5M2 || dtype == DTYPE_FLOAT8_E4M3;
}

static inline bool dtype_is_float(DType dtype)
{
    return (dtype >= DTYPE_FLOAT16 && dtype <= DTYPE_FLOAT64) || dtype == DTYPE_BFLOAT16 || dtype_is_float8(dtype);
}

static inline bool dtype_is_complex(DType dtype)
{
    return dtype == DTYPE_COMPLEX64 || dtype == DTYPE_COMPLEX128;
}

/* The dtype of a complex element's real and imaginary parts, which lie in that order. Any other dtype stays. */
static inline DType dtype_of_parts(DType dtype)
{
    if (!dtype_is_complex(dtype)) return dtype;
    return dtype == DTYPE_COMPLEX64 ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
}

/* The narrowest complex dtype that is as precise as a float or complex one. */
static inline DType dtype_as_complex(DType dtype)
{
    return dtype_of_parts(dtype) == DTYPE_FLOAT64 ? DTYPE_COMPLEX128 : DTYPE_COMPLEX64;
}

static inline bool dtype_is_wide_unsigned(DType dtype)
{
    return dtype >= DTYPE_UINT16;
}

static inline DTypeCategory dtype_category(DType dtype)
{
    if (dtype == DTYPE_BOOL) return CATEGORY_BOOL;
    if (dtype_is_complex(dtype)) return CATEGORY_COMPLEX;
    return dtype_is_float(dtype) ? CATEGORY_FLOAT : CATEGORY_INTEGER;
}

bool dtype_is_valid(int64_t number);
const char *dtype_name(DType dtype);                  /* "float32" */
bool dtype_from_name(const char *name, DType *dtype); /* Also knows "float", "long" and the other old names. */
DType dtype_promote(DType a, DType b);
/* The same where `lesser` is that of a number or a 0-d tensor, which widens nothing within a category. */
DType dtype_promote_weakly(DType greater, DType lesser);
/* PyTorch mixes uint16, uint32 and uint64 with no other integer dtype, nor with bool. */
bool dtype_check_promotion(DType a, DType b, Error *err);
/* For an operation that depends on the order of elements, or on their signs. */
bool dtype_check_ordered(DType dtype, const char *operation, Error *err);

/* One element in host memory. Stores round to nearest even, truncate or wrap, as PyTorch's casts do.
 * A complex element is loaded as its real part and stored with no imaginary one, and a uint64 as an int wraps. */
double element_load_float(DType dtype, const void *element);
int64_t element_load_int(DType dtype, const void *element);
bool element_check_int(DType dtype, const void *element, Error *err); /* Refuses one that would wrap. */
void element_store_float(DType dtype, void *element, double value);
void element_store_int(DType dtype, void *element, int64_t value);
/* Negates adjacent float32 or float64 elements, or the imaginary parts of complex ones. */
void elements_negate_last_part(DType dtype, char *elements, int64_t count);
