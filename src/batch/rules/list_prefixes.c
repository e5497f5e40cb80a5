#include "batch/rules/list_prefixes.h"

#include "base/memory.h"
#include "batch/rules/over_lanes.h"

#define GROWING SIZE_MAX

static size_t *length_slot(const List *list, int example)
{
    return &list->prefixes->lengths[cohort_lane(list->owner, example)];
}

static inline size_t length_for(const List *list, int example)
{
    size_t length = list->prefixes ? *length_slot(list, example) : GROWING;
    return length < list->count ? length : list->count;
}

static inline Value lane_of(Value item, int example)
{
    return item.kind == VALUE_LANES ? lanes_get(item.lanes, example) : item;
}

static bool copy_for(Context *ctx, const List *list, int example, Value *copy, Error *err)
{
    size_t length = length_for(list, example);
    ctx->example = example;
    bool made = list_new(ctx, VALUE_LIST, length, copy, err);
    ctx->example = ALL_EXAMPLES;
    if (!made) return false;
    Value *items = copy->list->items;
    for (size_t i = 0; i < length; i++)
        items[i] = value_retain(lane_of(list->items[i], example));
    copy->list->count = length;
    return true;
}

bool list_settle(Context *ctx, List *list, Error *err)
{
    list->may_share_prefixes = false;
    Prefixes *prefixes = list->prefixes;
    if (!prefixes) return true;
    list->copies = lanes_new(list->owner, err);
    if (!list->copies) return false;
    for (int lane = 0; lane < list->owner->count; lane++) {
        if (prefixes->lengths[lane] == prefixes->common) continue;
        if (!copy_for(ctx, list, list->owner->examples[lane], &list->copies->values[lane], err)) return false;
    }
    while (list->count > prefixes->common)
        value_release(list->items[--list->count]);
    cohort_release(prefixes->growing);
    mem_free(prefixes);
    list->prefixes = NULL;
    return true;
}

/* The first argument, unless examples have different lists or their own copies. */
static List *common_list(const Call *call)
{
    return call->args[0].kind == VALUE_LIST && !call->args[0].list->copies ? call->args[0].list : NULL;
}

static void set_lengths(const List *list, const Cohort *cohort, size_t length)
{
    for (int lane = 0; lane < cohort->count; lane++)
        *length_slot(list, cohort->examples[lane]) = length;
}

static bool start_prefixes(List *list, Error *err)
{
    list->prefixes = mem_alloc(1, sizeof(Prefixes) + list->owner->count * sizeof(size_t), err);
    if (!list->prefixes) return false;
    list->prefixes->common = list->count;
    list->prefixes->growing = cohort_retain(list->owner);
    set_lengths(list, list->owner, GROWING);
    return true;
}

/* Stops all but `active`. False if one of those has stopped before. */
static bool narrow_to(const List *list, Cohort *active)
{
    Prefixes *prefixes = list->prefixes;
    if (prefixes->growing == active) return true;
    for (int lane = 0; lane < active->count; lane++) {
        if (*length_slot(list, active->examples[lane]) != GROWING) return false;
    }
    set_lengths(list, prefixes->growing, list->count);
    set_lengths(list, active, GROWING);
    cohort_release(prefixes->growing);
    prefixes->growing = cohort_retain(active);
    return true;
}

bool prefix_append(Call *call, Value *result, Error *err)
{
    List *list = common_list(call);
    if (!list || !list->may_share_prefixes || list->count >= MAX_LIST_LENGTH) return false;
    if (!list->prefixes && !start_prefixes(list, err)) return false;
    return narrow_to(list, call->ctx->active) && list_push(list, call->args[1], err) && give(result, value_none());
}

static bool all_have_every_item(const List *list, const Cohort *active)
{
    return !list->prefixes || list->prefixes->growing == active;
}

bool prefix_length(Call *call, Value *result, Error *err)
{
    const List *list = common_list(call);
    Cohort *active = call->ctx->active;
    if (!list) return false;
    if (all_have_every_item(list, active)) return give(result, value_int((int64_t)list->count));
    Lanes *lanes = lanes_unfilled(active, err);
    if (!lanes) return false;
    for (int lane = 0; lane < active->count; lane++)
        lanes->values[lane] = value_int((int64_t)length_for(list, active->examples[lane]));
    return give(result, lanes_finish(lanes));
}

bool prefix_item(Call *call, Value *result, Error *err)
{
    const List *list = common_list(call);
    Cohort *active = call->ctx->active;
    NumberColumn indices = number_column(&call->args[1], active);
    if (!list || indices.kind != VALUE_INT) return false;
    bool is_whole = all_have_every_item(list, active);
    int count = is_whole && indices.step == 0 ? 1 : active->count;
    size_t *places = arena_raw(&call->ctx->scratch, count, sizeof *places, err), differences = 0;
    if (!places) return false;
    for (int lane = 0; lane < count; lane++) {
        size_t length = is_whole ? list->count : length_for(list, active->examples[lane]);
        int64_t index = column_bits(indices, active, lane);
        places[lane] = index < 0 ? (size_t)index + length : (size_t)index;
        if (places[lane] >= length) return false;
        differences |= places[lane] ^ places[0];
    }
    if (!differences) return give(result, value_retain(list->items[places[0]]));
    Lanes *lanes = lanes_unfilled(active, err);
    if (!lanes) return false;
    for (int lane = 0; lane < count; lane++)
        lanes->values[lane] = value_retain(lane_of(list->items[places[lane]], active->examples[lane]));
    return give(result, lanes_finish(lanes));
}
