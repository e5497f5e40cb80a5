/* Loading a model, and what its threads share: compiled methods and idle engines. */
#include <unistd.h>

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

static bool load(tsi_model *model, const char *path, const tsi_value *options, Error *err)
{
    if (!path) return error_set(err, "a path is NULL");
    model->locale = newlocale(LC_ALL_MASK, "C", NULL);
    if (!model->locale) return error_out_of_memory(err);
    locale_t previous = uselocale(model->locale);
    const char *kept_path = arena_string(&model->arena, path, strlen(path), err);
    model->formulas = formulas_new(err);
    bool ok = kept_path && model->formulas && options_for_loading(options, &model->options, err) &&
              runner_check_device(model->options.device, err) && model_load(&model->loaded, kept_path, NULL, err);
    uselocale(previous);
    return ok;
}

tsi_model *tsi_load(const char *path, const tsi_value *options, tsi_value **error)
{
    if (api_is_error(options)) return api_fail(tsi_retain(options), error);
    Error err;
    tsi_model *model = mem_alloc(1, sizeof *model, &err);
    if (model) *model = (tsi_model){.refs = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .process = getpid()};
    if (model && load(model, path, options, &err)) return model;
    api_fail(api_error(&err, TSI_REFUSED), error);
    tsi_unload(model);
    return NULL;
}

/* Engines from before a fork would wait for threads that are not there, even to be freed. */
static void abandon_inherited_engines(tsi_model *model)
{
    pid_t process = getpid();
    if (model->process != process) model->idle = NULL;
    model->process = process;
}

void tsi_unload(tsi_model *model)
{
    if (!model || __atomic_sub_fetch(&model->refs, 1, __ATOMIC_ACQ_REL) > 0) return;
    abandon_inherited_engines(model);
    for (Engine *engine = model->idle, *next; engine; engine = next) {
        next = engine->next;
        engine_destroy(engine);
        mem_free(engine);
    }
    formulas_free(model->formulas);
    model_close(&model->loaded);
    arena_free(&model->arena);
    if (model->locale) freelocale(model->locale);
    pthread_mutex_destroy(&model->lock);
    mem_free(model);
}

Engine *model_take_engine(tsi_model *model, Error *err)
{
    pthread_mutex_lock(&model->lock);
    abandon_inherited_engines(model);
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
    method->entry = model_entry(&model->loaded, method->name, &method->failure);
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
    if (!variant || !(variant->code = caller_compile(&model->arena, arguments, keeps_state, err))) return NULL;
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

static const char *method_name(const Model *model, int index)
{
    return model->saved ? saved_method_name(model->saved, index) : module_function_name(model->module, index);
}

tsi_value *tsi_methods(tsi_model *model)
{
    if (!model) return api_refusal("the model is NULL");
    tsi_value *names = tsi_list();
    pthread_mutex_lock(&model->lock);
    const char *name;
    for (int i = 0; (name = method_name(&model->loaded, i)); i++)
        names = tsi_append(names, api_string(name));
    pthread_mutex_unlock(&model->lock);
    return names;
}

static tsi_value *describe(const Function *entry)
{
    tsi_value *parameters = tsi_list(), *required = tsi_list();
    for (const Parameter *param = entry->params; param < entry->params + entry->param_count; param++) {
        parameters = tsi_append(parameters, api_string(param->name));
        if (!param->default_value) required = tsi_append(required, api_string(param->name));
    }
    Text text = {0};
    function_write_signature(entry, &text);
    tsi_value *signature = text.failed ? api_no_memory() : tsi_string(text.data, text.length);
    text_free(&text);
    tsi_value *facts = tsi_put(tsi_dict(), "name", api_string(entry->name));
    facts = tsi_put(facts, "signature", signature);
    facts = tsi_put(facts, "parameters", parameters);
    return tsi_put(facts, "required", required);
}

tsi_value *tsi_describe(tsi_model *model, const char *method)
{
    if (!model) return api_refusal("the model is NULL");
    Error err;
    locale_t previous = uselocale(model->locale);
    const Method *found = model_find_method(model, method, &err);
    tsi_value *facts = found ? describe(found->entry) : api_error(&err, TSI_REFUSED);
    uselocale(previous);
    return facts;
}
