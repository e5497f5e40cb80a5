/* Convolutions. Images are gathered for as long as they have one shape and one weight, whichever lanes they are in. */
#include "cpu/convolution.h"

#include "cpu/entries.h"

#include <string.h>

enum { OUT, IN, WEIGHT, BIAS };
enum { IMAGE_DIM, GROUP_DIM, CHANNEL_DIM, SPACE_DIM };
enum { MAX_IMAGES = 1024, CACHE_LINE = 64, CLASHING_STEP = 512 };
enum { FEW_FILTERS = 8, FEW_POSITIONS = 8, MANY_POSITIONS = 128, DEEP = 192 };

bool staging_plan(const ImageBatch *batch, bool split, Staging *staging)
{
    const Convolution *window = batch->window;
    int64_t bytes = (int64_t)dtype_size(working_dtype(batch->dtype));
    for (int d = CONVOLUTION_RANK - 1; d >= 0; d--) {
        staging->phases[d] = split && batch->out.size[d] > 1 ? window->stride[d] : 1;
        staging->step[d] = bytes;
        int64_t extent = divide_up(batch->in.size[d] + 2 * window->padding[d], staging->phases[d]);
        if (__builtin_mul_overflow(bytes, extent, &bytes)) return false;
    }
    for (int d = CONVOLUTION_RANK - 1; d >= 0; d--) {
        staging->phase_step[d] = bytes;
        if (__builtin_mul_overflow(bytes, staging->phases[d], &bytes)) return false;
    }
    if (bytes > INT64_MAX / 2 / batch->in.channels) return false;
    /* Channels a power of two apart would compete for a few sets of the cache. */
    staging->channel_step = bytes % CLASHING_STEP == 0 ? bytes + CACHE_LINE : bytes;
    return true;
}

/* The elements of one axis that are `phases` apart, from `first` on. */
typedef struct {
    int64_t count, to, from; /* Where they start, */
    int64_t to_step, from_step;
} Strand;

static Strand strand_of(const ImageBatch *batch, const Staging *staging, int d, int64_t first)
{
    int64_t phases = staging->phases[d], padded = first + batch->window->padding[d], step = batch->in.step[d];
    if (phases == 1) return (Strand){batch->in.size[d], padded * staging->step[d], 0, staging->step[d], step};
    return (Strand){divide_up(batch->in.size[d] - first, phases),
                    padded % phases * staging->phase_step[d] + padded / phases * staging->step[d], first * step,
                    staging->step[d], phases * step};
}

/* The strands are channels, then the three axes. The longest of the first three makes the rows of each copy. */
static void copy_strands(const KernelSet *kernels, DType dtype, const Strand given[4], char *to, const char *from)
{
    Strand outer = given[0], middle = given[1], rows = given[2], columns = given[3];
    if (rows.count == 1) {
        rows = given[0];
        outer = given[2];
    }
    to += middle.to + given[2].to + columns.to;
    from += middle.from + given[2].from + columns.from;
    Matrix target = {working_dtype(dtype), NULL, rows.count, columns.count, rows.to_step, columns.to_step};
    Matrix source = {dtype, NULL, rows.count, columns.count, rows.from_step, columns.from_step};
    for (int64_t i = 0; i < outer.count; i++) {
        for (int64_t j = 0; j < middle.count; j++) {
            target.data = to + i * outer.to_step + j * middle.to_step;
            source.data = (char *)from + i * outer.from_step + j * middle.from_step;
            matrix_copy(kernels, &target, &source);
        }
    }
}

void staging_fill(const KernelSet *kernels, const ImageBatch *batch, const Staging *staging, char *to, const char *from,
                  int64_t channels)
{
    Strand strands[4] = {{.count = channels, .to_step = staging->channel_step, .from_step = batch->in.channel_step}};
    for (int64_t i = 0; i < min_i64(staging->phases[0], batch->in.size[0]); i++) {
        strands[1] = strand_of(batch, staging, 0, i);
        for (int64_t j = 0; j < min_i64(staging->phases[1], batch->in.size[1]); j++) {
            strands[2] = strand_of(batch, staging, 1, j);
            for (int64_t k = 0; k < min_i64(staging->phases[2], batch->in.size[2]); k++) {
                strands[3] = strand_of(batch, staging, 2, k);
                copy_strands(kernels, batch->dtype, strands, to, from);
            }
        }
    }
}

const int64_t *staging_offsets(Worker *worker, const ImageBatch *batch, const Staging *staging)
{
    int64_t *offsets = worker_scratch(worker, CONVOLUTION_SLOT_OFFSETS, batch->weight.columns, sizeof *offsets);
    if (!offsets) return NULL;
    /* From the innermost axis outwards, each further tap repeats the table so far. */
    int64_t count = 1;
    offsets[0] = 0;
    for (int d = CONVOLUTION_RANK - 1; d >= 0; d--) {
        int64_t phases = staging->phases[d], inner = count;
        for (int64_t tap = 1; tap < batch->kernel[d]; tap++) {
            int64_t padded = tap * batch->window->dilation[d];
            int64_t shift = padded % phases * staging->phase_step[d] + padded / phases * staging->step[d];
            for (int64_t i = 0; i < inner; i++)
                offsets[count++] = offsets[i] + shift;
        }
    }
    for (int64_t k = count; k < batch->weight.columns; k++)
        offsets[k] = offsets[k - count] + staging->channel_step;
    return offsets;
}

Volume volume_of(const Operand *operand, int lane)
{
    const int64_t *sizes = operand_sizes(operand, lane), *strides = operand_strides(operand, lane);
    int64_t width = (int64_t)dtype_size(operand->dtype);
    Volume volume = {.channels = sizes[CHANNEL_DIM],
                     .group_step = strides[GROUP_DIM] * width,
                     .channel_step = strides[CHANNEL_DIM] * width};
    for (int d = 0; d < CONVOLUTION_RANK; d++) {
        volume.size[d] = sizes[SPACE_DIM + d];
        volume.step[d] = strides[SPACE_DIM + d] * width;
    }
    return volume;
}

/* Adjacent in the working dtype, with room for a whole vector to be read from any element. */
static const char *stage_bias(Worker *worker, const Operand *bias, int lane, int64_t filters)
{
    DType working = working_dtype(bias->dtype);
    int64_t step = operand_strides(bias, lane)[CHANNEL_DIM] * (int64_t)dtype_size(bias->dtype);
    Matrix from = {bias->dtype, operand_data(bias, lane), 1, filters, 0, step};
    Matrix to = matrix_scratch(worker, CONVOLUTION_SLOT_BIAS, working, 1, filters + MAX_VECTOR_BYTES);
    if (!to.data) return NULL;
    to.columns = filters;
    matrix_copy(worker->kernels, &to, &from);
    memset(to.data + filters * to.step, 0, MAX_VECTOR_BYTES);
    return to.data;
}

static bool open_batch(Machine *machine, const Launch *launch, int lane, ImageBatch *batch)
{
    const Operand *weight = &launch->operands[WEIGHT];
    const int64_t *sizes = operand_sizes(weight, lane);
    batch->out = volume_of(&launch->operands[OUT], lane);
    batch->in = volume_of(&launch->operands[IN], lane);
    batch->groups = sizes[GROUP_DIM];
    int64_t depth = batch->in.channels, filters = batch->groups * batch->out.channels;
    for (int d = 0; d < CONVOLUTION_RANK; d++) {
        batch->kernel[d] = sizes[SPACE_DIM + 1 + d];
        depth *= batch->kernel[d];
    }
    batch->weight = matrix_dense(batch->dtype, operand_data(weight, lane), filters, depth);
    batch->derived = weight->derived;
    epilogue_open(batch, lane);
    if (launch_own_operands(launch) <= BIAS) return true;
    batch->bias = stage_bias(machine->workers, &launch->operands[BIAS], lane, filters);
    return batch->bias != NULL;
}

/* Whether vectors along the positions would be nearly full, and could be stored without a transposition. */
static bool has_long_rows(const ImageBatch *batch)
{
    const Volume *out = &batch->out;
    int64_t positions = volume_positions(out), margin = 0;
    if (positions > out->size[2])
        margin = (batch->kernel[2] - 1) * batch->window->dilation[2] / batch->window->stride[2];
    return positions >= MANY_POSITIONS && margin <= out->size[2] / 4 && out->step[2] < out->channel_step;
}

/* Vectors along the filters are read from packed panels, which is faster. But they need enough filters to fill a tile,
 * and enough depth to outweigh the transposition of the sums. */
static bool suits_filters(const KernelSet *kernels, const ImageBatch *batch)
{
    if (!dtype_is_float(batch->dtype)) return false;
    int64_t filters = batch->out.channels;
    if (!has_long_rows(batch)) return filters >= FEW_FILTERS || volume_positions(&batch->out) < FEW_POSITIONS;
    return filters >= real_kernels(kernels, batch->dtype)->panel_width && batch->weight.columns >= DEEP;
}

static bool convolve_directly(Machine *machine, const ImageBatch *batch)
{
    bool by_filters = suits_filters(machine->kernels, batch);
    return by_filters ? convolve_by_filters(machine, batch) : convolve_by_positions(machine, batch);
}

static bool convolve_in_tiles(Machine *machine, const ImageBatch *batch, int size)
{
    bool is_spoilt[MAX_IMAGES] = {0};
    if (!convolve_by_winograd(machine, batch, size, is_spoilt)) return false;
    ImageBatch one = *batch;
    one.image_count = 1;
    for (int64_t i = 0; i < batch->image_count; i++) {
        one.images = batch->images + i;
        if (is_spoilt[i] && !convolve_directly(machine, &one)) return false;
    }
    return true;
}

static bool close_batch(Machine *machine, ImageBatch *batch)
{
    if (batch->image_count == 0) return true;
    int tile_size = winograd_tile_size(batch);
    bool ok = tile_size ? convolve_in_tiles(machine, batch, tile_size) : convolve_directly(machine, batch);
    batch->image_count = 0;
    return ok;
}

static bool is_like_previous(const Launch *launch, int lane)
{
    for (int i = 0; i < launch->operand_count; i++) {
        const Operand *operand = &launch->operands[i];
        bool is_parameter = i >= WEIGHT && i < launch_own_operands(launch);
        if (is_parameter && operand_data(operand, lane) != operand_data(operand, lane - 1)) return false;
        const int64_t *shape = operand_sizes(operand, lane), *previous = operand_sizes(operand, lane - 1);
        if (shape != previous && memcmp(shape, previous, 2 * operand->rank * sizeof *shape) != 0) return false;
    }
    return true;
}

static bool add_lane(Machine *machine, const Launch *launch, int lane, ImageBatch *batch, Image *images)
{
    const Operand *out = &launch->operands[OUT], *in = &launch->operands[IN];
    const int64_t *sizes = operand_sizes(out, lane);
    if (sizes[IMAGE_DIM] == 0 || sizes[CHANNEL_DIM] == 0) return true;
    bool joins = lane > 0 && is_like_previous(launch, lane);
    if (!joins && !(close_batch(machine, batch) && open_batch(machine, launch, lane, batch))) return false;
    int64_t width = (int64_t)dtype_size(batch->dtype);
    for (int64_t n = 0; n < sizes[IMAGE_DIM]; n++) {
        if (batch->image_count == MAX_IMAGES && !close_batch(machine, batch)) return false;
        images[batch->image_count++] =
            (Image){operand_data(out, lane) + n * operand_strides(out, lane)[0] * width,
                    operand_data(in, lane) + n * operand_strides(in, lane)[0] * width, lane, n};
    }
    return true;
}

bool cpu_convolve(Backend *self, const Launch *launch, const Convolution *window, Error *err)
{
    Machine *machine = machine_of(self);
    Image *images = worker_scratch(machine->workers, CONVOLUTION_SLOT_IMAGES, MAX_IMAGES, sizeof *images);
    ImageBatch batch = {.window = window, .dtype = launch->operands[OUT].dtype, .images = images};
    Schedule epilogue;
    if (launch->epilogue) {
        pointwise_plan(&epilogue, machine->kernels, launch->epilogue);
        batch.epilogue = &epilogue;
        batch.extras = launch->operands + launch_own_operands(launch);
        batch.extra_count = launch->epilogue_operands;
    }
    bool ok = images != NULL;
    for (int lane = 0; ok && lane < launch->count; lane++)
        ok = add_lane(machine, launch, lane, &batch, images);
    return machine_finish(machine, ok && close_batch(machine, &batch), err);
}
