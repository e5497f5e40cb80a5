/* Reads imitations of /proc and /sys, laid out as hosts and containers have them. */
#include <check.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/cache_quota.h"
#include "base/resources.h"

#define MIB ((int64_t)1 << 20)
#define TEMPLATE "/tmp/tsi-resources-XXXXXX"

static char root[sizeof TEMPLATE];

static void put(const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fputs(text, file);
    fclose(file);
}

static void make_root(void)
{
    memcpy(root, TEMPLATE, sizeof root);
    ck_assert_ptr_nonnull(mkdtemp(root));
    put("proc/meminfo", "MemTotal: 16777216 kB\nMemFree: 1024 kB\nMemAvailable: 8388608 kB\nSwapFree: 0 kB\n");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

static void remove_root(void)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(root, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

/* A little is held in reserve. */
static void expect_free(int64_t mib)
{
    int64_t bytes = resources_free_memory(root);
    ck_assert_int_lt(bytes, mib * MIB);
    ck_assert_int_gt(bytes, (mib - mib / 16 - 16) * MIB);
}

START_TEST(without_groups_the_machine_decides)
{
    expect_free(8192);
    ck_assert_int_eq(resources_cpu_quota(root), INT64_MAX);
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/memory.max", "max\n");
    put("sys/fs/cgroup/cpu.max", "max 100000\n");
    expect_free(8192);
    ck_assert_int_eq(resources_cpu_quota(root), INT64_MAX);
    put("sys/fs/cgroup/memory.max", "68719476736\n");
    expect_free(8192);
}
END_TEST

START_TEST(version_2_takes_the_tightest_ancestor)
{
    put("proc/self/cgroup", "0::/pods/pod/job\n");
    put("sys/fs/cgroup/pods/memory.max", "4294967296\n");
    put("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
    put("sys/fs/cgroup/pods/pod/memory.max", "1073741824\n");
    put("sys/fs/cgroup/pods/pod/cpu.max", "250000 100000\n");
    put("sys/fs/cgroup/pods/pod/job/memory.max", "max\n");
    put("sys/fs/cgroup/pods/other/memory.max", "1048576\n");
    expect_free(1024);
    ck_assert_int_eq(resources_cpu_quota(root), 3);
    put("sys/fs/cgroup/pods/memory.current", "3758096384\n"); /* By its other children. */
    expect_free(512);
}
END_TEST

START_TEST(cached_files_count_as_free)
{
    put("proc/self/cgroup", "0::/\n");
    put("sys/fs/cgroup/memory.max", "1073741824\n");
    put("sys/fs/cgroup/memory.current", "1073741824\n");
    ck_assert_int_eq(resources_free_memory(root), 0);
    put("sys/fs/cgroup/memory.stat", "anon 268435456\ninactive_file 536870912\nactive_file 268435456\n");
    expect_free(768);
}
END_TEST

START_TEST(version_1_has_a_tree_for_each_controller)
{
    put("proc/self/cgroup", "5:cpuset:/\n4:memory:/slurm/job\n3:cpuacct,cpu:/batch/job\n1:name=systemd:/\n0::/\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/memory/slurm/memory.limit_in_bytes", "1073741824\n");
    put("sys/fs/cgroup/memory/slurm/memory.usage_in_bytes", "805306368\n");
    put("sys/fs/cgroup/memory/slurm/memory.stat", "inactive_file 0\ntotal_inactive_file 268435456\n");
    put("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "9223372036854771712\n");
    put("sys/fs/cgroup/cpu/batch/cpu.cfs_quota_us", "50000\n");
    put("sys/fs/cgroup/cpu/batch/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu/batch/job/cpu.cfs_quota_us", "-1\n");
    expect_free(512);
    ck_assert_int_eq(resources_cpu_quota(root), 1);
}
END_TEST

/* The path is the host's, but only the container's own part of the tree is mounted. */
START_TEST(a_mount_may_start_below_the_top)
{
    put("proc/self/cgroup", "4:memory:/docker/abc/inner\n");
    put("sys/fs/cgroup/memory/memory.stat", "hierarchical_memory_limit 2147483648\n");
    expect_free(2048);
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
    expect_free(1024);
    put("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "268435456\n");
    expect_free(256);
}
END_TEST

START_TEST(odd_files_set_no_limit)
{
    put("proc/self/cgroup", "nonsense\n\n0::/../outside\n");
    put("sys/fs/outside/memory.max", "1048576\n");
    put("sys/fs/cgroup/memory.max", "");
    put("sys/fs/cgroup/cpu.max", "100000 0\n");
    expect_free(8192);
    ck_assert_int_eq(resources_cpu_quota(root), INT64_MAX);
}
END_TEST

START_TEST(caches_get_half_of_a_limit)
{
    Error err;
    CacheQuota *quota = cache_quota_new(1000, &err);
    ck_assert(cache_quota_take(quota, 400));
    ck_assert(!cache_quota_take(quota, 101));
    ck_assert(cache_quota_take(quota, 100));
    cache_quota_give_back(quota, 400);
    ck_assert_uint_eq(cache_quota_used(quota), 100);
    cache_quota_give_back(quota, 100);
    cache_quota_release(quota);
}
END_TEST

Suite *resources_suite(void)
{
    Suite *suite = suite_create("resources");
    TCase *tests = tcase_create("resources");
    tcase_add_checked_fixture(tests, make_root, remove_root);
    tcase_add_test(tests, without_groups_the_machine_decides);
    tcase_add_test(tests, version_2_takes_the_tightest_ancestor);
    tcase_add_test(tests, cached_files_count_as_free);
    tcase_add_test(tests, version_1_has_a_tree_for_each_controller);
    tcase_add_test(tests, a_mount_may_start_below_the_top);
    tcase_add_test(tests, odd_files_set_no_limit);
    tcase_add_test(tests, caches_get_half_of_a_limit);
    suite_add_tcase(suite, tests);
    return suite;
}
