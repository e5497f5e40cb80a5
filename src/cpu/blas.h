/* blas.h: OpenBLAS, loaded on first use and run on one thread. All matrices are dense float64, in row-major order
 * unless a function says otherwise. A Blas is ready for use when zeroed. */
#pragma once

#include "runtime/backend/backend.h"

typedef struct {
    bool was_tried;
    void *library;
    void (*gemm)(int order, int transpose_a, int transpose_b, int m, int n, int k, double alpha, const double *a,
                 int lda, const double *b, int ldb, double beta, double *c, int ldc);
    void (*trsm)(int order, int side, int triangle, int transpose, int diagonal, int m, int n, double alpha,
                 const double *a, int lda, double *b, int ldb);
    void (*getrf)(const int *m, const int *n, double *a, const int *lda, int *pivots, int *info);
    void (*potrf)(const char *triangle, const int *n, double *a, const int *lda, int *info, size_t triangle_length);
} Blas;

/* False if it cannot be used in this process. The callers have loops of their own for that case. */
bool blas_open(Blas *blas);
void blas_close(Blas *blas);

/* out [m, n] += left [m, k] right [k, n] */
void blas_add_product(const Blas *blas, double *out, const double *left, const double *right, int m, int n, int k);
/* `matrix` is in column-major order, and pivots count from 1. */
void blas_lu(const Blas *blas, double *matrix, int *pivots, int n);
bool blas_cholesky(const Blas *blas, double *matrix, int n); /* Whether it is positive definite. */
void blas_solve_triangular(const Blas *blas, double *right, const double *matrix, int n, int k, Triangle triangle);
