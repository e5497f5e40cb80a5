/* saved.h: a model from torch.jit.save: its code, compiled a method at a time, and its modules' values.
 * It belongs to one thread, and errors may point into it. Every method works on the same holdings. */
#pragma once

#include "ir/ir.h"
#include "runtime/holdings.h"

typedef struct SavedModel SavedModel;

/* The values are as io/pickle.h describes them, and are needed only while loading. The rest must outlive the model. */
typedef struct {
    int version;
    const Source *sources;
    const char *const *modules; /* By source: "__torch__.a.b". */
    size_t source_count;
    Value root, constants;
    size_t pickle_bytes;
} SavedParts;

SavedModel *saved_new(Error *err);
void saved_free(SavedModel *saved); /* Accepts NULL. */
/* Parses the code, and checks each value against the type that the code gives it. */
bool saved_load(SavedModel *saved, const SavedParts *parts, Error *err);

Holdings *saved_holdings(SavedModel *saved);
/* A function of no arguments that calls each __setstate__, or NULL if there are none. What it leaves in the slots must
 * replace the holdings before any method is compiled. */
bool saved_restorer(SavedModel *saved, Function **restorer, Error *err);

bool saved_is_training(const SavedModel *saved); /* Whether any of its modules is. */
void saved_eval(SavedModel *saved);              /* As module.eval(). Call it before any entry is compiled. */

/* A method, as a function without `self`: "forward", or "encoder.layers.0.forward" of a submodule.
 * NULL means `forward` between the top module's hooks, as in `module(x)`; else the only method. */
Function *saved_entry(SavedModel *saved, const char *name, Error *err);
/* The names of the top module's methods, in order; NULL after the last. */
const char *saved_method_name(const SavedModel *saved, int index);
/* What `tsi check` prints: the entry's signature, or with NULL every method's; the sizes; what is not supported. */
bool saved_describe(SavedModel *saved, const char *entry, Text *out, Error *err);
