/* Layouts against a plain model: the list of offsets that they name, in row-major order. */
#include <check.h>
#include <stdlib.h>

#include "batch/rules/view.h"
#include "runtime/tensor/cohort.h"

enum { TRIALS = 4000 };

static int64_t offset_of(const Layout *layout, int64_t position)
{
    int64_t offset = layout->offset;
    for (int d = layout->rank - 1; d >= 0; d--) {
        offset += position % layout->size[d] * layout->stride[d];
        position /= layout->size[d];
    }
    return offset;
}

/* A permuted and sliced view of a contiguous tensor. */
static Layout random_layout(unsigned *seed)
{
    Error err;
    Layout layout = {.rank = 1 + rand_r(seed) % 4};
    for (int d = 0; d < layout.rank; d++)
        layout.size[d] = 1 + rand_r(seed) % 4;
    layout_make_contiguous(&layout);
    layout_move(&layout, rand_r(seed) % layout.rank, rand_r(seed) % layout.rank);
    ck_assert(
        layout_slice(&layout, rand_r(seed) % layout.rank, value_none(), value_none(), 1 + rand_r(seed) % 2, &err));
    return layout;
}

static Layout random_sizes(int64_t numel, unsigned *seed)
{
    Layout shape = {.rank = 1 + rand_r(seed) % 4};
    for (int d = 0; d < shape.rank - 1; d++) {
        int64_t size = 1 + rand_r(seed) % 4;
        shape.size[d] = numel % size == 0 ? size : 1;
        numel /= shape.size[d];
    }
    shape.size[shape.rank - 1] = numel;
    return shape;
}

static bool same_elements(const Layout *a, const Layout *b)
{
    for (int64_t i = 0; i < layout_numel(a); i++) {
        if (offset_of(a, i) != offset_of(b, i)) return false;
    }
    return true;
}

START_TEST(a_view_exists_exactly_when_some_strides_name_the_same_elements)
{
    unsigned seed = 1;
    int views = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        Layout layout = random_layout(&seed), shape = random_sizes(layout_numel(&layout), &seed);
        /* The only strides that could do are the steps to each dimension's second element. */
        Layout forced = shape;
        layout_make_contiguous(&forced);
        forced.offset = layout.offset;
        for (int d = 0; d < forced.rank; d++)
            forced.stride[d] = forced.size[d] > 1 ? offset_of(&layout, forced.stride[d]) - layout.offset : 0;
        bool possible = same_elements(&layout, &forced);
        ck_assert_int_eq(layout_view(&layout, &shape), possible);
        if (possible) ck_assert(same_elements(&layout, &shape));
        views += possible;
    }
    ck_assert(views > TRIALS / 4 && views < TRIALS * 9 / 10);
}
END_TEST

START_TEST(dense_means_no_gap_and_no_overlap)
{
    unsigned seed = 2;
    for (int trial = 0; trial < TRIALS; trial++) {
        Layout layout = random_layout(&seed);
        ck_assert_int_eq(layout_is_dense(&layout), layout_span(&layout) == layout_numel(&layout));
    }
    ck_assert(!layout_is_dense(&(Layout){.rank = 2, .size = {2, 2}, .stride = {0, 3}}));
}
END_TEST

START_TEST(a_result_takes_the_order_of_the_first_input_that_has_one)
{
    const Layout broadcast = {.rank = 2, .size = {2, 3}, .stride = {0, 1}};
    const Layout transposed = {.rank = 2, .size = {2, 3}, .stride = {1, 2}};
    const Layout plain = {.rank = 2, .size = {2, 3}, .stride = {3, 1}};
    Layout result = plain;
    layout_order_like(&result, (const Layout *[]){&broadcast, &transposed, &plain}, 3);
    ck_assert(result.stride[0] == 1 && result.stride[1] == 2);
    layout_order_like(&result, (const Layout *[]){&plain, &transposed}, 2);
    ck_assert(result.stride[0] == 3 && result.stride[1] == 1);
}
END_TEST

START_TEST(sizes_that_overflow_are_refused)
{
    Error err;
    ck_assert(!layout_check_sizes(&(Layout){.rank = 3, .size = {1LL << 31, 1LL << 31, 4}}, &err));
    ck_assert_ptr_nonnull(strstr(err.message, "too large"));
    ck_assert(!layout_check_sizes(&(Layout){.rank = 1, .size = {-1}}, &err));
}
END_TEST

START_TEST(a_union_of_cohorts_is_sorted_and_reuses_the_whole)
{
    Error err;
    Cohort *whole = cohort_new(NULL, 6, &err);
    Cohort *parts[] = {cohort_new((int[]){2, 5}, 2, &err), cohort_new((int[]){1, 3}, 2, &err),
                       cohort_new((int[]){0, 4}, 2, &err)};
    Cohort *some = cohort_union(parts, 2, whole, &err), *all = cohort_union(parts, 3, whole, &err);
    ck_assert_int_eq(some->count, 4);
    ck_assert_mem_eq(some->examples, ((int[]){1, 2, 3, 5}), 4 * sizeof(int));
    ck_assert_int_eq(cohort_lane(some, 5), 3);
    ck_assert_ptr_eq(all, whole);
    Cohort *made[] = {whole, parts[0], parts[1], parts[2], some, all};
    for (size_t i = 0; i < sizeof made / sizeof *made; i++)
        cohort_release(made[i]);
}
END_TEST

Suite *layout_suite(void)
{
    Suite *suite = suite_create("layout");
    TCase *cases = tcase_create("layout");
    tcase_add_test(cases, a_view_exists_exactly_when_some_strides_name_the_same_elements);
    tcase_add_test(cases, dense_means_no_gap_and_no_overlap);
    tcase_add_test(cases, a_result_takes_the_order_of_the_first_input_that_has_one);
    tcase_add_test(cases, sizes_that_overflow_are_refused);
    tcase_add_test(cases, a_union_of_cohorts_is_sorted_and_reuses_the_whole);
    suite_add_tcase(suite, cases);
    return suite;
}
