/* Winograd's convolution with 3x3 filters. An image is cut into square tiles of 2 or 4 outputs a side. Each tile's
 * inputs are transformed into 16 or 36 points, each point is one matrix product over the channels, and the sums are
 * transformed back. That takes 2.25 or 4 times fewer multiplications. */
#include "cpu/convolution.h"
#include "cpu/packing.h"

#include <math.h>
#include <string.h>

enum { Y = 1, X = 2, SIDE = 3, TAPS = SIDE * SIDE };
enum {
    MIN_CHANNELS = 32,   /* With fewer, the transforms cost what the products save. */
    MIN_SMALL_TILES = 9, /* With fewer tiles than these, the time goes in reading the larger weights. */
    MIN_LARGE_TILES = 24,
    MAX_ENERGY_RATIO = 1 << 14,
    MIN_BLOCK_TILES = 24,
    MAX_BLOCK_TILES = 48,
    POINTS_BYTES = 384 << 10, /* Of a block's transformed inputs, so that they stay in the second-level cache. */
    CHUNK = PACKED_COLUMNS,   /* Channels that are transformed at once. */
    CHUNK_BYTES = CHUNK * sizeof(float),
    CACHE_LINE = 64,
};

/* One group of a batch's images. */
typedef struct {
    const ImageBatch *batch;
    int size; /* Of a tile. */
    int64_t group, tiles_down, tiles_across;
    int64_t block_tiles, chunks; /* A block of tiles times a chunk of filters is one piece of work. */
    Matrix right;                /* The shape of the packed weights: a row for each channel of each point. */
    const char *packed;
    bool *is_spoilt; /* By image. */
} Operands;

/* Neighbouring tiles of one row of one image. */
typedef struct {
    int64_t image, y, x; /* Of the first output. */
    int64_t count;
} Run;

/* The points of a block's tiles. The step from one point to the next is `x_step`. */
typedef struct {
    int64_t first, count;
    SquareGrid inputs, sums;
    char *lines; /* The pixels of a run, each with a chunk of adjacent channels. */
} Block;

static int64_t tile_count(const Volume *out, int size)
{
    return divide_up(out->size[Y], size) * divide_up(out->size[X], size);
}

static int64_t point_count(int size)
{
    return (int64_t)(size + 2) * (size + 2);
}

/* Quantised and binary networks rely on sums of whole numbers being exact. The first filter stands for all. */
static bool has_whole_weights(const ImageBatch *batch)
{
    const float *weights = (const float *)batch->weight.data;
    for (int64_t i = 0; i < batch->weight.columns; i++) {
        if (weights[i] != truncf(weights[i])) return false;
    }
    return true;
}

int winograd_tile_size(const ImageBatch *batch)
{
    const Convolution *window = batch->window;
    const Volume *out = &batch->out;
    if (batch->dtype != DTYPE_FLOAT32 || min_i64(batch->in.channels, out->channels) < MIN_CHANNELS) return 0;
    if (batch->kernel[0] != 1 || batch->in.size[0] != 1 || window->padding[0] != 0) return 0;
    for (int d = Y; d <= X; d++) {
        if (batch->kernel[d] != SIDE || window->stride[d] != 1 || window->dilation[d] != 1) return 0;
    }
    if (has_whole_weights(batch)) return 0;
    int64_t narrowest = min_i64(out->size[Y], out->size[X]);
    if (narrowest >= 4 && tile_count(out, 4) >= MIN_LARGE_TILES) return 4;
    return narrowest >= 2 && tile_count(out, 2) >= MIN_SMALL_TILES ? 2 : 0;
}

/* From the filters as columns, with a row for each tap of each channel. */
static Matrix transformed_shape(const Matrix *filters, int size)
{
    return matrix_dense(DTYPE_FLOAT32, NULL, filters->rows / TAPS * point_count(size), filters->columns);
}

static void pack_filters(const KernelSet *kernels, char *packed, const Matrix *filters, int64_t begin, int64_t end,
                         int size)
{
    enum { CHANNELS_AT_ONCE = 16 };
    _Alignas(MAX_VECTOR_BYTES) char taps[CHANNELS_AT_ONCE * TAPS * CHUNK_BYTES];
    Matrix right = transformed_shape(filters, size);
    int64_t channels = filters->rows / TAPS;
    for (int64_t column = begin; column < end; column += kernels->float32->panel_width) {
        Matrix panel = packed_panel(kernels, packed, &right, column);
        int64_t step = panel.row_step, point_step = channels * step;
        memset(taps, 0, sizeof taps);
        for (int64_t channel = 0; channel < channels; channel += CHANNELS_AT_ONCE) {
            int64_t count = min_i64(channels - channel, CHANNELS_AT_ONCE);
            Matrix source = matrix_part(filters, channel * TAPS, column, count * TAPS, panel.columns);
            Matrix staged = panel_layout(kernels, DTYPE_FLOAT32, taps, source.rows, source.columns);
            matrix_copy(kernels, &staged, &source);
            Squares squares = {.to = {matrix_row(&panel, channel), step, (size + 2) * point_step, point_step},
                               .from = {taps, TAPS * step, SIDE * step, step},
                               .count = count,
                               .channels = panel.columns};
            kernels->float32->winograd_transform(&squares, WINOGRAD_TAPS, size);
        }
    }
}

#define DEFINE_PACKING(size)                                                                                         \
    static size_t bytes_for_##size(const KernelSet *kernels, const Matrix *filters)                                  \
    {                                                                                                                \
        Matrix right = transformed_shape(filters, size);                                                             \
        return packed_bytes(kernels, &right);                                                                        \
    }                                                                                                                \
    static void pack_for_##size(const Worker *worker, char *packed, const Matrix *filters, int64_t from, int64_t to) \
    {                                                                                                                \
        pack_filters(worker->kernels, packed, filters, from, to, size);                                              \
    }                                                                                                                \
    static const Packing packing_for_##size = {bytes_for_##size, pack_for_##size};
DEFINE_PACKING(2)
DEFINE_PACKING(4)

static Run run_at(const Operands *operands, const Block *block, int64_t tile)
{
    int64_t index = block->first + tile, across = index % operands->tiles_across, row = index / operands->tiles_across;
    return (Run){row / operands->tiles_down, row % operands->tiles_down * operands->size, across * operands->size,
                 min_i64(block->count - tile, operands->tiles_across - across)};
}

static SquareGrid run_lines(const Operands *operands, const Block *block, const Run *run)
{
    int64_t step = (int64_t)operands->size * CHUNK_BYTES;
    return (SquareGrid){block->lines, step, run->count * step + 3 * (int64_t)CHUNK_BYTES, CHUNK_BYTES};
}

/* Whatever lies outside the image is zero. */
static void stage_lines(const Operands *operands, const KernelSet *kernels, const Run *run, const SquareGrid *lines,
                        int64_t channel)
{
    const ImageBatch *batch = operands->batch;
    const Volume *in = &batch->in;
    int64_t left = run->x - batch->window->padding[X], width = run->count * operands->size + 2;
    int64_t start = max_i64(left, 0), count = min_i64(left + width, in->size[X]) - start;
    int64_t channels = min_i64(in->channels - channel, CHUNK);
    char *image = batch->images[run->image].in + operands->group * in->group_step + channel * in->channel_step;
    for (int line = 0; line < operands->size + 2; line++) {
        int64_t y = run->y + line - batch->window->padding[Y];
        char *pixels = lines->data + line * lines->y_step;
        bool is_outside = y < 0 || y >= in->size[Y] || count <= 0;
        if (is_outside || channels < CHUNK) memset(pixels, 0, width * CHUNK_BYTES);
        if (is_outside) continue;
        int64_t before = start - left;
        memset(pixels, 0, before * CHUNK_BYTES);
        memset(pixels + (before + count) * CHUNK_BYTES, 0, (width - before - count) * CHUNK_BYTES);
        Matrix to = {DTYPE_FLOAT32, pixels + before * CHUNK_BYTES, count, channels, CHUNK_BYTES, sizeof(float)};
        Matrix from = {DTYPE_FLOAT32,   image + y * in->step[Y] + start * in->step[X], count, channels, in->step[X],
                       in->channel_step};
        matrix_copy(kernels, &to, &from);
    }
}

static void transform_inputs(const Operands *operands, const KernelSet *kernels, const Block *block)
{
    int64_t channels = operands->batch->in.channels;
    for (int64_t channel = 0; channel < channels; channel += CHUNK) {
        for (int64_t tile = 0; tile < block->count;) {
            Run run = run_at(operands, block, tile);
            Squares squares = {block->inputs, run_lines(operands, block, &run), run.count,
                               min_i64(channels - channel, CHUNK), NULL};
            squares.to.data += tile * squares.to.step + channel * sizeof(float);
            stage_lines(operands, kernels, &run, &squares.from, channel);
            kernels->float32->winograd_transform(&squares, WINOGRAD_INPUTS, operands->size);
            tile += run.count;
        }
    }
}

static void multiply_points(const Operands *operands, const KernelSet *kernels, const Block *block, int64_t filter)
{
    const RealKernels *real = kernels->float32;
    int64_t end = min_i64(filter + CHUNK, operands->right.columns), depth = operands->batch->in.channels;
    ProductRow rows[MAX_BLOCK_TILES];
    for (int64_t tile = 0; tile < block->count; tile++) {
        rows[tile] = (ProductRow){.left = block->inputs.data + tile * block->inputs.step,
                                  .out = block->sums.data + tile * block->sums.step};
    }
    Panel panel = {.rows = rows, .row_count = block->count, .depth = depth, .left_step = sizeof(float)};
    for (int64_t column = filter; column < end; column += real->panel_width) {
        Matrix right = packed_panel(kernels, operands->packed, &operands->right, column);
        panel.columns = round_up(right.columns, real->width);
        panel.right_step = right.row_step;
        panel.upcoming_bytes = depth * right.row_step;
        for (int64_t point = 0; point < point_count(operands->size); point++) {
            panel.left_offset = point * block->inputs.x_step;
            panel.out_offset = point * block->sums.x_step + (column - filter) * (int64_t)sizeof(float);
            panel.right = matrix_row(&right, point * depth);
            panel.upcoming = panel.right + panel.upcoming_bytes;
            real->multiply(&panel);
        }
    }
}

static void store_lines(const Operands *operands, const KernelSet *kernels, const Run *run, const Squares *squares,
                        int64_t filter)
{
    const Volume *out = &operands->batch->out;
    char *image = operands->batch->images[run->image].out + operands->group * out->group_step;
    char *corner = image + filter * out->channel_step + run->y * out->step[Y] + run->x * out->step[X];
    int64_t count = min_i64(run->count * operands->size, out->size[X] - run->x);
    Matrix to = {DTYPE_FLOAT32, NULL, count, squares->channels, out->step[X], out->channel_step};
    Matrix from = {DTYPE_FLOAT32, NULL, count, squares->channels, CHUNK_BYTES, sizeof(float)};
    for (int64_t line = 0; line < min_i64(operands->size, out->size[Y] - run->y); line++) {
        to.data = corner + line * out->step[Y];
        from.data = squares->to.data + line * squares->to.y_step;
        matrix_copy(kernels, &to, &from);
    }
}

static bool finish_lines(const Operands *operands, Worker *worker, const Run *run, int64_t filter, int64_t filters)
{
    const ImageBatch *batch = operands->batch;
    int64_t width = batch->out.size[X], height = min_i64(operands->size, batch->out.size[Y] - run->y);
    Region region = {&batch->images[run->image],
                     operands->group,
                     filter,
                     filters,
                     run->y * width + run->x,
                     min_i64(run->count * operands->size, width - run->x)};
    if (region.positions == width) {
        region.positions *= height;
        height = 1;
    }
    for (; height > 0; height--, region.position += width) {
        if (!epilogue_finish(batch, worker, &region)) return false;
    }
    return true;
}

static float energy(const RealKernels *real, const char *pixel, int64_t channels)
{
    float sum;
    real->dot_rows(&sum, pixel, &(RowStream){pixel, pixel, 0, 1, channels});
    return sum;
}

/* An output's error is relative to the largest in its tile, so one that is far smaller has lost its digits. So it is
 * beside a sentinel such as -1e9. Only many channels together tell that from a sum that is small by chance. */
static bool has_swamped_output(const Operands *operands, const KernelSet *kernels, const Run *run,
                               const Squares *squares)
{
    const Volume *out = &operands->batch->out;
    int64_t size = operands->size, height = min_i64(size, out->size[Y] - run->y);
    for (int64_t tile = 0; squares->channels >= MIN_CHANNELS / 2 && tile < run->count; tile++) {
        const char *corner = squares->to.data + tile * squares->to.step;
        int64_t width = min_i64(size, out->size[X] - run->x - tile * size);
        float least = INFINITY, most = 0;
        for (int64_t y = 0; y < height; y++) {
            for (int64_t x = 0; x < width; x++) {
                const char *pixel = corner + y * squares->to.y_step + x * squares->to.x_step;
                float own = energy(kernels->float32, pixel, squares->channels);
                if (own < least) least = own;
                if (own > most) most = own;
            }
        }
        if (most / MAX_ENERGY_RATIO > least) return true;
    }
    return false;
}

static bool transform_sums(const Operands *operands, Worker *worker, const Block *block, int64_t filter)
{
    const KernelSet *kernels = worker->kernels;
    const ImageBatch *batch = operands->batch;
    int64_t bias_offset = (operands->group * batch->out.channels + filter) * (int64_t)sizeof(float);
    for (int64_t tile = 0; tile < block->count;) {
        Run run = run_at(operands, block, tile);
        Squares squares = {run_lines(operands, block, &run), block->sums, run.count,
                           min_i64(batch->out.channels - filter, CHUNK),
                           batch->bias ? batch->bias + bias_offset : NULL};
        squares.from.data += tile * squares.from.step;
        bool is_finite = kernels->float32->winograd_transform(&squares, WINOGRAD_SUMS, operands->size);
        if (!is_finite || has_swamped_output(operands, kernels, &run, &squares))
            __atomic_store_n(&operands->is_spoilt[run.image], true, __ATOMIC_RELAXED);
        store_lines(operands, kernels, &run, &squares, filter);
        if (!finish_lines(operands, worker, &run, filter, squares.channels)) return false;
        tile += run.count;
    }
    return true;
}

/* The extra lines keep tiles and points from being a power of two apart. */
static SquareGrid points_scratch(const Operands *operands, Worker *worker, int slot, int64_t channels)
{
    int64_t step = round_up(channels * (int64_t)sizeof(float), 2 * (int64_t)CACHE_LINE) + CACHE_LINE;
    int64_t point_step = (operands->block_tiles | 1) * step;
    char *data = worker_scratch(worker, slot, point_count(operands->size), point_step);
    return (SquareGrid){data, step, (operands->size + 2) * point_step, point_step};
}

static int64_t total_tiles(const Operands *operands)
{
    return operands->batch->image_count * operands->tiles_down * operands->tiles_across;
}

static bool compute_blocks(const void *context, Worker *worker, int64_t begin, int64_t end)
{
    const Operands *operands = context;
    int64_t pixels = (operands->size + 2) * (operands->block_tiles * operands->size + 3);
    Block block = {.inputs = points_scratch(operands, worker, CONVOLUTION_SLOT_POINTS, operands->batch->in.channels),
                   .sums = points_scratch(operands, worker, CONVOLUTION_SLOT_SUMS, CHUNK),
                   .lines = worker_scratch(worker, CONVOLUTION_SLOT_STAGED, pixels, CHUNK_BYTES)};
    if (!block.inputs.data || !block.sums.data || !block.lines) return false;
    for (int64_t i = begin; i < end; i++) {
        int64_t filter = i % operands->chunks * CHUNK;
        if (i == begin || filter == 0) {
            block.first = i / operands->chunks * operands->block_tiles;
            block.count = min_i64(total_tiles(operands) - block.first, operands->block_tiles);
            transform_inputs(operands, worker->kernels, &block);
        }
        multiply_points(operands, worker->kernels, &block, filter);
        if (!transform_sums(operands, worker, &block, filter)) return false;
    }
    return true;
}

static int64_t choose_block_tiles(const Operands *operands)
{
    int64_t tile_bytes = point_count(operands->size) * operands->batch->in.channels * (int64_t)sizeof(float);
    int64_t wanted = max_i64(POINTS_BYTES / tile_bytes, MIN_BLOCK_TILES), total = total_tiles(operands);
    int64_t blocks = max_i64(total / wanted, divide_up(total, MAX_BLOCK_TILES));
    return divide_up(total, blocks);
}

bool convolve_by_winograd(Machine *machine, const ImageBatch *batch, int size, bool *is_spoilt)
{
    Operands operands = {.batch = batch,
                         .size = size,
                         .tiles_down = divide_up(batch->out.size[Y], size),
                         .tiles_across = divide_up(batch->out.size[X], size),
                         .chunks = divide_up(batch->out.channels, CHUNK)};
    operands.is_spoilt = is_spoilt;
    operands.block_tiles = choose_block_tiles(&operands);
    int64_t pieces = divide_up(total_tiles(&operands), operands.block_tiles) * operands.chunks;
    for (; operands.group < batch->groups; operands.group++) {
        Matrix filters = group_filters(batch, operands.group);
        operands.right = transformed_shape(&filters, size);
        operands.packed = pack_as(size == 2 ? &packing_for_2 : &packing_for_4, machine, batch->derived,
                                  CONVOLUTION_SLOT_WEIGHTS, &filters);
        double work = batch_work(batch, batch->image_count, 1) / size;
        if (!operands.packed || !machine_split(machine, compute_blocks, &operands, pieces, work)) return false;
    }
    return true;
}
