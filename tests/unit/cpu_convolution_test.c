/* Convolutions with 3x3 filters and many channels, which are Winograd's unless the image is tiny. */
#include "cpu_trial.h"

#include <math.h>

enum { OUT, IN, WEIGHT, BIAS };

static bool convolve(Backend *backend, const Launch *launch, const void *window, Error *err)
{
    return backend->convolve(backend, launch, window, err);
}

/* Contiguous, and the same for all images. */
static void add_parameter(Trial *trial, const char *dimensions)
{
    int index = trial->operand_count;
    trial_add(trial, ROLE_DENSE_OUTPUT, DTYPE_FLOAT32, dimensions);
    int rank = trial->operands[index].rank;
    for (int lane = 0; lane < trial->count; lane++)
        trial->buffers[index].shapes[lane * 2 * rank + rank] = 0;
}

static Convolution add_operands(Trial *trial)
{
    Convolution window = {{1, 1, 1}, {0, trial_draw(trial, 0, 3), trial_draw(trial, 0, 3)}, {1, 1, 1}};
    trial->count = (int)trial_draw(trial, 1, 2);
    trial_sizes(trial, "ng", 1, 2);
    trial_sizes(trial, "cf", 32, 72);
    trial_sizes(trial, "hw", 3, trial_draw(trial, 0, 1) ? 9 : 26);
    trial_sizes(trial, "z", 1, 1);
    trial_sizes(trial, "t", 3, 3);
    for (int lane = 0; lane < trial->count; lane++) {
        trial->sizes[lane]['y' - 'a'] = trial_size(trial, lane, 'h') + 2 * window.padding[1] - 2;
        trial->sizes[lane]['x' - 'a'] = trial_size(trial, lane, 'w') + 2 * window.padding[2] - 2;
    }
    trial_add(trial, ROLE_DENSE_OUTPUT, DTYPE_FLOAT32, "ngfzyx");
    trial_add(trial, ROLE_PRIVATE, DTYPE_FLOAT32, "ngczhw");
    add_parameter(trial, "ngfcztt");
    if (trial_draw(trial, 0, 1)) add_parameter(trial, "ngf");
    return window;
}

/* `magnitude` gets the sum of the magnitudes of the terms, and of the weights for windows that lie in the padding. */
static double plain_sum(const Trial *trial, const Convolution *window, int lane, int64_t index, double *magnitude)
{
    int64_t across = trial_size(trial, lane, 'x'), down = trial_size(trial, lane, 'y');
    int64_t height = trial_size(trial, lane, 'h'), width = trial_size(trial, lane, 'w');
    int64_t channels = trial_size(trial, lane, 'c'), filter = index / across / down;
    int64_t group = filter / trial_size(trial, lane, 'f');
    double sum = trial->operand_count > BIAS ? trial_get(trial, BIAS, lane, filter) : 0;
    *magnitude = 0;
    for (int64_t tap = 0; tap < channels * 9; tap++) {
        int64_t y = index / across % down + tap / 3 % 3 - window->padding[1];
        int64_t x = index % across + tap % 3 - window->padding[2];
        double weight = trial_get(trial, WEIGHT, lane, filter * channels * 9 + tap);
        *magnitude += fabs(weight);
        if (y < 0 || y >= height || x < 0 || x >= width) continue;
        double term = weight * trial_get(trial, IN, lane, ((group * channels + tap / 9) * height + y) * width + x);
        sum += term;
        *magnitude += fabs(term);
    }
    return sum;
}

/* The results are sampled. */
static void run_and_compare(Trial *trial, const Convolution *window, bool exactly)
{
    trial_run(trial, convolve, window);
    for (int lane = 0; lane < trial->count; lane++) {
        for (int sample = 0; sample < 200; sample++) {
            int64_t index = trial_draw(trial, 0, trial_numel(trial, OUT, lane) - 1);
            double magnitude, sum = plain_sum(trial, window, lane, index, &magnitude);
            if (exactly)
                trial_expect_exactly(trial, OUT, lane, index, sum);
            else
                trial_expect(trial, OUT, lane, index, sum, 2 * magnitude);
        }
    }
}

static void check_finite(Trial *trial)
{
    Convolution window = add_operands(trial);
    run_and_compare(trial, &window, false);
}

START_TEST(tiles_match_plain_loops)
{
    trial_repeat(_i, 16, check_finite);
}
END_TEST

static void check_outliers(Trial *trial)
{
    Convolution window = add_operands(trial);
    static const double outliers[] = {INFINITY, NAN, -1e9, 1e30};
    trial_sprinkle(trial, IN, 3000, outliers[trial_draw(trial, 0, COUNT_OF(outliers) - 1)]);
    run_and_compare(trial, &window, false);
}

START_TEST(an_outlier_reaches_only_its_own_windows)
{
    trial_repeat(_i, 12, check_outliers);
}
END_TEST

static void check_whole(Trial *trial)
{
    Convolution window = add_operands(trial);
    for (int operand = IN; operand < trial->operand_count; operand++) {
        for (int lane = 0; lane < trial->count; lane++) {
            for (int64_t i = trial_numel(trial, operand, lane) - 1; i >= 0; i--)
                trial_set(trial, operand, lane, i, (double)trial_draw(trial, -100, 100));
        }
    }
    run_and_compare(trial, &window, true);
}

START_TEST(whole_numbers_stay_exact)
{
    trial_repeat(_i, 4, check_whole);
}
END_TEST

Suite *cpu_convolution_suite(void)
{
    const TTest *tests[] = {tiles_match_plain_loops, an_outlier_reaches_only_its_own_windows, whole_numbers_stay_exact};
    return trial_suite("cpu_convolution", tests, COUNT_OF(tests));
}
