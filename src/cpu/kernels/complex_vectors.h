/* complex_vectors.h: `Complex`, a vector of complex numbers, with the real parts in one Vector and the imaginary parts
 * in another. Its transcendental functions are the C library's, whose infinities and branch cuts PyTorch has too. */
#pragma once

#include <complex.h>

#include "cpu/kernels/mathematics.h"

typedef struct {
    Vector re, im;
} Complex;

typedef __typeof__(LIBM(cexp)(0)) LibraryComplex;

#define INDEX_ALTERNATE(i, first) (2 * (i) + (first))

/* Reads `count` adjacent elements, from 0 to WIDTH. The others are zero. */
SPECIALISED Complex complex_load(const void *from, int64_t count)
{
    int64_t early = 2 * count < WIDTH ? 2 * count : WIDTH;
    Vector low = vector_load_first(from, early),
           high = vector_load_first((const Real *)from + early, 2 * count - early);
    return (Complex){SHUFFLE(low, high, INDEX_ALTERNATE, 0), SHUFFLE(low, high, INDEX_ALTERNATE, 1)};
}

SPECIALISED void complex_store(void *to, Complex lanes, int64_t count)
{
    int64_t early = 2 * count < WIDTH ? 2 * count : WIDTH;
    vector_store_first(to, SHUFFLE(lanes.re, lanes.im, INDEX_ZIPPED, 0), early);
    vector_store_first((Real *)to + early, SHUFFLE(lanes.re, lanes.im, INDEX_ZIPPED, WIDTH / 2), 2 * count - early);
}

static Complex complex_map(LibraryComplex (*function)(LibraryComplex), Complex a)
{
    LibraryComplex elements[WIDTH];
    complex_store(elements, a, WIDTH);
    for (int i = 0; i < WIDTH; i++)
        elements[i] = function(elements[i]);
    return complex_load(elements, WIDTH);
}

static Complex complex_general_pow(Complex a, Complex b)
{
    LibraryComplex bases[WIDTH], exponents[WIDTH];
    complex_store(bases, a, WIDTH);
    complex_store(exponents, b, WIDTH);
    for (int i = 0; i < WIDTH; i++)
        bases[i] = LIBM(cpow)(bases[i], exponents[i]);
    return complex_load(bases, WIDTH);
}

#define complex_sqrt(a) complex_map(LIBM(csqrt), a)
#define complex_exp(a) complex_map(LIBM(cexp), a)
#define complex_log(a) complex_map(LIBM(clog), a)
#define complex_sin(a) complex_map(LIBM(csin), a)
#define complex_cos(a) complex_map(LIBM(ccos), a)
#define complex_tan(a) complex_map(LIBM(ctan), a)
#define complex_asin(a) complex_map(LIBM(casin), a)
#define complex_acos(a) complex_map(LIBM(cacos), a)
#define complex_atan(a) complex_map(LIBM(catan), a)
#define complex_sinh(a) complex_map(LIBM(csinh), a)
#define complex_cosh(a) complex_map(LIBM(ccosh), a)
#define complex_tanh(a) complex_map(LIBM(ctanh), a)
#define complex_asinh(a) complex_map(LIBM(casinh), a)
#define complex_acosh(a) complex_map(LIBM(cacosh), a)
#define complex_atanh(a) complex_map(LIBM(catanh), a)

#include "runtime/backend/complex_formulas.h"
