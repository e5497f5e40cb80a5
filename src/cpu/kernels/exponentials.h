/* exponentials.h: exp, tanh and erf in float32, to within 3 ulp. Networks spend much time in these, so they are inline.
 * AVX-512 can look up 32 numbers at once, so it uses short polynomials over many pieces of the range. */
#pragma once

#include "base/memory.h"
#include "cpu/kernels/simd.h"

#if REAL_BYTES == 4 && VECTOR_BYTES == 64

#include "cpu/kernels/tables.h"

/* The index is in the low bits of each element. */
SPECIALISED Lanes look_up(const Table table, Lanes index)
{
    return _mm512_permutex2var_ps(lanes_load(table), (__m512i)index, lanes_load(table + WIDTH));
}

SPECIALISED Lanes lanes_exp(Lanes x)
{
    /* Floats of this size are multiples of 1 / TABLE_SIZE, so adding it rounds, and leaves an index in the low bits. */
    const Lanes rounder = lanes_of(0x1.8p23F / TABLE_SIZE);
    Lanes rounded = lanes_fma(x, lanes_of((float)M_LOG2E), rounder), power = rounded - rounder;
    Lanes rest = lanes_fma(power, lanes_of(-0x1.62e43p-1F), x); /* ln 2, in two parts */
    rest = lanes_fma(power, lanes_of(0x1.05c61p-29F), rest);
    Lanes near = look_up(powers_of_two, rounded);
    Lanes mantissa = lanes_fma(near * rest, lanes_fma(rest, lanes_of(0.5F), lanes_of(1.0000147F)), near);
    /* Underflow is slow, and masked scores are full of minus infinity, so results of zero are not computed.
     * Scaling by an infinite power gives infinity, even from NaN. */
    return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(x, lanes_of(-104), _CMP_NLT_UQ), mantissa, power);
}

SPECIALISED Lanes odd_function(Lanes x, const Table *pieces, int terms, float width)
{
    const Lanes rounder = lanes_of(0x1.8p23F);
    Lanes magnitude = lanes_lesser(lanes_of((TABLE_SIZE - 1) * width), lanes_abs(x));
    Lanes index = lanes_fma(magnitude, lanes_of(1 / width), rounder);
    Lanes distance = lanes_fma(index - rounder, lanes_of(-width), magnitude), sum = look_up(pieces[0], index);
    UNROLLED
    for (int i = 1; i < terms; i++)
        sum = lanes_fma(sum, distance, look_up(pieces[i], index));
    return lanes_copysign(sum, x);
}

SPECIALISED Lanes lanes_tanh(Lanes x)
{
    return odd_function(x, tanh_pieces, COUNT_OF(tanh_pieces), TANH_PIECE_WIDTH);
}

SPECIALISED Lanes lanes_erf(Lanes x)
{
    return odd_function(x, erf_pieces, COUNT_OF(erf_pieces), ERF_PIECE_WIDTH);
}

#elif REAL_BYTES == 4

/* These polynomials are minimax fits, weighted for the relative error of the final result. */
SPECIALISED Lanes polynomial(Lanes x, const float *coefficients, int count)
{
    Lanes sum = lanes_of(coefficients[0]);
    UNROLLED
    for (int i = 1; i < count; i++)
        sum = lanes_fma(sum, x, lanes_of(coefficients[i]));
    return sum;
}

typedef uint32_t Words32 __attribute__((vector_size(VECTOR_BYTES)));

/* e^x = 2^power * (1 + excess) */
typedef struct {
    Lanes excess;
    Words32 biased_power; /* Its low 9 bits are power + 127, as in a float's exponent. */
} Exponential;

SPECIALISED Exponential split_exponential(Lanes x)
{
    static const float curve[] = {0.00138825283F, 0.00836654287F, 0.0416672006F, 0.166665435F, 0.49999997F};
    /* Floats of this size are integers, so adding it rounds, and leaves the integer in the low bits. */
    const Lanes rounder = lanes_of(0x1.8p23F + 127);
    Lanes rounded = lanes_fma(x, lanes_of((float)M_LOG2E), rounder), power = rounded - rounder;
    /* ln 2 in two parts, of which the first is short enough for its multiples to be exact. */
    Lanes rest = lanes_fma(power, lanes_of(-0x1.62e4p-1F), x);
    rest = lanes_fma(power, lanes_of(-0x1.7f7d1cp-20F), rest);
    Lanes excess = lanes_fma(polynomial(rest, curve, COUNT_OF(curve)) * rest, rest, rest);
    return (Exponential){excess, (Words32)rounded};
}

SPECIALISED Lanes power_of_two(Words32 biased_power)
{
    return (Lanes)(biased_power << 23);
}

SPECIALISED Lanes lanes_exp(Lanes x)
{
    /* Underflow is slow, and masked scores are full of minus infinity, so results of zero are not computed. */
    const Lanes vanishing = lanes_of(-104), zero = lanes_of(0);
    Exponential e = split_exponential(lanes_if_greater(vanishing, x, zero, lanes_lesser(lanes_of(89), x)));
    /* 2^power itself may be out of range, so it is applied in two halves. */
    Words32 both = e.biased_power + 127, half = both >> 1;
    Lanes result = (1 + e.excess) * power_of_two(half) * power_of_two(both - half);
    return lanes_if_greater(vanishing, x, zero, result);
}

/* e^x - 1, for |x| below 80. */
SPECIALISED Lanes moderate_expm1(Lanes x)
{
    Exponential e = split_exponential(x);
    Lanes scale = power_of_two(e.biased_power);
    return lanes_fma(scale, e.excess, scale - 1);
}

SPECIALISED Lanes lanes_tanh(Lanes x)
{
    Lanes magnitude = lanes_lesser(lanes_of(10), lanes_abs(x));
    Lanes growth = moderate_expm1(magnitude + magnitude);
    return lanes_copysign(growth / (growth + 2), x);
}

SPECIALISED Lanes lanes_erf(Lanes x)
{
    /* log(erfc(x)) / x, up to where erf rounds to 1. */
    static const float decay[] = {-4.07036605e-05F, 0.000380968559F, -0.00125165342F, -0.000205849137F,
                                  0.0193218142F,    -0.102814443F,   -0.636616468F,   -1.12837923F};
    Lanes magnitude = lanes_lesser(lanes_of(4), lanes_abs(x));
    return lanes_copysign(moderate_expm1(polynomial(magnitude, decay, COUNT_OF(decay)) * magnitude), x);
}

#endif
