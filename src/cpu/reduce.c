/* Reductions. Floats are combined in row-major order of the reduced dimensions, as kernels/folds.h lays out, so the
 * result does not depend on strides. */
#include "cpu/entries.h"
#include "cpu/matrix.h"
#include "runtime/backend/formulas.h"
#include "runtime/tensor/layout.h"

enum { INTEGER_CHUNK = 256 };

/* The reduced dimensions, merged where possible. There is at least one. */
typedef struct {
    DType dtype;
    int rank;
    int64_t count;
    int64_t sizes[MAX_RANK], steps[MAX_RANK];
} Box;

static void find_box(Box *box, const Plane *plane)
{
    const Operand *in = &plane->launch->operands[1];
    const int64_t *sizes = operand_sizes(in, plane->lane), *strides = operand_strides(in, plane->lane);
    int64_t size = (int64_t)dtype_size(in->dtype);
    box->dtype = in->dtype;
    box->rank = 0;
    box->count = 1;
    for (int d = plane->launch->operands[0].rank; d < in->rank; d++) {
        if (sizes[d] == 1) continue;
        box->count = int_mul(box->count, sizes[d]);
        int64_t step = int_mul(strides[d], size);
        if (box->rank == 0 || box->steps[box->rank - 1] != int_mul(step, sizes[d])) box->sizes[box->rank++] = 1;
        box->sizes[box->rank - 1] = int_mul(box->sizes[box->rank - 1], sizes[d]);
        box->steps[box->rank - 1] = step;
    }
    if (box->count > 1) return;
    box->rank = 1;
    box->sizes[0] = box->count;
    box->steps[0] = size;
}

/* Copies the elements from dimension `dim` inwards to `out`, densely, and returns where they end. */
static char *flatten_box(const KernelSet *kernels, char *out, const Box *box, int dim, char *in)
{
    int last = box->rank - 1;
    if (dim < last - 1) {
        for (int64_t i = 0; i < box->sizes[dim]; i++)
            out = flatten_box(kernels, out, box, dim + 1, in + i * box->steps[dim]);
        return out;
    }
    int64_t rows = dim < last ? box->sizes[dim] : 1;
    Matrix from = {box->dtype, in, rows, box->sizes[last], box->steps[dim], box->steps[last]};
    Matrix to = matrix_dense(working_dtype(box->dtype), out, rows, from.columns);
    matrix_copy(kernels, &to, &from);
    return matrix_row(&to, rows);
}

static bool reduce_staged(Worker *worker, char *out, const Box *box, char *in, Combine combine)
{
    DType working = working_dtype(box->dtype);
    char *elements = worker_scratch(worker, 0, box->count, dtype_size(working));
    if (!elements) return false;
    flatten_box(worker->kernels, elements, box, 0, in);
    _Alignas(double) char result[sizeof(double)];
    Grid to = {.data = result}, from = {.data = elements};
    real_kernels(worker->kernels, working)->reduce_rows(&to, &from, 1, box->count, combine);
    convert_elements(worker->kernels, box->dtype, out, working, result, 1);
    return true;
}

static int64_t fold_integers(const KernelSet *kernels, int64_t folded, const Box *box, int dim, char *in,
                             Combine combine)
{
    if (dim < box->rank - 1) {
        for (int64_t i = 0; i < box->sizes[dim]; i++)
            folded = fold_integers(kernels, folded, box, dim + 1, in + i * box->steps[dim], combine);
        return folded;
    }
    if (box->dtype == DTYPE_INT64 && box->steps[dim] == sizeof(int64_t))
        return kernels->fold_integers(folded, (const int64_t *)in, box->sizes[dim], combine);
    for (int64_t at = 0; at < box->sizes[dim]; at += INTEGER_CHUNK) {
        int64_t values[INTEGER_CHUNK], count = min_i64(box->sizes[dim] - at, INTEGER_CHUNK);
        Matrix from = {box->dtype, in + at * box->steps[dim], 1, count, 0, box->steps[dim]};
        Matrix to = matrix_dense(DTYPE_INT64, values, 1, count);
        matrix_copy(kernels, &to, &from);
        folded = kernels->fold_integers(folded, values, count, combine);
    }
    return folded;
}

static void reduce_integers(const KernelSet *kernels, char *out, const Box *box, char *in, Combine combine)
{
    int64_t result = combine == COMBINE_PRODUCT;
    if (combine == COMBINE_MAX) result = INT64_MIN;
    if (combine == COMBINE_MIN) result = INT64_MAX;
    result = fold_integers(kernels, result, box, 0, in, combine);
    convert_elements(kernels, box->dtype, out, DTYPE_INT64, &result, 1);
}

/* One row of a plane, as a list of positions. */
static Grid row_as_column(const Grid *grid, int64_t row)
{
    return (Grid){.data = grid_row(grid, row), .row_step = grid->step};
}

static void reduce_adjacent(const RealKernels *real, const Plane *plane, int64_t count, Combine combine)
{
    if (plane->columns == 1) {
        real->reduce_rows(&plane->grids[0], &plane->grids[1], plane->rows, count, combine);
        return;
    }
    for (int64_t r = 0; r < plane->rows; r++) {
        Grid out = row_as_column(&plane->grids[0], r), in = row_as_column(&plane->grids[1], r);
        real->reduce_rows(&out, &in, plane->columns, count, combine);
    }
}

/* Whether a vector can span neighbouring positions in every operand. */
static bool has_adjacent_columns(const Plane *plane)
{
    for (int i = 0; i < plane->launch->operand_count; i++)
        if (plane->grids[i].step != (int64_t)dtype_size(plane->launch->operands[i].dtype)) return false;
    return true;
}

static bool is_native_float(DType dtype)
{
    return dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64;
}

static bool reduce_plane(const Plane *plane, Worker *worker)
{
    Combine combine = *(const Combine *)plane->context;
    const Grid *out = &plane->grids[0], *in = &plane->grids[1];
    Box box;
    find_box(&box, plane);
    const RealKernels *real = real_kernels(worker->kernels, box.dtype);
    bool in_place = box.rank == 1 && is_native_float(box.dtype);
    if (in_place && has_adjacent_columns(plane)) {
        for (int64_t r = 0; r < plane->rows; r++)
            real->reduce_columns(grid_row(out, r), grid_row(in, r), plane->columns, box.steps[0], box.count, combine);
        return true;
    }
    if (in_place && box.steps[0] == (int64_t)dtype_size(box.dtype)) {
        reduce_adjacent(real, plane, box.count, combine);
        return true;
    }
    for (int64_t r = 0; r < plane->rows; r++) {
        for (int64_t c = 0; c < plane->columns; c++) {
            if (!dtype_is_float(box.dtype))
                reduce_integers(worker->kernels, grid_at(out, r, c), &box, grid_at(in, r, c), combine);
            else if (!reduce_staged(worker, grid_at(out, r, c), &box, grid_at(in, r, c), combine))
                return false;
        }
    }
    return true;
}

bool cpu_reduce(Backend *self, const Launch *launch, Combine combine, Error *err)
{
    const Operand *out = &launch->operands[0], *in = &launch->operands[1];
    Walk walk = {.visit = reduce_plane, .context = &combine, .rank = out->rank, .leader = in};
    return walk_launch(self, launch, &walk, err);
}
