/* searches.h: where the extremes of rows and columns are. */
#pragma once

#include "cpu/kernels/folds.h"

/* Which of the `part` elements at `in` are NaN or equal to `wanted`. */
SPECIALISED unsigned matches(const Real *in, int64_t part, Vector wanted)
{
    Vector next = vector_load_first(in, part);
    return (vector_bitmap(next == wanted) | vector_unordered(next, next)) & ((1U << part) - 1);
}

static int64_t find_in_row(const void *in, int64_t count, bool greatest)
{
    Vector extreme = vector_of(greatest ? fold_row(FOLD_MAX, in, count) : fold_row(FOLD_MIN, in, count));
    FOR_EACH_VECTOR(count, {
        unsigned found = matches((const Real *)in + at, part, extreme);
        if (found) return at + __builtin_ctz(found);
    });
    return 0;
}

static int64_t find_beyond(const void *in, int64_t start, int64_t count, const void *bound, bool above)
{
    Vector limit = vector_of(*(const Real *)bound);
    FOR_EACH_VECTOR(count - start, {
        Vector next = vector_load_first((const Real *)in + start + at, part);
        unsigned within = above ? vector_bitmap(next <= limit) : vector_bitmap(next >= limit);
        unsigned found = ~within & ((1U << part) - 1);
        if (found) return start + at + __builtin_ctz(found);
    });
    return count;
}

enum { STRIP_VECTORS = VECTOR_BYTES == 64 ? 2 : 4 };

/* The extreme of each of a vector of columns so far, and the bits of its index. */
typedef struct {
    Vector value, index;
} Leaders;

SPECIALISED Leaders challenge(Leaders best, Vector next, Bits index, bool greatest)
{
    if (greatest)
        return (Leaders){vector_greater(next, best.value),
                         vector_if_greater(next, best.value, (Vector)index, best.index)};
    return (Leaders){vector_lesser(next, best.value), vector_if_greater(best.value, next, (Vector)index, best.index)};
}

SPECIALISED void store_leaders(Real *values, int64_t *indices, Leaders best, int64_t part)
{
    vector_store_first(values, best.value, part);
#if VECTOR_BYTES == 64 && REAL_BYTES == 4
    /* The compiler would take the wider vector through the stack. */
    unsigned mask = (1U << part) - 1;
    __m512i index = (__m512i)best.index;
    _mm512_mask_storeu_epi64(indices, mask, _mm512_cvtepi32_epi64(_mm512_castsi512_si256(index)));
    _mm512_mask_storeu_epi64(indices + 8, mask >> 8, _mm512_cvtepi32_epi64(_mm512_extracti32x8_epi32(index, 1)));
#else
    typedef int64_t Indices __attribute__((vector_size(WIDTH * sizeof(int64_t))));
    Indices wide = __builtin_convertvector((Bits)best.index, Indices);
    memcpy(indices, &wide, part * sizeof *indices);
#endif
}

static void prefer_first_nans(Real *values, int64_t *indices, const Columns *in, int64_t start, int64_t end)
{
    for (int32_t i = in->length - 1; i >= 0; i--) {
        const Real *row = (const Real *)(in->data + i * in->step);
        for (int64_t c = start; c < end; c++) {
            Real element = in->addends ? row[c] + *(const Real *)(in->addends + i * in->addend_step) : row[c];
            if (!isnan(element)) continue;
            values[c] = element;
            indices[c] = i;
        }
    }
}

/* Several vectors of columns at once hide the latency of each comparison. The last has `part` elements. */
SPECIALISED void find_in_strip(Real *values, int64_t *indices, const Columns *in, int64_t start, int vectors,
                               int64_t part, bool greatest, bool adds)
{
    Leaders best[STRIP_VECTORS];
    UNROLLED
    for (int v = 0; v < vectors; v++)
        best[v] = (Leaders){.value = fold_identity(greatest ? FOLD_MAX : FOLD_MIN)};
    const char *row = in->data + start * REAL_BYTES, *addend = in->addends;
    int64_t step = in->step, addend_step = in->addend_step;
    Bits index = {0};
    Vector total = {0}; /* It is NaN if any element is, and seldom otherwise. */
    for (int32_t left = in->length; left > 0; left--, index += 1, row += step) {
        Vector row_total = {0};
        UNROLLED
        for (int v = 0; v < vectors; v++) {
            Vector next = vector_load_first(row + v * VECTOR_BYTES, v < vectors - 1 ? WIDTH : part);
            if (adds) next += vector_of(*(const Real *)addend);
            row_total = v == 0 ? next : row_total + next;
            best[v] = challenge(best[v], next, index, greatest);
        }
        total += row_total;
        if (adds) addend += addend_step;
    }
    UNROLLED
    for (int v = 0; v < vectors; v++)
        store_leaders(values + start + v * WIDTH, indices + start + v * WIDTH, best[v], v < vectors - 1 ? WIDTH : part);
    if (vector_unordered(total, total))
        prefer_first_nans(values, indices, in, start, start + (vectors - 1) * WIDTH + part);
}

SPECIALISED void find_in_strips(Real *values, int64_t *indices, const Columns *in, bool greatest, bool adds)
{
    int64_t at = 0;
    for (; at + STRIP_VECTORS * WIDTH <= in->columns; at += STRIP_VECTORS * WIDTH)
        find_in_strip(values, indices, in, at, STRIP_VECTORS, WIDTH, greatest, adds);
    for (; at < in->columns; at += WIDTH)
        find_in_strip(values, indices, in, at, 1, min_i64(in->columns - at, WIDTH), greatest, adds);
}

static void find_in_columns(void *values, int64_t *indices, const Columns *in, bool greatest)
{
    if (greatest && in->addends)
        find_in_strips(values, indices, in, true, true);
    else if (greatest)
        find_in_strips(values, indices, in, true, false);
    else if (in->addends)
        find_in_strips(values, indices, in, false, true);
    else
        find_in_strips(values, indices, in, false, false);
}

enum { SUM_ROWS = VECTOR_BYTES == 64 ? 4 : 2, SUM_VECTORS = 2 };

/* A sum is NaN only if a term is, or if opposite infinities meet. The one that rules a choice out may stay. */
SPECIALISED bool is_tame(const void *terms, int64_t count, bool greatest)
{
    Bits tame = ~(Bits){0};
    FOR_EACH_VECTOR(count, {
        Vector next = vector_load_first((const Real *)terms + at, part);
        tame &= greatest ? next < INFINITY : next > -INFINITY;
    });
    return vector_all(tame);
}

typedef struct {
    Real *values[SUM_ROWS];
    int64_t *indices[SUM_ROWS];
    const Real *addends[SUM_ROWS];
} SumRows;

SPECIALISED void find_in_sum_strip(const SumRows *rows, const Columns *in, int64_t start, int vectors, int64_t part,
                                   bool greatest)
{
    Leaders best[SUM_ROWS * SUM_VECTORS];
    UNROLLED
    for (int i = 0; i < SUM_ROWS * vectors; i++)
        best[i] = (Leaders){.value = fold_identity(greatest ? FOLD_MAX : FOLD_MIN)};
    const char *terms = in->data + start * REAL_BYTES;
    Bits index = {0};
    for (int64_t k = 0; k < in->length; k++, index += 1, terms += in->step) {
        UNROLLED
        for (int i = 0; i < SUM_ROWS * vectors; i++) {
            int v = i % vectors;
            Vector next = vector_load_first(terms + v * VECTOR_BYTES, v < vectors - 1 ? WIDTH : part);
            best[i] = challenge(best[i], next + vector_of(rows->addends[i / vectors][k]), index, greatest);
        }
    }
    UNROLLED
    for (int i = 0; i < SUM_ROWS * vectors; i++) {
        int64_t r = i / vectors, v = i % vectors, at = start + v * WIDTH;
        store_leaders(rows->values[r] + at, rows->indices[r] + at, best[i], v < vectors - 1 ? WIDTH : part);
    }
}

SPECIALISED int64_t find_in_sum_rows(const Grid *values, const Grid *indices, Columns in, const Grid *addends,
                                     int64_t count, bool greatest)
{
    for (int64_t k = 0; k < in.length; k++) {
        if (count < SUM_ROWS || !is_tame(in.data + k * in.step, in.columns, greatest)) return 0;
    }
    int64_t done = 0;
    for (; done + SUM_ROWS <= count; done += SUM_ROWS) {
        SumRows rows;
        UNROLLED
        for (int r = 0; r < SUM_ROWS; r++) {
            rows.values[r] = (Real *)grid_row(values, done + r);
            rows.indices[r] = (int64_t *)grid_row(indices, done + r);
            rows.addends[r] = (const Real *)grid_row(addends, done + r);
            if (!is_tame(rows.addends[r], in.length, greatest)) return done;
        }
        int64_t at = 0;
        for (; at + SUM_VECTORS * WIDTH <= in.columns; at += SUM_VECTORS * WIDTH)
            find_in_sum_strip(&rows, &in, at, SUM_VECTORS, WIDTH, greatest);
        for (; at < in.columns; at += WIDTH)
            find_in_sum_strip(&rows, &in, at, 1, min_i64(in.columns - at, WIDTH), greatest);
    }
    return done;
}

static int64_t find_in_sums(const Grid *values, const Grid *indices, const Columns *in, const Grid *addends,
                            int64_t rows, bool greatest)
{
    if (greatest) return find_in_sum_rows(values, indices, *in, addends, rows, true);
    return find_in_sum_rows(values, indices, *in, addends, rows, false);
}
