/* Loading a model, and unloading it. */
#include <sys/mman.h>

#include "api/heaps.h"
#include "api/library.h"
#include "api/sample_rates.h"
#include "base/memory.h"
#include "frontend/symbols/names.h"
#include "io/tensor_file.h"
#include "model/attributes.h"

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

/* Other models and threads may use the same elements, so the model counts references to storages of its own. */
static void detach_storages(Value value)
{
    if (value.kind == VALUE_TENSOR && value.tensor->storage->origin)
        value.tensor->storage->origin = value.tensor->storage;
    for (size_t i = 0; value.kind >= VALUE_TUPLE && i < value.list->count; i++)
        detach_storages(value.list->items[i]);
}

/* `given` is a dict, whose items must be of that kind, or a path for `read`. */
static bool read_part(const tsi_value *given, const char *name, TypeKind kind, const PathGuard *guard,
                      bool (*read)(const char *path, const PathGuard *guard, Value *result, Error *err), Value *result,
                      Error *err)
{
    if (!given) return true;
    if (given->kind == TSI_STRING) return read(text_string(&given->text), guard, result, err);
    const Type *items[] = {type_simple(TYPE_STR), type_simple(kind)},
               dict = {.kind = TYPE_DICT, .count = 2, .items = items};
    if (!value_conform(given, &(Parameter){.name = name, .type = &dict}, DEVICE_CPU, NULL, result, err)) return false;
    detach_storages(*result);
    return true;
}

static bool bind_models(Arena *arena, const tsi_value *models, ModelOptions *parts, Error *err)
{
    const char **bindings = arena_raw(arena, tsi_count(models), sizeof *bindings, err);
    for (size_t i = 0; bindings && i < tsi_count(models); i++) {
        const char *name = tsi_as_string(tsi_key(models, i), NULL), *path = tsi_as_string(tsi_item(models, i), NULL);
        if (!(bindings[i] = names_format(arena, err, "%s=%s", name, path))) return false;
    }
    parts->bindings = bindings;
    parts->binding_count = tsi_count(models);
    return bindings != NULL;
}

/* At once, so that no later call needs the files. */
static bool load_models(Model *model, const tsi_value *models, Error *err)
{
    if (model->tree && tsi_count(models) > 0) return error_set(err, "option 'models': only source takes models");
    for (size_t i = 0; i < tsi_count(models); i++) {
        ModuleTree *tree;
        if (!model_find_part(model, tsi_as_string(tsi_key(models, i), NULL), &tree, err)) return false;
    }
    return true;
}

static bool load_file(tsi_model *model, const char *path, const LoadOptions *options, Error *err)
{
    static const PathGuard spilling = {.spills = true};
    ModelOptions parts = {.module = options->module, .max_memory = options->runner.run.max_memory};
    if (options->runner.run.quantize) parts.guard = &spilling;
    bool ok = read_part(options->config, "config", TYPE_ANY, NULL, model_read_config, &parts.config, err) &&
              read_part(options->weights, "weights", TYPE_TENSOR, parts.guard, tensor_file_read, &parts.weights, err) &&
              bind_models(&model->arena, options->models, &parts, err) && model_load(&model->loaded, path, &parts, err);
    value_release(parts.config);
    value_release(parts.weights);
    return ok;
}

static bool set_attribute(Model *model, const tsi_value *key, const tsi_value *given, Error *err)
{
    if (key->kind != TSI_STRING) return error_set(err, "an attribute's name is %s", api_kind_name(key));
    const char *name = text_string(&key->text);
    const Type *type = model_attribute_type(model, name, err);
    Value value;
    if (!type || !value_conform_to(given, type, &value, err)) {
        if (type) error_prefix(err, "attribute '%s'", name);
        return false;
    }
    detach_storages(value);
    bool ok = model_set_attribute(model, name, value, err);
    value_release(value);
    return ok;
}

static bool load(tsi_model *model, const char *path, const tsi_value *given, Error *err)
{
    LoadOptions options;
    if (!path) return error_set(err, "a path is NULL");
    if (!options_for_loading(given, &options, err)) return false;
    model->options = options.runner;
    model->config = options.config ? tsi_retain(options.config) : NULL;
    model->weights = options.weights ? tsi_retain(options.weights) : NULL;
    model->attributes = options.attributes ? tsi_retain(options.attributes) : NULL;
    if (!check_sample_rates(model, NULL, 0, err)) return false;
    void *page = mmap(NULL, sizeof *model->next_index, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return error_out_of_memory(err);
    model->next_index = page;
    model->locale = newlocale(LC_ALL_MASK, "C", NULL);
    if (!model->locale) return error_out_of_memory(err);
    locale_t previous = uselocale(model->locale);
    const char *kept_path = arena_string(&model->arena, path, strlen(path), err);
    bool ok = kept_path && runner_check_device(&model->options, err) && load_file(model, kept_path, &options, err);
    if (ok && options.eval) model_eval(&model->loaded);
    ok = ok && load_models(&model->loaded, options.models, err);
    for (size_t i = 0; ok && i < tsi_count(options.attributes); i++)
        ok = set_attribute(&model->loaded, tsi_key(options.attributes, i), tsi_item(options.attributes, i), err);
    if (ok) fork_track(model);
    uselocale(previous);
    return ok;
}

tsi_model *tsi_load(const char *path, const tsi_value *options, tsi_value **error)
{
    if (api_is_error(options)) return api_fail(tsi_retain(options), error);
    Error err;
    tsi_model *model = mem_alloc(1, sizeof *model, &err);
    if (model) *model = (tsi_model){.refs = 1, .options.device = DEVICE_CPU, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (model && load(model, path, options, &err)) return model;
    api_fail(model ? api_outcome(value_none(), &err, TSI_REFUSED, model_printed(&model->loaded)) : api_no_memory(),
             error);
    tsi_unload(model);
    return NULL;
}

tsi_value *tsi_load_printed(tsi_model *model)
{
    if (!model) return api_refusal("the model is NULL");
    pthread_mutex_lock(&model->lock);
    const Text *printed = model_printed(&model->loaded);
    tsi_value *copy = printed->failed ? api_no_memory() : tsi_string(text_string(printed), printed->length);
    pthread_mutex_unlock(&model->lock);
    return copy;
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
    for (Method *method = model->methods; method; method = method->next)
        entry_destroy(&method->entry);
    model_close(&model->loaded);
    tsi_release(model->config);
    tsi_release(model->weights);
    tsi_release(model->attributes);
    heaps_trim(model->options.device);
    arena_free(&model->arena);
    if (model->locale) freelocale(model->locale);
    if (model->next_index) munmap((void *)model->next_index, sizeof *model->next_index);
    pthread_mutex_destroy(&model->lock);
    mem_free(model);
}
