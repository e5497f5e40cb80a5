/* Tape.writes holds the time of the last write to each storage, by example. An entry outlives its storage, which is
 * harmless: whatever is later saved from the same address is newer than it. Tape.emptied holds when each was
 * resized to nothing, or 0 once it has been refilled. */
#include "grad/saved.h"

#include "grad/crossing.h"
#include "grad/history.h"
#include "grad/record.h"
#include "grad/rules.h"
#include "runtime/tensor/storage_alias.h"

enum { SOME_EXAMPLE = ALL_EXAMPLES - 1 };

static bool is_container(const void *value, int example)
{
    return value_for(*(const Value *)value, example).kind >= VALUE_TUPLE;
}

static bool holds_tensor(const List *list, int example)
{
    for (size_t i = 0; i < list->count; i++) {
        if (value_for(list->items[i], example).kind == VALUE_TENSOR) return true;
    }
    return false;
}

static Value copy_lists(Tape *tape, Value lists, Cohort *cohort)
{
    Context *ctx = tape->ctx;
    Value copy;
    if (!value_differs(lists))
        return tape_check(tape, list_copy(ctx, lists, &copy, &tape->error)) ? hold_value(tape, copy) : value_none();
    Lanes *lanes = lanes_new(cohort, &tape->error);
    for (int lane = 0; lanes && !tape->halted && lane < cohort->count; lane++) {
        ctx->example = cohort->examples[lane];
        if (tape_check(tape, list_copy(ctx, value_for(lists, ctx->example), &copy, &tape->error)))
            lanes->values[lane] = copy;
    }
    ctx->example = ALL_EXAMPLES;
    return value_of_lanes(tape, lanes);
}

void saved_keep(Tape *tape, Saved *saved, Value value, Cohort *cohort, bool with_history)
{
    saved->time = tape->clock;
    Piece kept = {cohort, value};
    bool is_plain = value.kind == VALUE_LANES ? value.lanes->number_kind != VALUE_NONE : value.kind < VALUE_TENSOR;
    if (!is_plain) {
        Groups tensors = tensors_in(tape, value, cohort);
        Cohort *listed = set_where(tape, set_without(tape, cohort, tensors.whole), is_container, &value);
        kept = piece_overlay(tape, kept, (Piece){tensors.whole, detached_copies(tape, tensors)});
        if (listed) kept = piece_overlay(tape, kept, (Piece){listed, copy_lists(tape, value, listed)});
        int first = listed ? listed->examples[0] : ALL_EXAMPLES;
        saved->has_elements = tensors.count > 0 || (listed && holds_tensor(value_for(value, first).list, first));
        set_store(&saved->floats, differentiable_among(tape, tensors).whole);
        if (with_history) saved->history = links_keep(tape, links_of(tape, tensors));
    }
    value_store(&saved->value, kept.value);
}

void saved_keep_outlines(Tape *tape, Saved *saved, Groups tensors)
{
    value_store(&saved->value, outlines_of(tape, tensors));
}

typedef struct {
    Value saved, targets;
    const Rows *components; /* If not NULL, these saved it, and their parents write. */
} Pair;

static bool shares_storage(const void *data, int example)
{
    const Pair *pair = data;
    int writer = pair->components ? rows_parent(pair->components, example) : example;
    Value saved = value_for(pair->saved, example), target = value_for(pair->targets, writer);
    if (saved.kind != VALUE_TENSOR || target.kind != VALUE_TENSOR) return false;
    const Storage *storage = tensor_storage(saved.tensor, example);
    if (pair->components && storage->alias) storage = storage->alias->base;
    return storage == tensor_storage(target.tensor, writer);
}

static void protect(Tape *tape, Saved *saved, Cohort *savers, Pair pair, Cohort *cohort)
{
    pair.saved = saved->value;
    if (!tape_activate(tape, set_where(tape, set_both(tape, savers, cohort), shares_storage, &pair))) return;
    Tape *recording = tape->ctx->tape;
    tape->ctx->tape = NULL;
    Value copy = tape_call(tape, "_copy_of_gradient", &saved->value);
    tape->ctx->tape = recording;
    value_store(&saved->value,
                piece_overlay(tape, (Piece){savers, saved->value}, (Piece){tape->ctx->active, copy}).value);
    saved->time = tape->clock;
}

static void protect_step(Tape *tape, const Step *step, Pair pair, Cohort *cohort)
{
    for (size_t e = 0; e < step->edge_count; e++) {
        const Edge *edge = &step->edges[e];
        for (int i = 0; i < edge->saved_count; i++) {
            if (edge->saved[i].has_elements) protect(tape, &edge->saved[i], edge->to.whole, pair, cohort);
        }
    }
}

void saved_protect(Tape *tape, Value targets, Cohort *cohort)
{
    for (size_t s = 0; s < tape->recent_count; s++) {
        const Step *step = tape->recent[s];
        Rows *rows = step->level;
        if (rows == tape->ctx->rows) {
            protect_step(tape, step, (Pair){.targets = targets}, cohort);
        } else if (rows && rows->outer == tape->ctx->rows &&
                   tape_activate(tape, set_both(tape, cohort, rows->parents)) && tape_enter_rows(tape, rows)) {
            protect_step(tape, step, (Pair){.targets = targets, .components = rows}, tape_active(tape));
            tape_leave_rows(tape, rows);
        }
    }
}

static void stamp(Tape *tape, Table *table, const Storage *storage, int example)
{
    TableSlot *slot = table_put(table, storage, example, &tape->error);
    if (tape_check(tape, slot)) slot->time = tape->clock;
}

static void note_write(Tape *tape, Storage *storage, int example)
{
    storage = storage_base(storage, &example);
    TableSlot *emptied = storage->resized ? table_find(&tape->emptied, storage, example) : NULL;
    if (emptied && emptied->time > 0) {
        emptied->time = 0;
        return;
    }
    stamp(tape, &tape->writes, storage, example);
    stamp(tape, &tape->writes, storage, SOME_EXAMPLE);
}

/* The storage, if it needs no look at each example. */
static const Storage *plain_storage(const Tensor *tensor)
{
    return tensor->storage && !tensor->storage->alias && !tensor->storage->resized ? tensor->storage : NULL;
}

void saved_note_write(Tape *tape, Groups targets)
{
    tape->clock++;
    for (int i = 0; i < targets.count; i++) {
        const Tensor *tensor = targets.items[i].tensor;
        const Cohort *writers = targets.items[i].cohort;
        const Storage *common = plain_storage(tensor);
        const Cohort *viewers = !common ? NULL : common->cohort ? common->cohort : common->owner;
        if (viewers && viewers->count == writers->count) {
            stamp(tape, &tape->writes, common, ALL_EXAMPLES);
            continue;
        }
        for (int lane = 0; lane < writers->count; lane++)
            note_write(tape, tensor_storage(tensor, writers->examples[lane]), writers->examples[lane]);
    }
}

void saved_note_emptied(Tape *tape, Groups tensors)
{
    tape->clock++;
    for (int i = 0; i < tensors.count; i++) {
        for (int lane = 0; lane < tensors.items[i].cohort->count; lane++) {
            int example = tensors.items[i].cohort->examples[lane];
            const Storage *storage = storage_base(tensor_storage(tensors.items[i].tensor, example), &example);
            stamp(tape, &tape->emptied, storage, example);
        }
    }
}

typedef struct {
    const Tape *tape;
    const Saved *saved;
} Inspection;

static bool is_later(const Table *table, const Storage *storage, int example, const Saved *saved)
{
    const TableSlot *slot = table_find(table, storage, example);
    return slot && slot->time > saved->time;
}

static bool item_is_overwritten(const Inspection *inspection, Value item, int example)
{
    item = value_for(item, example);
    if (item.kind != VALUE_TENSOR) return false;
    const Tape *tape = inspection->tape;
    const Storage *storage = storage_base(tensor_storage(item.tensor, example), &example);
    return is_later(&tape->writes, storage, ALL_EXAMPLES, inspection->saved) ||
           is_later(&tape->writes, storage, example, inspection->saved) ||
           is_later(&tape->emptied, storage, example, inspection->saved);
}

static bool is_overwritten(const void *data, int example)
{
    const Inspection *inspection = data;
    Value value = value_for(inspection->saved->value, example);
    for (size_t i = 0; value.kind >= VALUE_TUPLE && i < value.list->count; i++) {
        if (item_is_overwritten(inspection, value.list->items[i], example)) return true;
    }
    return item_is_overwritten(inspection, value, example);
}

Cohort *saved_overwritten(Tape *tape, const Saved *saved, Cohort *cohort)
{
    if (!saved->has_elements) return NULL;
    const Storage *common = saved->value.kind == VALUE_TENSOR ? plain_storage(saved->value.tensor) : NULL;
    if (common && !is_later(&tape->writes, common, ALL_EXAMPLES, saved) &&
        !is_later(&tape->writes, common, SOME_EXAMPLE, saved))
        return NULL;
    return set_where(tape, cohort, is_overwritten, &(Inspection){tape, saved});
}
