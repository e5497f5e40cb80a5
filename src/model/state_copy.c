#include "model/state_copy.h"

#include "base/memory.h"

/* The slots of all entries go in one tuple, so that what they share stays shared. */
static bool take_snapshot(Driver *driver, Value *snapshot, Error *err)
{
    Value all;
    if (!list_new(NULL, VALUE_TUPLE, 0, &all, err)) return false;
    bool ok = true;
    for (const ImportedSlots *imported = driver->imported_slots; ok && imported; imported = imported->earlier)
        ok = list_push(all.list, imported == driver->entered ? driver->ctx.slots : imported->slots, err);
    ok = ok && module_slots_snapshot(&driver->ctx, 0, all, snapshot, err);
    value_release(all);
    return ok;
}

static bool adopt_slots(Driver *to, const Driver *from, const List *copies, Error *err)
{
    ImportedSlots **link = &to->imported_slots;
    const Value *next = copies->items;
    for (const ImportedSlots *original = from->imported_slots; original; original = original->earlier) {
        ImportedSlots *copy = mem_alloc(1, sizeof *copy, err);
        if (!copy) return false;
        *copy = (ImportedSlots){.host = original->host, .slots = value_retain(*next++)};
        if (to->ctx.options.quantize) mark_weights(copy->slots.list);
        if (original == from->entered) to->slots = copy;
        *link = copy;
        link = &copy->earlier;
    }
    return true;
}

bool driver_copy_state(Driver *to, Driver *from, Value *snapshot, Error *err)
{
    *snapshot = value_none();
    if (from->has_lost_state) return error_set(err, "this state was lost when memory ran out");
    if (!from->ctx.batch) return true;
    if (!take_snapshot(from, snapshot, err)) return false;
    ImportedSlots all = {.host = &(ModuleSlots){.slots = *snapshot}};
    const Example *example = &from->ctx.examples[0];
    bool ok = module_slots_import(&to->ctx, &all, err) && adopt_slots(to, from, all.slots.list, err) &&
              driver_begin(to, &example->index, 1, err);
    value_release(all.slots);
    if (ok) to->ctx.examples[0] = *example; /* Its random numbers. */
    return ok;
}
