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
    size_t max_memory;           /* For __setstate__; 0 for no limit but the free memory. */
    bool is_only_checked;        /* See PythonParts. */
    bool must_be_saved;          /* It is an argument of source. */
    const char *const *bindings; /* "NAME=PATH": what a parameter annotated nn.Module may take. They are borrowed. */
    size_t binding_count;
} ModelOptions;

typedef struct Part Part;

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
    struct {
        const char *const *bindings;
        size_t count;
        const PathGuard *guard;
        size_t max_memory;
        bool eval;
    } offer; /* How source gets its parts. */
    Part *parts;
} Model;

/* A saved model that is an argument of source. */
struct Part {
    const char *binding;
    Model model;
    bool is_loaded;
    Part *next;
};

bool model_read_config(const char *path, const PathGuard *guard, Value *config, Error *err); /* A JSON object. */

/* Errors point into the model, so report them before model_close, which is due even if this fails.
 * The path is borrowed, and the model must not move. */
bool model_load(Model *model, const char *path, const ModelOptions *options, Error *err);
void model_close(Model *model);                      /* Accepts a zeroed one. */
const Model *model_in_training(const Model *model);  /* Itself or a part; else NULL. */
const char *model_training_note(const Model *model); /* NULL unless it runs in training mode. */
void model_eval(Model *model);                       /* Leaves training mode. Call it before model_entry. */
const Text *model_printed(const Model *model);       /* By Python code that ran as it was loaded or imported. */
const char *model_method_name(const Model *model, int index); /* Or that of a function. NULL after the last. */
bool model_describe(Model *model, const char *entry, Text *out, Error *err); /* It has a `tree`. */
/* Compiles a function, or a method of an archive's module. NULL means `forward`, else `main`, else the only one. */
const Function *model_entry(Model *model, const char *name, const ArgumentTypes *types, Error *err);

/* parts.c */
bool model_find_part(void *model, const char *parameter, ModuleTree **tree, Error *err); /* See SavedArguments. */
bool model_has_part(const Model *model, const char *binding); /* Whether an entry has taken a model by that name. */
void model_close_parts(Model *model);
