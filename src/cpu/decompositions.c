/* The factorisations that only the CPU has kernels for. As in linalg.c, each works on a dense copy. */
#include "cpu/entries.h"
#include "cpu/matrix.h"

enum { SLOT_MATRIX, SLOT_BASIS, SLOT_VECTORS };

static Matrix copy_of(Worker *worker, const Matrix *matrix)
{
    Matrix copy = matrix_scratch(worker, SLOT_MATRIX, DTYPE_FLOAT64, matrix->rows, matrix->columns);
    if (copy.data) matrix_copy(worker->kernels, &copy, matrix);
    return copy;
}

static bool qr_at(const Plane *plane, Worker *worker, int64_t row)
{
    Matrix given[] = {plane_matrix(plane, 0, row), plane_matrix(plane, 1, row), plane_matrix(plane, 2, row)};
    Matrix q = matrix_transposed(&given[0]), r = matrix_transposed(&given[1]), in = matrix_transposed(&given[2]);
    Matrix columns = copy_of(worker, &in), basis = matrix_scratch(worker, SLOT_BASIS, DTYPE_FLOAT64, q.rows, q.columns);
    double *diagonal = worker_scratch(worker, SLOT_VECTORS, in.rows, sizeof *diagonal);
    if (!columns.data || !basis.data || !diagonal) return false;
    worker->kernels->float64->decompositions->qr((double *)columns.data, (double *)basis.data, diagonal, in.columns,
                                                 in.rows, q.rows);
    columns.columns = r.columns;
    matrix_copy(worker->kernels, &q, &basis);
    matrix_copy(worker->kernels, &r, &columns);
    return true;
}

static bool orthogonalize_at(const Plane *plane, Worker *worker, int64_t row, int64_t width)
{
    Matrix out = plane_matrix(plane, 0, row), in = plane_matrix(plane, 1, row), rows = copy_of(worker, &in);
    if (!rows.data) return false;
    worker->kernels->float64->decompositions->orthogonalize((double *)rows.data, rows.rows, rows.columns, width);
    matrix_copy(worker->kernels, &out, &rows);
    return true;
}

static bool diagonalize_at(const Plane *plane, Worker *worker, int64_t row)
{
    Matrix vectors = plane_matrix(plane, 0, row), values = plane_vector(plane, 1, row),
           in = plane_matrix(plane, 2, row);
    int64_t n = in.rows;
    Matrix matrix = copy_of(worker, &in), basis = matrix_scratch(worker, SLOT_BASIS, DTYPE_FLOAT64, n, n);
    double *found = worker_scratch(worker, SLOT_VECTORS, n, 2 * sizeof *found);
    if (!matrix.data || !basis.data || !found) return false;
    worker->kernels->float64->decompositions->diagonalize((double *)matrix.data, (double *)basis.data, found, found + n,
                                                          n);
    Matrix diagonal = matrix_dense(DTYPE_FLOAT64, found, 1, n);
    matrix_copy(worker->kernels, &vectors, &basis);
    matrix_copy(worker->kernels, &values, &diagonal);
    return true;
}

static void order_rows_at(const Plane *plane, int64_t row)
{
    Matrix out = plane_vector(plane, 0, row), pivots = plane_vector(plane, 1, row);
    int64_t *order = (int64_t *)out.data;
    for (int64_t i = 0; i < out.columns; i++)
        order[i] = i;
    for (int64_t i = 0; i < out.columns; i++) {
        int64_t other = *(const int64_t *)(pivots.data + i * pivots.step), displaced = order[i];
        if (other < 0 || other >= out.columns) continue;
        order[i] = order[other];
        order[other] = displaced;
    }
}

static bool decompose_plane(const Plane *plane, Worker *worker)
{
    Decomposition kind = *(const Decomposition *)plane->context;
    bool ok = true;
    for (int64_t r = 0; ok && r < plane->rows; r++) {
        if (kind == DECOMPOSE_SWAPS) {
            order_rows_at(plane, r);
        } else if (kind == DECOMPOSE_QR) {
            ok = qr_at(plane, worker, r);
        } else if (kind == DECOMPOSE_SYMMETRIC) {
            ok = diagonalize_at(plane, worker, r);
        } else {
            Matrix in = plane_matrix(plane, 1, r);
            ok = orthogonalize_at(plane, worker, r, in.columns - (kind == DECOMPOSE_ROWS_WITH_BASIS ? in.rows : 0));
        }
    }
    return ok;
}

bool cpu_decompose(Backend *self, const Launch *launch, Decomposition kind, Error *err)
{
    int rank = launch->operands->rank - (kind == DECOMPOSE_SWAPS ? 1 : 2);
    Walk walk = {.visit = decompose_plane, .context = &kind, .rank = rank, .one_column = true, .cost = 32};
    return walk_launch(self, launch, &walk, err);
}
