/* complex_schur.h: the Schur form of a complex matrix, on the host.
 * As in schur.h, the steps are those of LAPACK, here zgeev: its single-shift QR decides the eigenvalues' order. */
#pragma once

#include <complex.h>

#include "ops/eigen/schur.h"

/* As a Schur. */
typedef struct {
    int64_t side;
    double epsilon;
    double complex *form, *basis;
    int64_t low, high;
} ComplexSchur;

/* Takes A in `form`, with finite elements of at most 1, and leaves it upper triangular. */
bool complex_schur_decompose(ComplexSchur *schur, Error *err);
