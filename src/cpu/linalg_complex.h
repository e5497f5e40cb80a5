/* linalg_complex.h: the loops of linalg.c, for dense complex128 matrices. */
#pragma once

#include "runtime/backend/backend.h"

void complex_factor_lu(void *elements, int *pivots, int64_t n);
bool complex_factor_cholesky(void *elements, int64_t n);
void complex_substitute(void *solution, const void *elements, int64_t n, int64_t k, Triangle triangle);
