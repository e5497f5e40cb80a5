/* Complex numbers, and the way between scalars and the elements of tensors. */
#include "base/memory.h"
#include "runtime/value/value.h"

static bool fill(ComplexNumber *number, uint32_t refs, double real, double imaginary, Value *result)
{
    if (!number) return false;
    *number = (ComplexNumber){refs, {real, imaginary}};
    *result = (Value){.kind = VALUE_COMPLEX, .number = number};
    return true;
}

bool complex_new(double real, double imaginary, Value *result, Error *err)
{
    return fill(mem_alloc(1, sizeof(ComplexNumber), err), 1, real, imaginary, result);
}

bool complex_constant(Arena *arena, double real, double imaginary, Value *result, Error *err)
{
    return fill(arena_raw(arena, 1, sizeof(ComplexNumber), err), 0, real, imaginary, result);
}

double complex_part_of(Value number, bool imaginary)
{
    if (number.kind == VALUE_COMPLEX) return number.number->parts[imaginary];
    return imaginary ? 0 : value_number(number);
}

bool complex_equal(Value a, Value b)
{
    return complex_part_of(a, false) == complex_part_of(b, false) &&
           complex_part_of(a, true) == complex_part_of(b, true);
}

void element_store(DType dtype, void *element, Value number)
{
    if (number.kind == VALUE_COMPLEX) {
        const double *parts = number.number->parts;
        element_store_float(dtype, element, dtype == DTYPE_BOOL && parts[1] != 0 ? 1 : parts[0]);
        if (dtype_is_complex(dtype))
            element_store_float(dtype_of_parts(dtype), (char *)element + dtype_size(dtype) / 2, parts[1]);
    } else if (number.kind == VALUE_FLOAT) {
        element_store_float(dtype, element, number.f);
    } else {
        element_store_int(dtype, element, number.i);
    }
}

bool element_load_complex(DType dtype, const void *element, Value *result, Error *err)
{
    const char *second = (const char *)element + dtype_size(dtype) / 2;
    double imaginary = dtype_is_complex(dtype) ? element_load_float(dtype_of_parts(dtype), second) : 0;
    return complex_new(element_load_float(dtype, element), imaginary, result, err);
}

Tensor *host_tensor_of_number(Value number, Error *err)
{
    DType dtype = number.kind == VALUE_FLOAT ? DTYPE_FLOAT64 : number.kind == VALUE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    if (number.kind == VALUE_COMPLEX) dtype = DTYPE_COMPLEX128;
    Tensor *tensor = tensor_new_host(dtype, 0, (const int64_t[1]){0}, err);
    if (tensor) element_store(dtype, tensor_data(tensor, ALL_EXAMPLES), number);
    return tensor;
}
