#include "ops/eigen/schur.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

#define H(row, column) (*schur_at(s, row, column))

enum { SWEEPS_PER_ROW = 30, SWEEPS_BEFORE_ODD_SHIFT = 10 };

static void swap(double *a, double *b)
{
    double kept = *a;
    *a = *b;
    *b = kept;
}

static void exchange(const Schur *s, int64_t a, int64_t b)
{
    for (int64_t i = 0; i < s->side; i++) {
        swap(&H(i, a), &H(i, b));
        swap(&s->basis[i * s->side + a], &s->basis[i * s->side + b]);
    }
    for (int64_t j = 0; j < s->side; j++)
        swap(&H(a, j), &H(b, j));
}

static bool is_isolated(const Schur *s, int64_t index, bool by_row)
{
    for (int64_t other = s->low; other <= s->high; other++) {
        if (other != index && (by_row ? H(index, other) : H(other, index)) != 0) return false;
    }
    return true;
}

/* A row or column that is zero off the diagonal shows an eigenvalue, and moves out of the way. */
static void isolate_eigenvalues(Schur *s)
{
    for (int64_t before = s->side; s->high != before;) {
        before = s->high;
        for (int64_t i = s->high; i >= 0 && s->high > 0; i--) {
            if (is_isolated(s, i, true)) exchange(s, i, s->high--);
        }
    }
    for (int64_t before = -1; s->low != before;) {
        before = s->low;
        for (int64_t j = s->low; j <= s->high && s->low < s->high; j++) {
            if (is_isolated(s, j, false)) exchange(s, j, s->low++);
        }
    }
}

/* The power of two that brings the lengths of a row and its column together, or 1 if little would be gained. */
static double balancing_factor(const Schur *s, int64_t index)
{
    double column = 0, row = 0, factor = 1;
    for (int64_t other = s->low; other <= s->high; other++) {
        column = hypot(column, H(other, index));
        row = hypot(row, H(index, other));
    }
    if (column < DBL_MIN || row < DBL_MIN) return 1;
    while (column * factor < row / factor / 2)
        factor *= 2;
    while (column * factor / 2 >= row / factor)
        factor /= 2;
    return column * factor + row / factor < 0.95 * (column + row) ? factor : 1;
}

static void balance(const Schur *s)
{
    for (bool changed = true; changed;) {
        changed = false;
        for (int64_t index = s->low; index <= s->high; index++) {
            double factor = balancing_factor(s, index);
            for (int64_t other = 0; factor != 1 && other < s->side; other++) {
                H(index, other) /= factor;
                H(other, index) *= factor;
                s->basis[other * s->side + index] *= factor;
                changed = true;
            }
        }
    }
}

/* I - tau v v^T, on `count` rows or columns from `first`. */
typedef struct {
    int64_t first, count;
    double *v, tau;
} Reflector;

/* Turns the vector in `v` into the reflector that clears all but its first element, and returns what that becomes. */
static double make_reflector(Reflector *r)
{
    double head = r->v[0], rest = 0;
    for (int64_t i = 1; i < r->count; i++)
        rest = hypot(rest, r->v[i]);
    r->v[0] = 1;
    r->tau = 0;
    if (rest == 0) return head;
    double image = -copysign(hypot(head, rest), head);
    r->tau = (image - head) / image;
    for (int64_t i = 1; i < r->count; i++)
        r->v[i] /= head - image;
    return image;
}

static void reflect_vector(const Reflector *r, double *x, int64_t stride)
{
    double overlap = 0;
    for (int64_t i = 0; i < r->count; i++)
        overlap += r->v[i] * x[i * stride];
    for (int64_t i = 0; i < r->count; i++)
        x[i * stride] -= overlap * r->tau * r->v[i];
}

/* From both sides. The caller sees to the columns before `first`, and the rows after `last_row` hold zeros. */
static void reflect(const Schur *s, const Reflector *r, int64_t last_row)
{
    for (int64_t j = r->first; j < s->side; j++)
        reflect_vector(r, &H(r->first, j), s->side);
    for (int64_t i = 0; i <= last_row; i++)
        reflect_vector(r, &H(i, r->first), 1);
    for (int64_t i = 0; i < s->side; i++)
        reflect_vector(r, &s->basis[i * s->side + r->first], 1);
}

/* Clears the column before `first`, below its subdiagonal element. */
static void clear_column(const Schur *s, Reflector r, int64_t last_row)
{
    for (int64_t i = 0; i < r.count; i++) {
        r.v[i] = H(r.first + i, r.first - 1);
        H(r.first + i, r.first - 1) = 0;
    }
    H(r.first, r.first - 1) = make_reflector(&r);
    reflect(s, &r, last_row);
}

/* Whether the element left of the diagonal may be taken for zero, by the test of Ahues and Tisseur. */
static bool is_negligible(const Schur *s, int64_t k)
{
    double tiny = DBL_MIN * (double)s->side / DBL_EPSILON, below = fabs(H(k, k - 1)), above = fabs(H(k - 1, k));
    if (below <= tiny) return true;
    double nearby = fabs(H(k - 1, k - 1)) + fabs(H(k, k));
    if (nearby == 0) nearby = (k - 2 >= s->low ? fabs(H(k - 1, k - 2)) : 0) + (k < s->high ? fabs(H(k + 1, k)) : 0);
    if (below > s->epsilon * nearby) return false;
    double own = fabs(H(k, k)), gap = fabs(H(k - 1, k - 1) - H(k, k)), scale = fmax(own, gap) + fmax(below, above);
    return below * (above / scale) <= fmax(tiny, s->epsilon * own * (gap / scale));
}

/* The shifts of a sweep are this number and its conjugate. */
typedef struct {
    double real, imaginary;
} Shift;

/* The eigenvalues of a 2 by 2 matrix, or if they are real, the one nearer to `d`. */
static Shift shift_of_block(double a, double b, double c, double d)
{
    double scale = fabs(a) + fabs(b) + fabs(c) + fabs(d), mean = (a + d) / 2, half_gap = (a - d) / 2;
    if (scale == 0) return (Shift){0, 0};
    double discriminant = half_gap / scale * (half_gap / scale) + b / scale * (c / scale);
    double root = sqrt(fabs(discriminant)) * scale;
    if (discriminant <= 0) return (Shift){mean, root};
    return (Shift){half_gap <= 0 ? mean + root : mean - root, 0};
}

/* Now and then an arbitrary shift breaks a cycle. */
static Shift choose_shift(const Schur *s, int64_t top, int64_t end, int64_t sweeps)
{
    if (sweeps % SWEEPS_BEFORE_ODD_SHIFT != 0)
        return shift_of_block(H(end - 1, end - 1), H(end - 1, end), H(end, end - 1), H(end, end));
    bool at_end = sweeps / SWEEPS_BEFORE_ODD_SHIFT % 2 == 0;
    int64_t k = at_end ? end - 2 : top;
    double size = fabs(H(k + 1, k)) + fabs(H(k + 2, k + 1)), centre = 0.75 * size + (at_end ? H(end, end) : H(k, k));
    return shift_of_block(centre, -0.4375 * size, size, centre);
}

/* The direction of column k of (H - shift)(H - conjugate), as if the matrix began there. */
static void shifted_column(const Schur *s, int64_t k, Shift shift, double *v)
{
    double offset = H(k, k) - shift.real, scale = fabs(offset) + shift.imaginary + fabs(H(k + 1, k));
    double below = H(k + 1, k) / scale;
    v[0] = below * H(k, k + 1) + offset * (offset / scale) + shift.imaginary * (shift.imaginary / scale);
    v[1] = below * (offset + H(k + 1, k + 1) - shift.real);
    v[2] = below * H(k + 2, k + 1);
}

/* Makes a bulge as low as is harmless, and chases it off the end. */
static void sweep(const Schur *s, int64_t top, int64_t end, Shift shift)
{
    double v[3];
    int64_t start = end - 2;
    for (;; start--) {
        shifted_column(s, start, shift, v);
        if (start == top) break;
        double diagonal = fabs(H(start - 1, start - 1)) + fabs(H(start, start)) + fabs(H(start + 1, start + 1));
        if (fabs(H(start, start - 1)) * (fabs(v[1]) + fabs(v[2])) <= s->epsilon * fabs(v[0]) * diagonal) break;
    }
    Reflector first = {start, 3, v, 0};
    make_reflector(&first);
    if (start > top) H(start, start - 1) *= 1 - first.tau;
    reflect(s, &first, min_i64(start + 3, end));
    for (int64_t k = start + 1; k < end; k++)
        clear_column(s, (Reflector){k, min_i64(3, end - k + 1), v, 0}, min_i64(k + 3, end));
}

static void rotate_pair(double *x, double *y, double cosine, double sine)
{
    double first = cosine * *x + sine * *y;
    *y = cosine * *y - sine * *x;
    *x = first;
}

/* Turns coordinates k and k + 1, so that the first points along (x, y). */
static void rotate(const Schur *s, int64_t k, double x, double y)
{
    double length = hypot(x, y), cosine = x / length, sine = y / length;
    for (int64_t j = k; j < s->side; j++)
        rotate_pair(&H(k, j), &H(k + 1, j), cosine, sine);
    for (int64_t i = 0; i <= k + 1; i++)
        rotate_pair(&H(i, k), &H(i, k + 1), cosine, sine);
    for (int64_t i = 0; i < s->side; i++)
        rotate_pair(&s->basis[i * s->side + k], &s->basis[i * s->side + k + 1], cosine, sine);
}

/* Makes the block at k triangular if its eigenvalues are real, and otherwise makes its diagonal elements equal. */
static void standardize_block(const Schur *s, int64_t k)
{
    double *a = &H(k, k), *b = &H(k, k + 1), *c = &H(k + 1, k), *d = &H(k + 1, k + 1), half_gap = (*a - *d) / 2;
    double scale = fmax(fabs(half_gap), fmax(fabs(*b), fabs(*c)));
    double discriminant = half_gap / scale * (half_gap / scale) + *b / scale * (*c / scale);
    if (*b != 0 && discriminant >= 4 * DBL_EPSILON) {
        rotate(s, k, half_gap + copysign(scale * sqrt(discriminant), half_gap), *c);
        *c = 0;
        return;
    }
    if (*b != 0 && half_gap != 0) {
        double sum = *b + *c;
        rotate(s, k, hypot(sum, 2 * half_gap) + fabs(sum), -2 * half_gap * copysign(1, sum));
        *a = *d = (*a + *d) / 2;
    }
    if (*c == 0 || (*b != 0 && (*b < 0) != (*c < 0))) return;
    rotate(s, k, sqrt(fabs(*b)), sqrt(fabs(*c)));
    *c = 0;
}

/* Sweeps until one or two rows come loose at `end`. Returns the first of them, or -1. */
static int64_t deflate(const Schur *s, int64_t end)
{
    int64_t top = s->low;
    for (int64_t sweeps = 1; sweeps <= SWEEPS_PER_ROW * max_i64(s->side, 10); sweeps++) {
        int64_t k = end;
        while (k > top && !is_negligible(s, k))
            k--;
        top = k;
        if (top > s->low) H(top, top - 1) = 0;
        if (top == end - 1) standardize_block(s, top);
        if (top >= end - 1) return top;
        sweep(s, top, end, choose_shift(s, top, end, sweeps));
    }
    return -1;
}

void schur_balance(Schur *schur)
{
    int64_t side = schur->side;
    for (int64_t i = 0; i < side * side; i++)
        schur->basis[i] = i % (side + 1) == 0;
    schur->low = 0;
    schur->high = side - 1;
    isolate_eigenvalues(schur);
    balance(schur);
}

bool schur_decompose(Schur *schur, double *work, Error *err)
{
    schur_balance(schur);
    for (int64_t k = schur->low + 1; k < schur->high; k++)
        clear_column(schur, (Reflector){k, schur->high - k + 1, work, 0}, schur->high);
    for (int64_t end = schur->high; end >= schur->low; end--) {
        end = deflate(schur, end);
        if (end < 0) return error_set(err, "linalg.eig: the QR algorithm did not converge");
    }
    return true;
}
