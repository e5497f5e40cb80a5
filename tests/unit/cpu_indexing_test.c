/* Gather, scatter and nonzero. */
#include "cpu_trial.h"

#include <math.h>

enum { FIRST_INDEX = 2 };

typedef struct {
    bool wrap;
    Combine combine;
} Options;

/* Positions are a and b. One index selects along m, and a second along n. */
static void add_indexed_operands(Trial *trial, bool scatters)
{
    DType dtype = trial_any_dtype(trial);
    int index_count = (int)trial_draw(trial, 1, 2);
    const char *indexed = index_count == 1 ? "abm" : "abmn";
    trial_sizes(trial, "a", 0, 3);
    trial_sizes(trial, "b", 1, trial->count > 4 ? 4 : 150);
    trial_sizes(trial, "mn", 1, 3);
    trial_add(trial, ROLE_OUTPUT, dtype, scatters ? indexed : "ab");
    trial_add(trial, ROLE_INPUT, dtype, scatters ? "ab" : indexed);
    for (int i = FIRST_INDEX; i < FIRST_INDEX + index_count; i++) {
        trial_add(trial, ROLE_INPUT, DTYPE_INT64, "ab");
        int64_t lowest = -trial_draw(trial, 0, 1);
        for (int lane = 0; lane < trial->count; lane++)
            for (int64_t p = 0; p < trial_numel(trial, i, lane); p++)
                trial_set(trial, i, lane, p,
                          (double)trial_draw(trial, lowest, trial_size(trial, lane, "mn"[i - 2]) - 1));
        if (trial_draw(trial, 0, 3) == 0) trial_sprinkle(trial, i, 30, 7);
    }
}

/* The element of the indexed operand that a position selects, or -1. */
static int64_t selected(const Trial *trial, int lane, int64_t position, bool wrap)
{
    int64_t element = position;
    for (int i = FIRST_INDEX; i < trial->operand_count; i++) {
        int64_t index = (int64_t)trial_get(trial, i, lane, position);
        int64_t size = trial_size(trial, lane, "mn"[i - FIRST_INDEX]);
        if (index < (wrap ? -size : 0) || index >= size) return -1;
        element = element * size + (index + size) % size;
    }
    return element;
}

static bool expect_fault_if_out_of_range(const Trial *trial, int lane, bool wrap)
{
    bool is_faulty = false;
    for (int64_t p = 0; p < trial_numel(trial, FIRST_INDEX, lane); p++)
        is_faulty |= selected(trial, lane, p, wrap) < 0;
    const Fault *fault = &trial->faults[lane];
    REQUIRE(fault->kind == (is_faulty ? FAULT_INDEX : FAULT_NONE), "lane %d has the wrong kind of fault", lane);
    if (!is_faulty) return false;
    ck_assert_int_eq(fault->size, trial_size(trial, lane, "mn"[fault->which]));
    ck_assert(fault->index < 0 || fault->index >= fault->size);
    return true;
}

static bool gather(Backend *backend, const Launch *launch, const void *options, Error *err)
{
    return backend->gather(backend, launch, ((const Options *)options)->wrap, err);
}

static void check_gather(Trial *trial)
{
    Options options = {.wrap = trial_draw(trial, 0, 3)};
    add_indexed_operands(trial, false);
    trial_run(trial, gather, &options);
    for (int lane = 0; lane < trial->count; lane++) {
        if (expect_fault_if_out_of_range(trial, lane, options.wrap)) continue;
        for (int64_t p = 0; p < trial_numel(trial, 0, lane); p++)
            trial_expect_exactly(trial, 0, lane, p, trial_get(trial, 1, lane, selected(trial, lane, p, options.wrap)));
    }
}

START_TEST(gather_selects_or_faults)
{
    trial_repeat(_i, 300, check_gather);
}
END_TEST

static bool scatter(Backend *backend, const Launch *launch, const void *options, Error *err)
{
    const Options *how = options;
    return backend->scatter(backend, launch, how->combine, how->wrap, err);
}

static void check_scatter(Trial *trial)
{
    static const Combine combines[] = {COMBINE_ASSIGN, COMBINE_SUM, COMBINE_PRODUCT, COMBINE_MAX, COMBINE_MIN};
    int64_t choice = trial_draw(trial, 0, COUNT_OF(combines) - 1);
    Options options = {trial_draw(trial, 0, 3), combines[choice]};
    add_indexed_operands(trial, true);
    trial_sprinkle(trial, 0, 1, 1);
    trial_run(trial, scatter, &options);
    for (int lane = 0; lane < trial->count; lane++) {
        if (expect_fault_if_out_of_range(trial, lane, options.wrap)) continue;
        for (int64_t e = 0; e < trial_numel(trial, 0, lane); e++) {
            int64_t p = e / (trial_numel(trial, 0, lane) / trial_numel(trial, 1, lane));
            double value = trial_get(trial, 1, lane, p);
            double results[] = {value, 1 + value, value, fmax(1, value), fmin(1, value)};
            trial_expect_exactly(trial, 0, lane, e, selected(trial, lane, p, options.wrap) == e ? results[choice] : 1);
        }
    }
}

START_TEST(scatter_combines_or_faults)
{
    trial_repeat(_i, 300, check_scatter);
}
END_TEST

static void check_colliding_scatter(Trial *trial)
{
    Options options = {.combine = trial_draw(trial, 0, 1) ? COMBINE_ASSIGN : COMBINE_SUM};
    trial_sizes(trial, "ab", 1, 20);
    trial_sizes(trial, "m", 1, 1);
    trial_add(trial, ROLE_OUTPUT, DTYPE_FLOAT32, "abm");
    trial_add(trial, ROLE_INPUT, DTYPE_FLOAT32, "ab");
    trial_add(trial, ROLE_INPUT, DTYPE_INT64, "ab");
    trial_sprinkle(trial, 0, 1, 0);
    trial_sprinkle(trial, FIRST_INDEX, 1, 0);
    for (int lane = 0; lane < trial->count; lane++) {
        int64_t *strides = (int64_t *)operand_strides(trial->operands, lane);
        strides[0] = strides[1] = 0;
    }
    Error err;
    ck_assert(
        scatter(trial->backend, &(Launch){trial->count, 3, trial->operands, .faults = trial->faults}, &options, &err));
    for (int lane = 0; lane < trial->count; lane++) {
        float expected = 0;
        for (int64_t p = 0; p < trial_numel(trial, 1, lane); p++)
            expected = (options.combine == COMBINE_SUM ? expected : 0) + (float)trial_get(trial, 1, lane, p);
        trial_expect_exactly(trial, 0, lane, 0, expected);
    }
}

START_TEST(colliding_writes_land_in_row_major_order)
{
    trial_repeat(_i, 60, check_colliding_scatter);
}
END_TEST

static bool nonzero(Backend *backend, const Launch *launch, const void *options, Error *err)
{
    (void)options;
    return backend->nonzero(backend, launch, err);
}

static void check_nonzero(Trial *trial)
{
    enum { PERIOD = 3 };
    trial_sizes(trial, "ab", 0, 9);
    trial_sizes(trial, "r", 2, 2);
    for (int lane = 0; lane < trial->count; lane++)
        trial->sizes[lane]['f' - 'a'] = trial_size(trial, lane, 'a') * trial_size(trial, lane, 'b') / PERIOD;
    trial_add(trial, ROLE_OUTPUT, DTYPE_INT64, "fr");
    trial_add(trial, ROLE_PRIVATE, DTYPE_BOOL, "ab");
    for (int lane = 0; lane < trial->count; lane++)
        for (int64_t i = 0; i < trial_numel(trial, 1, lane); i++)
            trial_set(trial, 1, lane, i, i % PERIOD == PERIOD - 1);
    trial_run(trial, nonzero, NULL);
    for (int lane = 0; lane < trial->count; lane++) {
        for (int64_t found = 0; found < trial_size(trial, lane, 'f'); found++) {
            int64_t position = found * PERIOD + PERIOD - 1, columns = trial_size(trial, lane, 'b');
            int64_t row = position / columns;
            trial_expect_exactly(trial, 0, lane, 2 * found, (double)row);
            trial_expect_exactly(trial, 0, lane, 2 * found + 1, (double)(position % columns));
        }
    }
}

START_TEST(nonzero_lists_coordinates)
{
    trial_repeat(_i, 40, check_nonzero);
}
END_TEST

Suite *cpu_indexing_suite(void)
{
    const TTest *tests[] = {gather_selects_or_faults, scatter_combines_or_faults,
                            colliding_writes_land_in_row_major_order, nonzero_lists_coordinates};
    return trial_suite("cpu_indexing", tests, COUNT_OF(tests));
}
