/* Products of bfloat16 or float16. The right operand stays in 16 bits, and is copied only if the elements of its
 * columns are not adjacent. A block of columns stays in the second-level cache while the rows pass over it. */
#include "cpu/packing.h"
#include "cpu/product.h"

#include <string.h>

enum { BLOCK_BYTES = 96 << 10, COLUMN_GROUP = 16, MAX_ROWS = 192 };

static size_t column_bytes(const KernelSet *kernels, const Matrix *right)
{
    (void)kernels;
    size_t bytes;
    return __builtin_mul_overflow(right->rows * sizeof(uint16_t), right->columns, &bytes) ? SIZE_MAX : bytes;
}

static void copy_columns(const Worker *worker, char *packed, const Matrix *right, int64_t begin, int64_t end)
{
    Matrix source = matrix_transposed(right), target = matrix_dense(right->dtype, packed, source.rows, source.columns);
    Matrix to = matrix_part(&target, begin, 0, end - begin, source.columns);
    Matrix from = matrix_part(&source, begin, 0, end - begin, source.columns);
    matrix_copy(worker->kernels, &to, &from);
}

static const Packing dense_columns = {column_bytes, copy_columns};

static bool widen_left(Worker *worker, const Product *product, HalfBlock *whole)
{
    int64_t length = round_up(whole->depth, 2 * (int64_t)worker->kernels->float32->width);
    Matrix left = matrix_scratch(worker, PRODUCT_SLOT_LEFT, DTYPE_FLOAT32, product->row_count, length);
    for (int64_t r = 0; left.data && length > 0 && r < product->row_count; r++) {
        Matrix given = product_left_row(product, r), row = stage_input(worker, PRODUCT_SLOT_ROW, &given, given.dtype);
        if (!row.data) return false;
        worker->kernels->widen_row((float *)matrix_row(&left, r), row.data, row.columns, row.dtype);
    }
    whole->left = left.data;
    whole->left_step = left.row_step;
    return left.data != NULL;
}

static bool pad_left(Worker *worker, const Product *product, HalfBlock *whole)
{
    int64_t length = round_up(whole->depth, MAX_VECTOR_BYTES / sizeof(uint16_t));
    Matrix left = matrix_scratch(worker, PRODUCT_SLOT_LEFT, DTYPE_BFLOAT16, product->row_count, length);
    for (int64_t r = 0; left.data && r < product->row_count; r++) {
        Matrix given = product_left_row(product, r), row = matrix_part(&left, r, 0, 1, whole->depth);
        matrix_copy(worker->kernels, &row, &given);
        memset(row.data + whole->depth * row.step, 0, (length - whole->depth) * row.step);
    }
    whole->left = left.data;
    whole->left_step = left.row_step;
    return left.data != NULL;
}

static bool multiply_columns(const void *context, Worker *worker, int64_t begin, int64_t end)
{
    const HalfBlock *whole = context;
    int64_t width = round_up(divide_up(BLOCK_BYTES, max_i64(whole->depth, 1) * 2), COLUMN_GROUP);
    end = min_i64(end * COLUMN_GROUP, whole->columns);
    for (int64_t row = 0; row < whole->row_count; row += MAX_ROWS) {
        HalfBlock block = *whole;
        block.rows += row;
        block.left += row * whole->left_step;
        block.row_count = min_i64(whole->row_count - row, MAX_ROWS);
        for (int64_t column = begin * COLUMN_GROUP; column < end; column += width) {
            block.columns = min_i64(end - column, width);
            block.right = whole->right + column * whole->right_step;
            block.out_offset = column * (int64_t)sizeof(float);
            worker->kernels->multiply_halves(&block);
        }
    }
    return true;
}

static bool multiply_whole(Machine *machine, const Product *product, const HalfBlock *whole)
{
    return machine_split(machine, multiply_columns, whole, divide_up(whole->columns, COLUMN_GROUP),
                         product_work(product));
}

/* Leaves in `product` only the rows that must be done again. Each row decides that for itself. */
static bool multiply_in_pairs(Machine *machine, Product *product, HalfBlock whole)
{
    whole.method = HALF_DOT_BFLOAT16;
    if (!pad_left(machine->workers, product, &whole) || !multiply_whole(machine, product, &whole)) return false;
    product->row_count = 0;
    for (int64_t r = 0; r < whole.row_count; r++) {
        const uint16_t *left = (const uint16_t *)(whole.left + r * whole.left_step);
        if (machine->kernels->dots_may_underflow(left, whole.depth, (const float *)product->rows[r].out, whole.columns))
            product->rows[product->row_count++] = product->rows[r];
    }
    return true;
}

bool multiply_halves(Machine *machine, const Product *product)
{
    const Matrix *right = &product->right;
    Matrix columns = matrix_transposed(right);
    if (right->columns == 0) return true;
    if (!matrix_is_ready(&columns, right->dtype)) {
        const char *packed = pack_as(&dense_columns, machine, product->derived, PRODUCT_SLOT_PANEL, right);
        if (!packed) return false;
        columns = matrix_dense(right->dtype, (char *)packed, right->columns, right->rows);
    }
    HalfBlock whole = {.method = right->dtype == DTYPE_BFLOAT16 ? HALF_WIDEN_BFLOAT16 : HALF_WIDEN_FLOAT16,
                       .rows = product->rows,
                       .row_count = product->row_count,
                       .depth = right->rows,
                       .columns = right->columns,
                       .right = columns.data,
                       .right_step = columns.row_step,
                       .add_bias = product->has_bias};
    Product rest = *product;
    if (right->dtype == DTYPE_BFLOAT16 && machine->dots_bfloat16 && !multiply_in_pairs(machine, &rest, whole))
        return false;
    if (rest.row_count == 0) return true;
    whole.row_count = rest.row_count;
    return widen_left(machine->workers, &rest, &whole) && multiply_whole(machine, &rest, &whole);
}
