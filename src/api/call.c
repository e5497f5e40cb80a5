/* Single calls, with and without state. */
#include "api/library.h"
#include "api/sample_rates.h"
#include "base/memory.h"
#include "base/recycler.h"
#include "model/state_copy.h"

struct tsi_state {
    Engine engine;
    pthread_mutex_t lock;
    int64_t index;
    Recycler recycler; /* So that a step finds the blocks of the step before. */
    Value snapshot;    /* What a copy started from, or None. */
    int forks;         /* The model's, when it was made. */
};

typedef struct {
    Target target;
    const tsi_value *arguments;
    CallOptions options;
    int64_t index;
} Request;

/* Returns an error, or NULL. */
static tsi_value *read_request(const tsi_model *model, Request *request, const tsi_value *options)
{
    if (api_is_error(request->arguments)) return tsi_retain(request->arguments);
    if (api_is_error(options)) return tsi_retain(options);
    Error err;
    bool ok = options_for_calling(options, &request->options, &err) &&
              (!request->options.index || index_from_value(request->options.index, &request->index, &err));
    const tsi_value *given[] = {request->options.agree_with, request->arguments};
    ok = ok && check_sample_rates(model, given, COUNT_OF(given), &err);
    request->target.gradient = request->options.gradient;
    return ok ? NULL : api_error(&err, TSI_REFUSED);
}

static bool start_driver(Engine *engine, Error *err)
{
    if (engine->driver.cpu) return true;
    RunnerOptions options = engine_options(engine);
    engine->formulas = model_find_formulas(engine->model, err);
    return engine->formulas && driver_init(&engine->driver, options.device, options.threads, &options.run, err);
}

static tsi_value *compute(Engine *engine, const Code *code, const Arguments *arguments, int64_t index)
{
    SingleCall single = {code, arguments, engine->formulas, index, engine->keeps_state};
    Text printed = {0};
    Value result;
    Error err;
    engine->driver.printed = &printed;
    bool ok = driver_call(&engine->driver, &single, &result, &err);
    engine->driver.printed = NULL;
    /* Even after a failure, kernels may still be reading the caller's tensors. */
    Backend *accelerator = engine->driver.accelerator;
    if (accelerator && !accelerator->wait(accelerator, &err)) ok = false;
    tsi_value *outcome =
        api_outcome(result, ok ? NULL : &err, engine->cancelled ? TSI_CANCELLED : TSI_FAILED, &printed);
    value_release(result);
    text_free(&printed);
    return outcome;
}

static Binding *bind_call(Engine *engine, const Request *request, Error *err)
{
    Binding *base = engine_bind(engine, &request->target, request->arguments, err);
    if (!base || !base->method->entry.is_open) return base;
    Arena arena = {0};
    const Type **types = arguments_infer(base->arguments.entry, request->arguments, NULL, &arena, err);
    bool ok = types && arguments_check_open(base, NULL, types, err);
    Binding *binding = ok ? engine_bind_signature(engine, base, request->arguments, types, types, err) : NULL;
    arena_free(&arena);
    return binding;
}

static tsi_value *call(Engine *engine, const Request *request)
{
    locale_t previous = uselocale(engine->model->locale);
    Error err;
    Binding *binding = engine_begin(engine, &request->options, &err) ? bind_call(engine, request, &err) : NULL;
    bool is_ready = binding && start_driver(engine, &err);
    const Code *code = is_ready ? model_find_code(engine->model, binding, engine->keeps_state, &err) : NULL;
    tsi_value *outcome =
        code ? compute(engine, code, &binding->arguments, request->index) : api_error(&err, TSI_REFUSED);
    engine_end(engine);
    uselocale(previous);
    return outcome;
}

tsi_value *tsi_call(tsi_model *model, const char *method, const tsi_value *arguments, const tsi_value *options)
{
    if (!model) return api_refusal("the model is NULL");
    Request request = {.target.name = method, .arguments = arguments};
    tsi_value *outcome = read_request(model, &request, options);
    if (outcome) return outcome;
    Error err;
    Engine *engine = model_take_engine(model, &err);
    if (!engine) return api_no_memory();
    if (!request.options.index) request.index = model_take_indices(model, 1);
    outcome = call(engine, &request);
    bool was_cancelled = api_is_error(outcome) && outcome->integer == TSI_CANCELLED;
    if (was_cancelled && !request.options.index) model_return_indices(model, request.index, 1);
    model_return_engine(engine);
    return outcome;
}

tsi_value *tsi_attribute(tsi_model *model, const char *name)
{
    if (!model) return api_refusal("the model is NULL");
    if (!name) return api_refusal("a name is NULL");
    Error err;
    Engine *engine = model_take_engine(model, &err);
    if (!engine) return api_no_memory();
    tsi_value *outcome = call(engine, &(Request){.target = {.name = name, .kind = TARGET_GETTER}});
    model_return_engine(engine);
    return outcome;
}

static tsi_state *state_new(tsi_model *model, int64_t index, Error *err)
{
    tsi_state *state = mem_alloc(1, sizeof *state, err);
    if (!state) return NULL;
    *state = (tsi_state){.engine = {.model = model, .keeps_state = true},
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .index = index,
                         .forks = model->forks};
    __atomic_add_fetch(&model->refs, 1, __ATOMIC_RELAXED);
    return state;
}

tsi_state *tsi_state_new(tsi_model *model, tsi_value **error)
{
    if (!model) return api_fail(api_refusal("the model is NULL"), error);
    Error err;
    tsi_state *state = state_new(model, model_take_indices(model, 1), &err);
    return state ? state : api_fail(api_no_memory(), error);
}

/* Its threads, and any call that held its lock, stayed in the parent. */
static bool is_inherited(const tsi_state *state)
{
    return state->forks != state->engine.model->forks;
}

/* The error that keeps it from being used, or NULL. */
static tsi_value *check_state(const tsi_state *state)
{
    if (!state) return api_refusal("the state is NULL");
    if (is_inherited(state)) return api_refusal("this state was made before a fork; make a new one in this process");
    return NULL;
}

void tsi_state_free(tsi_state *state)
{
    if (!state) return;
    tsi_model *model = state->engine.model;
    if (!is_inherited(state)) {
        engine_destroy(&state->engine);
        recycler_drain(&state->recycler);
        pthread_mutex_destroy(&state->lock);
        pthread_mutex_lock(&model->lock);
        value_release(state->snapshot);
        pthread_mutex_unlock(&model->lock);
    }
    tsi_unload(model);
    mem_free(state);
}

static bool copy_contents(tsi_state *copy, tsi_state *state, Error *err)
{
    tsi_model *model = state->engine.model;
    if (!state->engine.driver.cpu) return true;
    if (!start_driver(&copy->engine, err)) return false;
    pthread_mutex_lock(&model->lock);
    bool ok = driver_copy_state(&copy->engine.driver, &state->engine.driver, &copy->snapshot, err);
    pthread_mutex_unlock(&model->lock);
    return ok;
}

tsi_state *tsi_state_copy(tsi_state *state, tsi_value **error)
{
    tsi_value *objection = check_state(state);
    if (objection) return api_fail(objection, error);
    Error err;
    tsi_state *copy = state_new(state->engine.model, state->index, &err);
    pthread_mutex_lock(&state->lock);
    bool ok = copy && copy_contents(copy, state, &err);
    pthread_mutex_unlock(&state->lock);
    if (ok) return copy;
    tsi_state_free(copy);
    return api_fail(api_error(&err, TSI_REFUSED), error);
}

static tsi_value *step(tsi_state *state, Target target, const tsi_value *arguments, const tsi_value *options)
{
    tsi_value *outcome = check_state(state);
    if (outcome) return outcome;
    Request request = {.target = target, .arguments = arguments, .index = state->index};
    outcome = read_request(state->engine.model, &request, options);
    if (outcome) return outcome;
    pthread_mutex_lock(&state->lock);
    Recycler *outer = recycler_swap(&state->recycler);
    outcome = call(&state->engine, &request);
    recycler_swap(outer);
    pthread_mutex_unlock(&state->lock);
    return outcome;
}

tsi_value *tsi_step(tsi_state *state, const char *method, const tsi_value *arguments, const tsi_value *options)
{
    return step(state, (Target){.name = method}, arguments, options);
}

tsi_value *tsi_state_attribute(tsi_state *state, const char *name)
{
    if (!name) return api_refusal("a name is NULL");
    return step(state, (Target){.name = name, .kind = TARGET_GETTER}, NULL, NULL);
}

tsi_value *tsi_state_set(tsi_state *state, const char *name, const tsi_value *value)
{
    if (!name) return api_refusal("a name is NULL");
    tsi_value *arguments = tsi_put(tsi_dict(), "value", tsi_retain(value));
    tsi_value *outcome = step(state, (Target){.name = name, .kind = TARGET_SETTER}, arguments, NULL);
    tsi_release(arguments);
    return outcome;
}
