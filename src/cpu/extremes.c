/* The extremes along one dimension, with their indices. */
#include "cpu/extremes.h"

#include <string.h>

#include "cpu/entries.h"

enum { VALUES, INDICES, IN, ADDEND };

static int64_t find_integer(const int64_t *values, int64_t count, bool greatest)
{
    int64_t best = 0;
    for (int64_t i = 1; i < count; i++)
        if (greatest ? values[i] > values[best] : values[i] < values[best]) best = i;
    return best;
}

static Matrix line_at(const Plane *plane, int operand, int64_t row, int64_t column)
{
    Matrix line = plane_vector(plane, operand, row);
    line.data += column * plane->grids[operand].step;
    return line;
}

static bool find_at(const Plane *plane, Worker *worker, int64_t row, int64_t column, bool greatest)
{
    Matrix line = line_at(plane, IN, row, column);
    Matrix staged = stage_input(worker, IN, &line, working_dtype(line.dtype));
    if (!staged.data) return false;
    int64_t *index = (int64_t *)grid_at(&plane->grids[INDICES], row, column);
    if (dtype_is_float(line.dtype))
        *index = real_kernels(worker->kernels, line.dtype)->find_in_row(staged.data, line.columns, greatest);
    else
        *index = find_integer((const int64_t *)staged.data, line.columns, greatest);
    memcpy(grid_at(&plane->grids[VALUES], row, column), line.data + *index * line.step, dtype_size(line.dtype));
    return true;
}

static bool is_adjacent(const Plane *plane, int operand)
{
    return plane->grids[operand].step == (int64_t)dtype_size(plane->launch->operands[operand].dtype);
}

bool find_across(const Plane *plane, Worker *worker, bool greatest)
{
    bool adds = plane->launch->operand_count > ADDEND;
    int wide = adds && plane->grids[IN].step == 0 ? ADDEND : IN, narrow = IN + ADDEND - wide;
    Matrix line = plane_vector(plane, wide, 0);
    if (working_dtype(line.dtype) != line.dtype || !dtype_is_float(line.dtype) || line.columns >= INT32_MAX)
        return false;
    if (!is_adjacent(plane, VALUES) || !is_adjacent(plane, INDICES) || !is_adjacent(plane, wide)) return false;
    if (adds && plane->grids[narrow].step != 0) return false;
    Columns in = {.step = line.step, .columns = plane->columns, .length = (int32_t)line.columns};
    if (adds) in.addend_step = plane_vector(plane, narrow, 0).step;
    const RealKernels *real = real_kernels(worker->kernels, line.dtype);
    const Grid *grids = plane->grids;
    int64_t r = 0;
    if (adds && !grids[wide].table && grids[wide].row_step == 0 && in.addend_step == grids[wide].step) {
        in.data = grid_row(&grids[wide], 0);
        r = real->find_in_sums(&grids[VALUES], &grids[INDICES], &in, &grids[narrow], plane->rows, greatest);
    }
    for (; r < plane->rows; r++) {
        in.data = grid_row(&plane->grids[wide], r);
        if (adds) in.addends = grid_row(&plane->grids[narrow], r);
        real->find_in_columns(grid_row(&plane->grids[VALUES], r), (int64_t *)grid_row(&plane->grids[INDICES], r), &in,
                              greatest);
    }
    return true;
}

static bool find_in_plane(const Plane *plane, Worker *worker)
{
    bool greatest = *(const Combine *)plane->context == COMBINE_MAX;
    if (find_across(plane, worker, greatest)) return true;
    for (int64_t r = 0; r < plane->rows; r++) {
        for (int64_t c = 0; c < plane->columns; c++) {
            if (!find_at(plane, worker, r, c, greatest)) return false;
        }
    }
    return true;
}

bool cpu_reduce_index(Backend *self, const Launch *launch, Combine combine, Error *err)
{
    const Operand *leader = &launch->operands[IN];
    Walk walk = {.visit = find_in_plane, .context = &combine, .rank = launch->operands->rank, .leader = leader};
    return walk_launch(self, launch, &walk, err);
}
