/* complex_formulas.h: the formulas of complex.def that every device builds from simpler ones.
 * A back end includes this after real_formulas.h, and after it has defined `Complex`, a pair of Vectors `re` and `im`,
 * and declared complex_sqrt, complex_exp, complex_log and complex_general_pow as the C library has them.
 * Each element's result depends on its own operands only. */
#include "runtime/backend/formulas.h"

HOST_DEVICE static inline Complex complex_of(Vector re, Vector im)
{
    Complex number = {re, im};
    return number;
}

HOST_DEVICE static inline Complex complex_of_real(Vector re)
{
    return complex_of(re, vector_of(0));
}

/* The condition is 1 or 0. */
HOST_DEVICE static inline Complex complex_select(Vector condition, Complex yes, Complex no)
{
    return complex_of(vector_select(condition != 0, yes.re, no.re), vector_select(condition != 0, yes.im, no.im));
}

HOST_DEVICE static inline Complex complex_add(Complex a, Complex b)
{
    return complex_of(a.re + b.re, a.im + b.im);
}

HOST_DEVICE static inline Complex complex_sub(Complex a, Complex b)
{
    return complex_of(a.re - b.re, a.im - b.im);
}

HOST_DEVICE static inline Complex complex_scale(Complex a, Vector factor)
{
    return complex_of(a.re * factor, a.im * factor);
}

HOST_DEVICE static inline Complex complex_mul(Complex a, Complex b)
{
    return complex_of(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

/* PyTorch multiplies by a complex `alpha` even if that is 1, which decides where an infinity leaves a NaN. */
HOST_DEVICE static inline Complex complex_add_scaled(Complex a, Complex b, Vector alpha)
{
    return complex_add(a, complex_mul(complex_of_real(alpha), b));
}

/* Smith's method: the divisor's lesser part is divided by its greater, so that no square overflows. */
HOST_DEVICE static inline Complex complex_divide(Complex a, Complex b)
{
    Vector is_flat = vector_truth(vector_abs(b.re) >= vector_abs(b.im));
    Complex top = complex_select(is_flat, a, complex_of(a.im, -a.re));
    Complex bottom = complex_select(is_flat, b, complex_of(b.im, -b.re));
    Vector ratio = bottom.im / bottom.re, scale = 1 / (bottom.re + bottom.im * ratio);
    Complex quotient = complex_of((top.re + top.im * ratio) * scale, (top.im - top.re * ratio) * scale);
    Vector zero = vector_of(0);
    return complex_select(vector_truth((b.re == 0) & (b.im == 0)), complex_of(a.re / zero, a.im / zero), quotient);
}

HOST_DEVICE static inline Complex complex_reciprocal(Complex a)
{
    return complex_divide(complex_of_real(vector_of(1)), a);
}

HOST_DEVICE static inline Complex complex_sigmoid(Complex a)
{
    Complex power = complex_exp(complex_of(-a.re, -a.im));
    return complex_reciprocal(complex_of(1 + power.re, power.im));
}

/* cos(y) - 1 is -2 sin(y / 2)^2, which loses nothing near zero. */
HOST_DEVICE static inline Complex complex_expm1(Complex a)
{
    Vector half_sine = vector_sin(a.im / 2);
    return complex_of(vector_expm1(a.re) * vector_cos(a.im) - 2 * half_sine * half_sine,
                      vector_exp(a.re) * vector_sin(a.im));
}

/* Near zero, |1 + a|^2 - 1 is worked out without the 1. */
HOST_DEVICE static inline Complex complex_log1p(Complex a)
{
    Complex plain = complex_log(complex_of(1 + a.re, a.im));
    Vector near = vector_log1p(a.re * (2 + a.re) + a.im * a.im) / 2, half = vector_of(0.5);
    return complex_of(vector_select((vector_abs(a.re) < half) & (vector_abs(a.im) < half), near, plain.re), plain.im);
}

/* Common real exponents are computed as PyTorch computes them, by products, roots and reciprocals. */
HOST_DEVICE static inline Complex complex_pow(Complex a, Complex b)
{
    Complex square = complex_mul(a, a);
    if (vector_all((b.re == 2) & (b.im == 0))) return square;
    Vector degree = vector_abs(b.re), half = vector_of(0.5);
    Complex simple = complex_select(vector_truth(degree == 2), square, a);
    simple = complex_select(vector_truth(degree == 0), complex_of_real(vector_of(1)), simple);
    simple = complex_select(vector_truth(b.re == 3), complex_mul(square, a), simple);
    if (!vector_all(degree != half)) simple = complex_select(vector_truth(degree == half), complex_sqrt(a), simple);
    simple = complex_select(vector_truth(b.re < 0), complex_reciprocal(simple), simple);
    Vector is_simple =
        vector_truth(((degree == 0) | (degree == half) | (degree == 1) | (degree == 2) | (b.re == 3)) & (b.im == 0));
    if (vector_all(is_simple != 0)) return simple;
    return complex_select(is_simple, simple, complex_general_pow(a, b));
}
