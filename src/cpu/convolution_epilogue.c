/* Applies an epilogue to a part of a convolution's output, in the order of that output's memory. */
#include "cpu/convolution.h"

/* From one position to the next along the innermost axis that has several. */
static int64_t position_step(const Volume *volume)
{
    int d = CONVOLUTION_RANK - 1;
    while (d > 0 && volume->size[d] == 1)
        d--;
    return volume->step[d];
}

static bool is_flat(const Volume *volume)
{
    int64_t expected = position_step(volume);
    for (int d = CONVOLUTION_RANK - 1; d >= 0; d--) {
        if (volume->size[d] > 1 && volume->step[d] != expected) return false;
        expected *= volume->size[d];
    }
    return true;
}

void epilogue_open(ImageBatch *batch, int lane)
{
    batch->is_flat = true;
    for (int i = 0; i < batch->extra_count; i++) {
        batch->extra_volumes[i] = volume_of(&batch->extras[i], lane);
        batch->is_flat &= is_flat(&batch->extra_volumes[i]);
    }
}

static Grid region_grid(const Volume *volume, char *image, const Region *region, bool rows_are_positions)
{
    int64_t x = region->position % volume->size[2], line = region->position / volume->size[2];
    int64_t y = line % volume->size[1], z = line / volume->size[1];
    char *corner = image + region->group * volume->group_step + region->channel * volume->channel_step +
                   z * volume->step[0] + y * volume->step[1] + x * volume->step[2];
    if (rows_are_positions) return (Grid){corner, .row_step = position_step(volume), .step = volume->channel_step};
    return (Grid){corner, .row_step = volume->channel_step, .step = position_step(volume)};
}

static bool finish_evenly_spaced(const ImageBatch *batch, Worker *worker, const Region *region)
{
    const Image *image = region->image;
    bool rows_are_positions = volume_positions(&batch->out) == 1 ||
                              (batch->out.channels > 1 && batch->out.channel_step < position_step(&batch->out));
    Plane plane; /* Large, and filled as far as it is used. */
    plane.rows = rows_are_positions ? region->positions : region->channels;
    plane.columns = rows_are_positions ? region->channels : region->positions;
    plane.grids[0] = plane.grids[1] = region_grid(&batch->out, image->out, region, rows_are_positions);
    for (int i = 0; i < batch->extra_count; i++) {
        const Operand *extra = &batch->extras[i];
        int64_t image_step = operand_strides(extra, image->lane)[0] * (int64_t)dtype_size(extra->dtype);
        char *data = operand_data(extra, image->lane) + image->number * image_step;
        plane.grids[2 + i] = region_grid(&batch->extra_volumes[i], data, region, rows_are_positions);
    }
    return pointwise_compute(batch->epilogue, &plane, worker);
}

bool epilogue_finish(const ImageBatch *batch, Worker *worker, const Region *region)
{
    if (!batch->epilogue) return true;
    if (batch->is_flat) return finish_evenly_spaced(batch, worker, region);
    const int64_t *size = batch->out.size;
    int64_t width = size[2] > 1 ? size[2] : size[1], end = region->position + region->positions;
    for (Region line = *region; line.position < end; line.position += line.positions) {
        line.positions = min_i64(end - line.position, width - line.position % width);
        if (!finish_evenly_spaced(batch, worker, &line)) return false;
    }
    return true;
}
