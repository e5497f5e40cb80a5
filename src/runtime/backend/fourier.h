/* fourier.h: what every device's Fourier transform shares. It compiles as C and under nvcc. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "runtime/backend/formulas.h"

/* A pass of radix r costs r operations for each element. Beyond this, three transforms of a longer length are cheaper.
 */
enum { FOURIER_MAX_RADIX = 127 };

/* The radix of the next pass, when `length` is left: 4, or else its least factor. 0 if that is too large. */
HOST_DEVICE static inline int fourier_radix(int64_t length)
{
    if (length % 4 == 0) return 4;
    for (int radix = 2; radix <= FOURIER_MAX_RADIX; radix++) {
        if (length % radix == 0) return radix;
    }
    return 0;
}

static inline bool fourier_is_direct(int64_t length)
{
    while (length > 1 && fourier_radix(length) != 0)
        length /= fourier_radix(length);
    return length == 1;
}

HOST_DEVICE static inline double fourier_scale(int norm, int64_t length)
{
    if (norm == 0) return 1;
    return 1 / (norm == 1 ? sqrt((double)length) : (double)length);
}

typedef struct {
    double re, im;
} Root;

/* exp(-2 pi i k / n) for k in [0, n). It is measured from the nearest quarter turn, so those are exact. */
HOST_DEVICE static inline Root fourier_root(int64_t k, int64_t n)
{
    int64_t quarters = (8 * k + n) / (2 * n);
    double angle = (double)(4 * k - quarters * n) / (double)n * 1.57079632679489661923;
    Root root = {cos(angle), -sin(angle)};
    for (; quarters > 0; quarters--) {
        Root turned = {root.im, -root.re};
        root = turned;
    }
    return root;
}
