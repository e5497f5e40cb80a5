/* fourier.h: Stockham's fast Fourier transform, with a row in each element of a vector.
 * No operation mixes a vector's elements, so a row's bits do not depend on the rows beside it.
 * An inverse transform is a forward one with the real and imaginary parts swapped before and after. */
#pragma once

#include "cpu/kernels.h"
#include "cpu/kernels/complex_vectors.h"
#include "runtime/backend/fourier.h"

/* Up to WIDTH rows of real or complex elements. */
typedef struct {
    Grid grid;
    int64_t rows, columns;
    int parts; /* 1 or 2. */
    int swap;  /* 1 if each pair of numbers changes places. */
} RowBlock;

static bool block_has_adjacent_rows(const RowBlock *block)
{
    return !block->grid.table && block->grid.row_step == block->parts * REAL_BYTES;
}

static void load_turned(Vector *to, const RowBlock *block)
{
    const Real *rows[WIDTH];
    for (int r = 0; r < WIDTH; r++)
        rows[r] = (const Real *)grid_row(&block->grid, r < block->rows ? r : 0);
    const int swap = block->swap;
    FOR_EACH_VECTOR(block->columns * block->parts, {
        Vector square[WIDTH];
        UNROLLED
        for (int r = 0; r < WIDTH; r++)
            square[r] = vector_load_first(rows[r] + at, part);
        vector_transpose(square);
        UNROLLED
        for (int i = 0; i < WIDTH; i++)
            if (i < part) to[at + (i ^ swap)] = square[i];
    });
}

static void load_block(Vector *to, const RowBlock *block)
{
    if (block->grid.step == block->parts * REAL_BYTES) {
        load_turned(to, block);
        return;
    }
    for (int64_t c = 0; c < block->columns; c++) {
        Real gathered[2 * WIDTH];
        const void *column = grid_at(&block->grid, 0, c);
        if (!block_has_adjacent_rows(block)) {
            for (int r = 0; r < block->rows * block->parts; r++)
                gathered[r] = ((const Real *)grid_at(&block->grid, r >> (block->parts - 1), c))[r & (block->parts - 1)];
            column = gathered;
        }
        if (block->parts == 1) {
            to[c] = vector_load_first(column, block->rows);
        } else {
            Complex elements = complex_load(column, block->rows);
            to[2 * c + block->swap] = elements.re;
            to[2 * c + !block->swap] = elements.im;
        }
    }
}

static void store_turned(const RowBlock *block, const Vector *from, Real scale)
{
    Real *rows[WIDTH];
    const int64_t row_count = block->rows;
    for (int r = 0; r < WIDTH; r++)
        rows[r] = (Real *)grid_row(&block->grid, r < row_count ? r : 0);
    const int swap = block->swap;
    FOR_EACH_VECTOR(block->columns * block->parts, {
        Vector square[WIDTH];
        UNROLLED
        for (int i = 0; i < WIDTH; i++)
            square[i] = i < part ? from[at + (i ^ swap)] * scale : vector_of(0);
        vector_transpose(square);
        UNROLLED
        for (int r = 0; r < WIDTH; r++)
            if (r < row_count) vector_store_first(rows[r] + at, square[r], part);
    });
}

static void store_block(const RowBlock *block, const Vector *from, Real scale)
{
    if (block->grid.step == block->parts * REAL_BYTES) {
        store_turned(block, from, scale);
        return;
    }
    for (int64_t c = 0; c < block->columns; c++) {
        Real gathered[2 * WIDTH];
        void *column = block_has_adjacent_rows(block) ? (void *)grid_at(&block->grid, 0, c) : gathered;
        if (block->parts == 1) {
            vector_store_first(column, from[c ^ block->swap] * scale, block->rows);
        } else {
            Complex elements = {from[2 * c + block->swap] * scale, from[2 * c + !block->swap] * scale};
            complex_store(column, elements, block->rows);
        }
        for (int r = 0; column == gathered && r < block->rows * block->parts; r++)
            ((Real *)grid_at(&block->grid, r >> (block->parts - 1), c))[r & (block->parts - 1)] = gathered[r];
    }
}

SPECIALISED Complex times_root(Complex a, const Real *root)
{
    Vector re = vector_of(root[0]), im = vector_of(root[1]);
    return (Complex){vector_fma(a.re, re, -(a.im * im)), vector_fma(a.re, im, a.im * re)};
}

/* a - i b, and a + i b. */
SPECIALISED void cross_sums(Complex *behind, Complex *ahead, Complex a, Complex b)
{
    *behind = (Complex){a.re + b.im, a.im - b.re};
    *ahead = (Complex){a.re - b.im, a.im + b.re};
}

/* Inputs j and radix - j meet roots that are conjugates, so their sum and difference do half the work. */
SPECIALISED void odd_butterfly(Complex *out, Complex *in, int radix, const Real *roots, int64_t root_step)
{
    out[0] = in[0];
    for (int j = 1; j <= radix / 2; j++) {
        Complex sum = complex_add(in[j], in[radix - j]);
        in[radix - j] = complex_sub(in[radix - j], in[j]);
        in[j] = sum;
        out[0] = complex_add(out[0], sum);
    }
    for (int k = 1; k <= radix / 2; k++) {
        Complex even = in[0], odd = complex_of_real(vector_of(0));
        for (int j = 1, turn = k; j <= radix / 2; j++, turn += turn + k < radix ? k : k - radix) {
            Vector re = vector_of(roots[turn * root_step]), im = vector_of(roots[turn * root_step + 1]);
            even = (Complex){vector_fma(in[j].re, re, even.re), vector_fma(in[j].im, re, even.im)};
            odd = (Complex){vector_fma(in[radix - j].re, im, odd.re), vector_fma(in[radix - j].im, im, odd.im)};
        }
        cross_sums(&out[k], &out[radix - k], even, odd);
    }
}

SPECIALISED void butterfly(Complex *out, Complex *in, int radix, const Real *roots, int64_t root_step)
{
    if (radix == 2) {
        out[0] = complex_add(in[0], in[1]);
        out[1] = complex_sub(in[0], in[1]);
    } else if (radix == 4) {
        Complex evens = complex_add(in[0], in[2]), odds = complex_add(in[1], in[3]);
        out[0] = complex_add(evens, odds);
        out[2] = complex_sub(evens, odds);
        cross_sums(&out[1], &out[3], complex_sub(in[0], in[2]), complex_sub(in[1], in[3]));
    } else {
        odd_butterfly(out, in, radix, roots, root_step);
    }
}

/* Splits each of `stride` interleaved transforms of `length` into `radix` shorter ones. */
typedef struct {
    Complex *to, *from;
    int64_t length, stride;
    const Real *roots;
    int64_t root_step; /* From one root of that length to the next, in numbers. */
} FourierPass;

/* `in` and `out` have room for `radix` elements. */
SPECIALISED void run_pass(FourierPass pass, int radix, Complex *in, Complex *out)
{
    int64_t rest = pass.length / radix;
    for (int64_t p = 0; p < rest; p++) {
        for (int64_t q = 0; q < pass.stride; q++) {
            UNROLLED
            for (int j = 0; j < radix; j++)
                in[j] = pass.from[q + pass.stride * (p + rest * j)];
            butterfly(out, in, radix, pass.roots, rest * pass.root_step);
            UNROLLED
            for (int j = 0; j < radix; j++) {
                pass.to[q + pass.stride * (radix * p + j)] =
                    j > 0 && p > 0 ? times_root(out[j], pass.roots + p * j * pass.root_step) : out[j];
            }
        }
    }
}

/* Arrays this small stay in registers. */
SPECIALISED void run_small_pass(FourierPass pass, int radix)
{
    Complex in[5], out[5];
    run_pass(pass, radix, in, out);
}

static void run_large_pass(FourierPass pass, int radix)
{
    Complex in[FOURIER_MAX_RADIX], out[FOURIER_MAX_RADIX];
    if (radix < 3) __builtin_unreachable();
    run_pass(pass, radix, in, out);
}

/* Takes turns between two buffers, and gives the one that holds the result. */
static Complex *run_passes(FourierPass pass)
{
    while (pass.length > 1) {
        int radix = fourier_radix(pass.length);
        if (radix == 4)
            run_small_pass(pass, 4);
        else if (radix == 2)
            run_small_pass(pass, 2);
        else if (radix == 3)
            run_small_pass(pass, 3);
        else if (radix == 5)
            run_small_pass(pass, 5);
        else
            run_large_pass(pass, radix);
        pass = (FourierPass){pass.from,           pass.to,    pass.length / radix,
                             pass.stride * radix, pass.roots, pass.root_step * radix};
    }
    return pass.from;
}

/* A real row of even length is transformed as `half` complex numbers. This makes twice its spectrum from theirs. */
static void untangle(Complex *z, int64_t half, const Real *roots)
{
    z[half] = complex_of_real(2 * (z[0].re - z[0].im));
    z[0] = complex_of_real(2 * (z[0].re + z[0].im));
    for (int64_t k = 1; 2 * k <= half; k++) {
        Complex a = z[k], b = z[half - k];
        Complex even = {a.re + b.re, a.im - b.im}, odd = times_root((Complex){a.im + b.im, b.re - a.re}, roots + 2 * k);
        z[half - k] = (Complex){even.re - odd.re, odd.im - even.im};
        z[k] = complex_add(even, odd);
    }
}

/* The way back. The parts are swapped, as for any inverse transform. */
static void tangle(Complex *z, int64_t half, const Real *roots)
{
    z[0] = (Complex){z[0].im - z[half].im, z[0].im + z[half].im};
    for (int64_t k = 1; 2 * k <= half; k++) {
        Complex a = z[k], b = z[half - k];
        Complex even = {a.re - b.re, a.im + b.im},
                odd = times_root((Complex){a.im - b.im, -a.re - b.re}, roots + 2 * k);
        z[half - k] = (Complex){odd.re - even.re, even.im - odd.im};
        z[k] = complex_add(even, odd);
    }
}

/* A real row of odd length is transformed as complex numbers. These two work in place. */
static void widen_reals(Vector *numbers, int64_t length)
{
    for (int64_t i = length - 1; i >= 0; i--) {
        numbers[2 * i] = numbers[i];
        numbers[2 * i + 1] = vector_of(0);
    }
}

static void mirror_spectrum(Complex *z, int64_t length)
{
    z[0].re = vector_of(0);
    for (int64_t k = 1; 2 * k < length; k++)
        z[length - k] = (Complex){-z[k].re, z[k].im};
}

static void transform_block(const FourierRows *rows, const RowBlock *out, const RowBlock *in)
{
    int64_t length = rows->length;
    bool is_halved = length % 2 == 0 && in->parts != out->parts;
    Complex *z = rows->scratch;
    FourierPass pass = {.from = z, .length = is_halved ? length / 2 : length, .stride = 1, .roots = rows->roots};
    pass.to = z + pass.length + 1;
    pass.root_step = is_halved ? 4 : 2;
    load_block((Vector *)z, in);
    if (in->parts == 1 && !is_halved) widen_reals((Vector *)z, length);
    if (out->parts == 1 && !is_halved) mirror_spectrum(z, length);
    if (out->parts == 1 && is_halved) tangle(z, pass.length, pass.roots);
    z = run_passes(pass);
    Real scale = (Real)rows->scale;
    if (in->parts == 1 && is_halved) {
        untangle(z, pass.length, pass.roots);
        scale /= 2;
    }
    for (int64_t i = 0; out->parts == 1 && !is_halved && i < length; i++)
        ((Vector *)z)[i] = z[i].im;
    store_block(out, (Vector *)z, scale);
}

static void fourier(const FourierRows *rows)
{
    bool is_inverse = rows->kind >= FOURIER_INVERSE;
    RowBlock in = {.columns = rows->length, .parts = 2, .swap = is_inverse}, out = in;
    if (rows->kind == FOURIER_OF_REALS) {
        in.parts = 1;
        out.columns = rows->length / 2 + 1;
    } else if (rows->kind == FOURIER_TO_REALS) {
        out.parts = 1;
        out.swap = rows->length % 2 == 0;
        in.columns = rows->length / 2 + 1;
    }
    for (int64_t row = 0; row < rows->count; row += WIDTH) {
        in.grid = grid_from(&rows->in, row, 0);
        out.grid = grid_from(&rows->out, row, 0);
        in.rows = out.rows = rows->count - row < WIDTH ? rows->count - row : WIDTH;
        transform_block(rows, &out, &in);
    }
}
