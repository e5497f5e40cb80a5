/* product.h: the float product of some rows, which may come from many lanes, with one right operand. */
#pragma once

#include "cpu/matrix.h"
#include "cpu/pointwise.h"

/* The scratch slots that this takes. A caller may use those from PRODUCT_SLOTS on. */
enum {
    PRODUCT_SLOT_LEFT,
    PRODUCT_SLOT_OUT,
    PRODUCT_SLOT_TARGETS,
    PRODUCT_SLOT_BIAS,
    PRODUCT_SLOT_PANEL,
    PRODUCT_SLOT_ROW,
    PRODUCT_SLOTS
};

typedef struct {
    Matrix right;
    Derived **derived; /* Where `right` may be kept packed, or NULL. */
    ProductRow *rows;  /* Here their elements are `right`'s dtype, and these steps apart: */
    int64_t left_step, out_step, bias_step;
    int64_t row_count;
    bool is_quantized;
    bool has_bias;
    const Schedule *epilogue;              /* May be NULL. */
    Grid grids[2 + EPILOGUE_MAX_OPERANDS]; /* Its operands, with a table of the rows. */
    int grid_count;
} Product;

/* Spoils `rows`. */
bool product_compute(Machine *machine, const Product *product);

/* For machine_split. A multiply-add is much cheaper than an element-wise step, and with few rows the time goes in
 * reading the right operand. */
static inline double product_work(const Product *product)
{
    enum { ELEMENTS_PER_OPERATION = 16, ROWS_AS_SLOW_AS_READING = 48 };
    double rows = (double)max_i64(product->row_count, ROWS_AS_SLOW_AS_READING);
    return rows * (double)product->right.rows * (double)product->right.columns / ELEMENTS_PER_OPERATION;
}

static inline Matrix product_left_row(const Product *product, int64_t row)
{
    return (Matrix){product->right.dtype, (char *)product->rows[row].left, 1, product->right.rows, 0,
                    product->left_step};
}

/* Runs the epilogue, if there is one, on a finished part. */
bool product_finish(Worker *worker, const Product *product, int64_t row, int64_t rows, int64_t column, int64_t columns);

/* How many columns to finish at once. They are still in the second-level cache, and worth a call. */
static inline int64_t columns_per_finish(int64_t rows)
{
    enum { LEAST = 256, ELEMENTS = 16 << 10 };
    return round_up(divide_up(ELEMENTS, rows), LEAST);
}

/* Parts of product_compute, for rows whose `out` and `bias` are by now adjacent floats. */
bool multiply_halves(Machine *machine, const Product *product);
bool multiply_int8(Machine *machine, const Product *product);
