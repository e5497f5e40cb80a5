#include "runtime/tensor/dtype.h"

#include <inttypes.h>
#include <string.h>

#include "runtime/backend/formulas.h"

static const struct {
    const char *name, *old_name;
} names[DTYPE_LIMIT] = {
    [DTYPE_UINT8] = {"uint8", NULL},
    [DTYPE_INT8] = {"int8", NULL},
    [DTYPE_INT16] = {"int16", "short"},
    [DTYPE_INT32] = {"int32", "int"},
    [DTYPE_INT64] = {"int64", "long"},
    [DTYPE_FLOAT16] = {"float16", "half"},
    [DTYPE_FLOAT32] = {"float32", "float"},
    [DTYPE_FLOAT64] = {"float64", "double"},
    [DTYPE_BOOL] = {"bool", NULL},
    [DTYPE_BFLOAT16] = {"bfloat16", NULL},
    [DTYPE_COMPLEX64] = {"complex64", "cfloat"},
    [DTYPE_COMPLEX128] = {"complex128", "cdouble"},
    [DTYPE_FLOAT8_E5M2] = {"float8_e5m2", NULL},
    [DTYPE_FLOAT8_E4M3] = {"float8_e4m3fn", NULL},
    [DTYPE_UINT16] = {"uint16", NULL},
    [DTYPE_UINT32] = {"uint32", NULL},
    [DTYPE_UINT64] = {"uint64", NULL},
};

bool dtype_is_valid(int64_t number)
{
    return number >= 0 && number < DTYPE_LIMIT && names[number].name;
}

const char *dtype_name(DType dtype)
{
    return dtype == DTYPE_PLACEHOLDER ? "an unreadable entry of a file" : names[dtype].name;
}

bool dtype_from_name(const char *name, DType *dtype)
{
    for (int i = 0; i < DTYPE_LIMIT; i++) {
        if (!names[i].name) continue;
        if (strcmp(name, names[i].name) == 0 || (names[i].old_name && strcmp(name, names[i].old_name) == 0)) {
            *dtype = (DType)i;
            return true;
        }
    }
    return false;
}

DType dtype_promote(DType a, DType b)
{
    if (a == b) return a;
    if (dtype_is_complex(a) || dtype_is_complex(b))
        return dtype_as_complex(dtype_promote(dtype_of_parts(a), dtype_of_parts(b)));
    if (dtype_category(a) != dtype_category(b)) return dtype_category(a) > dtype_category(b) ? a : b;
    if (dtype_is_wide_unsigned(a) || dtype_is_wide_unsigned(b)) return DTYPE_INT64;
    if (dtype_size(a) != dtype_size(b)) return dtype_size(a) > dtype_size(b) ? a : b;
    /* Neither of int8 and uint8, or of the two halves, holds the other. */
    return dtype_is_float(a) ? DTYPE_FLOAT32 : DTYPE_INT16;
}

DType dtype_promote_weakly(DType greater, DType lesser)
{
    if (dtype_is_float(greater) && dtype_is_complex(lesser)) return dtype_as_complex(greater);
    return dtype_category(lesser) > dtype_category(greater) ? lesser : greater;
}

bool dtype_check_promotion(DType a, DType b, Error *err)
{
    if (a == b || (!dtype_is_wide_unsigned(a) && !dtype_is_wide_unsigned(b))) return true;
    return dtype_is_float(a) || dtype_is_float(b) ||
           error_set(err, "%s and %s have no common dtype; convert one of them first", dtype_name(a), dtype_name(b));
}

bool dtype_check_ordered(DType dtype, const char *operation, Error *err)
{
    if (dtype_is_complex(dtype)) return error_set(err, "%s is not defined for complex tensors", operation);
    return dtype != DTYPE_UINT64 ||
           error_set(err, "%s is not implemented for uint64; convert the tensor to int64 or float64 first", operation);
}

/* Elements in a file may be unaligned, so they pass through this. */
typedef union {
    uint8_t u8;
    int8_t i8;
    int16_t i16;
    uint16_t u16, half;
    int32_t i32;
    uint32_t u32;
    int64_t i64;
    uint64_t u64;
    float f32;
    double f64;
} Element;

static Element load(DType dtype, const void *from)
{
    Element element = {.i64 = 0};
    switch (dtype_size(dtype)) {
    case 8:
        memcpy(&element, from, 8);
        break;
    case 4:
        memcpy(&element, from, 4);
        break;
    default:
        memcpy(&element, from, dtype_size(dtype));
    }
    return element;
}

double element_load_float(DType dtype, const void *element)
{
    switch (dtype) {
    case DTYPE_FLOAT64:
        return load(dtype, element).f64;
    case DTYPE_FLOAT32:
        return load(dtype, element).f32;
    case DTYPE_COMPLEX64:
    case DTYPE_COMPLEX128:
        return element_load_float(dtype_of_parts(dtype), element);
    case DTYPE_FLOAT16:
        return float16_to_float(load(dtype, element).half);
    case DTYPE_BFLOAT16:
        return bfloat16_to_float(load(dtype, element).half);
    case DTYPE_FLOAT8_E5M2:
        return e5m2_to_float(load(dtype, element).u8);
    case DTYPE_FLOAT8_E4M3:
        return e4m3_to_float(load(dtype, element).u8);
    case DTYPE_UINT64:
        return (double)load(dtype, element).u64;
    default:
        return (double)element_load_int(dtype, element);
    }
}

int64_t element_load_int(DType dtype, const void *element)
{
    switch (dtype) {
    case DTYPE_INT64:
    case DTYPE_UINT64:
        return load(dtype, element).i64;
    case DTYPE_UINT32:
        return load(dtype, element).u32;
    case DTYPE_UINT16:
        return load(dtype, element).u16;
    case DTYPE_INT32:
        return load(dtype, element).i32;
    case DTYPE_INT16:
        return load(dtype, element).i16;
    case DTYPE_INT8:
        return load(dtype, element).i8;
    case DTYPE_UINT8:
        return load(dtype, element).u8;
    case DTYPE_BOOL:
        return load(dtype, element).u8 != 0;
    default:
        return int_from_real(element_load_float(dtype, element));
    }
}

bool element_check_int(DType dtype, const void *element, Error *err)
{
    if (dtype != DTYPE_UINT64 || load(dtype, element).i64 >= 0) return true;
    return error_set(err, "%" PRIu64 " is too large for an int, which has 64 bits and a sign",
                     load(dtype, element).u64);
}

void element_store_float(DType dtype, void *element, double value)
{
    if (dtype_is_complex(dtype)) {
        memset(element, 0, dtype_size(dtype));
        element_store_float(dtype_of_parts(dtype), element, value);
        return;
    }
    if (!dtype_is_float(dtype)) {
        int64_t integer = dtype == DTYPE_UINT64 ? (int64_t)unsigned_from_real(value) : int_from_real(value);
        element_store_int(dtype, element, dtype == DTYPE_BOOL ? value != 0 : integer);
        return;
    }
    Element stored = {.f64 = value};
    if (dtype == DTYPE_FLOAT32) stored.f32 = (float)value;
    if (dtype == DTYPE_FLOAT16) stored.half = float16_from_float((float)value);
    if (dtype == DTYPE_BFLOAT16) stored.half = bfloat16_from_float((float)value);
    if (dtype == DTYPE_FLOAT8_E5M2) stored.u8 = e5m2_from_float((float)value);
    if (dtype == DTYPE_FLOAT8_E4M3) stored.u8 = e4m3_from_float((float)value);
    memcpy(element, &stored, dtype_size(dtype));
}

void element_store_int(DType dtype, void *element, int64_t value)
{
    if (dtype_category(dtype) >= CATEGORY_FLOAT) {
        /* Rounding twice, by way of a double, would differ from a cast of an int64 tensor. */
        element_store_float(dtype, element, dtype_of_parts(dtype) == DTYPE_FLOAT64 ? (double)value : (float)value);
        return;
    }
    Element stored = {.i64 = value};
    if (dtype_size(dtype) == 4) stored.i32 = (int32_t)value;
    if (dtype_size(dtype) == 2) stored.i16 = (int16_t)value;
    if (dtype_size(dtype) == 1) stored.u8 = dtype == DTYPE_BOOL ? value != 0 : (uint8_t)value;
    memcpy(element, &stored, dtype_size(dtype));
}

void elements_negate_last_part(DType dtype, char *elements, int64_t count)
{
    DType parts = dtype_of_parts(dtype);
    for (int64_t i = 1; i <= count; i++) {
        char *last = elements + i * dtype_size(dtype) - dtype_size(parts);
        element_store_float(parts, last, -element_load_float(parts, last));
    }
}
