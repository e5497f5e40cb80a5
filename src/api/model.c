/* Loading a model, and what its threads share: compiled methods and idle engines. */
#include <stdatomic.h>
#include <sys/mman.h>

#include "api/library.h"
#include "base/memory.h"

const char *tsi_version(void)
{
    return TSI_VERSION;
}

void *api_fail(tsi_value *error, tsi_value **place)
{
    if (place) {
        *place = error;
    } else {
        tsi_release(error);
    }
    return NULL;
}

static bool load(tsi_model *model, const char *path, const tsi_value *given, Error *err)
{
    LoadOptions options;
    if (!path) return error_set(err, "a path is NULL");
    if (!options_for_loading(given, &options, err)) return false;
    model->options = options.runner;
    void *page = mmap(NULL, sizeof *model->next_index, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return error_out_of_memory(err);
    model->next_index = page;
    model->locale = newlocale(LC_ALL_MASK, "C", NULL);
    if (!model->locale) return error_out_of_memory(err);
    locale_t previous = uselocale(model->locale);
    const char *kept_path = arena_string(&model->arena, path, strlen(path), err);
    bool ok = kept_path && runner_check_device(model->options.device, err) &&
              model_load(&model->loaded, kept_path, &(ModelOptions){.max_memory = model->options.run.max_memory}, err);
    if (ok && options.eval) model_eval(&model->loaded);
    if (ok) fork_track(model);
    uselocale(previous);
    return ok;
}

tsi_model *tsi_load(const char *path, const tsi_value *options, tsi_value **error)
{
    if (api_is_error(options)) return api_fail(tsi_retain(options), error);
    Error err;
    tsi_model *model = mem_alloc(1, sizeof *model, &err);
    if (model) *model = (tsi_model){.refs = 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (model && load(model, path, options, &err)) return model;
    api_fail(api_error(&err, TSI_REFUSED), error);
    tsi_unload(model);
    return NULL;
}

void tsi_unload(tsi_model *model)
{
    if (!model || __atomic_sub_fetch(&model->refs, 1, __ATOMIC_ACQ_REL) > 0) return;
    fork_untrack(model);
    for (Engine *engine = model->idle, *next; engine; engine = next) {
        next = engine->next;
        engine_destroy(engine);
        mem_free(engine);
    }
    formulas_free(model->formulas);
    model_close(&model->loaded);
    arena_free(&model->arena);
    if (model->locale) freelocale(model->locale);
    if (model->next_index) munmap((void *)model->next_index, sizeof *model->next_index);
    pthread_mutex_destroy(&model->lock);
    mem_free(model);
}

int64_t model_take_indices(tsi_model *model, size_t count)
{
    return atomic_fetch_add(model->next_index, (int64_t)count);
}

void model_return_indices(tsi_model *model, int64_t first, size_t count)
{
    int64_t end = first + (int64_t)count;
    atomic_compare_exchange_strong(model->next_index, &end, first);
}

Formulas *model_find_formulas(tsi_model *model, Error *err)
{
    pthread_mutex_lock(&model->lock);
    if (!model->formulas) model->formulas = formulas_new(err);
    Formulas *formulas = model->formulas;
    pthread_mutex_unlock(&model->lock);
    return formulas;
}

Engine *model_take_engine(tsi_model *model, Error *err)
{
    pthread_mutex_lock(&model->lock);
    Engine *engine = model->idle;
    if (engine) model->idle = engine->next;
    pthread_mutex_unlock(&model->lock);
    if (engine) return engine;
    engine = mem_zeroed(1, sizeof *engine, err);
    if (engine) engine->model = model;
    return engine;
}

void model_return_engine(Engine *engine)
{
    if (!engine) return;
    tsi_model *model = engine->model;
    pthread_mutex_lock(&model->lock);
    engine->next = model->idle;
    model->idle = engine;
    pthread_mutex_unlock(&model->lock);
}

/* A failure is kept too, since each attempt takes memory that lasts as long as the model. */
static Method *add_method(tsi_model *model, const char *name, Error *err)
{
    Method *method = arena_alloc(&model->arena, 1, sizeof *method, err);
    if (!method || (name && !(method->name = arena_string(&model->arena, name, strlen(name), err)))) return NULL;
    method->entry = model_entry(&model->loaded, method->name, NULL, &method->failure);
    if (method->entry || method->failure.kind != ERROR_MEMORY) {
        method->next = model->methods;
        model->methods = method;
    }
    return method;
}

static bool is_named(const Method *method, const char *name)
{
    return name && method->name ? strcmp(name, method->name) == 0 : name == method->name;
}

Method *model_find_method(tsi_model *model, const char *name, Error *err)
{
    pthread_mutex_lock(&model->lock);
    Method *method = model->methods;
    while (method && !is_named(method, name))
        method = method->next;
    if (!method) method = add_method(model, name, err);
    pthread_mutex_unlock(&model->lock);
    if (!method || method->entry) return method;
    *err = method->failure;
    return NULL;
}

static bool variant_serves(const Variant *variant, const Arguments *arguments, bool keeps_state)
{
    for (int i = 0; i < arguments->entry->param_count; i++) {
        if (variant->given[i] != arguments->shared[i].given) return false;
    }
    return variant->keeps_state == keeps_state;
}

static Variant *add_variant(tsi_model *model, const Binding *binding, bool keeps_state, Error *err)
{
    const Arguments *arguments = &binding->arguments;
    if (!arguments_check_complete(arguments, NULL, err)) return NULL;
    int count = arguments->entry->param_count;
    Variant *variant = arena_alloc(&model->arena, 1, sizeof *variant + count * sizeof(bool), err);
    /* An earlier call may have left a nested tensor in an attribute. */
    TransformOptions options = {.optimize = true, .keeps_state = keeps_state, .takes_nested = keeps_state};
    if (!variant || !(variant->code = driver_compile(&model->arena, arguments, options, err))) return NULL;
    for (int i = 0; i < count; i++)
        variant->given[i] = arguments->shared[i].given;
    variant->keeps_state = keeps_state;
    variant->next = binding->method->variants;
    binding->method->variants = variant;
    return variant;
}

const Code *model_find_code(tsi_model *model, const Binding *binding, bool keeps_state, Error *err)
{
    pthread_mutex_lock(&model->lock);
    Variant *variant = binding->method->variants;
    while (variant && !variant_serves(variant, &binding->arguments, keeps_state))
        variant = variant->next;
    if (!variant) variant = add_variant(model, binding, keeps_state, err);
    pthread_mutex_unlock(&model->lock);
    return variant ? variant->code : NULL;
}
