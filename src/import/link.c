#include "import/link.h"

#include "base/address_map.h"
#include "ir/clone.h"

typedef struct {
    Arena *arena;
    ModuleSlots *slots;
    AddressMap starts; /* Where each model's slots begin. */
    AddressMap places; /* Of attributes in `moved`. Passes compare them by address, so each moves once. */
    Attribute **moved;
    size_t count, capacity;
    const char **changeable;
    Error *err;
} Linker;

static bool find_start(Linker *linker, const ModuleSlots *other, size_t *start)
{
    if (address_map_find(&linker->starts, other, start)) return true;
    List *all = linker->slots->slots.list;
    *start = all->count;
    for (size_t i = 0; i < other->slots.list->count; i++) {
        if (!list_push(all, other->slots.list->items[i], linker->err)) return false;
    }
    return address_map_put(&linker->starts, other, *start, linker->err);
}

static const Attribute *move_attribute(Linker *linker, const Attribute *attribute)
{
    size_t place, start;
    if (linker->moved && address_map_find(&linker->places, attribute, &place)) return linker->moved[place];
    Attribute *moved = arena_raw(linker->arena, 1, sizeof *moved, linker->err);
    int *slots = arena_raw(linker->arena, attribute->count, sizeof *slots, linker->err);
    if (!moved || !slots || !find_start(linker, attribute->module_slots, &start) ||
        !ARENA_RESERVE(linker->arena, linker->moved, linker->capacity, linker->count + 1, linker->err))
        return NULL;
    for (int i = 0; i < attribute->count; i++) {
        slots[i] = attribute->slots[i] + (int)start;
        if (module_slots_at(linker->slots, slots[i]).kind > VALUE_TUPLE) *linker->changeable = attribute->name;
    }
    *moved = *attribute;
    moved->module_slots = linker->slots;
    moved->slots = slots;
    linker->moved[linker->count] = moved;
    return address_map_put(&linker->places, attribute, linker->count++, linker->err) ? moved : NULL;
}

static bool link_function(Linker *linker, const Function *function)
{
    FOR_EACH_NESTED (node, function->body) {
        const Attribute *attribute = node_is_op(node, ID_ATTRIBUTE) ? node->data : NULL;
        if (!attribute || attribute->module_slots == linker->slots) continue;
        if (!(node->data = move_attribute(linker, attribute))) return false;
    }
    return true;
}

Function *link_slots(Arena *arena, const Function *entry, ModuleSlots *slots, const char **changeable, Error *err)
{
    Linker linker = {.arena = arena, .slots = slots, .changeable = changeable, .err = err};
    CallGraph graph = {0};
    Function *linked = clone_program(arena, entry, err);
    bool ok = linked && call_graph_add(&graph, linked, err);
    for (int i = 0; ok && i < graph.count; i++)
        ok = link_function(&linker, graph.functions[i]);
    call_graph_free(&graph);
    address_map_free(&linker.starts);
    address_map_free(&linker.places);
    if (!ok || !module_slots_group(slots, err)) return NULL;
    linked->module_slots = slots;
    return linked;
}
