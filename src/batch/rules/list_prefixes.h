/* list_prefixes.h: one list for examples that append to it together, and stop at different times, as they leave a loop.
 * Each example's list is then the first so many items, and nothing is copied.
 * Only operators with OP_TAKES_PREFIXES know this form. So a list may take it only while `may_share_prefixes` says that
 * nothing but the machine's variables holds it, and the machine settles it before anything else sees it. */
#pragma once

#include "runtime/op.h"

/* Gives each example that has more than the common items its own copy. The list never shares prefixes again. */
bool list_settle(Context *ctx, List *list, Error *err);

static inline bool value_settle(Context *ctx, Value value, Error *err)
{
    return value.kind != VALUE_LIST || !value.list->may_share_prefixes || list_settle(ctx, value.list, err);
}

/* For Op.over_lanes. They also serve a list that all examples share whole. */
bool prefix_append(Call *call, Value *result, Error *err);
bool prefix_length(Call *call, Value *result, Error *err);
bool prefix_item(Call *call, Value *result, Error *err);
