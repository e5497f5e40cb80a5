/* convolution.h: what the ways of convolving share. The two direct ones give the same bits, so the choice between them
 * is free. Winograd's rounds otherwise, so it is chosen by one image's shape and weights alone. */
#pragma once

#include "cpu/matrix.h"
#include "cpu/pointwise.h"

enum {
    CONVOLUTION_SLOT_IMAGES,
    CONVOLUTION_SLOT_OFFSETS,
    CONVOLUTION_SLOT_STAGED,
    CONVOLUTION_SLOT_WEIGHTS,
    CONVOLUTION_SLOT_BIAS,
    CONVOLUTION_SLOT_SUMS,
    CONVOLUTION_SLOT_POINTS
};

/* The channels of one group of one image. */
typedef struct {
    int64_t channels, size[CONVOLUTION_RANK];
    int64_t group_step, channel_step, step[CONVOLUTION_RANK];
} Volume;

typedef struct {
    char *out, *in;
    int lane;
    int64_t number; /* Among the lane's. */
} Image;

/* Images, from any lanes, that have one shape and one weight. None is empty. */
typedef struct {
    const Convolution *window;
    DType dtype;
    int64_t groups, kernel[CONVOLUTION_RANK];
    Volume out, in;
    Matrix weight; /* A row for each filter of each group. */
    Derived **derived;
    const char *bias; /* Adjacent elements of the working dtype, or NULL. */
    const Image *images;
    int64_t image_count;
    const Schedule *epilogue; /* May be NULL. */
    const Operand *extras;    /* Its own operands, */
    Volume extra_volumes[EPILOGUE_MAX_OPERANDS];
    int extra_count;
    bool is_flat; /* in all of which the positions are evenly spaced. */
} ImageBatch;

/* Some channels of one group of an image's output, at consecutive positions. */
typedef struct {
    const Image *image;
    int64_t group, channel, channels, position, positions;
} Region;

Volume volume_of(const Operand *operand, int lane);
/* For images like those of this lane. */
void epilogue_open(ImageBatch *batch, int lane);
/* Runs the epilogue, if there is one, on a part that has been stored. */
bool epilogue_finish(const ImageBatch *batch, Worker *worker, const Region *region);

/* Channels with their padding, in the working dtype. Along an axis with p phases, padded position u is element u / p
 * of phase u % p, so that positions p apart are adjacent. */
typedef struct {
    int64_t phases[CONVOLUTION_RANK], phase_step[CONVOLUTION_RANK], step[CONVOLUTION_RANK];
    int64_t channel_step;
} Staging;

/* With `split`, the phases are the strides; else there is one. False if no memory could hold a group. */
bool staging_plan(const ImageBatch *batch, bool split, Staging *staging);
/* Copies some channels of a group. The padding is left as it is. */
void staging_fill(const KernelSet *kernels, const ImageBatch *batch, const Staging *staging, char *to, const char *from,
                  int64_t channels);
/* From a window's first element to each of them, in the order of a row of the weight. NULL if there is no memory. */
const int64_t *staging_offsets(Worker *worker, const ImageBatch *batch, const Staging *staging);

/* Vectors run along the filters. For floats. */
bool convolve_by_filters(Machine *machine, const ImageBatch *batch);
/* Vectors run along the positions. For any batch. */
bool convolve_by_positions(Machine *machine, const ImageBatch *batch);
/* The side of the tiles that suit these images, or 0 if a direct convolution does. */
int winograd_tile_size(const ImageBatch *batch);
/* A number that is not finite, or is far larger than its neighbours, spoils its whole tile. This marks the images where
 * that happened. */
bool convolve_by_winograd(Machine *machine, const ImageBatch *batch, int size, bool *is_spoilt);

/* As the right operand of a product: a column for each. */
static inline Matrix group_filters(const ImageBatch *batch, int64_t group)
{
    Matrix rows =
        matrix_part(&batch->weight, group * batch->out.channels, 0, batch->out.channels, batch->weight.columns);
    return matrix_transposed(&rows);
}

static inline int64_t volume_positions(const Volume *volume)
{
    return volume->size[0] * volume->size[1] * volume->size[2];
}

/* In the units of machine_split. */
static inline double batch_work(const ImageBatch *batch, int64_t images, int64_t groups)
{
    const double multiply_adds_per_unit = 16;
    double results = (double)images * (double)(groups * batch->out.channels * volume_positions(&batch->out));
    return results * (1 + (double)batch->weight.columns / multiply_adds_per_unit);
}
