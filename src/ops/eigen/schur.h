/* schur.h: the real Schur form of a general matrix, on the host.
 * Eigenvalues have no natural order, nor eigenvectors a sign, so the steps are the ones that LAPACK's dgeev takes:
 * balancing, reduction to Hessenberg form, and Francis's double-shift QR. */
#pragma once

#include "base/error.h"

/* Both matrices are row-major. Every step keeps A basis = basis form, where A is the matrix that was given. */
typedef struct {
    int64_t side;
    double epsilon; /* Of the dtype that is asked for. It decides when to stop, which in turn decides the order. */
    double *form, *basis;
    int64_t low, high; /* Outside these rows, balancing has left `form` triangular. */
} Schur;

static inline double *schur_at(const Schur *schur, int64_t row, int64_t column)
{
    return &schur->form[row * schur->side + column];
}

/* The first step of the next. Starts `basis` afresh, and leaves one element in each of its columns. */
void schur_balance(Schur *schur);
/* Takes A in `form`, with finite elements of at most 1. Leaves it upper triangular, but for a 2 by 2 block with equal
 * diagonal elements for each pair of complex eigenvalues. `work` holds `side` numbers. */
bool schur_decompose(Schur *schur, double *work, Error *err);
