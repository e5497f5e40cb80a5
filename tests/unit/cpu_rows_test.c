/* Kernels that work along rows: reductions, scans, sorting, softmax and normalisation. */
#include "cpu_trial.h"

#include <math.h>

static double combine_two(Combine combine, double a, double b)
{
    if (isnan(a) || isnan(b)) return NAN;
    if (combine == COMBINE_LOGSUMEXP) return log(exp(a) + exp(b));
    if (combine == COMBINE_SUM) return a + b;
    if (combine == COMBINE_PRODUCT) return a * b;
    return combine == COMBINE_MAX ? fmax(a, b) : fmin(a, b);
}

/* Rows of length n, at positions a and b. */
static void draw_row_sizes(Trial *trial, int64_t shortest, int64_t longest)
{
    bool is_long = trial->count <= 4 && trial_draw(trial, 0, 2) == 0;
    trial_sizes(trial, "a", 1, 2);
    trial_sizes(trial, "b", 1, is_long || trial->count > 4 ? 5 : 40);
    trial_sizes(trial, "n", shortest, min_i64(is_long ? 1500 : 36, longest));
}

static void sprinkle_specials(Trial *trial, int operand)
{
    if (!dtype_is_float(trial->operands[operand].dtype) || trial_draw(trial, 0, 1)) return;
    trial_sprinkle(trial, operand, 10, 2.5);
    trial_sprinkle(trial, operand, 10, -INFINITY);
    trial_sprinkle(trial, operand, 60, NAN);
}

static bool reduce(Backend *backend, const Launch *launch, const void *combine, Error *err)
{
    return backend->reduce(backend, launch, *(const Combine *)combine, err);
}

static void check_reduce(Trial *trial)
{
    Combine combine = trial_draw(trial, COMBINE_SUM, COMBINE_MIN);
    DType dtype = trial_any_dtype(trial);
    draw_row_sizes(trial, combine >= COMBINE_MAX, combine == COMBINE_PRODUCT ? 4 : INT32_MAX);
    trial_sizes(trial, "m", 1, 2);
    trial_add(trial, ROLE_OUTPUT, dtype, "ab");
    trial_add(trial, ROLE_INPUT, dtype, trial_draw(trial, 0, 2) ? "abn" : "abmn");
    if (combine >= COMBINE_MAX) sprinkle_specials(trial, 1);
    trial_run(trial, reduce, &combine);
    for (int lane = 0; lane < trial->count; lane++) {
        int64_t rows = trial_numel(trial, 0, lane), n = trial_numel(trial, 1, lane) / rows;
        for (int64_t r = 0; r < rows; r++) {
            double expected = n > 0 ? trial_get(trial, 1, lane, r * n) : combine == COMBINE_PRODUCT;
            for (int64_t i = 1; i < n; i++)
                expected = combine_two(combine, expected, trial_get(trial, 1, lane, r * n + i));
            trial_expect(trial, 0, lane, r, expected, combine == COMBINE_SUM ? 8 * (double)n : 1e-4);
        }
    }
}

START_TEST(reductions_match_plain_loops)
{
    trial_repeat(_i, 400, check_reduce);
}
END_TEST

static void check_long_sum(Trial *trial)
{
    enum { LENGTH = 300000 };
    trial->count = 1;
    trial_sizes(trial, "a", 2, 2);
    trial_sizes(trial, "n", LENGTH, LENGTH);
    trial_add(trial, ROLE_OUTPUT, DTYPE_FLOAT32, "a");
    trial_add(trial, ROLE_PRIVATE, DTYPE_FLOAT32, "an");
    trial_sprinkle(trial, 1, 1, 0.1);
    trial_run(trial, reduce, &(Combine){COMBINE_SUM});
    trial_expect(trial, 0, 0, 1, 0.1 * LENGTH, 0);
}

START_TEST(long_sums_stay_accurate)
{
    trial_repeat(_i, 3, check_long_sum);
}
END_TEST

/* Whether `a` sorts strictly before `b`. NaN is greatest. */
static bool precedes(double a, double b, bool descending)
{
    if (descending) return precedes(b, a, false);
    return a < b || (isnan(b) && !isnan(a));
}

static bool reduce_index(Backend *backend, const Launch *launch, const void *combine, Error *err)
{
    return backend->reduce_index(backend, launch, *(const Combine *)combine, err);
}

static void add_values_and_indices(Trial *trial, const char *result_dimensions)
{
    DType dtype = trial_any_dtype(trial);
    trial_add(trial, ROLE_OUTPUT, dtype, result_dimensions);
    trial_add(trial, ROLE_OUTPUT, DTYPE_INT64, result_dimensions);
    trial_add(trial, ROLE_INPUT, dtype, "abn");
    sprinkle_specials(trial, 2);
}

static void check_reduce_index(Trial *trial)
{
    Combine combine = trial_draw(trial, COMBINE_MAX, COMBINE_MIN);
    draw_row_sizes(trial, 1, INT32_MAX);
    add_values_and_indices(trial, "ab");
    trial_run(trial, reduce_index, &combine);
    for (int lane = 0; lane < trial->count; lane++) {
        int64_t n = trial_size(trial, lane, 'n');
        for (int64_t r = 0; r < trial_numel(trial, 0, lane); r++) {
            int64_t best = 0;
            for (int64_t i = 1; i < n; i++) {
                double next = trial_get(trial, 2, lane, r * n + i), leader = trial_get(trial, 2, lane, r * n + best);
                if (!isnan(leader) && (isnan(next) || precedes(next, leader, combine == COMBINE_MAX))) best = i;
            }
            trial_expect_exactly(trial, 0, lane, r, trial_get(trial, 2, lane, r * n + best));
            trial_expect_exactly(trial, 1, lane, r, (double)best);
        }
    }
}

START_TEST(extremes_go_to_the_first_nan_or_tie)
{
    trial_repeat(_i, 500, check_reduce_index);
}
END_TEST

static bool scan(Backend *backend, const Launch *launch, const void *combine, Error *err)
{
    return backend->scan(backend, launch, *(const Combine *)combine, err);
}

static void check_scan(Trial *trial)
{
    Combine combine = trial_draw(trial, COMBINE_SUM, COMBINE_LOGSUMEXP);
    bool has_indices = combine == COMBINE_MAX || combine == COMBINE_MIN;
    draw_row_sizes(trial, 0, combine == COMBINE_PRODUCT ? 8 : 40);
    if (has_indices) {
        add_values_and_indices(trial, "abn");
    } else {
        DType dtype = combine == COMBINE_LOGSUMEXP ? trial_float_dtype(trial) : trial_any_dtype(trial);
        trial_add(trial, ROLE_OUTPUT, dtype, "abn");
        trial_add(trial, ROLE_INPUT, dtype, "abn");
        sprinkle_specials(trial, 1);
    }
    trial_run(trial, scan, &combine);
    for (int lane = 0; lane < trial->count; lane++) {
        double running = 0;
        for (int64_t i = 0, leader = 0, n = trial_size(trial, lane, 'n'); i < trial_numel(trial, 0, lane); i++) {
            double next = trial_get(trial, trial->operand_count - 1, lane, i);
            running = i % n == 0 ? next : combine_two(combine, running, next);
            if (running == next || isnan(next)) leader = i % n;
            trial_expect(trial, 0, lane, i, running, 16);
            if (has_indices) trial_expect_exactly(trial, 1, lane, i, (double)leader);
        }
    }
}

START_TEST(scans_match_plain_loops)
{
    trial_repeat(_i, 100, check_scan);
}
END_TEST

static bool sort(Backend *backend, const Launch *launch, const void *descending, Error *err)
{
    return backend->sort(backend, launch, *(const bool *)descending, err);
}

static int64_t stable_rank(const Trial *trial, int lane, int64_t start, int64_t index, bool descending)
{
    int64_t rank = 0;
    double value = trial_get(trial, 2, lane, start + index);
    for (int64_t i = 0; i < trial_size(trial, lane, 'n'); i++) {
        double other = trial_get(trial, 2, lane, start + i);
        rank += i < index ? !precedes(value, other, descending) : precedes(other, value, descending);
    }
    return rank;
}

static void check_sort(Trial *trial)
{
    bool descending = trial_draw(trial, 0, 1), selects = trial_draw(trial, 0, 1);
    trial_sizes(trial, "ab", 1, 2);
    bool is_long = trial->count <= 4 && trial_draw(trial, 0, 1);
    trial_sizes(trial, "n", is_long ? 90 : selects ? 5 : 0, selects || is_long ? 300 : 50);
    trial_sizes(trial, "k", 0, is_long ? 60 : 5);
    add_values_and_indices(trial, selects ? "abk" : "abn");
    trial_run(trial, sort, &descending);
    for (int lane = 0; lane < trial->count; lane++) {
        int64_t n = trial_size(trial, lane, 'n'), k = trial_size(trial, lane, selects ? 'k' : 'n');
        for (int64_t i = 0; i < trial_numel(trial, 0, lane); i++) {
            int64_t index = (int64_t)trial_get(trial, 1, lane, i);
            REQUIRE(index >= 0 && index < n && stable_rank(trial, lane, i / k * n, index, descending) == i % k,
                    "lane %d is out of order", lane);
            trial_expect_exactly(trial, 0, lane, i, trial_get(trial, 2, lane, i / k * n + index));
        }
    }
}

START_TEST(sorting_is_stable)
{
    trial_repeat(_i, 150, check_sort);
}
END_TEST

static bool softmax(Backend *backend, const Launch *launch, const void *takes_log, Error *err)
{
    return backend->softmax(backend, launch, *(const bool *)takes_log, err);
}

static void check_softmax(Trial *trial)
{
    bool takes_log = trial_draw(trial, 0, 1);
    DType dtype = trial_float_dtype(trial);
    draw_row_sizes(trial, 0, INT32_MAX);
    trial_add(trial, ROLE_OUTPUT, dtype, "abn");
    trial_add(trial, ROLE_INPUT, dtype, "abn");
    sprinkle_specials(trial, 1);
    trial_run(trial, softmax, &takes_log);
    for (int lane = 0; lane < trial->count; lane++) {
        for (int64_t start = 0, n = trial_size(trial, lane, 'n'); start < trial_numel(trial, 0, lane); start += n) {
            long double sum = 0;
            for (int64_t i = start; i < start + n; i++)
                sum += exp(trial_get(trial, 1, lane, i));
            for (int64_t i = start; i < start + n; i++) {
                double share = (double)(exp(trial_get(trial, 1, lane, i)) / sum);
                trial_expect(trial, 0, lane, i, takes_log ? log(share) : share, takes_log ? 2 : 2 * share + 1e-4);
            }
        }
    }
}

START_TEST(softmax_matches_plain_loops)
{
    trial_repeat(_i, 120, check_softmax);
}
END_TEST

static bool normalize(Backend *backend, const Launch *launch, const void *centre, Error *err)
{
    return backend->normalize(backend, launch, *(const bool *)centre, 0.25, err);
}

static void expect_normalized(const Trial *trial, int lane, int64_t start, bool centre)
{
    int64_t n = trial_size(trial, lane, 'n');
    long double mean = 0, variance = 0;
    for (int64_t i = 0; centre && i < n; i++)
        mean += (long double)trial_get(trial, 1, lane, start + i) / n;
    for (int64_t i = 0; i < n; i++)
        variance += powl(trial_get(trial, 1, lane, start + i) - mean, 2) / n;
    for (int64_t i = 0; i < n; i++) {
        double expected = (double)((trial_get(trial, 1, lane, start + i) - mean) / sqrtl(variance + 0.25));
        if (trial->operands[2].rank) expected *= trial_get(trial, 2, lane, i);
        if (trial->operands[3].rank) expected += trial_get(trial, 3, lane, i);
        trial_expect(trial, 0, lane, start + i, expected, 8);
    }
}

static void check_normalize(Trial *trial)
{
    bool centre = trial_draw(trial, 0, 1);
    DType dtype = trial_float_dtype(trial);
    draw_row_sizes(trial, 0, INT32_MAX);
    trial_add(trial, ROLE_OUTPUT, dtype, "abn");
    trial_add(trial, ROLE_INPUT, dtype, "abn");
    trial_add(trial, ROLE_INPUT, dtype, trial_draw(trial, 0, 2) ? "n" : "");
    trial_add(trial, ROLE_INPUT, dtype, trial_draw(trial, 0, 2) ? "n" : "");
    trial_run(trial, normalize, &centre);
    for (int lane = 0; lane < trial->count; lane++)
        for (int64_t start = 0; start < trial_numel(trial, 0, lane); start += trial_size(trial, lane, 'n'))
            expect_normalized(trial, lane, start, centre);
}

START_TEST(normalisation_matches_plain_loops)
{
    trial_repeat(_i, 100, check_normalize);
}
END_TEST

Suite *cpu_rows_suite(void)
{
    const TTest *tests[] = {
        reductions_match_plain_loops,     long_sums_stay_accurate, extremes_go_to_the_first_nan_or_tie,
        scans_match_plain_loops,          sorting_is_stable,       softmax_matches_plain_loops,
        normalisation_matches_plain_loops};
    return trial_suite("cpu_rows", tests, COUNT_OF(tests));
}
