/* Stable sorting, and selection of the first few. */
#include "base/radix.h"
#include "cpu/entries.h"
#include "cpu/matrix.h"

#include <math.h>
#include <string.h>

enum { SLOT_ELEMENTS, SLOT_ENTRIES };
enum { INSERTION_RUN = 8, MAX_SELECTED = 256, MIN_RADIX_SORTED = 100 };

static uint64_t real_key(double value)
{
    const uint64_t sign = (uint64_t)1 << 63;
    if (isnan(value)) return UINT64_MAX;
    if (value == 0) return sign;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

/* It has only 32 bits, which halves the passes of a radix sort. */
static uint32_t float_key(float value)
{
    const uint32_t sign = (uint32_t)1 << 31;
    if (isnan(value)) return UINT32_MAX;
    if (value == 0) return sign;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (sign | -(bits >> 31));
}

/* Keys ascend in the wanted order, whatever the dtype and direction. */
static inline Ranked entry_at(const Matrix *row, int64_t index, bool descending)
{
    uint64_t key;
    if (row->dtype == DTYPE_INT64)
        key = ((const uint64_t *)row->data)[index] ^ (uint64_t)1 << 63;
    else if (row->dtype == DTYPE_FLOAT32)
        key = float_key(((const float *)row->data)[index]);
    else
        key = real_key(((const double *)row->data)[index]);
    return (Ranked){.key = descending ? ~key : key, .index = index};
}

/* Makes `count` sorted entries into one more. */
static void insert(Ranked *sorted, int64_t count, Ranked entry)
{
    for (; count > 0 && sorted[count - 1].key > entry.key; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = entry;
}

static void merge(Ranked *out, const Ranked *in, int64_t middle, int64_t end)
{
    int64_t left = 0, right = middle;
    while (left < middle && right < end) {
        bool from_right = in[right].key < in[left].key;
        *out++ = in[from_right ? right : left];
        right += from_right;
        left += !from_right;
    }
    memcpy(out, in + left, (middle - left) * sizeof *out);
    memcpy(out + (middle - left), in + right, (end - right) * sizeof *out);
}

/* For both sorts, `entries` has room for twice the row. They return the half that ends up sorted. */
static const Ranked *sort_long_row(Ranked *entries, const Matrix *row, bool descending)
{
    for (int64_t i = 0; i < row->columns; i++)
        entries[i] = entry_at(row, i, descending);
    return radix_sort(entries, row->columns);
}

static const Ranked *merge_sort(Ranked *entries, const Matrix *row, bool descending)
{
    int64_t count = row->columns;
    Ranked *spare = entries + count;
    for (int64_t i = 0; i < count; i++)
        insert(entries + i - i % INSERTION_RUN, i % INSERTION_RUN, entry_at(row, i, descending));
    for (int64_t run = INSERTION_RUN; run < count; run *= 2) {
        for (int64_t at = 0; at < count; at += 2 * run)
            merge(spare + at, entries + at, min_i64(run, count - at), min_i64(2 * run, count - at));
        Ranked *merged = spare;
        spare = entries;
        entries = merged;
    }
    return entries;
}

/* Few elements beat the last of the best so far, so a vector loop skips to the next that may. */
static const Ranked *select_first(const KernelSet *kernels, Ranked *best, int64_t wanted, const Matrix *row,
                                  bool descending)
{
    const RealKernels *real = real_kernels(kernels, row->dtype);
    for (int64_t i = 0; i < wanted; i++)
        insert(best, i, entry_at(row, i, descending));
    for (int64_t i = wanted; i < row->columns; i++) {
        const Ranked *last = &best[wanted - 1];
        if (row->dtype != DTYPE_INT64)
            i = real->find_beyond(row->data, i, row->columns, row->data + last->index * row->step, descending);
        if (i == row->columns) break;
        Ranked entry = entry_at(row, i, descending);
        if (entry.key < last->key) insert(best, wanted - 1, entry);
    }
    return best;
}

static void copy_element(char *to, const char *from, size_t size)
{
    if (size == sizeof(float))
        memcpy(to, from, sizeof(float)); /* A move, not a call. */
    else
        memcpy(to, from, size);
}

static bool sort_row(Worker *worker, const Matrix *values, const Matrix *indices, const Matrix *in, bool descending)
{
    int64_t wanted = values->columns;
    bool selects = wanted <= MAX_SELECTED && wanted <= in->columns / 4 && wanted * wanted <= 4 * in->columns;
    Matrix row = stage_input(worker, SLOT_ELEMENTS, in, working_dtype(in->dtype));
    Ranked *entries = worker_scratch(worker, SLOT_ENTRIES, selects ? wanted : in->columns, 2 * sizeof *entries);
    if (!row.data || !entries) return false;
    const Ranked *sorted;
    if (selects)
        sorted = select_first(worker->kernels, entries, wanted, &row, descending);
    else if (row.columns >= MIN_RADIX_SORTED)
        sorted = sort_long_row(entries, &row, descending);
    else
        sorted = merge_sort(entries, &row, descending);
    size_t size = dtype_size(in->dtype);
    for (int64_t i = 0; i < wanted; i++) {
        copy_element(values->data + i * values->step, in->data + sorted[i].index * in->step, size);
        *(int64_t *)(indices->data + i * indices->step) = sorted[i].index;
    }
    return true;
}

static bool sort_plane(const Plane *plane, Worker *worker)
{
    for (int64_t r = 0; r < plane->rows; r++) {
        Matrix values = plane_vector(plane, 0, r), indices = plane_vector(plane, 1, r), in = plane_vector(plane, 2, r);
        if (!sort_row(worker, &values, &indices, &in, *(const bool *)plane->context)) return false;
    }
    return true;
}

bool cpu_sort(Backend *self, const Launch *launch, bool descending, Error *err)
{
    Walk walk = {
        .visit = sort_plane, .context = &descending, .rank = launch->operands->rank - 1, .one_column = true, .cost = 8};
    return walk_launch(self, launch, &walk, err);
}
