/* printed.h: where the code that TorchScript prints differs from source that people write.
 * The rest of the front end calls these for any scope that is_printed. See runtime/holdings.h for what a module is. */
#pragma once

#include "frontend/archive/saved.h"
#include "frontend/lowering.h"

/* An attribute of a module class, or a single value such as a constant. */
typedef struct {
    Attribute attribute;
    size_t capacity;
    const Ast *annotation;
    const Type *type; /* NULL until it is needed. */
    bool is_cell;     /* Some code assigns it. */
    Type cell_type;
} Member;

typedef struct ModuleClass {
    Member *members;
    int count;
    NameTable by_name;
    const char **labels; /* The arrays of its enum type. */
    Value *numbers;
    size_t label_capacity, number_capacity;
} ModuleClass;

/* An object whose __setstate__ is still to run. */
typedef struct {
    Definition *method;
    Member object, state;
} Unrestored;

/* A statement that could not be compiled, and so fails if it is reached. */
typedef struct {
    Span span;
    const char *message;
} Gap;

struct SavedModel {
    Arena arena;
    Compiler *compiler;
    int version;
    const Source *sources;
    const Ast **syntax; /* By source. */
    size_t source_count;
    NameTable files; /* Scopes by module name. */
    Class **classes;
    size_t class_count, class_capacity;
    NameTable assigned; /* Attributes that code assigns other than through a method's own `self`. */

    Holdings holdings;
    Class *root_class;
    Value root;
    Member *constants;
    size_t constant_count;
    Unrestored *unrestored;
    size_t unrestored_count, unrestored_capacity;
    Gap *gaps;
    size_t gap_count, gap_capacity;
};

static inline bool is_printed(const Compiler *compiler, const Scope *scope)
{
    return compiler->saved && !scope->module->is_prelude;
}

static inline ModuleClass *module_class_of(const Type *type)
{
    return type->kind == TYPE_ENUM ? class_of(type)->module : NULL;
}

/* saved.c */
bool saved_begin(SavedModel *saved, const char *name, const Parameter *params, int count, Lowering *fn, Error *err);
const Ast *class_list(const Class *class, const char *list); /* As `__parameters__ = [...]`, or NULL. */
bool class_lists_name(const Class *class, const char *list, const char *name);

/* printed_names.c */
bool printed_bind_files(SavedModel *saved, const SavedParts *parts);
const char *printed_name(const char *name); /* The path of a name that needs no import, or NULL. */
/* The class or function that is `outer`.`name`, or NULL. */
Symbol *printed_member(const Compiler *compiler, const Symbol *outer, const char *name);
Class *printed_find_class(Compiler *compiler, const char *qualified);
/* Adds the attributes that a function assigns: to `own` those of its `self`, and to `others` the rest. */
bool printed_find_assigned(Compiler *compiler, const Ast *function, NameTable *own, NameTable *others);

/* printed_classes.c */
const Type *printed_class_type(Compiler *compiler, Class *class);
const Type *member_type(Compiler *compiler, const Class *class, Member *member);
const Type *printed_union(Compiler *compiler, const Type *const *classes, int count); /* They are distinct. */

/* binding.c: fills the holdings from the pickles. */
bool saved_bind_values(SavedModel *saved, const SavedParts *parts);

/* printed_modules.c */
Var *emit_held(Lowering *fn, const Member *single);
Var *emit_placeholder(Lowering *fn, const Type *type);
Member *module_member(const Type *type, const char *name); /* NULL unless it is a module with that attribute. */
Var *emit_module_attribute(Lowering *fn, Var *module, Member *member);
bool emit_set_module_attribute(Lowering *fn, Var *module, const char *name, Var *value, Span span);
Var *emit_submodule(Lowering *fn, Var *container, Var *key); /* Of a ModuleList or ModuleDict. */
bool is_interface(const Type *type);
Var *call_interface(Lowering *fn, Var *self, const Ast *call);

/* printed_statements.c */
/* Runs `lower` on an ordinary statement. If that fails, emits code that fails in the same words. */
bool lower_printed_statement(Lowering *fn, const Ast *statement, bool (*lower)(Lowering *, const Ast *));

/* printed_calls.c. The first leaves NULL if the path has its ordinary meaning. */
bool lower_printed_call(Lowering *fn, const char *path, const Ast *call, Var **result);
Var *printed_constant(Lowering *fn, const char *name);
bool printed_call_exists(Lowering *fn, const char *path);

/* hooks.c: `module(*args)`, where inputs[0] is the module. */
Var *emit_hooked_call(Lowering *fn, Vars *inputs);
