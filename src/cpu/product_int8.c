/* Quantised products. A block of rows stays in the second-level cache while each panel of weights passes over it. */
#include <string.h>

#include "cpu/packing.h"
#include "cpu/product.h"

enum { BLOCK_BYTES = 128 << 10, CHUNK = 16 * INT8_BLOCK };
enum { WIDEST_PANEL = 2 * STRIP_COLUMNS };

static int64_t strip_bytes(const Matrix *right)
{
    return round_up(divide_up(right->rows, INT8_BLOCK) * (int64_t)(sizeof(StripBlock) + sizeof(StripScales)),
                    MAX_VECTOR_BYTES);
}

static size_t strips_bytes(const KernelSet *kernels, const Matrix *right)
{
    (void)kernels;
    size_t bytes;
    int64_t strips = round_up(right->columns, WIDEST_PANEL) / STRIP_COLUMNS;
    return __builtin_mul_overflow(strips, strip_bytes(right), &bytes) ? SIZE_MAX : bytes;
}

/* Up to a chunk of one row from `start`, as floats with zeros up to a whole block. Returns the number of blocks. */
static int64_t read_chunk(const KernelSet *kernels, float chunk[CHUNK], const Matrix *row, int64_t start)
{
    int64_t count = min_i64(row->columns - start, CHUNK), blocks = divide_up(count, INT8_BLOCK);
    Matrix to = matrix_dense(DTYPE_FLOAT32, chunk, 1, count), from = matrix_part(row, 0, start, 1, count);
    matrix_copy(kernels, &to, &from);
    memset(chunk + count, 0, (blocks * INT8_BLOCK - count) * sizeof *chunk);
    return blocks;
}

static void quantize_column(const Worker *worker, char *strip, int column, const Matrix *weights)
{
    StripBlock *blocks = (StripBlock *)strip;
    StripScales *scales = (StripScales *)(blocks + divide_up(weights->columns, INT8_BLOCK));
    for (int64_t start = 0; start < weights->columns; start += CHUNK) {
        _Alignas(MAX_VECTOR_BYTES) float chunk[CHUNK];
        int64_t first = start / INT8_BLOCK, count = read_chunk(worker->kernels, chunk, weights, start);
        worker->int8->quantize_column(blocks + first, scales + first, column, chunk, count);
    }
}

static void quantize_columns(const Worker *worker, char *packed, const Matrix *right, int64_t begin, int64_t end)
{
    Matrix columns = matrix_transposed(right);
    int64_t step = strip_bytes(right), whole = end / STRIP_COLUMNS;
    memset(packed + whole * step, 0, (round_up(end, WIDEST_PANEL) / STRIP_COLUMNS - whole) * step);
    for (int64_t c = begin; c < end; c++) {
        Matrix weights = matrix_part(&columns, c, 0, 1, columns.columns);
        quantize_column(worker, packed + c / STRIP_COLUMNS * step, (int)(c % STRIP_COLUMNS), &weights);
    }
}

static const Packing int8_strips = {strips_bytes, quantize_columns};

typedef struct {
    const Product *product;
    Int8Block *left;
    Int8Panel whole;
} Quantized;

static bool quantize_rows(const void *context, Worker *worker, int64_t begin, int64_t end)
{
    const Quantized *job = context;
    for (int64_t r = begin; r < end; r++) {
        Matrix row = product_left_row(job->product, r);
        Int8Block *out = job->left + r * job->whole.blocks;
        int64_t ready = matrix_is_ready(&row, DTYPE_FLOAT32) ? row.columns / INT8_BLOCK : 0;
        worker->int8->quantize_row(out, (const float *)row.data, ready);
        for (int64_t start = ready * INT8_BLOCK; start < row.columns; start += CHUNK) {
            _Alignas(MAX_VECTOR_BYTES) float chunk[CHUNK];
            worker->int8->quantize_row(out + start / INT8_BLOCK, chunk,
                                       read_chunk(worker->kernels, chunk, &row, start));
        }
    }
    return true;
}

static bool multiply_panels(const void *context, Worker *worker, int64_t begin, int64_t end)
{
    const Quantized *job = context;
    const Int8Panel *whole = &job->whole;
    int64_t width = worker->int8->panel_width;
    int64_t parts = divide_up(whole->row_count * whole->blocks * (int64_t)sizeof(Int8Block), BLOCK_BYTES);
    int64_t rows = divide_up(whole->row_count, max_i64(parts, 1));
    for (int64_t row = 0; row < whole->row_count; row += rows) {
        Int8Panel panel = *whole;
        panel.rows += row;
        panel.left += row * whole->blocks;
        panel.row_count = min_i64(whole->row_count - row, rows);
        int64_t finished = begin * width, group = columns_per_finish(panel.row_count);
        for (int64_t column = begin * width; column < end * width; column += width) {
            panel.strips = whole->strips + column / STRIP_COLUMNS * whole->strip_step;
            panel.columns = min_i64(whole->columns - column, width);
            panel.out_offset = column * (int64_t)sizeof(float);
            worker->int8->multiply(&panel);
            int64_t reached = column + panel.columns;
            if (reached - finished < group && column + width < end * width) continue;
            if (!product_finish(worker, job->product, row, panel.row_count, finished, reached - finished)) return false;
            finished = reached;
        }
    }
    return true;
}

bool multiply_int8(Machine *machine, const Product *product)
{
    const Matrix *right = &product->right;
    int64_t rows = product->row_count, blocks = divide_up(right->rows, INT8_BLOCK);
    Int8Block *left = worker_scratch(machine->workers, PRODUCT_SLOT_LEFT, rows * blocks, sizeof *left);
    const char *strips = left ? pack_as(&int8_strips, machine, product->derived, PRODUCT_SLOT_PANEL, right) : NULL;
    if (!strips) return false;
    Quantized job = {.product = product, .left = left};
    job.whole = (Int8Panel){.rows = product->rows,
                            .left = left,
                            .strips = strips,
                            .strip_step = strip_bytes(right),
                            .row_count = rows,
                            .blocks = blocks,
                            .columns = right->columns,
                            .add_bias = product->has_bias};
    return machine_split(machine, quantize_rows, &job, rows, (double)rows * (double)right->rows) &&
           machine_split(machine, multiply_panels, &job, divide_up(right->columns, machine->workers->int8->panel_width),
                         product_work(product));
}
