/* winograd.h: the three transforms of Winograd's convolution with 3x3 filters. Vectors run along the channels.
 * A tile of 2 outputs interpolates at 0, 1, -1 and infinity. One of 4 does at 0, +-NEAR, +-FAR and infinity, which
 * rounds several times less than the usual +-1 and +-2. Their products are exact in float32. */
#pragma once

#include "cpu/kernels.h"
#include "cpu/kernels/simd.h"

#define NEAR 0.625F
#define FAR 1.5F

enum { MAX_SIDE = 6 };

SPECIALISED Vector plus_times(Vector sum, Real factor, Vector term)
{
    return vector_fma(vector_of(factor), term, sum);
}

/* Of three elements that are two apart. */
SPECIALISED Vector outer_point(const Vector *d)
{
    return plus_times(plus_times(d[4], -(NEAR * NEAR + FAR * FAR), d[2]), NEAR * NEAR * FAR * FAR, d[0]);
}

SPECIALISED void point_pair(Vector out[2], const Vector *d, Real point, Real other)
{
    Vector even = plus_times(d[4], -other * other, d[2]), odd = plus_times(d[3], -other * other, d[1]);
    out[0] = plus_times(even, point, odd);
    out[1] = plus_times(even, -point, odd);
}

SPECIALISED void transform_inputs(Vector *out, const Vector *d, int size)
{
    if (size == 2) {
        out[0] = d[0] - d[2];
        out[1] = d[2] + d[1];
        out[2] = d[2] - d[1];
        out[3] = d[3] - d[1];
        return;
    }
    out[0] = outer_point(d);
    point_pair(out + 1, d, NEAR, FAR);
    point_pair(out + 3, d, FAR, NEAR);
    out[5] = outer_point(d + 1);
}

SPECIALISED void evaluate_pair(Vector out[2], const Vector *g, Real point, Real divisor)
{
    Vector even = plus_times(g[0], point * point, g[2]);
    out[0] = plus_times(even, point, g[1]) * (1 / divisor);
    out[1] = plus_times(even, -point, g[1]) * (1 / divisor);
}

SPECIALISED void transform_taps(Vector *out, const Vector *g, int size)
{
    out[size + 1] = g[2];
    if (size == 2) {
        out[0] = g[0];
        evaluate_pair(out + 1, g, 1, 2);
        return;
    }
    out[0] = g[0] * (1 / (Real)(NEAR * NEAR * FAR * FAR));
    evaluate_pair(out + 1, g, NEAR, 2 * NEAR * NEAR * (NEAR * NEAR - FAR * FAR));
    evaluate_pair(out + 3, g, FAR, 2 * FAR * FAR * (FAR * FAR - NEAR * NEAR));
}

SPECIALISED void transform_sums(Vector *out, const Vector *m, int size)
{
    Vector near_even = m[1] + m[2], near_odd = m[1] - m[2];
    if (size == 2) {
        out[0] = m[0] + near_even;
        out[1] = m[3] + near_odd;
        return;
    }
    Vector far_even = m[3] + m[4], far_odd = m[3] - m[4];
    out[0] = m[0] + near_even + far_even;
    out[1] = plus_times(near_odd * NEAR, FAR, far_odd);
    out[2] = plus_times(near_even * (NEAR * NEAR), FAR * FAR, far_even);
    out[3] = plus_times(plus_times(m[5], NEAR * NEAR * NEAR, near_odd), FAR * FAR * FAR, far_odd);
}

SPECIALISED void transform_line(Vector *out, const Vector *in, WinogradStage stage, int size)
{
    if (stage == WINOGRAD_TAPS)
        transform_taps(out, in, size);
    else if (stage == WINOGRAD_INPUTS)
        transform_inputs(out, in, size);
    else
        transform_sums(out, in, size);
}

/* Down the columns, and then along the rows. Returns zeros if the outputs are finite. */
SPECIALISED Vector transform_square(const Squares *squares, char *to, const char *from, Vector bias,
                                    WinogradStage stage, int size)
{
    int given = stage == WINOGRAD_TAPS ? 3 : size + 2, made = stage == WINOGRAD_SUMS ? size : size + 2;
    Vector halfway[MAX_SIDE][MAX_SIDE], in[MAX_SIDE], out[MAX_SIDE], check = vector_of(0);
    for (int x = 0; x < given; x++) {
        UNROLLED
        for (int y = 0; y < given; y++)
            in[y] = vector_load(from + y * squares->from.y_step + x * squares->from.x_step);
        transform_line(halfway[x], in, stage, size);
    }
    for (int y = 0; y < made; y++) {
        UNROLLED
        for (int x = 0; x < given; x++)
            in[x] = halfway[x][y];
        transform_line(out, in, stage, size);
        UNROLLED
        for (int x = 0; x < made; x++) {
            if (stage == WINOGRAD_SUMS) {
                out[x] += bias;
                check = plus_times(check, 0, out[x]);
            }
            vector_store(to + y * squares->to.y_step + x * squares->to.x_step, out[x]);
        }
    }
    return check;
}

SPECIALISED bool transform_squares(Squares squares, WinogradStage stage, int size)
{
    Vector check = vector_of(0);
    for (int64_t i = 0; i < squares.count; i++) {
        char *to = squares.to.data + i * squares.to.step;
        const char *from = squares.from.data + i * squares.from.step;
        for (int64_t at = 0; at < squares.channels; at += WIDTH) {
            int64_t offset = at * REAL_BYTES;
            Vector bias = squares.bias ? vector_load(squares.bias + offset) : vector_of(0);
            Vector own = transform_square(&squares, to + offset, from + offset, bias, stage, size);
            check += vector_select(vector_before(squares.channels - at), own, vector_of(0));
        }
    }
    return vector_all(check == 0);
}

SPECIALISED bool transform_in_size(const Squares *squares, WinogradStage stage, int size)
{
    return size == 2 ? transform_squares(*squares, stage, 2) : transform_squares(*squares, stage, 4);
}

static bool winograd_transform(const Squares *squares, WinogradStage stage, int size)
{
    if (stage == WINOGRAD_TAPS) return transform_in_size(squares, WINOGRAD_TAPS, size);
    if (stage == WINOGRAD_INPUTS) return transform_in_size(squares, WINOGRAD_INPUTS, size);
    return transform_in_size(squares, WINOGRAD_SUMS, size);
}
