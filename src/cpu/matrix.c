#include "cpu/matrix.h"

#include <string.h>

enum { CHUNK = 256, MIN_TRANSPOSED_SIDE = 4 };

typedef struct {
    _Alignas(MAX_VECTOR_BYTES) char bytes[CHUNK * 2 * sizeof(double)];
} Chunk;

/* For two dtypes that have no direct conversion. */
static DType dtype_between(DType to, DType from)
{
    if (dtype_is_complex(from)) return dtype_of_parts(from);
    if (dtype_is_complex(to) && (working_dtype(from) == from || from == DTYPE_UINT64)) return dtype_of_parts(to);
    return working_dtype(from) != from && from != DTYPE_UINT64 ? working_dtype(from) : working_dtype(to);
}

void convert_elements(const KernelSet *kernels, DType to, void *out, DType from, const void *in, int64_t count)
{
    if (to == from) {
        memcpy(out, in, count * dtype_size(to));
    } else if (kernels->conversions[to][from]) {
        kernels->conversions[to][from](out, in, count);
    } else {
        DType between = dtype_between(to, from);
        for (int64_t at = 0; at < count; at += CHUNK) {
            Chunk chunk;
            int64_t part = min_i64(count - at, CHUNK);
            kernels->conversions[between][from](chunk.bytes, (const char *)in + at * dtype_size(from), part);
            convert_elements(kernels, to, (char *)out + at * dtype_size(to), between, chunk.bytes, part);
        }
    }
}

void grid_copy(const KernelSet *kernels, const Grid *to, const Grid *from, int64_t rows, int64_t columns, int64_t size)
{
    bool may_transpose =
        (size == 4 || size == 8) && !from->table && !to->table && min_i64(rows, columns) >= MIN_TRANSPOSED_SIDE;
    const RealKernels *real = size == 4 ? kernels->float32 : kernels->float64;
    if (may_transpose && from->step > size && from->row_step == size && to->step == size) {
        real->transpose(grid_row(to, 0), to->row_step, grid_row(from, 0), from->step, rows, columns);
    } else if (may_transpose && to->step > size && to->row_step == size && from->step == size) {
        int64_t turned_rows = columns, turned_columns = rows;
        real->transpose(grid_row(to, 0), to->step, grid_row(from, 0), from->row_step, turned_rows, turned_columns);
    } else {
        kernels->move(to, from, rows, columns, size);
    }
}

static Grid grid_of(const Matrix *matrix)
{
    return (Grid){.data = matrix->data, .row_step = matrix->row_step, .step = matrix->step};
}

/* At most a chunk of one row. */
static void convert_strided(const KernelSet *kernels, const Matrix *to, const Matrix *from)
{
    Chunk read, converted;
    Matrix source = *from, target = *to;
    if (!matrix_is_ready(from, from->dtype)) {
        source = matrix_dense(from->dtype, read.bytes, 1, from->columns);
        matrix_copy(kernels, &source, from);
    }
    if (!matrix_is_ready(to, to->dtype)) target = matrix_dense(to->dtype, converted.bytes, 1, to->columns);
    convert_elements(kernels, to->dtype, target.data, from->dtype, source.data, to->columns);
    if (target.data != to->data) matrix_copy(kernels, to, &target);
}

/* Between float32 and float64. For strided elements this beats staging them for a vector loop. */
static void convert_by_element(const Matrix *to, const Matrix *from)
{
    Matrix target = *to, source = *from;
    for (int64_t r = 0; r < target.rows; r++) {
        char *out = matrix_row(&target, r);
        const char *in = matrix_row(&source, r);
        for (int64_t c = 0; target.dtype == DTYPE_FLOAT64 && c < target.columns; c++)
            *(double *)(out + c * target.step) = *(const float *)(in + c * source.step);
        for (int64_t c = 0; target.dtype == DTYPE_FLOAT32 && c < target.columns; c++)
            *(float *)(out + c * target.step) = (float)*(const double *)(in + c * source.step);
    }
}

static bool is_native_float(DType dtype)
{
    return dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64;
}

void matrix_copy(const KernelSet *kernels, const Matrix *to, const Matrix *from)
{
    if (to->rows == 0 || to->columns == 0) return;
    if (to->dtype == from->dtype) {
        Grid target = grid_of(to), source = grid_of(from);
        grid_copy(kernels, &target, &source, to->rows, to->columns, (int64_t)dtype_size(to->dtype));
        return;
    }
    if (matrix_is_ready(to, to->dtype) && matrix_is_ready(from, from->dtype)) {
        bool is_dense = to->row_step == to->columns * to->step && from->row_step == from->columns * from->step;
        int64_t together = is_dense && to->columns > 1 ? to->rows : 1;
        for (int64_t r = 0; r < to->rows; r += together)
            convert_elements(kernels, to->dtype, matrix_row(to, r), from->dtype, matrix_row(from, r),
                             together * to->columns);
        return;
    }
    if (is_native_float(to->dtype) && is_native_float(from->dtype)) {
        convert_by_element(to, from);
        return;
    }
    for (int64_t r = 0; r < to->rows; r++) {
        for (int64_t at = 0; at < to->columns; at += CHUNK) {
            int64_t part = min_i64(to->columns - at, CHUNK);
            Matrix target = matrix_part(to, r, at, 1, part), source = matrix_part(from, r, at, 1, part);
            convert_strided(kernels, &target, &source);
        }
    }
}

Matrix matrix_scratch(Worker *worker, int slot, DType dtype, int64_t rows, int64_t columns)
{
    int64_t count;
    if (__builtin_mul_overflow(rows, columns, &count)) return (Matrix){0};
    void *data = worker_scratch(worker, slot, count, dtype_size(dtype));
    return data ? matrix_dense(dtype, data, rows, columns) : (Matrix){0};
}

Matrix stage_output(Worker *worker, int slot, const Matrix *matrix, DType dtype)
{
    if (matrix->data && matrix_is_ready(matrix, dtype)) return *matrix;
    return matrix_scratch(worker, slot, dtype, matrix->rows, matrix->columns);
}

Matrix stage_input(Worker *worker, int slot, const Matrix *matrix, DType dtype)
{
    Matrix staged = stage_output(worker, slot, matrix, dtype);
    if (staged.data && staged.data != matrix->data) matrix_copy(worker->kernels, &staged, matrix);
    return staged;
}
