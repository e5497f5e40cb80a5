/* Kernels whose output is a function of position: counting, and random numbers. */
#include "cpu/entries.h"
#include "cpu/matrix.h"
#include "runtime/backend/philox.h"

bool cpu_iota(Backend *self, const Launch *launch, Error *err)
{
    (void)self;
    (void)err;
    const Operand *out = launch->operands;
    for (int lane = 0; lane < launch->count; lane++) {
        int64_t *elements = (int64_t *)operand_data(out, lane);
        int64_t count = operand_sizes(out, lane)[0], stride = operand_strides(out, lane)[0];
        for (int64_t i = 0; i < count; i++)
            elements[i * stride] = i;
    }
    return true;
}

enum { DRAW_CHUNK = 256, COST_OF_DRAWING = 32 };

typedef struct {
    Distribution distribution;
    RandomStream stream;
    DType dtype;
    char *out;
} Draw;

typedef struct {
    int64_t first, count;
    uint64_t low[DRAW_CHUNK], high[DRAW_CHUNK];
} Blocks;

static int significant_bits(DType dtype)
{
    if (dtype == DTYPE_BFLOAT16) return BFLOAT16_DIGITS;
    if (dtype == DTYPE_FLOAT16) return FLOAT16_DIGITS;
    return dtype == DTYPE_FLOAT32 ? FLOAT32_DIGITS : FLOAT64_DIGITS;
}

static bool draw_bits(const void *job, Worker *worker, int64_t begin, int64_t end)
{
    (void)worker;
    const Draw *draw = job;
    for (int64_t i = begin; i < end; i++)
        ((int64_t *)draw->out)[i] = random_bits(draw->stream, i);
    return true;
}

/* As random_normal gives them, once they are rounded to float32 or less. The vector functions differ from the C
 * library's in the last bits of a float64, so the rare number that this could round another way is drawn again. */
static void make_normals(const KernelSet *kernels, const Draw *draw, const Blocks *blocks, double *values)
{
    const double doubt = 0x1p-48;
    double waves[DRAW_CHUNK];
    for (int64_t i = 0; i < blocks->count; i++) {
        values[i] = 1 - random_fraction(blocks->low[i], FLOAT64_DIGITS);
        waves[i] = FULL_TURN * random_fraction(blocks->high[i], FLOAT64_DIGITS);
    }
    kernels->float64->formulas[POINTWISE_log](values, (FormulaInput[3]){{values, 1}}, blocks->count);
    kernels->float64->formulas[POINTWISE_cos](waves, (FormulaInput[3]){{waves, 1}}, blocks->count);
    for (int64_t i = 0; i < blocks->count; i++) {
        double value = sqrt(-2 * values[i]) * waves[i];
        bool is_sure = (float)(value * (1 + doubt)) == (float)(value * (1 - doubt));
        values[i] = is_sure ? value : random_normal(draw->stream, blocks->first + i);
    }
}

static void store_reals(const KernelSet *kernels, const Draw *draw, const Blocks *blocks)
{
    double values[DRAW_CHUNK];
    if (draw->distribution != RANDOM_NORMAL) {
        int digits = significant_bits(draw->dtype);
        for (int64_t i = 0; i < blocks->count; i++)
            values[i] = random_fraction(blocks->low[i], digits);
    } else if (draw->dtype != DTYPE_FLOAT64) {
        make_normals(kernels, draw, blocks, values);
    } else {
        for (int64_t i = 0; i < blocks->count; i++)
            values[i] = random_normal(draw->stream, blocks->first + i);
    }
    char *out = draw->out + blocks->first * dtype_size(draw->dtype);
    convert_elements(kernels, draw->dtype, out, DTYPE_FLOAT64, values, blocks->count);
}

static bool draw_reals(const void *job, Worker *worker, int64_t begin, int64_t end)
{
    const Draw *draw = job;
    Blocks blocks;
    for (blocks.first = begin; blocks.first < end; blocks.first += DRAW_CHUNK) {
        blocks.count = min_i64(end - blocks.first, DRAW_CHUNK);
        worker->kernels->draw(blocks.low, blocks.high, draw->stream, blocks.first, blocks.count);
        store_reals(worker->kernels, draw, &blocks);
    }
    return true;
}

bool cpu_random(Backend *self, const Launch *launch, Distribution distribution, Error *err)
{
    (void)err;
    const Operand *out = &launch->operands[0], *keys = &launch->operands[1];
    Task *task = distribution == RANDOM_BITS ? draw_bits : draw_reals;
    for (int lane = 0; lane < launch->count; lane++) {
        const int64_t *key = (const int64_t *)operand_data(keys, lane);
        int64_t stride = operand_strides(keys, lane)[0], count = 1;
        for (int d = 0; d < out->rank; d++)
            count = int_mul(count, operand_sizes(out, lane)[d]);
        RandomStream stream = random_stream(key[0], key[stride], key[2 * stride]);
        Draw draw = {distribution, stream, out->dtype, operand_data(out, lane)};
        machine_split(machine_of(self), task, &draw, count, (double)count * COST_OF_DRAWING);
    }
    return true;
}
