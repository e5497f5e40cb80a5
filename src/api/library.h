/* library.h: the inside of a loaded model.
 * What threads share is the model, under its lock. Whatever counts references lives in an engine, which a thread takes
 * for the length of a call, so engines are made as calls come to overlap. */
#pragma once

#include <locale.h>
#include <pthread.h>

#include "api/weight_cache.h"
#include "model/argument_facts.h"
#include "model/driver.h"
#include "model/entry.h"
#include "schedule/runner.h"

/* A function's code for single calls that give one set of parameters, of certain dtypes and shapes. */
typedef struct Variant {
    struct Variant *next;
    const Function *function;
    const Code *code;
    const ParameterFacts *facts; /* NULL if it keeps state. */
    int rank;                    /* How many were made before it, for the same parameters. */
    bool keeps_state;
    bool given[];
} Variant;

typedef struct Method {
    struct Method *next;
    Target target;  /* As it was asked for. */
    int generation; /* The model's, when it was compiled. */
    Entry entry;    /* Zeroed if it does not compile. */
    Error failure;
    Variant *variants;
} Method;

/* The shared arguments of an engine's last call of a function. Those that come again keep their copies on the device.
 * A method has a base binding, for its declaration, and one more for each signature if it has open parameters. */
typedef struct Binding {
    struct Binding *next;
    Method *method;
    struct Binding *base;
    const Signature *signature; /* NULL in the base. */
    uint64_t call;              /* The last of Engine.calls that it was bound for. */
    bool is_bound;              /* And that succeeded. */
    Arguments arguments;
    uint64_t *serials;    /* By parameter: of the value that it was made from. */
    WeightCache *weights; /* By parameter. */
    Runner *runner;       /* Of the base. NULL until the first batch. */
} Binding;

typedef struct Engine {
    struct Engine *next; /* Among the idle ones. */
    tsi_model *model;
    bool keeps_state;
    Driver driver;      /* Zeroed until the first single call. */
    Formulas *formulas; /* The model's, from then on. */
    Binding *bindings;
    uint64_t calls;
    _Atomic bool cancelled;         /* What its driver and runners look at. */
    struct DeviceHeap *result_heap; /* Likewise. NULL unless this call's results stay on the device. */
    bool watches_interrupt;
} Engine;

struct tsi_model {
    tsi_model *next; /* Among all that are loaded. */
    size_t refs;     /* The user's, and one for each state. */
    RunnerOptions options;
    locale_t locale; /* Numbers are read and written as in "C", whatever the host program has chosen. */
    pthread_mutex_t lock;
    Arena arena;
    Model loaded;
    tsi_value *config, *weights,
        *attributes;    /* As they were given, since their tensors are used in place. May be NULL. */
    Formulas *formulas; /* NULL until the first single call. */
    Method *methods;
    Engine *idle;
    _Atomic int64_t *next_index; /* In memory that forked processes share, so that they draw different numbers too. */
    int forks;                   /* Between the process that loaded it and this one. */
};

typedef struct {
    RunnerOptions runner;
    bool eval;
    const char *module;
    const tsi_value *config, *weights; /* Each is a dict, a path or NULL. */
    const tsi_value *attributes;       /* A dict or NULL. */
    const tsi_value *models;
} LoadOptions;

typedef struct {
    const tsi_value *index, *agree_with; /* May be NULL. */
    bool is_interruptible, keeps_results_on_device;
    GradientRequest gradient; /* It borrows the options' strings. */
} CallOptions;

/* Accept NULL for no options. */
bool options_for_loading(const tsi_value *options, LoadOptions *result, Error *err);
bool options_for_calling(const tsi_value *options, CallOptions *result, Error *err);
bool index_from_value(const tsi_value *value, int64_t *index, Error *err);

Method *model_find_method(tsi_model *model, const Target *target, Error *err);
/* For a call whose arguments are those of `own` and then of `shared`, which are dicts or NULL. The method's
 * declaration, unless it has open parameters. */
const Function *model_find_function(tsi_model *model, const char *name, const tsi_value *own, const tsi_value *shared,
                                    Error *err);
const Signature *model_find_signature(tsi_model *model, Method *method, const Type *const *types, Error *err);
const Code *model_find_code(tsi_model *model, const Binding *binding, bool keeps_state, Error *err);
Formulas *model_find_formulas(tsi_model *model, Error *err);
int64_t model_take_indices(tsi_model *model, size_t count); /* Returns the first. */
/* For a call that was cancelled, so that it draws the same numbers if it is the next to be made. */
void model_return_indices(tsi_model *model, int64_t first, size_t count);
Engine *model_take_engine(tsi_model *model, Error *err);
void model_return_engine(Engine *engine); /* Accepts NULL. */
/* Puts an error where tsi_load's caller asked for it, and returns NULL. Takes it over. */
void *api_fail(tsi_value *error, tsi_value **place);

/* Whether a draw of random numbers can be reached in the program as it stands. */
bool program_draws(Arena *arena, const Function *root, bool *draws, Error *err);

/* From here on, a child of fork finds the model unlocked, and without engines. */
void fork_track(tsi_model *model);
void fork_untrack(tsi_model *model); /* Accepts one that is not tracked. */

void engine_destroy(Engine *engine);
RunnerOptions engine_options(Engine *engine);
/* These two go round each call, even if the first fails. */
bool engine_begin(Engine *engine, const CallOptions *options, Error *err);
void engine_end(Engine *engine); /* While its arguments still exist. */
/* Makes the items of a dict, which may be NULL, the shared arguments of the method's base binding. */
Binding *engine_bind(Engine *engine, const Target *target, const tsi_value *arguments, Error *err);
/* The same for the function of a signature. `shared_types` are those of the dict's own items. */
Binding *engine_bind_signature(Engine *engine, Binding *base, const tsi_value *arguments, const Type *const *types,
                               const Type *const *shared_types, Error *err);
/* NULL unless that has been done in this call. Several threads may look at once. */
Binding *engine_find_bound(const Engine *engine, const Binding *base, const Type *const *types);
/* The types of the open parameters, for the arguments in a dict and then those that gave `fallback`. Each may be NULL.
 */
const Type **arguments_infer(const Function *declared, const tsi_value *dict, const Type *const *fallback, Arena *arena,
                             Error *err);
/* Refuses a call that lacks an argument, before a function is compiled for it. */
bool arguments_check_open(const Binding *base, const tsi_value *own, const Type *const *types, Error *err);
/* Fills `own`, by parameter, from a dict. */
bool arguments_conform(const Function *entry, const tsi_value *dict, Device device, Argument *own, Error *err);
