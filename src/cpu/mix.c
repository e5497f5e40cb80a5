/* Weighted sums of looked-up elements. Every path adds the rounded products in the order of the taps. */
#include "cpu/entries.h"
#include "cpu/matrix.h"

#include <string.h>

enum { OUT, SOURCE, INDEX, WEIGHTS };
enum { SLOT_PLACES, SLOT_WEIGHTS };
enum { COLUMNS_AT_ONCE = 1024 };

/* An operand's last dimension at a position of the plane. */
static Matrix taps_at(const Plane *plane, int operand, int64_t row, int64_t column)
{
    Matrix taps = plane_vector(plane, operand, row);
    taps.data += column * plane->grids[operand].step;
    return taps;
}

static void note_outside(const Plane *plane, int64_t row, int64_t index, int64_t size)
{
    if (!*(const bool *)plane->context) plane_fault(plane, row, (Fault){FAULT_INDEX, 0, index, size});
}

/* For `columns` positions that have the same taps, and adjacent elements. */
static bool blend_at(const Plane *plane, Worker *worker, int64_t row, int64_t column, int64_t columns)
{
    Matrix source = taps_at(plane, SOURCE, row, column), indices = taps_at(plane, INDEX, row, column);
    Matrix given = taps_at(plane, WEIGHTS, row, column);
    Matrix weights = stage_input(worker, SLOT_WEIGHTS, &given, given.dtype);
    const char **rows = worker_scratch(worker, SLOT_PLACES, indices.columns, sizeof *rows);
    if (!weights.data || !rows) return false;
    for (int64_t t = 0; t < indices.columns; t++) {
        int64_t index = *(const int64_t *)(indices.data + t * indices.step);
        rows[t] = index >= 0 && index < source.columns ? source.data + index * source.step : NULL;
        if (!rows[t]) note_outside(plane, row, index, source.columns);
    }
    real_kernels(worker->kernels, source.dtype)
        ->blend_rows(grid_at(&plane->grids[OUT], row, column), rows, weights.data, indices.columns, columns);
    return true;
}

static bool list_taps(const Plane *plane, Worker *worker, int64_t row, int64_t column, Taps *taps)
{
    Matrix source = plane_vector(plane, SOURCE, row), indices = taps_at(plane, INDEX, row, column);
    Matrix given = taps_at(plane, WEIGHTS, row, column);
    taps->count = indices.columns;
    taps->pitch = round_up(taps->columns, TAP_PADDING);
    int32_t *places = worker_scratch(worker, SLOT_PLACES, taps->count, taps->pitch * sizeof *places);
    Matrix weights = matrix_scratch(worker, SLOT_WEIGHTS, given.dtype, taps->count, taps->pitch);
    if (!places || !weights.data) return false;
    int64_t stride = source.step / weights.step, index_step = plane->grids[INDEX].step;
    for (int64_t t = 0; t < taps->count; t++) {
        const char *first = indices.data + t * indices.step;
        for (int64_t c = 0; c < taps->columns; c++) {
            int64_t index = *(const int64_t *)(first + c * index_step);
            bool is_inside = (uint64_t)index < (uint64_t)source.columns;
            places[t * taps->pitch + c] = is_inside ? (int32_t)(index * stride) : -1;
            if (!is_inside) note_outside(plane, row, index, source.columns);
        }
    }
    /* What lies beyond the columns is multiplied too, and a stray subnormal number there would be slow. */
    for (int64_t t = 0; t < taps->count; t++)
        memset(matrix_row(&weights, t) + taps->columns * weights.step, 0, (taps->pitch - taps->columns) * weights.step);
    weights.columns = taps->columns;
    Matrix from = {given.dtype, given.data, taps->count, taps->columns, given.step, plane->grids[WEIGHTS].step};
    matrix_copy(worker->kernels, &weights, &from);
    taps->places = places;
    taps->weights = weights.data;
    return true;
}

/* For `rows` rows that have the same taps, each of which reads one vector of the source. */
static bool mix_along(const Plane *plane, Worker *worker, int64_t row, int64_t rows)
{
    const RealKernels *real = real_kernels(worker->kernels, plane->launch->operands->dtype);
    for (int64_t column = 0; column < plane->columns; column += COLUMNS_AT_ONCE) {
        Taps taps = {.columns = min_i64(plane->columns - column, COLUMNS_AT_ONCE)};
        if (!list_taps(plane, worker, row, column, &taps)) return false;
        Grid out = grid_from(&plane->grids[OUT], row, column), in = grid_from(&plane->grids[SOURCE], row, 0);
        real->mix_columns(&out, &in, rows, &taps);
    }
    return true;
}

static bool is_same_in_all_rows(const Grid *grid)
{
    return grid->row_step == 0 && !grid->table;
}

static bool mix_plane(const Plane *plane, Worker *worker)
{
    const Grid *grids = plane->grids;
    Matrix source = plane_vector(plane, SOURCE, 0);
    int64_t size = (int64_t)dtype_size(source.dtype);
    bool is_dense = grids[OUT].step == size;
    if (is_dense && grids[SOURCE].step == 0 && source.columns > 0 && source.columns * source.step / size < INT32_MAX) {
        /* A fault is noted for one row, so those must be of one lane. */
        bool may_join = *(const bool *)plane->context || !plane->rows_are_lanes;
        bool is_joined = may_join && is_same_in_all_rows(&grids[INDEX]) && is_same_in_all_rows(&grids[WEIGHTS]);
        int64_t together = is_joined ? plane->rows : 1;
        for (int64_t r = 0; r < plane->rows; r += together) {
            if (!mix_along(plane, worker, r, together)) return false;
        }
        return true;
    }
    bool has_rows = is_dense && grids[SOURCE].step == size && grids[INDEX].step == 0 && grids[WEIGHTS].step == 0;
    int64_t together = has_rows ? plane->columns : 1;
    for (int64_t r = 0; r < plane->rows; r++) {
        for (int64_t c = 0; c < plane->columns; c += together) {
            if (!blend_at(plane, worker, r, c, together)) return false;
        }
    }
    return true;
}

bool cpu_mix(Backend *self, const Launch *launch, bool pads, Error *err)
{
    Walk walk = {.visit = mix_plane, .context = &pads, .rank = launch->operands->rank, .tracks_lanes = !pads};
    walk.cost = 2;
    return walk_launch(self, launch, &walk, err);
}
