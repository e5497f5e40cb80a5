/* library.h: the inside of a loaded model.
 * What threads share is the model, under its lock. Whatever counts references lives in an engine, which a thread takes
 * for the length of a call, so engines are made as calls come to overlap. */
#pragma once

#include <locale.h>
#include <pthread.h>

#include "api/weight_cache.h"
#include "model/driver.h"
#include "model/model.h"
#include "schedule/runner.h"

/* A method's code for single calls that give one set of parameters. */
typedef struct Variant {
    struct Variant *next;
    const Code *code;
    bool keeps_state;
    bool given[];
} Variant;

typedef struct Method {
    struct Method *next;
    const char *name;      /* As it was asked for, so it may be NULL. */
    const Function *entry; /* NULL if it does not compile. */
    Error failure;
    Variant *variants;
} Method;

/* The shared arguments of an engine's last call of a method. Those that come again keep their copies on the device. */
typedef struct Binding {
    struct Binding *next;
    Method *method;
    Arguments arguments;
    uint64_t *serials;    /* By parameter: of the value that it was made from. */
    WeightCache *weights; /* By parameter. */
    Runner *runner;       /* NULL until the first batch. */
} Binding;

typedef struct Engine {
    struct Engine *next; /* Among the idle ones. */
    tsi_model *model;
    bool keeps_state;
    Driver driver;      /* Zeroed until the first single call. */
    Formulas *formulas; /* The model's, from then on. */
    Binding *bindings;
    _Atomic bool cancelled; /* What its driver and runners look at. */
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
    Formulas *formulas; /* NULL until the first single call. */
    Method *methods;
    Engine *idle;
    _Atomic int64_t *next_index; /* In memory that forked processes share, so that they draw different numbers too. */
    int forks;                   /* Between the process that loaded it and this one. */
};

typedef struct {
    RunnerOptions runner;
    bool eval;
} LoadOptions;

typedef struct {
    const tsi_value *index; /* May be NULL. */
    bool is_interruptible;
} CallOptions;

/* Accept NULL for no options. */
bool options_for_loading(const tsi_value *options, LoadOptions *result, Error *err);
bool options_for_calling(const tsi_value *options, CallOptions *result, Error *err);
bool index_from_value(const tsi_value *value, int64_t *index, Error *err);

Method *model_find_method(tsi_model *model, const char *name, Error *err);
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
/* These two go round each call. */
void engine_begin(Engine *engine, const CallOptions *options);
void engine_end(Engine *engine, Binding *binding); /* While its arguments still exist. The binding may be NULL. */
/* Makes the items of a dict, which may be NULL, the method's shared arguments. */
Binding *engine_bind(Engine *engine, const char *method, const tsi_value *arguments, Error *err);
/* Fills `own`, by parameter, from a dict. */
bool arguments_conform(const Function *entry, const tsi_value *dict, Argument *own, Error *err);
