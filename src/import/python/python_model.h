/* python_model.h: a source file that has run as Python, with its functions or its nn.Module's methods as entries.
 * It belongs to one thread, and errors may point into it. */
#pragma once

#include "frontend/module.h"
#include "import/module_tree.h"
#include "io/file.h"

typedef struct PythonModel PythonModel;

/* Finds the saved model for a parameter annotated nn.Module. Leaves NULL if none was given. */
typedef struct {
    bool (*find)(void *data, const char *parameter, ModuleTree **tree, Error *err);
    void *data;
} SavedArguments;

/* The values are host values that must outlive the model, as must the source. Each may be left out. */
typedef struct {
    const Source *source;
    const char *expression; /* For the module; else it is the file's one outermost module class. */
    Value config;           /* A dict of keywords for a class or function, or None. */
    Value weights;          /* A dict of tensors, or None. Loading converts them to the module's dtypes. */
    const PathGuard *guard; /* For imported files. */
    bool is_only_checked;   /* Nothing will run, so a module needs no weights. */
    Module *script;         /* The source, as the front end has parsed it. */
    const char *entry;      /* The one function that will be asked for, or NULL. */
    bool has_module;        /* Else the entries are the file's functions. */
    bool is_script;         /* Those have TorchScript's meaning. */
    SavedArguments saved;
} PythonParts;

/* The type of the argument that a parameter will get, or NULL if that is not known. */
typedef struct {
    const Type *(*find)(void *data, Arena *arena, const char *parameter);
    void *data;
} ArgumentTypes;

PythonModel *python_model_new(Error *err);
void python_model_free(PythonModel *model); /* Accepts NULL. */
bool python_model_load(PythonModel *model, const PythonParts *parts, Error *err);
bool python_model_uses_weights(const PythonModel *model);   /* If not, it has copied them, and they may be released. */
const Text *python_model_printed(const PythonModel *model); /* While it loaded. */
bool python_model_has_module(const PythonModel *model);
const char *python_model_method_name(const PythonModel *model, int index); /* Of the module; NULL after the last. */
/* The name of an attribute or global that this entry assigns, for the length of its call alone. It is empty for the
 * contents of a list or dict, and NULL if there is none. */
const char *python_model_assigned(const PythonModel *model, const Function *entry);
/* The parameters that python_model_entry would give it, for which `types` is asked. It has no code. */
Function *python_model_declare(PythonModel *model, const char *name, const ArgumentTypes *types, Error *err);
/* A method, as "generate" or "encoder.forward". NULL calls the module. `types` may be NULL. */
Function *python_model_entry(PythonModel *model, const char *name, const ArgumentTypes *types, Error *err);

/* These do for its module what model/attributes.h describes. The value must outlive the model. */
bool python_model_attribute_names(PythonModel *model, Text *names, Error *err);
const Type *python_model_attribute_type(PythonModel *model, const char *name, Error *err);
bool python_model_set(PythonModel *model, const char *name, Value value, Error *err);
Function *python_model_accessor(PythonModel *model, const char *name, const char *get_or_set, Error *err);
