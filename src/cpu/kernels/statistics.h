/* statistics.h: softmax and normalisation of rows. */
#pragma once

#include "cpu/kernels/folds.h"

/* Short rows are bound by latency, so each phase of softmax is done for several rows before the next. */
enum { SOFTMAX_ROWS = 8, SOFTMAX_SHORT_ROW = 256 };

SPECIALISED void exponentiate(Real *out, const Real *in, int64_t count, Real top)
{
    MAP_VECTORS(out, count, vector_exp(vector_load_first(in + at, part) - top));
}

/* Long rows come from far caches, so the next one is fetched meanwhile, and the place of its result. */
SPECIALISED void exponentiate_and_fetch(Real *out, const Real *in, int64_t count, Real top, const Real *next_out,
                                        const Real *next_in)
{
    MAP_VECTORS(out, count, ({
                    __builtin_prefetch(next_in + at, 0, 2);
                    __builtin_prefetch(next_out + at, 1, 2);
                    vector_exp(vector_load_first(in + at, part) - top);
                }));
}

SPECIALISED void rescale(Real *row, int64_t count, Real factor)
{
    FOR_EACH_VECTOR(count, vector_store_first(row + at, vector_load_first(row + at, part) * factor, part));
}

SPECIALISED void subtract_in_turn(Real *out, const Real *in, int64_t count, Real first, Real second)
{
    FOR_EACH_VECTOR(count, vector_store_first(out + at, vector_load_first(in + at, part) - first - second, part));
}

INTERLEAVED static void softmax_group(Grid out, Grid in, int rows, int ahead, int64_t count, bool take_log)
{
    Real tops[SOFTMAX_ROWS], sums[SOFTMAX_ROWS];
    for (int r = 0; r < rows; r++)
        tops[r] = fold_row(FOLD_MAX_NUMBER, grid_row(&in, r), count);
    for (int r = 0; r < rows; r++)
        exponentiate_and_fetch((Real *)grid_row(&out, r), (const Real *)grid_row(&in, r), count, tops[r],
                               (const Real *)grid_row(&out, r + ahead), (const Real *)grid_row(&in, r + ahead));
    for (int r = 0; r < rows; r++)
        sums[r] = fold_row(FOLD_SUM, grid_row(&out, r), count);
    for (int r = 0; r < rows; r++) {
        Real *row = (Real *)grid_row(&out, r);
        if (take_log)
            subtract_in_turn(row, (const Real *)grid_row(&in, r), count, tops[r], LIBM(log)(sums[r]));
        else
            rescale(row, count, 1 / sums[r]);
    }
}

/* The same for rows of one vector, in registers: reading back part of a vector waits long for its store. */
static void softmax_vectors(Grid out, Grid in, int64_t rows, int64_t count, bool take_log)
{
    for (int64_t r = 0; r < rows; r++) {
        Vector row = vector_load_first(grid_row(&in, r), count);
        Vector stripes = fold_next(FOLD_MAX_NUMBER, fold_identity(FOLD_MAX_NUMBER), grid_row(&in, r), count);
        Vector shifted =
            vector_select(vector_before(count), row - fold_stripes(FOLD_MAX_NUMBER, stripes), vector_of(0));
        Vector powers = vector_select(vector_before(count), vector_exp(shifted), vector_of(0));
        Real sum = fold_stripes(FOLD_SUM, powers);
        vector_store_first(grid_row(&out, r), take_log ? shifted - LIBM(log)(sum) : powers * (1 / sum), count);
    }
}

static void softmax(const Grid *out, const Grid *in, int64_t rows, int64_t count, bool take_log)
{
    if (count <= WIDTH) {
        softmax_vectors(*out, *in, rows, count, take_log);
        return;
    }
    int group = count <= SOFTMAX_SHORT_ROW ? SOFTMAX_ROWS : 1;
    for (int64_t r = 0; r < rows; r += group) {
        int ahead = r + 2 * group <= rows ? group : 0;
        softmax_group(grid_from(out, r, 0), grid_from(in, r, 0), (int)min_i64(rows - r, group), ahead, count, take_log);
    }
}

/* row = row * factor * weight + bias */
SPECIALISED void apply_affine(Real *out, const Real *in, Real factor, const Real *weight, const Real *bias,
                              int64_t count)
{
    FOR_EACH_VECTOR(count, {
        Vector value = vector_load_first(in + at, part) * factor;
        if (weight) value *= vector_load_first(weight + at, part);
        if (bias) value += vector_load_first(bias + at, part);
        vector_store_first(out + at, value, part);
    });
}

static void weigh_scores(void *scores, const void *bias, int64_t count, double scale)
{
    apply_affine(scores, scores, (Real)scale, NULL, bias, count);
    Real top = fold_row(FOLD_MAX, scores, count);
    if (top == -INFINITY) {
        memset(scores, 0, count * sizeof(Real));
        return;
    }
    exponentiate(scores, scores, count, top);
    rescale(scores, count, 1 / fold_row(FOLD_SUM, scores, count));
}

static void normalize(void *out, const void *in, const void *weight, const void *bias, int64_t count, bool centre,
                      double epsilon)
{
    if (centre) {
        subtract_in_turn(out, in, count, fold_row(FOLD_SUM, in, count) / (Real)count, 0);
        in = out;
    }
    Real variance = fold_row(FOLD_SQUARES, in, count) / (Real)count;
    apply_affine(out, in, 1 / LIBM(sqrt)(variance + (Real)epsilon), weight, bias, count);
}
