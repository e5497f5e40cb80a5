#include "ops/eigen/complex_schur.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

#define H(row, column) (s->form[(row)*s->side + (column)])

enum { SWEEPS_PER_ROW = 30, SWEEPS_BEFORE_ODD_SHIFT = 10 };

typedef double complex Complex;

static double size_of(Complex a)
{
    return fabs(creal(a)) + fabs(cimag(a));
}

/* The row of the one element in a column of a balancing basis. */
static int64_t origin_of(const Schur *sizes, int64_t column)
{
    int64_t row = 0;
    while (sizes->basis[row * sizes->side + column] == 0)
        row++;
    return row;
}

/* Balancing looks only at the elements' sizes, so the real one finds the basis. */
static bool balance(ComplexSchur *s, Error *err)
{
    int64_t side = s->side, count = side * side;
    double *memory = mem_alloc(2 * count, sizeof *memory, err);
    int64_t *origins = memory ? mem_alloc(side, sizeof *origins, err) : NULL;
    if (origins) {
        Schur sizes = {.side = side, .form = memory, .basis = memory + count};
        for (int64_t i = 0; i < count; i++)
            sizes.form[i] = cabs(s->form[i]);
        schur_balance(&sizes);
        s->low = sizes.low;
        s->high = sizes.high;
        for (int64_t i = 0; i < side; i++)
            origins[i] = origin_of(&sizes, i);
        for (int64_t i = 0; i < count; i++) {
            int64_t row = origins[i / side], column = origins[i % side];
            s->basis[i] = H(row, column) * (sizes.basis[column * side + i % side] / sizes.basis[row * side + i / side]);
        }
        for (int64_t i = 0; i < count; i++) {
            s->form[i] = s->basis[i];
            s->basis[i] = sizes.basis[i];
        }
    }
    mem_free(memory);
    mem_free(origins);
    return origins != NULL;
}

static void rotate_pair(Complex *x, Complex *y, Complex cosine, Complex sine)
{
    Complex first = cosine * *x + sine * *y;
    *y = conj(cosine) * *y - conj(sine) * *x;
    *x = first;
}

/* Turns coordinates a and b, so that the first points along (x, y). */
static void rotate(const ComplexSchur *s, int64_t a, int64_t b, Complex x, Complex y)
{
    if (y == 0) return;
    double length = hypot(cabs(x), cabs(y));
    Complex cosine = x / length, sine = y / length;
    for (int64_t j = 0; j < s->side; j++)
        rotate_pair(&H(a, j), &H(b, j), conj(cosine), conj(sine));
    for (int64_t i = 0; i < s->side; i++) {
        rotate_pair(&H(i, a), &H(i, b), cosine, sine);
        rotate_pair(&s->basis[i * s->side + a], &s->basis[i * s->side + b], cosine, sine);
    }
}

/* Moves an element into the subdiagonal one of its column. */
static void clear_element(const ComplexSchur *s, int64_t row, int64_t column)
{
    rotate(s, column + 1, row, H(column + 1, column), H(row, column));
    H(row, column) = 0;
}

/* Whether the element left of the diagonal may be taken for zero, by the test of Ahues and Tisseur. */
static bool is_negligible(const ComplexSchur *s, int64_t k)
{
    double tiny = DBL_MIN * (double)s->side / DBL_EPSILON, below = cabs(H(k, k - 1)), above = size_of(H(k - 1, k));
    if (below <= tiny) return true;
    double nearby = size_of(H(k - 1, k - 1)) + size_of(H(k, k));
    if (nearby == 0) nearby = (k - 2 >= s->low ? cabs(H(k - 1, k - 2)) : 0) + (k < s->high ? cabs(H(k + 1, k)) : 0);
    if (below > s->epsilon * nearby) return false;
    double own = size_of(H(k, k)), gap = size_of(H(k - 1, k - 1) - H(k, k)),
           scale = fmax(own, gap) + fmax(below, above);
    return below * (above / scale) <= fmax(tiny, s->epsilon * own * (gap / scale));
}

/* The eigenvalue of the last 2 by 2 block that is nearer to its corner. Now and then an arbitrary one breaks a cycle.
 */
static Complex choose_shift(const ComplexSchur *s, int64_t top, int64_t end, int64_t sweeps)
{
    if (sweeps % (2 * SWEEPS_BEFORE_ODD_SHIFT) == 0) return H(end, end) + 0.75 * cabs(H(end, end - 1));
    if (sweeps % SWEEPS_BEFORE_ODD_SHIFT == 0) return H(top, top) + 0.75 * cabs(H(top + 1, top));
    Complex coupling = csqrt(H(end - 1, end)) * csqrt(H(end, end - 1)),
            half_gap = (H(end - 1, end - 1) - H(end, end)) / 2;
    if (coupling == 0) return H(end, end);
    double scale = fmax(size_of(coupling), size_of(half_gap));
    Complex root = scale * csqrt(half_gap / scale * (half_gap / scale) + coupling / scale * (coupling / scale));
    if (creal(conj(half_gap) * root) < 0) root = -root;
    return H(end, end) - coupling * (coupling / (half_gap + root));
}

/* Sweeps until the row `end` comes loose. Each makes a bulge at the top, and chases it off the end. */
static bool deflate(const ComplexSchur *s, int64_t end)
{
    int64_t top = s->low;
    for (int64_t sweeps = 1; sweeps <= SWEEPS_PER_ROW * max_i64(s->side, 10); sweeps++) {
        int64_t k = end;
        while (k > top && !is_negligible(s, k))
            k--;
        top = k;
        if (top > s->low) H(top, top - 1) = 0;
        if (top == end) return true;
        rotate(s, top, top + 1, H(top, top) - choose_shift(s, top, end, sweeps), H(top + 1, top));
        for (k = top; k + 2 <= end; k++)
            clear_element(s, k + 2, k);
    }
    return false;
}

bool complex_schur_decompose(ComplexSchur *schur, Error *err)
{
    if (!balance(schur, err)) return false;
    for (int64_t column = schur->low; column < schur->high; column++) {
        for (int64_t row = column + 2; row <= schur->high; row++)
            clear_element(schur, row, column);
    }
    for (int64_t end = schur->high; end >= schur->low; end--) {
        if (!deflate(schur, end)) return error_set(err, "linalg.eig: the QR algorithm did not converge");
    }
    return true;
}
