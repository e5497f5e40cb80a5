/* philox.h: random numbers as a pure function of a key and a position, alike on every device.
 * The generator is Philox 4x32 with 10 rounds (Salmon, Moraes, Dror and Shaw, 2011). */
#pragma once

#include "runtime/backend/formulas.h"

#include <math.h>

typedef struct {
    uint32_t word[4];
} PhiloxBlock;

HOST_DEVICE static inline PhiloxBlock philox(uint64_t key, uint64_t counter_low, uint64_t counter_high)
{
    uint32_t key_low = (uint32_t)key, key_high = (uint32_t)(key >> 32);
    PhiloxBlock block = {
        {(uint32_t)counter_low, (uint32_t)(counter_low >> 32), (uint32_t)counter_high, (uint32_t)(counter_high >> 32)}};
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xD2511F53 * block.word[0], second = (uint64_t)0xCD9E8D57 * block.word[2];
        block.word[0] = (uint32_t)(second >> 32) ^ block.word[1] ^ key_low;
        block.word[1] = (uint32_t)second;
        block.word[2] = (uint32_t)(first >> 32) ^ block.word[3] ^ key_high;
        block.word[3] = (uint32_t)first;
        key_low += 0x9E3779B9;
        key_high += 0xBB67AE85;
    }
    return block;
}

HOST_DEVICE static inline uint64_t philox_half(PhiloxBlock block, int half)
{
    return (uint64_t)block.word[2 * half + 1] << 32 | block.word[2 * half];
}

/* The numbers of one draw by one example. */
typedef struct {
    uint64_t key, counter;
} RandomStream;

HOST_DEVICE static inline RandomStream random_stream(int64_t seed, int64_t example, int64_t draw)
{
    PhiloxBlock block = philox((uint64_t)seed, (uint64_t)example, (uint64_t)draw);
    RandomStream stream = {philox_half(block, 0), philox_half(block, 1)};
    return stream;
}

HOST_DEVICE static inline PhiloxBlock random_block(RandomStream stream, int64_t element)
{
    return philox(stream.key, (uint64_t)element, stream.counter);
}

/* A multiple of 2^-digits in [0, 1). */
HOST_DEVICE static inline double random_fraction(uint64_t bits, int digits)
{
    return (double)(int64_t)(bits >> (64 - digits)) / (double)((int64_t)1 << digits);
}

/* In [0, 2^63). */
HOST_DEVICE static inline int64_t random_bits(RandomStream stream, int64_t element)
{
    return (int64_t)(philox_half(random_block(stream, element), 0) >> 1);
}

/* Significant bits of each float dtype. With no more than these, a uniform number cannot round up to 1. */
enum { BFLOAT16_DIGITS = 8, FLOAT16_DIGITS = 11, FLOAT32_DIGITS = 24, FLOAT64_DIGITS = 53 };

HOST_DEVICE static inline double random_uniform(RandomStream stream, int64_t element, int digits)
{
    return random_fraction(philox_half(random_block(stream, element), 0), digits);
}

#define FULL_TURN 6.283185307179586477

/* By the Box-Muller transform. */
HOST_DEVICE static inline double random_normal(RandomStream stream, int64_t element)
{
    PhiloxBlock block = random_block(stream, element);
    double radius = sqrt(-2 * log(1 - random_fraction(philox_half(block, 0), FLOAT64_DIGITS)));
    return radius * cos(FULL_TURN * random_fraction(philox_half(block, 1), FLOAT64_DIGITS));
}
