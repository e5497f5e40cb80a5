#include <check.h>

#include "base/heap.h"

enum { LARGE = 16 << 20 };

typedef struct Link {
    struct Link *next;
    int *held;
} Link;

static void count_release(void *counter)
{
    ++*(int *)counter;
}

static Link *link_new(Heap *heap, Link *next, int *counter)
{
    Error err;
    ck_assert(heap_adopt(heap, counter, LARGE, count_release, &err));
    Link *link = arena_alloc(&heap->arena, 1, sizeof *link, &err);
    ck_assert_ptr_nonnull(link);
    *link = (Link){next, counter};
    return link;
}

START_TEST(frees_only_what_is_newer_and_unreachable)
{
    enum { OLDER, BY_OLDER, BY_ROOT, BY_CHAIN, DROPPED, COUNT };
    int released[COUNT] = {0};
    Heap heap = {0};
    Error err;
    Link *older = link_new(&heap, NULL, &released[OLDER]);
    HeapMark mark = heap_mark(&heap);
    ck_assert(!heap_is_due(&heap, &mark));
    older->next = link_new(&heap, NULL, &released[BY_OLDER]);
    Link *chain = link_new(&heap, link_new(&heap, NULL, &released[BY_CHAIN]), &released[BY_ROOT]);
    Link *cycle = link_new(&heap, NULL, &released[DROPPED]);
    cycle->next = cycle;
    ck_assert(heap_is_due(&heap, &mark));

    int **inside = &chain->held;
    ck_assert(heap_collect(&heap, &mark, &inside, sizeof inside, &err));
    ck_assert(!heap_is_due(&heap, &mark));
    for (int i = 0; i < COUNT; i++)
        ck_assert_int_eq(released[i], i == DROPPED);
    heap_free(&heap);
    for (int i = 0; i < COUNT; i++)
        ck_assert_int_eq(released[i], 1);
}
END_TEST

Suite *heap_suite(void)
{
    Suite *suite = suite_create("heap");
    TCase *tests = tcase_create("heap");
    tcase_add_test(tests, frees_only_what_is_newer_and_unreachable);
    suite_add_tcase(suite, tests);
    return suite;
}
