/* module_slots.h: what a saved model brings along: its modules' attributes and its constants, each in a slot.
 * A module is an immutable value: a member of an enum that stands for its class. So after inlining it is a constant,
 * and each attribute that is read names one slot.
 * The slot of an attribute that code assigns holds a cell, an object of one field and no type. Each batch gets new
 * cells, and everything else is shared and read-only, so no example sees what another writes.
 * Unlike other host values, these keep their strides, and share storages and containers as they did when saved. */
#pragma once

#include "runtime/context.h"

typedef struct ModuleSlots {
    Value slots; /* A host tuple. */
    int *groups; /* By slot: the first slot that it may share anything mutable with. Set by module_slots_group. */
} ModuleSlots;

/* The data of prim.attribute: one attribute of all the modules of a class. */
typedef struct {
    const char *name;
    const ModuleSlots *module_slots;
    int *slots; /* By Value.member of the module. */
    int count;
    _Atomic bool is_settable; /* A host may set it on a state, so its saved value tells nothing. */
} Attribute;

static inline Value module_slots_at(const ModuleSlots *module_slots, int slot)
{
    return module_slots->slots.list->items[slot];
}

static inline bool value_is_cell(Value value)
{
    return value.kind == VALUE_OBJECT && !value.list->type;
}

/* The type of a slot's value if that may stand in a program as a constant; else NULL. */
const Type *module_slots_constant_type(Value value);

bool module_slots_group(ModuleSlots *module_slots, Error *err);
void module_slots_free(ModuleSlots *module_slots); /* Accepts a zeroed one. */

/* The entries of a model in Python have slots of their own, over the same storages. */
typedef struct ImportedSlots {
    const ModuleSlots *host;
    Value slots;
    struct ImportedSlots *earlier;
} ImportedSlots;

/* Fills `slots` with shared, read-only values on the inputs' device. A tensor whose storage is among the earlier ones
 * shares it with them. Call this outside a batch. */
bool module_slots_import(Context *ctx, ImportedSlots *imported, Error *err);
/* Sets Context.slots for the batch that has just begun. */
bool module_slots_enter(Context *ctx, Value imported, Error *err);
/* The slots as `example` has left them, as new slots that outlive the context. */
bool module_slots_export(Context *ctx, int example, ModuleSlots *module_slots, Error *err);
/* The same for any of its values that hold slots. Storages that it has not written are shared, and counted. */
bool module_slots_snapshot(Context *ctx, int example, Value slots, Value *host, Error *err);

/* The plainest value of a type: zero, empty or None. It stands where the saved code promises not to look. */
bool placeholder_new(Context *ctx, const Type *type, Value *result, Error *err);
