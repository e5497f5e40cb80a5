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

enum { SCATTERED_LANES = -1 };

/* The lane in `outer` at which lanes [lane, end) of `inner` start, if they lie side by side there too; else
 * SCATTERED_LANES. They often do, since a batch is sorted by size and so its examples leave a loop from one end. */
static inline int cohort_offset_of_lanes(const Cohort *outer, const Cohort *inner, int lane, int end)
{
    int first = cohort_lane(outer, inner->examples[lane]), last = cohort_lane(outer, inner->examples[end - 1]);
    return last - first + 1 == end - lane ? first : SCATTERED_LANES;
}

static inline int cohort_offset(const Cohort *outer, const Cohort *inner)
{
    return cohort_offset_of_lanes(outer, inner, 0, inner->count);
}
