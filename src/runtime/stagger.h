/* stagger.h: one list for examples that append to it together, and stop at different times, as they leave a loop.
 * Each example's list is then the first so many items, and nothing is copied.
 * Only operators with OP_STAGGERS know this form. So a list may take it only while `may_stagger` says that nothing
 * but the machine's variables holds it, and the machine settles it before anything else sees it. */
#pragma once

#include "runtime/op.h"

typedef struct Stagger {
    size_t common;    /* Items that all of the list's owner have. */
    Cohort *growing;  /* Those who have every item. */
    size_t lengths[]; /* By lane of the owner; SIZE_MAX for those who are growing. */
} Stagger;

/* Gives each example that has more than the common items its own copy. The list never staggers again. */
bool list_settle(Context *ctx, List *list, Error *err);

static inline bool value_settle(Context *ctx, Value value, Error *err)
{
    return value.kind != VALUE_LIST || !value.list->may_stagger || list_settle(ctx, value.list, err);
}

/* For Op.over_lanes. They also serve a list that all examples share whole. */
bool staggered_append(Call *call, Value *result, Error *err);
bool staggered_length(Call *call, Value *result, Error *err);
bool staggered_item(Call *call, Value *result, Error *err);
