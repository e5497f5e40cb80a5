#include "import/tree_builder.h"

bool module_tree_init(ModuleTree *tree, Error *err)
{
    tree->compiler = compiler_new(&tree->arena, err);
    return tree->compiler && list_new(NULL, VALUE_TUPLE, 0, &tree->module_slots.slots, err);
}

void module_tree_free(ModuleTree *tree)
{
    module_slots_free(&tree->module_slots);
    arena_free(&tree->arena);
}

ModuleSlots *module_tree_slots(ModuleTree *tree)
{
    return &tree->module_slots;
}

static bool add_slot(ModuleTree *tree, Member *member, Value value, Error *err)
{
    List *slots = tree->module_slots.slots.list;
    Attribute *attribute = &member->attribute;
    if (!ARENA_RESERVE(&tree->arena, attribute->slots, member->capacity, attribute->count + 1, err)) return false;
    attribute->slots[attribute->count++] = (int)slots->count;
    if (!member->is_cell) return list_push(slots, value, err);
    Value cell;
    if (!list_new(NULL, VALUE_OBJECT, 1, &cell, err)) return false;
    bool added = list_push(cell.list, value, err) && list_push(slots, cell, err);
    value_release(cell);
    return added;
}

bool module_tree_hold(ModuleTree *tree, const char *name, Value value, const Type *type, Member *single, Error *err)
{
    *single = (Member){.attribute = {.name = name, .module_slots = &tree->module_slots}, .type = type};
    return name && add_slot(tree, single, value, err);
}

bool module_tree_add(ModuleTree *tree, Class *class, const Value *values, Value *result, Error *err)
{
    Arena *arena = &tree->arena;
    ModuleClass *module = class->module;
    int number = class->type.count;
    for (int i = 0; i < module->count; i++) {
        if (!add_slot(tree, &module->members[i], values[i], err)) return false;
    }
    if (!ARENA_RESERVE(arena, module->labels, module->label_capacity, number + 1, err) ||
        !ARENA_RESERVE(arena, module->numbers, module->number_capacity, number + 1, err))
        return false;
    module->labels[number] = "(module)";
    module->numbers[number] = value_int(number);
    class->type.fields = module->labels;
    class->type.members = module->numbers;
    class->type.count++;
    *result = (Value){.kind = VALUE_ENUM, .member = number, .type = &class->type};
    return true;
}
