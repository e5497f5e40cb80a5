/* exponentials.h: exp, tanh and erf in float32, to within 3 ulp. Networks spend much time in these, so they are inline.
 * AVX-512 can look up 32 numbers at once, so it uses short polynomials over many pieces of the range. */
#pragma once

#include "base/memory.h"
#include "cpu/kernels/simd.h"

#if REAL_BYTES == 4 && VECTOR_BYTES == 64

#include "cpu/kernels/tables.h"

/* The index is in the low bits of each element. */
SPECIALISED Vector look_up(const Table table, Vector index)
{
    return _mm512_permutex2var_ps(vector_load(table), (__m512i)index, vector_load(table + WIDTH));
}

SPECIALISED Vector vector_exp(Vector x)
{
    /* Floats of this size are multiples of 1 / TABLE_SIZE, so adding it rounds, and leaves an index in the low bits. */
    const Vector rounder = vector_of(0x1.8p23F / TABLE_SIZE);
    Vector rounded = vector_fma(x, vector_of((float)M_LOG2E), rounder), power = rounded - rounder;
    Vector rest = vector_fma(power, vector_of(-0x1.62e43p-1F), x); /* ln 2, in two parts */
    rest = vector_fma(power, vector_of(0x1.05c61p-29F), rest);
    Vector near = look_up(powers_of_two, rounded);
    Vector mantissa = vector_fma(near * rest, vector_fma(rest, vector_of(0.5F), vector_of(1.0000147F)), near);
    /* Underflow is slow, and masked scores are full of minus infinity, so results of zero are not computed.
     * Scaling by an infinite power gives infinity, even from NaN. */
    return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(x, vector_of(-104), _CMP_NLT_UQ), mantissa, power);
}

SPECIALISED Vector odd_function(Vector x, const Table *pieces, int terms, float width)
{
    const Vector rounder = vector_of(0x1.8p23F);
    Vector magnitude = vector_lesser(vector_of((TABLE_SIZE - 1) * width), vector_abs(x));
    Vector index = vector_fma(magnitude, vector_of(1 / width), rounder);
    Vector distance = vector_fma(index - rounder, vector_of(-width), magnitude), sum = look_up(pieces[0], index);
    UNROLLED
    for (int i = 1; i < terms; i++)
        sum = vector_fma(sum, distance, look_up(pieces[i], index));
    return vector_copysign(sum, x);
}

SPECIALISED Vector vector_tanh(Vector x)
{
    return odd_function(x, tanh_pieces, COUNT_OF(tanh_pieces), TANH_PIECE_WIDTH);
}

SPECIALISED Vector vector_erf(Vector x)
{
    return odd_function(x, erf_pieces, COUNT_OF(erf_pieces), ERF_PIECE_WIDTH);
}

#elif REAL_BYTES == 4

/* These polynomials are minimax fits, weighted for the relative error of the final result. */
SPECIALISED Vector polynomial(Vector x, const float *coefficients, int count)
{
    Vector sum = vector_of(coefficients[0]);
    UNROLLED
    for (int i = 1; i < count; i++)
        sum = vector_fma(sum, x, vector_of(coefficients[i]));
    return sum;
}

typedef uint32_t Words32 __attribute__((vector_size(VECTOR_BYTES)));

/* e^x = 2^power * (1 + excess) */
typedef struct {
    Vector excess;
    Words32 biased_power; /* Its low 9 bits are power + 127, as in a float's exponent. */
} Exponential;

SPECIALISED Exponential split_exponential(Vector x)
{
    static const float curve[] = {0.00138825283F, 0.00836654287F, 0.0416672006F, 0.166665435F, 0.49999997F};
    /* Floats of this size are integers, so adding it rounds, and leaves the integer in the low bits. */
    const Vector rounder = vector_of(0x1.8p23F + 127);
    Vector rounded = vector_fma(x, vector_of((float)M_LOG2E), rounder), power = rounded - rounder;
    /* ln 2 in two parts, of which the first is short enough for its multiples to be exact. */
    Vector rest = vector_fma(power, vector_of(-0x1.62e4p-1F), x);
    rest = vector_fma(power, vector_of(-0x1.7f7d1cp-20F), rest);
    Vector excess = vector_fma(polynomial(rest, curve, COUNT_OF(curve)) * rest, rest, rest);
    return (Exponential){excess, (Words32)rounded};
}

SPECIALISED Vector power_of_two(Words32 biased_power)
{
    return (Vector)(biased_power << 23);
}

SPECIALISED Vector vector_exp(Vector x)
{
    /* Underflow is slow, and masked scores are full of minus infinity, so results of zero are not computed. */
    const Vector vanishing = vector_of(-104), zero = vector_of(0);
    Exponential e = split_exponential(vector_if_greater(vanishing, x, zero, vector_lesser(vector_of(89), x)));
    /* 2^power itself may be out of range, so it is applied in two halves. */
    Words32 both = e.biased_power + 127, half = both >> 1;
    Vector result = (1 + e.excess) * power_of_two(half) * power_of_two(both - half);
    return vector_if_greater(vanishing, x, zero, result);
}

/* e^x - 1, for |x| below 80. */
SPECIALISED Vector moderate_expm1(Vector x)
{
    Exponential e = split_exponential(x);
    Vector scale = power_of_two(e.biased_power);
    return vector_fma(scale, e.excess, scale - 1);
}

SPECIALISED Vector vector_tanh(Vector x)
{
    Vector magnitude = vector_lesser(vector_of(10), vector_abs(x));
    Vector growth = moderate_expm1(magnitude + magnitude);
    return vector_copysign(growth / (growth + 2), x);
}

SPECIALISED Vector vector_erf(Vector x)
{
    /* log(erfc(x)) / x, up to where erf rounds to 1. */
    static const float decay[] = {-4.07036605e-05F, 0.000380968559F, -0.00125165342F, -0.000205849137F,
                                  0.0193218142F,    -0.102814443F,   -0.636616468F,   -1.12837923F};
    Vector magnitude = vector_lesser(vector_of(4), vector_abs(x));
    return vector_copysign(moderate_expm1(polynomial(magnitude, decay, COUNT_OF(decay)) * magnitude), x);
}

#endif
