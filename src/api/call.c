/* Single calls, with and without state. */
#include "api/library.h"
#include "base/memory.h"

struct tsi_state {
    Engine engine;
    pthread_mutex_t lock;
    int64_t index;
    int forks; /* The model's, when it was made. */
};

typedef struct {
    const char *method;
    const tsi_value *arguments;
    CallOptions options;
    int64_t index;
} Request;

/* Returns an error, or NULL. */
static tsi_value *read_request(Request *request, const tsi_value *options)
{
    if (api_is_error(request->arguments)) return tsi_retain(request->arguments);
    if (api_is_error(options)) return tsi_retain(options);
    Error err;
    bool ok = options_for_calling(options, &request->options, &err) &&
              (!request->options.index || index_from_value(request->options.index, &request->index, &err));
    return ok ? NULL : api_error(&err, TSI_REFUSED);
}

static const Code *prepare(Engine *engine, const Binding *binding, Error *err)
{
    tsi_model *model = engine->model;
    if (!engine->caller) {
        Formulas *formulas = model_find_formulas(model, err);
        RunnerOptions options = engine_options(engine);
        engine->caller = formulas ? caller_new(&options, formulas, engine->keeps_state, err) : NULL;
    }
    return engine->caller ? model_find_code(model, binding, engine->keeps_state, err) : NULL;
}

static tsi_value *compute(Engine *engine, const Code *code, const Arguments *arguments, int64_t index)
{
    Task task = {.index = index};
    caller_call(engine->caller, code, arguments, &task);
    int fate = engine->cancelled ? TSI_CANCELLED : TSI_FAILED;
    tsi_value *outcome = api_outcome(task.result, task.failure, fate, &task.printed);
    task_destroy(&task, 0);
    return outcome;
}

static tsi_value *call(Engine *engine, const Request *request)
{
    locale_t previous = uselocale(engine->model->locale);
    Error err;
    engine_begin(engine, &request->options);
    Binding *binding = engine_bind(engine, request->method, request->arguments, &err);
    const Code *code = binding ? prepare(engine, binding, &err) : NULL;
    tsi_value *outcome =
        code ? compute(engine, code, &binding->arguments, request->index) : api_error(&err, TSI_REFUSED);
    engine_end(engine, binding);
    uselocale(previous);
    return outcome;
}

tsi_value *tsi_call(tsi_model *model, const char *method, const tsi_value *arguments, const tsi_value *options)
{
    if (!model) return api_refusal("the model is NULL");
    Request request = {.method = method, .arguments = arguments};
    tsi_value *outcome = read_request(&request, options);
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

tsi_state *tsi_state_new(tsi_model *model, tsi_value **error)
{
    if (!model) return api_fail(api_refusal("the model is NULL"), error);
    Error err;
    tsi_state *state = mem_alloc(1, sizeof *state, &err);
    if (!state) return api_fail(api_no_memory(), error);
    *state = (tsi_state){.engine = {.model = model, .keeps_state = true},
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .index = model_take_indices(model, 1),
                         .forks = model->forks};
    __atomic_add_fetch(&model->refs, 1, __ATOMIC_RELAXED);
    return state;
}

/* Its threads, and any call that held its lock, stayed in the parent. */
static bool is_inherited(const tsi_state *state)
{
    return state->forks != state->engine.model->forks;
}

void tsi_state_free(tsi_state *state)
{
    if (!state) return;
    if (!is_inherited(state)) {
        engine_destroy(&state->engine);
        pthread_mutex_destroy(&state->lock);
    }
    tsi_unload(state->engine.model);
    mem_free(state);
}

tsi_value *tsi_step(tsi_state *state, const char *method, const tsi_value *arguments, const tsi_value *options)
{
    if (!state) return api_refusal("the state is NULL");
    if (is_inherited(state)) return api_refusal("this state was made before a fork; make a new one in this process");
    Request request = {.method = method, .arguments = arguments, .index = state->index};
    tsi_value *outcome = read_request(&request, options);
    if (outcome) return outcome;
    pthread_mutex_lock(&state->lock);
    outcome = call(&state->engine, &request);
    pthread_mutex_unlock(&state->lock);
    return outcome;
}
