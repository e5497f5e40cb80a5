/* modules.h: code that uses modules, however they were loaded. See runtime/module_slots.h for what a module is. */
#pragma once

#include "frontend/lowering/lowering.h"
#include "runtime/module_slots.h"

/* An attribute of a module class, or a single value such as a constant. */
typedef struct Member {
    Attribute attribute;
    size_t capacity;
    const Ast *annotation;
    const Type *type; /* NULL until it is needed. */
    bool is_cell;     /* Some code assigns it. */
    bool is_parameter;
    Type cell_type;
} Member;

typedef struct ModuleClass {
    Member *members;
    int count;
    NameTable by_name;
    const Ast *pre_hooks, *hooks; /* Lists of the names of methods, or NULL. */
    const char **labels;          /* The arrays of its enum type. */
    Value *numbers;
    size_t label_capacity, number_capacity;
} ModuleClass;

static inline ModuleClass *module_class_of(const Type *type)
{
    return type->kind == TYPE_ENUM ? class_of(type)->module : NULL;
}

const Type *member_type(Compiler *compiler, const Class *class, Member *member);
const Type *union_of_classes(Compiler *compiler, const Type *const *classes, int count); /* They are distinct. */

Var *emit_held(Lowering *fn, const Member *single);
Var *emit_placeholder(Lowering *fn, const Type *type);
Member *module_member(const Type *type, const char *name); /* NULL unless it is a module with that attribute. */
Var *emit_module_attribute(Lowering *fn, Var *module, Member *member);
bool emit_set_module_attribute(Lowering *fn, Var *module, const char *name, Var *value, Span span);
Var *emit_submodule(Lowering *fn, Var *container, Var *key); /* Of a ModuleList or ModuleDict. */
bool is_interface(const Type *type);
Var *call_interface(Lowering *fn, Var *self, const Ast *call);
