/* model.h: a program loaded from a file: source, an archive from torch.jit.save, or one from torch.export.save. */
#pragma once

#include "frontend/module.h"
#include "import/export/exported.h"
#include "import/python/python_model.h"
#include "import/torchscript/saved.h"
#include "io/archive.h"
#include "io/file.h"

/* Each may be NULL or None. The first three make a source file that of an nn.Module: see PythonParts. */
typedef struct {
    const char *module;
    Value config, weights;
    const char *entry;
    const PathGuard *guard;
    size_t max_memory;    /* For __setstate__; 0 for no limit but the free memory. */
    bool is_only_checked; /* See PythonParts. */
} ModelOptions;

/* Source has `module` and `python`, and an archive `saved` or `exported`. */
typedef struct {
    const char *path;
    Storage *zip; /* The file, if it is a saved model. */
    Text bytes;
    Source source;
    Module *module;
    Value config, weights;
    Value assigned; /* A list of what its attributes were set to, or None. */
    PythonModel *python;
    Archive archive;
    SavedModel *saved;
    Exported *exported;
    ModuleTree *tree; /* Of either. */
} Model;

bool model_read_config(const char *path, const PathGuard *guard, Value *config, Error *err); /* A JSON object. */

/* Errors point into the model, so report them before model_close, which is due even if this fails.
 * The path is borrowed, and the model must not move. */
bool model_load(Model *model, const char *path, const ModelOptions *options, Error *err);
void model_close(Model *model);                      /* Accepts a zeroed one. */
const char *model_training_note(const Model *model); /* NULL unless it runs in training mode. */
void model_eval(Model *model);                       /* Leaves training mode. Call it before model_entry. */
const Text *model_printed(const Model *model);       /* By Python code that ran as it was loaded or imported. */
const char *model_method_name(const Model *model, int index); /* Or that of a function. NULL after the last. */
bool model_describe(Model *model, const char *entry, Text *out, Error *err); /* It has a `tree`. */
/* Compiles a function, or a method of an archive's module. NULL means `forward`, else `main`, else the only one. */
const Function *model_entry(Model *model, const char *name, const ArgumentTypes *types, Error *err);
