/* module_tree.h: a model's modules with their values, and its methods as functions. An importer fills it.
 * It belongs to one thread, and errors may point into it. Every method works on the same slots. */
#pragma once

#include "ir/ir.h"
#include "runtime/module_slots.h"

typedef struct ModuleTree ModuleTree;

ModuleSlots *module_tree_slots(ModuleTree *tree);
/* A method, as a function without `self`: "forward", or "encoder.layers.0.forward" of a submodule.
 * NULL means `forward` between the top module's hooks, as in `module(x)`; else the only method. */
Function *module_tree_entry(ModuleTree *tree, const char *name, Error *err);
/* The names of the top module's methods, in order; NULL after the last. */
const char *module_tree_method_name(const ModuleTree *tree, int index);

/* These do for a tree what model/attributes.h describes. */
bool module_tree_attribute_names(const ModuleTree *tree, Text *names, Error *err);
const Type *module_tree_attribute_type(ModuleTree *tree, const char *name, Error *err);
bool module_tree_set(ModuleTree *tree, const char *name, Value value, Error *err);
Function *module_tree_getter(ModuleTree *tree, const char *name, Error *err);
Function *module_tree_setter(ModuleTree *tree, const char *name, Error *err);
int module_tree_generation(const ModuleTree *tree);

/* If any of it runs in training mode: words that say so, and whether that can be switched. Else NULL. */
const char *module_tree_training_note(const ModuleTree *tree);
void module_tree_eval(ModuleTree *tree); /* As module.eval(). Call it before any entry is compiled. */

/* For `tsi check`: the entry's signature, or with NULL every method's, and the sizes of the tensors. */
bool module_tree_describe(ModuleTree *tree, const char *entry, Text *out, Error *err);
