/* model.h: a program loaded from a file: source, or an archive from torch.jit.save. */
#pragma once

#include "frontend/module.h"
#include "import/torchscript/saved.h"
#include "io/archive.h"
#include "io/file.h"

/* Either `module` or `saved` is set. */
typedef struct {
    Text bytes;
    Source source;
    Module *module;
    Archive archive;
    SavedModel *saved;
    ModuleTree *tree; /* Of `saved`. */
} Model;

/* Errors point into the model, so report them before model_close, which is due even if this fails.
 * The path is borrowed, and the model must not move. */
bool model_load(Model *model, const char *path, const PathGuard *guard, Error *err);
void model_close(Model *model); /* Accepts a zeroed one. */
bool model_is_training(const Model *model);
void model_eval(Model *model); /* Leaves training mode. Call it before model_entry. */
/* Compiles a function, or a method of an archive's module. NULL means `forward`, else `main`, else the only one. */
const Function *model_entry(Model *model, const char *name, Error *err);
