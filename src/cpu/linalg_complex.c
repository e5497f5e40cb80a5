#include "cpu/linalg_complex.h"

#include <complex.h>
#include <math.h>

/* C's own product would stop to look for infinities. */
static double complex times(double complex a, double complex b)
{
    return __builtin_complex(creal(a) * creal(b) - cimag(a) * cimag(b), creal(a) * cimag(b) + cimag(a) * creal(b));
}

static void subtract_multiple(double complex *from, const double complex *row, double complex factor, int64_t count)
{
    for (int64_t j = 0; j < count; j++)
        from[j] -= times(factor, row[j]);
}

/* What LAPACK chooses pivots by. */
static double sum_of_sizes(double complex a)
{
    return fabs(creal(a)) + fabs(cimag(a));
}

void complex_factor_lu(void *elements, int *pivots, int64_t n)
{
    double complex *matrix = elements;
    for (int64_t k = 0; k < n; k++) {
        double complex *column = matrix + k * n;
        int64_t pivot = k;
        for (int64_t i = k + 1; i < n; i++)
            if (sum_of_sizes(column[i]) > sum_of_sizes(column[pivot])) pivot = i;
        pivots[k] = (int)pivot + 1;
        for (int64_t j = 0; j < n; j++) {
            double complex displaced = matrix[j * n + k];
            matrix[j * n + k] = matrix[j * n + pivot];
            matrix[j * n + pivot] = displaced;
        }
        if (column[k] == 0) continue;
        for (int64_t i = k + 1; i < n; i++)
            column[i] /= column[k];
        for (int64_t j = k + 1; j < n; j++)
            subtract_multiple(matrix + j * n + k + 1, column + k + 1, matrix[j * n + k], n - k - 1);
    }
}

bool complex_factor_cholesky(void *elements, int64_t n)
{
    double complex *matrix = elements;
    for (int64_t i = 0; i < n; i++) {
        double complex *row = matrix + i * n;
        for (int64_t j = 0; j <= i; j++) {
            const double complex *above = matrix + j * n;
            double complex rest = row[j];
            for (int64_t k = 0; k < j; k++)
                rest -= times(row[k], conj(above[k]));
            if (j == i && !(creal(rest) > 0)) return false;
            row[j] = j == i ? sqrt(creal(rest)) : rest / creal(above[j]);
        }
    }
    return true;
}

void complex_substitute(void *solution, const void *elements, int64_t n, int64_t k, Triangle triangle)
{
    double complex *right = solution;
    const double complex *matrix = elements;
    for (int64_t solved = 0; solved < n; solved++) {
        int64_t i = triangle.upper ? n - 1 - solved : solved, first = triangle.upper ? i + 1 : 0;
        for (int64_t j = first; j < first + solved; j++)
            subtract_multiple(right + i * k, right + j * k, matrix[i * n + j], k);
        for (int64_t c = 0; c < k && !triangle.unit_diagonal; c++)
            right[i * k + c] /= matrix[i * n + i];
    }
}
