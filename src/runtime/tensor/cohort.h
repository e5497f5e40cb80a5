/* cohort.h: a set of a batch's examples.
 * An example is its index in the batch. Its lane is its rank within a cohort, so data kept by lane is dense.
 * Cohorts are immutable and never empty. Like all values they belong to one thread, so counts are not atomic. */
#pragma once

#include "base/error.h"

enum { ALL_EXAMPLES = -1 };

typedef struct Cohort {
    uint32_t refs;
    int count;
    bool expired;   /* Its batch is over, so what it owns is read-only from now on. */
    int *lanes;     /* By example, from examples[0]; defined for members only. */
    int examples[]; /* Ascending. */
} Cohort;

Cohort *cohort_new(const int *examples, int count, Error *err); /* NULL for `examples` means 0 to count - 1. */
Cohort *cohort_range(int first, int count, Error *err);
bool cohort_has(const Cohort *cohort, int example);
void cohort_release(Cohort *cohort); /* Accepts NULL. */

/* Of disjoint cohorts. If that is all of `whole`, which contains them, it is `whole` itself. */
Cohort *cohort_union(Cohort *const *parts, size_t count, Cohort *whole, Error *err);

static inline Cohort *cohort_retain(Cohort *cohort)
{
    if (cohort) cohort->refs++;
    return cohort;
}

static inline int cohort_lane(const Cohort *cohort, int example)
{
    if (!cohort) __builtin_unreachable(); /* Whatever has a table by lane has a cohort. */
    return cohort->lanes[example - cohort->examples[0]];
}
