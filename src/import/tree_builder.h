/* tree_builder.h: the inside of a tree of modules, for importers. */
#pragma once

#include "frontend/lowering/modules.h"
#include "import/module_tree.h"

struct ModuleTree {
    Arena arena;
    Compiler *compiler;
    ModuleSlots module_slots;
    Class **classes;
    size_t class_count, class_capacity;
    Class *root_class;
    Value root;
    Member *constants; /* Values that belong to no module. */
    size_t constant_count;
    bool has_fixed_tensors; /* Its code has the shapes and dtypes of its attributes written into it. */
    bool always_trains;     /* Its code has training mode written into it. */
};

bool module_tree_init(ModuleTree *tree, Error *err); /* It starts zeroed, and must be freed even after a failure. */
void module_tree_free(ModuleTree *tree);
/* A new module of the class, with a value for each of its members. */
bool module_tree_add(ModuleTree *tree, Class *class, const Value *values, Value *module, Error *err);
/* Gives a slot to a value that belongs to no module. */
bool module_tree_hold(ModuleTree *tree, const char *name, Value value, const Type *type, Member *single, Error *err);

static inline Value member_value(const Member *member, Value module)
{
    Value value = module_slots_at(member->attribute.module_slots, member->attribute.slots[module.member]);
    return member->is_cell ? value.list->items[0] : value;
}

static inline bool value_is_module(Value value)
{
    return value.kind == VALUE_ENUM && module_class_of(value.type);
}

/* Follows the dotted part of `name` from the top module, and leaves its last word. */
bool module_tree_find_owner(ModuleTree *tree, const char **name, Value *module, Error *err);

/* A function that can read the slots, and its end. */
bool module_tree_begin(ModuleTree *tree, const char *name, const Parameter *params, int count, Lowering *fn,
                       Error *err);
Function *module_tree_finish(Lowering *fn, Var *result);

/* calls.c: for code that another compiler lowers. A path is dotted, and "__call__" at its end calls a module.
 * The code reads the tree's own slots, so its program must be linked: see link.h. */
typedef enum { MEMBER_ABSENT, MEMBER_VALUE, MEMBER_MODULE, MEMBER_METHOD } MemberKind;

bool module_tree_classify(ModuleTree *tree, const char *path, MemberKind *kind, Error *err);
Var *module_tree_emit_get(ModuleTree *tree, const Lowering *caller, const char *path);
bool module_tree_emit_set(ModuleTree *tree, const Lowering *caller, const char *path, Var *value);
Var *module_tree_emit_call(ModuleTree *tree, const Lowering *caller, const char *path, const Arguments *args);

/* hooks.c: `module(*args)`, where inputs[0] is the module. */
Var *emit_hooked_call(Lowering *fn, Vars *inputs);
bool is_hook(const Class *class, const char *method);
