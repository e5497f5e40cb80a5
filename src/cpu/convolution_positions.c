/* A convolution whose vectors run along the positions. A band of a group is staged so that, for each tap, consecutive
 * windows have adjacent elements. Then the whole band is one row, whose sums in the margins are thrown away. */
#include "cpu/convolution.h"
#include "runtime/backend/formulas.h"

#include <string.h>

enum {
    SLACK_BYTES = SLIDE_VECTORS * MAX_VECTOR_BYTES,
    BAND_BYTES = 192 << 10, /* Of staged input and sums, so that they stay in the second-level cache. */
    MIN_BAND_POSITIONS = 256,
    WHOLE_TILES = 128, /* Positions. */
};

typedef struct {
    const ImageBatch *batch;
    int axis; /* The outermost that has several positions. It is cut into bands of `band_size`. */
    int64_t band_size, band_count;
    Staging staging;
    const int64_t *offsets;
    Matrix weight; /* In the working dtype. */
} Operands;

/* A band of every image, as a batch of its own. Its padding is only that before it. */
typedef struct {
    ImageBatch batch;
    Convolution window;
    int64_t in_offset, out_offset, first_position;
    bool is_padded;
    int64_t count; /* Of sums, from the first window to the last. */
    bool in_place; /* The sums can go straight to the output. */
} Band;

static int64_t band_span(const Operands *operands, int64_t size)
{
    const Convolution *window = operands->batch->window;
    return (size - 1) * window->stride[operands->axis] +
           (operands->batch->kernel[operands->axis] - 1) * window->dilation[operands->axis] + 1;
}

static void cut_band(const Operands *operands, int64_t index, Band *band)
{
    const ImageBatch *batch = operands->batch;
    int axis = operands->axis;
    int64_t first = index * operands->band_size, size = min_i64(batch->out.size[axis] - first, operands->band_size);
    int64_t start = first * batch->window->stride[axis] - batch->window->padding[axis];
    int64_t end = start + band_span(operands, size), skipped = min_i64(max_i64(start, 0), batch->in.size[axis]);
    *band = (Band){*batch, *batch->window, skipped * batch->in.step[axis], first * batch->out.step[axis], .count = 1};
    band->first_position = first * (volume_positions(&batch->out) / batch->out.size[axis]);
    band->batch.window = &band->window;
    band->batch.out.size[axis] = size;
    band->batch.in.size[axis] = max_i64(min_i64(end, batch->in.size[axis]) - skipped, 0);
    band->window.padding[axis] = max_i64(-start, 0);
    band->is_padded = start < 0 || end > batch->in.size[axis];
    band->in_place = batch->dtype == operands->weight.dtype;
    for (int d = 0; d < CONVOLUTION_RANK; d++) {
        band->count += (band->batch.out.size[d] - 1) * (operands->staging.step[d] / operands->weight.step);
        band->in_place &= band->batch.out.size[d] == 1 || batch->out.step[d] == operands->staging.step[d];
    }
}

static void slide_integers(const Slide *slide)
{
    for (int64_t f = 0; f < slide->filters; f++) {
        int64_t *sums = (int64_t *)(slide->out + f * slide->out_step);
        const int64_t *weights = (const int64_t *)(slide->weights + f * slide->weight_step), *bias = slide->bias;
        for (int64_t i = 0; i < slide->count; i++)
            sums[i] = bias ? bias[f] : 0;
        for (int64_t k = 0; k < slide->depth; k++) {
            const int64_t *in = (const int64_t *)(slide->in + slide->offsets[k]);
            for (int64_t i = 0; i < slide->count; i++)
                sums[i] = int_add(sums[i], int_mul(in[i], weights[k]));
        }
    }
}

static void store_sums(const Operands *operands, const KernelSet *kernels, const Volume *out, char *group,
                       const Slide *slide)
{
    const int64_t *step = operands->staging.step;
    Matrix to = {operands->batch->dtype, NULL, out->size[1], out->size[2], out->step[1], out->step[2]};
    Matrix from = {operands->weight.dtype, NULL, out->size[1], out->size[2], step[1], step[2]};
    for (int64_t channel = 0; channel < out->channels; channel++) {
        for (int64_t z = 0; z < out->size[0]; z++) {
            to.data = group + channel * out->channel_step + z * out->step[0];
            from.data = slide->out + channel * slide->out_step + z * step[0];
            matrix_copy(kernels, &to, &from);
        }
    }
}

static bool compute_band(const Operands *operands, Worker *worker, const Band *band, const Image *image, int64_t group,
                         char *staged)
{
    const ImageBatch *batch = &band->batch;
    int64_t width = operands->weight.step, filter = group * batch->out.channels;
    const char *in = image->in + group * batch->in.group_step + band->in_offset;
    char *out = image->out + group * batch->out.group_step + band->out_offset;
    staging_fill(worker->kernels, batch, &operands->staging, staged, in, batch->in.channels);
    Slide slide = {.out = out,
                   .in = staged,
                   .weights = matrix_row(&operands->weight, filter),
                   .bias = batch->bias ? batch->bias + filter * width : NULL,
                   .offsets = operands->offsets,
                   .out_step = batch->out.channel_step,
                   .weight_step = operands->weight.row_step,
                   .filters = batch->out.channels,
                   .depth = operands->weight.columns,
                   .count = band->count};
    if (!band->in_place) {
        slide.out_step = round_up(band->count * width, MAX_VECTOR_BYTES);
        slide.out = worker_scratch(worker, CONVOLUTION_SLOT_SUMS, slide.filters, slide.out_step);
        if (!slide.out) return false;
    }
    if (dtype_is_float(batch->dtype))
        real_kernels(worker->kernels, batch->dtype)->slide_filters(&slide);
    else
        slide_integers(&slide);
    if (!band->in_place) store_sums(operands, worker->kernels, &batch->out, out, &slide);
    Region region = {image, group, 0, batch->out.channels, band->first_position, volume_positions(&batch->out)};
    return epilogue_finish(operands->batch, worker, &region);
}

/* The range counts the bands of the groups of all images. */
static bool compute_bands(const void *context, Worker *worker, int64_t begin, int64_t end)
{
    const Operands *operands = context;
    const ImageBatch *batch = operands->batch;
    int64_t staged_bytes = batch->in.channels * operands->staging.channel_step + SLACK_BYTES;
    char *staged = worker_scratch(worker, CONVOLUTION_SLOT_STAGED, staged_bytes, 1);
    if (!staged) return false;
    Band band;
    for (int64_t i = begin; i < end; i++) {
        if (i == begin || operands->band_count > 1) {
            cut_band(operands, i % operands->band_count, &band);
            if (i == begin || band.is_padded) memset(staged, 0, staged_bytes);
        }
        int64_t group = i / operands->band_count;
        if (!compute_band(operands, worker, &band, &batch->images[group / batch->groups], group % batch->groups,
                          staged))
            return false;
    }
    return true;
}

static void choose_bands(Operands *operands)
{
    const ImageBatch *batch = operands->batch;
    const Convolution *window = batch->window;
    while (operands->axis < CONVOLUTION_RANK - 1 && batch->out.size[operands->axis] == 1)
        operands->axis++;
    int64_t size = batch->out.size[operands->axis], inner = volume_positions(&batch->out) / size;
    double inputs = (double)batch->in.channels;
    for (int d = 0; d < CONVOLUTION_RANK; d++)
        inputs *= (double)window->stride[d];
    int64_t positions =
        (int64_t)(BAND_BYTES / ((inputs + (double)batch->out.channels) * (double)operands->weight.step));
    int64_t overlap =
        band_span(operands, 1) / window->stride[operands->axis]; /* That much is staged again for the next band. */
    int64_t most = max_i64(divide_up(max_i64(positions, MIN_BAND_POSITIONS), inner), 2 * overlap);
    operands->band_size = divide_up(size, divide_up(size, most));
    if (inner == 1) operands->band_size = min_i64(round_up(operands->band_size, WHOLE_TILES), size);
    operands->band_count = divide_up(size, operands->band_size);
}

static bool plan_staging(Operands *operands)
{
    Convolution window = *operands->batch->window;
    ImageBatch widest = *operands->batch;
    widest.window = &window;
    window.padding[operands->axis] = 0;
    widest.out.size[operands->axis] = operands->band_size;
    widest.in.size[operands->axis] = band_span(operands, operands->band_size);
    return staging_plan(&widest, true, &operands->staging);
}

bool convolve_by_positions(Machine *machine, const ImageBatch *batch)
{
    Operands operands = {.batch = batch};
    operands.weight =
        stage_input(machine->workers, CONVOLUTION_SLOT_WEIGHTS, &batch->weight, working_dtype(batch->dtype));
    if (!operands.weight.data) return false;
    choose_bands(&operands);
    if (!plan_staging(&operands)) return false;
    operands.offsets = staging_offsets(machine->workers, batch, &operands.staging);
    return operands.offsets &&
           machine_split(machine, compute_bands, &operands, batch->image_count * batch->groups * operands.band_count,
                         batch_work(batch, batch->image_count, batch->groups));
}
