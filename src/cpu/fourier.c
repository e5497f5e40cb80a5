/* Fourier transforms. Short rows go through the kernel side by side. A long one is laid out as a matrix, whose columns
 * and then rows go side by side. Which way is taken depends only on the length. */
#include "runtime/backend/fourier.h"

#include "cpu/entries.h"
#include "cpu/matrix.h"

enum { SLOT_BUFFERS, SLOT_MATRIX, SLOT_COMPLEX_ROW, SLOT_FINE_ROOTS };
enum { MAX_SHORT_LENGTH = 4096 }; /* The kernel's buffers then stay in the second-level cache. */

/* Its tables of complex elements follow it in memory. */
typedef struct {
    _Alignas(MAX_VECTOR_BYTES) DType dtype;
    int64_t length;
    int64_t height, width; /* Of the matrix. A short row has a width of 1. */
    char *column_roots, *row_roots;
    char *turns; /* Of a long row: the root of each row's number times each column's. */
} FourierPlan;

static void store_root(DType dtype, char *table, int64_t index, Root root)
{
    if (dtype == DTYPE_COMPLEX64) {
        ((float *)table)[2 * index] = (float)root.re;
        ((float *)table)[2 * index + 1] = (float)root.im;
    } else {
        ((Root *)table)[index] = root;
    }
}

static void fill_roots(DType dtype, char *table, int64_t count, int64_t length)
{
    for (int64_t k = 0; k < count; k++)
        store_root(dtype, table, k, fourier_root(k, length));
}

/* Each is the product of a coarse root and a fine one, which spares a sine and a cosine. */
static bool fill_turns(Worker *worker, const FourierPlan *plan)
{
    Root *fine = worker_scratch(worker, SLOT_FINE_ROOTS, plan->width + plan->height, sizeof(Root));
    if (!fine) return false;
    Root *coarse = fine + plan->width;
    fill_roots(DTYPE_COMPLEX128, (char *)fine, plan->width, plan->length);
    fill_roots(DTYPE_COMPLEX128, (char *)coarse, plan->height, plan->height);
    for (int64_t row = 0; row < plan->height; row++) {
        for (int64_t column = 0, whole = 0, rest = 0; column < plan->width; column++) {
            Root a = coarse[whole], b = fine[rest];
            Root turn = {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
            store_root(plan->dtype, plan->turns, row * plan->width + column, turn);
            rest += row;
            if (rest >= plan->width) {
                rest -= plan->width;
                whole++;
            }
        }
    }
    return true;
}

/* The greatest divisor that is at most the square root. */
static int64_t choose_height(int64_t length)
{
    int64_t height = (int64_t)sqrt((double)length);
    while (length % height != 0)
        height--;
    return height;
}

static const FourierPlan *make_plan(Worker *worker, DType dtype, int64_t length)
{
    bool is_long = length > MAX_SHORT_LENGTH;
    int64_t height = is_long ? choose_height(length) : length, width = length / height;
    int64_t size = (int64_t)dtype_size(dtype), elements = height + width + (is_long ? length : 0);
    int slot = SCRATCH_FOURIER + (int)(worker->fourier_plans++ % FOURIER_SLOTS);
    FourierPlan *plan = worker_scratch(worker, slot, (int64_t)sizeof *plan + elements * size, 1);
    if (!plan) return NULL;
    *plan = (FourierPlan){dtype, length, height, width, .column_roots = (char *)(plan + 1)};
    plan->row_roots = plan->column_roots + height * size;
    plan->turns = plan->row_roots + width * size;
    fill_roots(dtype, plan->column_roots, height, height);
    fill_roots(dtype, plan->row_roots, width, width);
    if (!is_long || fill_turns(worker, plan)) return plan;
    plan->length = 0;
    return NULL;
}

static const FourierPlan *find_plan(Worker *worker, DType dtype, int64_t length)
{
    for (int slot = SCRATCH_FOURIER; slot < SCRATCH_SLOTS; slot++) {
        const FourierPlan *plan = worker->scratch[slot].memory;
        if (plan && plan->dtype == dtype && plan->length == length) return plan;
    }
    return make_plan(worker, dtype, length);
}

static bool transform_rows(Worker *worker, DType dtype, FourierRows rows)
{
    rows.scratch = worker_scratch(worker, SLOT_BUFFERS, 4 * (rows.length + 1), MAX_VECTOR_BYTES);
    if (rows.scratch) real_kernels(worker->kernels, dtype_of_parts(dtype))->fourier(&rows);
    return rows.scratch != NULL;
}

/* Between complex rows, which may be the same. */
static bool transform_long(Worker *worker, const FourierPlan *plan, const Matrix *out, const Matrix *in, double scale)
{
    Matrix matrix = matrix_scratch(worker, SLOT_MATRIX, plan->dtype, plan->height, plan->width);
    if (!matrix.data) return false;
    FourierRows columns = {.count = plan->width, .length = plan->height, .scale = 1, .roots = plan->column_roots};
    columns.in = (Grid){.data = in->data, .row_step = in->step, .step = plan->width * in->step};
    columns.out = (Grid){.data = matrix.data, .row_step = matrix.step, .step = matrix.row_step};
    if (!transform_rows(worker, plan->dtype, columns)) return false;

    Formula *multiply = real_kernels(worker->kernels, dtype_of_parts(plan->dtype))->complex_formulas[POINTWISE_mul];
    multiply(matrix.data, (FormulaInput[3]){{matrix.data, 1}, {plan->turns, 1}}, plan->length);

    FourierRows rows = {.count = plan->height, .length = plan->width, .scale = scale, .roots = plan->row_roots};
    rows.in = (Grid){.data = matrix.data, .row_step = matrix.row_step, .step = matrix.step};
    rows.out = (Grid){.data = out->data, .row_step = out->step, .step = plan->height * out->step};
    return transform_rows(worker, plan->dtype, rows);
}

/* Element k goes to length - k, which turns the inverse transform into the forward one. The rest are zero. */
static void copy_reversed(const Worker *worker, const Matrix *to, const Matrix *from)
{
    Matrix first = matrix_part(to, 0, 0, 1, 1), source = matrix_part(from, 0, 0, 1, 1);
    matrix_copy(worker->kernels, &first, &source);
    Matrix rest = matrix_part(to, 0, to->columns - 1, 1, from->columns - 1);
    rest.step = -rest.step;
    source = matrix_part(from, 0, 1, 1, from->columns - 1);
    matrix_copy(worker->kernels, &rest, &source);
    memset(to->data + to->step, 0, (to->columns - from->columns) * to->step);
}

/* The bins that are their own mirror images are real. */
static void scale_real_bins(const Matrix *spectrum, double factor)
{
    for (int64_t bin = 0; bin <= (spectrum->columns % 2 == 0); bin++) {
        char *element = spectrum->data + bin * spectrum->columns / 2 * spectrum->step;
        element_store_float(spectrum->dtype, element, factor * element_load_float(spectrum->dtype, element));
    }
}

static bool transform_long_row(Worker *worker, const FourierPlan *plan, const FourierRows *rows, Matrix out, Matrix in)
{
    if (rows->kind == FOURIER_FORWARD) return transform_long(worker, plan, &out, &in, rows->scale);
    Matrix row = matrix_scratch(worker, SLOT_COMPLEX_ROW, plan->dtype, 1, plan->length);
    if (!row.data) return false;
    if (rows->kind == FOURIER_OF_REALS)
        matrix_copy(worker->kernels, &row, &in);
    else
        copy_reversed(worker, &row, &in);
    if (rows->kind == FOURIER_INVERSE) return transform_long(worker, plan, &out, &row, rows->scale);

    /* The missing half of a spectrum would add the conjugate, and so double the real part. */
    bool to_reals = rows->kind == FOURIER_TO_REALS;
    if (to_reals) scale_real_bins(&row, 0.5);
    if (!transform_long(worker, plan, &row, &row, to_reals ? 2 * rows->scale : rows->scale)) return false;
    if (!to_reals) scale_real_bins(&row, 1);
    row.columns = out.columns;
    matrix_copy(worker->kernels, &out, &row);
    return true;
}

static bool transform_plane(const Plane *plane, Worker *worker)
{
    const Fourier *transform = plane->context;
    Matrix out = plane_vector(plane, 0, 0), in = plane_vector(plane, 1, 0);
    FourierRows rows = {transform->kind, plane->grids[0], plane->grids[1], .count = plane->rows};
    rows.length = max_i64(in.columns, out.columns);
    rows.scale = fourier_scale(transform->norm, rows.length);
    rows.out.step = out.step;
    rows.in.step = in.step;
    const FourierPlan *plan = find_plan(worker, dtype_as_complex(in.dtype), rows.length);
    if (!plan) return false;
    rows.roots = plan->column_roots;
    if (plan->width == 1) return transform_rows(worker, plan->dtype, rows);
    for (int64_t r = 0; r < plane->rows; r++) {
        if (!transform_long_row(worker, plan, &rows, plane_vector(plane, 0, r), plane_vector(plane, 1, r)))
            return false;
    }
    return true;
}

bool cpu_fourier(Backend *self, const Launch *launch, Fourier transform, Error *err)
{
    Walk walk = {.visit = transform_plane,
                 .context = &transform,
                 .rank = launch->operands->rank - 1,
                 .one_column = true,
                 .cost = 8};
    return walk_launch(self, launch, &walk, err);
}
