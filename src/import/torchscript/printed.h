/* printed.h: the dialect in which TorchScript prints its code. */
#pragma once

#include "frontend/dialect.h"
#include "import/torchscript/saved.h"
#include "import/tree_builder.h"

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

/* A function, with the types that quantised or sparse arguments give to its parameters. */
typedef struct Variant {
    const Definition *original;
    Definition definition;
    Signature signature;
    struct Variant *next;
} Variant;

struct SavedModel {
    Dialect dialect; /* First, so that a compiler leads back to its model. */
    ModuleTree tree;
    int version;
    const Source *sources;
    const Ast **syntax; /* By source. */
    size_t source_count;
    NameTable files;    /* Scopes by module name. */
    NameTable assigned; /* Attributes that code assigns other than through a method's own `self`. */
    Unrestored *unrestored;
    size_t unrestored_count, unrestored_capacity;
    Gap *gaps;
    size_t gap_count, gap_capacity;
    Variant *variants;
};

static inline SavedModel *saved_of(const Compiler *compiler)
{
    return (SavedModel *)compiler->dialect;
}

/* names.c */
bool printed_bind_files(SavedModel *saved, const SavedParts *parts);
const char *printed_name(const char *name);
bool printed_member(Compiler *compiler, const Symbol *outer, const char *name, Symbol **member);
Class *printed_find_class(Compiler *compiler, const char *qualified);
/* Adds the attributes that a function assigns: to `own` those of its `self`, and to `others` the rest. */
bool printed_find_assigned(Compiler *compiler, const Ast *function, NameTable *own, NameTable *others);

/* classes.c */
const Type *printed_class_type(Compiler *compiler, Class *class);

/* binding.c: fills the slots from the pickles. */
bool saved_bind_values(SavedModel *saved, const SavedParts *parts);

/* statements.c */
/* Runs `lower` on an ordinary statement. If that fails, emits code that fails in the same words. */
bool lower_printed_statement(Lowering *fn, const Ast *statement, LowerStatement lower);

/* numbers.c */
const Member *printed_number(const Compiler *compiler, Var *var); /* The constant, if it may stand for a number. */
bool printed_unwrap_number(Lowering *fn, const char *name, Arguments *args);

/* variants.c */
Definition *printed_variant(Compiler *compiler, Definition *definition, const Arguments *args);
bool lower_printed_return(Lowering *fn, const Ast *returned);

/* mode.c: tells the tree whether its code has training mode written into it. */
void saved_find_mode(SavedModel *saved, bool is_trace);

/* calls.c. */
bool lower_printed_call(Lowering *fn, const char *path, const Ast *call, Var **result);
bool printed_value(Lowering *fn, const char *path, Var **result);
bool printed_call_exists(Lowering *fn, const char *path);
