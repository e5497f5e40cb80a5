/* formulas.h: arithmetic on one element that every device does alike: the integer formulas of pointwise.def, and
 * conversions. It compiles as C and under nvcc. No input traps or is undefined. See also real_formulas.h. */
#pragma once

#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

HOST_DEVICE static inline int64_t int_add(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

HOST_DEVICE static inline int64_t int_sub(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

HOST_DEVICE static inline int64_t int_mul(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

/* The four divisions give 0 for a divisor of 0, which the kernel reports as a fault. */
HOST_DEVICE static inline int64_t int_trunc_divide(int64_t a, int64_t b)
{
    if (b == 0) return 0;
    return b == -1 ? int_sub(0, a) : a / b;
}

HOST_DEVICE static inline int64_t int_fmod(int64_t a, int64_t b)
{
    return b == 0 || b == -1 ? 0 : a % b;
}

HOST_DEVICE static inline int64_t int_floor_divide(int64_t a, int64_t b)
{
    int64_t rest = int_fmod(a, b);
    return int_trunc_divide(a, b) - (rest != 0 && (rest < 0) != (b < 0));
}

HOST_DEVICE static inline int64_t int_remainder(int64_t a, int64_t b)
{
    int64_t rest = int_fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

HOST_DEVICE static inline int64_t int_pow(int64_t base, int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1) return 0;
    int64_t power = 1;
    for (uint64_t bits = (uint64_t)exponent; bits != 0; bits >>= 1) {
        if (bits & 1) power = int_mul(power, base);
        base = int_mul(base, base);
    }
    return power;
}

HOST_DEVICE static inline int64_t int_shift_left(int64_t a, int64_t b)
{
    return (uint64_t)b < 64 ? (int64_t)((uint64_t)a << b) : 0;
}

HOST_DEVICE static inline int64_t int_shift_right(int64_t a, int64_t b)
{
    return a >> ((uint64_t)b < 64 ? b : 63);
}

/* Truncates. NaN and values out of range give the least integer, as PyTorch does on x86. */
HOST_DEVICE static inline int64_t int_from_real(double value)
{
    const double limit = 9223372036854775808.0;
    return value >= -limit && value < limit ? (int64_t)value : INT64_MIN;
}

HOST_DEVICE static inline uint64_t unsigned_from_real(double value)
{
    if (value >= 0x1p64) return 0;
    return value >= 0x1p63 ? (uint64_t)value : (uint64_t)int_from_real(value);
}

HOST_DEVICE static inline uint32_t float_to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

HOST_DEVICE static inline float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Drops the low `count` bits, rounding to nearest even. */
HOST_DEVICE static inline uint32_t bits_round_off(uint32_t bits, int count)
{
    return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

HOST_DEVICE static inline float bfloat16_to_float(uint16_t bits)
{
    return float_from_bits((uint32_t)bits << 16);
}

HOST_DEVICE static inline uint16_t bfloat16_from_float(float value)
{
    return value != value ? 0x7fc0 : (uint16_t)bits_round_off(float_to_bits(value), 16);
}

/* A float16 has 13 fewer fraction bits than a float, and an exponent bias that is 112 lower. */
enum { FLOAT16_SHIFT = 13, FLOAT16_REBIAS = 112 << 23 };

HOST_DEVICE static inline float float16_to_float(uint16_t bits)
{
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16, magnitude = bits & 0x7fffU;
    if (magnitude < 0x400) return float_from_bits(sign | float_to_bits((float)magnitude / (1 << 24)));
    if (magnitude >= 0x7c00) return float_from_bits(sign | 0x7f800000 | magnitude << FLOAT16_SHIFT);
    return float_from_bits(sign | ((magnitude << FLOAT16_SHIFT) + FLOAT16_REBIAS));
}

HOST_DEVICE static inline uint16_t float16_from_float(float value)
{
    uint32_t sign = (float_to_bits(value) >> 16) & 0x8000, magnitude = float_to_bits(value) & 0x7fffffff;
    if (value != value) return (uint16_t)(sign | 0x7e00);
    if (magnitude >= float_to_bits(65520.0F)) return (uint16_t)(sign | 0x7c00);
    if (magnitude < float_to_bits(1.0F / (1 << 14))) {
        /* Floats just above one half are spaced as subnormal halves are, so the sum does the rounding. */
        return (uint16_t)(sign | (float_to_bits(float_from_bits(magnitude) + 0.5F) - float_to_bits(0.5F)));
    }
    return (uint16_t)(sign | bits_round_off(magnitude - FLOAT16_REBIAS, FLOAT16_SHIFT));
}

/* The floats of one byte are named for their bits of exponent and of fraction. e5m2 is the upper half of a float16.
 * e4m3 has no infinity, so what is too large for it becomes NaN. */
enum { FLOAT8_SIGN = 0x80, FLOAT8_NAN = 0x7f, E5M2_INFINITY = 0x7c };

HOST_DEVICE static inline float e5m2_to_float(uint8_t bits)
{
    return float16_to_float((uint16_t)(bits << 8));
}

/* Its bits fit a float16's, whose exponent bias is 8 higher. */
HOST_DEVICE static inline float e4m3_to_float(uint8_t bits)
{
    if ((bits & FLOAT8_NAN) == FLOAT8_NAN) return e5m2_to_float(bits);
    return float16_to_float((uint16_t)((bits & FLOAT8_SIGN) << 8 | (bits & ~FLOAT8_SIGN) << 7)) * (1 << 8);
}

HOST_DEVICE static inline uint8_t float8_from_float(float value, int fraction_bits, uint32_t bias, uint32_t overflow)
{
    uint32_t sign = (float_to_bits(value) >> 24) & FLOAT8_SIGN, magnitude = float_to_bits(value) & 0x7fffffff;
    if (value != value) return (uint8_t)(sign | FLOAT8_NAN);
    if (magnitude < (128 - bias) << 23) {
        /* As for a float16, the sum does the rounding. */
        uint32_t anchor = (151 - bias - fraction_bits) << 23;
        return (uint8_t)(sign | (float_to_bits(float_from_bits(magnitude) + float_from_bits(anchor)) - anchor));
    }
    uint32_t rounded = bits_round_off(magnitude - ((127 - bias) << 23), 23 - fraction_bits);
    return (uint8_t)(sign | (rounded < overflow ? rounded : overflow));
}

HOST_DEVICE static inline uint8_t e5m2_from_float(float value)
{
    return float8_from_float(value, 2, 15, E5M2_INFINITY);
}

HOST_DEVICE static inline uint8_t e4m3_from_float(float value)
{
    return float8_from_float(value, 3, 7, FLOAT8_NAN);
}
