#include "batch/rules/list_prefixes.h"

#include <string.h>

#include "base/memory.h"
#include "batch/rules/over_lanes.h"

#define GROWING SIZE_MAX
enum { SETTLED_TOGETHER = 64 };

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

/* Each item is a table by lane. So the lists of a few neighbours are filled together, which reads it in order. */
static bool copy_for_lanes(Context *ctx, const List *list, int start, int end, Error *err)
{
    List *copies[SETTLED_TOGETHER];
    int examples[SETTLED_TOGETHER], count = 0;
    for (int lane = start; lane < end; lane++) {
        if (list->prefixes->lengths[lane] == list->prefixes->common) continue;
        Value *copy = &list->copies->values[lane];
        ctx->example = examples[count] = list->owner->examples[lane];
        bool made = list_new(ctx, VALUE_LIST, length_for(list, ctx->example), copy, err);
        ctx->example = ALL_EXAMPLES;
        if (!made) return false;
        copies[count++] = copy->list;
    }
    for (size_t index = 0; count > 0; index++) {
        int unfinished = 0;
        for (int i = 0; i < count; i++) {
            List *copy = copies[i];
            if (index == copy->capacity) continue;
            copy->items[copy->count++] = value_retain(lane_of(list->items[index], examples[i]));
            copies[unfinished] = copy;
            examples[unfinished++] = examples[i];
        }
        count = unfinished;
    }
    return true;
}

bool list_settle(Context *ctx, List *list, Error *err)
{
    list->may_share_prefixes = false;
    Prefixes *prefixes = list->prefixes;
    if (!prefixes) return true;
    list->copies = lanes_new(list->owner, err);
    if (!list->copies) return false;
    for (int lane = 0, count = list->owner->count; lane < count; lane += SETTLED_TOGETHER) {
        if (!copy_for_lanes(ctx, list, lane, (int)min_i64(lane + SETTLED_TOGETHER, count), err)) return false;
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

static void set_lengths(const List *list, const Cohort *cohort, int first_lane, size_t length)
{
    for (int lane = first_lane; lane < cohort->count; lane++)
        *length_slot(list, cohort->examples[lane]) = length;
}

static bool start_prefixes(List *list, Error *err)
{
    list->prefixes = mem_alloc(1, sizeof(Prefixes) + list->owner->count * sizeof(size_t), err);
    if (!list->prefixes) return false;
    list->prefixes->common = list->count;
    list->prefixes->growing = cohort_retain(list->owner);
    set_lengths(list, list->owner, 0, GROWING);
    return true;
}

static bool starts_with(const Cohort *cohort, const Cohort *start)
{
    return start->count <= cohort->count &&
           memcmp(cohort->examples, start->examples, start->count * sizeof *start->examples) == 0;
}

/* Stops all but `active`. False if one of those has stopped before. */
static bool narrow_to(const List *list, Cohort *active)
{
    Prefixes *prefixes = list->prefixes;
    if (prefixes->growing == active) return true;
    if (starts_with(prefixes->growing, active)) {
        set_lengths(list, prefixes->growing, active->count, list->count);
    } else {
        for (int lane = 0; lane < active->count; lane++) {
            if (*length_slot(list, active->examples[lane]) != GROWING) return false;
        }
        set_lengths(list, prefixes->growing, 0, list->count);
        set_lengths(list, active, 0, GROWING);
    }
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
    return !list->prefixes || list->prefixes->growing == active || starts_with(list->prefixes->growing, active);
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
