/* saved.h: a model from torch.jit.save, as a tree of modules. */
#pragma once

#include "import/module_tree.h"

typedef struct SavedModel SavedModel;

/* The values are as io/pickle.h describes them, and are needed only while loading. The rest must outlive the model. */
typedef struct {
    int version;
    bool is_trace; /* False if that is not known. */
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

ModuleTree *saved_tree(SavedModel *saved);
/* A function of no arguments that calls each __setstate__, or NULL if there are none. What it leaves in the slots must
 * replace the slots before any method is compiled. */
bool saved_restorer(SavedModel *saved, Function **restorer, Error *err);

/* What `tsi check` prints: the entry's signature, or with NULL every method's; the sizes; what is not supported. */
bool saved_describe(SavedModel *saved, const char *entry, Text *out, Error *err);
