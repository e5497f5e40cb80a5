#include "runtime/tensor/cohort.h"

#include <string.h>

#include "base/memory.h"

static Cohort *allocate(int count, int first, int last, Error *err)
{
    size_t ints = (size_t)count + (last - first + 1);
    Cohort *cohort = mem_alloc(1, sizeof *cohort + ints * sizeof(int), err);
    if (cohort) *cohort = (Cohort){.refs = 1, .count = count, .lanes = cohort->examples + count};
    return cohort;
}

Cohort *cohort_new(const int *examples, int count, Error *err)
{
    int first = examples ? examples[0] : 0;
    Cohort *cohort = allocate(count, first, examples ? examples[count - 1] : count - 1, err);
    if (!cohort) return NULL;
    for (int lane = 0; lane < count; lane++) {
        int example = examples ? examples[lane] : lane;
        cohort->examples[lane] = example;
        cohort->lanes[example - first] = lane;
    }
    return cohort;
}

Cohort *cohort_range(int first, int count, Error *err)
{
    Cohort *cohort = cohort_new(NULL, count, err);
    for (int lane = 0; cohort && lane < count; lane++)
        cohort->examples[lane] += first;
    return cohort;
}

bool cohort_has(const Cohort *cohort, int example)
{
    int low = 0, high = cohort->count - 1;
    while (low < high) {
        int middle = low + (high - low) / 2;
        if (cohort->examples[middle] < example) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return cohort->examples[low] == example;
}

Cohort *cohort_union(Cohort *const *parts, size_t count, Cohort *whole, Error *err)
{
    if (count == 1) return cohort_retain(parts[0]);
    int total = 0, first = parts[0]->examples[0], last = first;
    for (size_t i = 0; i < count; i++) {
        total += parts[i]->count;
        first = (int)min_i64(first, parts[i]->examples[0]);
        last = (int)max_i64(last, parts[i]->examples[parts[i]->count - 1]);
    }
    if (total == whole->count) return cohort_retain(whole);
    Cohort *cohort = allocate(total, first, last, err);
    if (!cohort) return NULL;

    /* The table of lanes first marks the members, which sorts them. */
    memset(cohort->lanes, 0, (size_t)(last - first + 1) * sizeof(int));
    for (size_t i = 0; i < count; i++) {
        for (int lane = 0; lane < parts[i]->count; lane++)
            cohort->lanes[parts[i]->examples[lane] - first] = 1;
    }
    for (int example = first, lane = 0; example <= last; example++) {
        if (!cohort->lanes[example - first]) continue;
        cohort->examples[lane] = example;
        cohort->lanes[example - first] = lane++;
    }
    return cohort;
}

void cohort_release(Cohort *cohort)
{
    if (cohort && --cohort->refs == 0) mem_free(cohort);
}
