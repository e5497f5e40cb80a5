/* The recycling allocator. */
#include "base/memory.h"
#include "cpu/pool.h"

#include <check.h>
#include <string.h>

START_TEST(blocks_are_aligned_and_do_not_overlap)
{
    static const size_t sizes[] = {0, 1, 64, 65, 80, 81, 127, 128, 129, 4096, 100000, 3 << 20};
    Pool pool = {0};
    Error err;
    for (int round = 0; round < 2; round++) {
        unsigned char *blocks[COUNT_OF(sizes)];
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            blocks[i] = pool_allocate(&pool, sizes[i], &err);
            ck_assert(blocks[i] && (uintptr_t)blocks[i] % 64 == 0);
            memset(blocks[i], (int)i, sizes[i]);
        }
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            ck_assert(sizes[i] == 0 || (blocks[i][0] == i && blocks[i][sizes[i] - 1] == i));
            pool_release(&pool, blocks[i]);
        }
    }
    ck_assert_uint_eq(pool.live_bytes, 0);
    pool_drain(&pool);
    ck_assert_uint_eq(pool.spare_bytes, 0);
}
END_TEST

START_TEST(spare_memory_is_bounded)
{
    Pool pool = {0};
    Error err;
    for (size_t bytes = 1 << 20; bytes <= 64 << 20; bytes += bytes / 4) {
        pool_release(&pool, pool_allocate(&pool, bytes, &err));
        ck_assert_uint_le(pool.spare_bytes, pool.peak_bytes + (32 << 20));
    }
    pool_drain(&pool);
}
END_TEST

START_TEST(blocks_of_old_sizes_make_way)
{
    enum { IN_USE = 16 << 20, MOST_BLOCKS = 256 };
    Pool pool = {0};
    Error err;
    for (int count = MOST_BLOCKS; count >= 4; count /= 4) {
        void *blocks[MOST_BLOCKS];
        for (int i = 0; i < count; i++)
            blocks[i] = pool_allocate(&pool, IN_USE / count, &err);
        ck_assert_uint_le(pool.live_bytes + pool.spare_bytes, IN_USE + IN_USE / 2);
        for (int i = 0; i < count; i++)
            pool_release(&pool, blocks[i]);
    }
    pool_drain(&pool);
}
END_TEST

START_TEST(an_impossible_size_is_an_error)
{
    Pool pool = {0};
    Error err;
    ck_assert_ptr_null(pool_allocate(&pool, SIZE_MAX, &err));
    ck_assert_ptr_null(pool_allocate(&pool, (size_t)1 << 50, &err));
    ck_assert_int_eq(err.kind, ERROR_MEMORY);
}
END_TEST

Suite *cpu_pool_suite(void)
{
    Suite *suite = suite_create("cpu_pool");
    TCase *cases = tcase_create("cpu_pool");
    tcase_add_test(cases, blocks_are_aligned_and_do_not_overlap);
    tcase_add_test(cases, spare_memory_is_bounded);
    tcase_add_test(cases, blocks_of_old_sizes_make_way);
    tcase_add_test(cases, an_impossible_size_is_an_error);
    suite_add_tcase(suite, cases);
    return suite;
}
