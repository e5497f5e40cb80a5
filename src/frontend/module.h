/* module.h: a source file, parsed at once and compiled a function at a time. It belongs to one thread. */
#pragma once

#include "ir/ir.h"

typedef struct Module Module;
struct Ast;
struct Constants;

/* The source must outlive the module. */
Module *module_parse(const Source *source, Error *err);
void module_free(Module *module); /* Accepts NULL. Frees its functions and types; errors may point into it. */

/* Compiles `name` and all that it reaches. NULL means `forward`, else `main`, else the only function. */
Function *module_entry(Module *module, const char *name, Error *err);
/* Whether it defines a class of nn.Module, and no function that `entry`, which may be NULL, could mean. */
bool module_is_of_classes(const Module *module, const char *entry);
const char *module_default_entry(const Module *module, Error *err);
/* Whether anything outside its functions must run, to give its constants their values. */
bool module_has_code(const Module *module);
/* Functions that were compiled with earlier constants are compiled again. */
void module_take_constants(Module *module, const struct Constants *constants);
bool module_needs_python(const Module *module); /* Whether the last entry failed on something that Python has. */
/* What the annotation of a parameter says, in this file's scope. NULL if it has none, or names no type that tsi has. */
const Type *module_parameter_type(Module *module, const struct Ast *function, const struct Ast *parameter);
/* The names of the file's functions, in order; NULL after the last. */
const char *module_function_name(const Module *module, int index);

/* Compiles a private function of the prelude that has no overloads. Leaves NULL if there is none of that name. */
bool module_prelude_function(Module *module, const char *name, Function **function, Error *err);

/* The schema of every operator that scripts may call, from the table and the prelude: sorted, one a line. */
bool module_list_operators(Text *out, Error *err);
