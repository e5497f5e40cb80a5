#include "model/model.h"

#include "frontend/syntax/parse.h"
#include "io/foreign.h"
#include "io/json_read.h"
#include "io/lines.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"
#include "model/driver.h"

/* Loading must end, whatever the file holds. */
enum { MAX_RESTORING_STEPS = 10000000 };

static bool check_is_source(const Storage *file, const char *path, Error *err)
{
    if (safetensors_matches(file) || npy_matches(file->data, file->size))
        return error_set(err, "%s holds tensors, not a program; give the script first, then NAME=%s", path, path);
    const char *advice = foreign_file_advice(file->data, file->size);
    if (advice) return error_set(err, "%s %s", path, advice);
    if (looks_like_utf16(file->data, file->size)) return error_set(err, "%s is not UTF-8; save it as UTF-8", path);
    if (file->size > MAX_SOURCE_BYTES)
        return error_set(err, "%s is over the limit of %d MiB for source", path, MAX_SOURCE_BYTES >> 20);
    return true;
}

bool model_read_config(const char *path, const PathGuard *guard, Value *config, Error *err)
{
    Storage *file = file_load(path, guard, err);
    json_t *json = file ? json_parse_file(file->data, file->size, path, err) : NULL;
    bool ok =
        json && (json_is_object(json) || error_set(err, "%s must hold a JSON object", path)) &&
        json_read_value(json, type_simple(TYPE_ANY), &(ConformOptions){.origin = path, .guard = guard}, config, err);
    json_decref(json);
    storage_release(file);
    return ok;
}

static bool asks_for_module(const ModelOptions *options)
{
    return options->module || options->config.kind != VALUE_NONE || options->weights.kind != VALUE_NONE;
}

static bool load_python(Model *model, const ModelOptions *options, Error *err)
{
    model->config = value_retain(options->config);
    model->weights = value_retain(options->weights);
    PythonParts parts = {&model->source, options->module,          model->config,           model->weights,
                         options->guard, options->is_only_checked, .script = model->module, .entry = options->entry};
    parts.has_module = asks_for_module(options) || module_is_of_classes(model->module, options->entry);
    parts.is_script = !path_ends_with(model->source.name, ".py");
    parts.saved = (SavedArguments){model_find_part, model};
    model->offer.bindings = options->bindings;
    model->offer.count = options->binding_count;
    model->offer.guard = options->guard;
    model->offer.max_memory = options->max_memory;
    model->python = python_model_new(err);
    if (!model->python || !python_model_load(model->python, &parts, err)) return false;
    if (python_model_uses_weights(model->python)) return true;
    value_release(model->weights);
    model->weights = value_none();
    return true;
}

static bool load_source(Model *model, const Storage *file, const char *path, const ModelOptions *options, Error *err)
{
    if (!check_is_source(file, path, err)) return false;
    if (options->must_be_saved) return error_set(err, "%s is neither an archive nor an exported program", path);
    size_t mark = byte_order_mark_length(file->data, file->size);
    text_append(&model->bytes, file->data + mark, file->size - mark);
    if (model->bytes.failed) return error_out_of_memory(err);
    model->source = (Source){.name = path, .text = model->bytes.data, .length = model->bytes.length};
    model->module = module_parse(&model->source, err);
    return model->module && load_python(model, options, err);
}

/* The one piece of an archive's code that runs while it is loaded: each __setstate__, on the CPU. What they leave
 * becomes the model's slots. */
static bool restore_state(SavedModel *saved, size_t max_memory, Error *err)
{
    Function *restorer;
    if (!saved_restorer(saved, &restorer, err)) return false;
    if (!restorer) return true;
    Arena arena = {0};
    Driver driver = {0};
    Value result = value_none();
    SingleCall call = {.arguments = &(Arguments){.entry = restorer}, .keeps_state = true};
    call.code = driver_compile(&arena, call.arguments, (TransformOptions){0}, err);
    ModuleSlots *module_slots = module_tree_slots(saved_tree(saved)), restored = {0};
    RunOptions limits = {.max_steps = MAX_RESTORING_STEPS, .max_memory = max_memory};
    bool ok = call.code && driver_init(&driver, DEVICE_CPU, 1, &limits, err) &&
              driver_call(&driver, &call, &result, err) && module_slots_export(&driver.ctx, 0, &restored, err);
    value_release(result);
    driver_destroy(&driver);
    arena_free(&arena);
    module_slots_free(ok ? module_slots : &restored);
    if (ok) *module_slots = restored;
    return ok;
}

static bool load_archive(Model *model, const Storage *file, const char *path, const ModelOptions *options, Error *err)
{
    Archive *archive = &model->archive;
    model->saved = archive_read(archive, file, path, err) ? saved_new(err) : NULL;
    if (!model->saved) return false;
    model->tree = saved_tree(model->saved);
    SavedParts parts = {.version = archive->version,
                        .is_trace = archive->is_trace,
                        .sources = archive->sources,
                        .modules = archive->modules,
                        .source_count = archive->source_count,
                        .root = archive->data.root,
                        .constants = archive->constants.root,
                        .pickle_bytes = archive->data.size + archive->constants.size};
    bool ok = saved_load(model->saved, &parts, err);
    pickle_free(&archive->data);
    pickle_free(&archive->constants);
    ok = ok && restore_state(model->saved, options->max_memory, err);
    if (!ok && !err->span.source) error_prefix(err, "%s", path);
    return ok;
}

static bool load_exported(Model *model, Storage *file, const char *path, const ModelOptions *options, Error *err)
{
    Pt2 contents;
    model->exported = pt2_read(&contents, file, path, err) ? exported_new(err) : NULL;
    bool ok = model->exported && exported_load(model->exported, &contents, path, options->must_be_saved, err);
    if (model->exported) model->tree = exported_tree(model->exported);
    if (model->exported && !ok && !err->span.source) error_prefix(err, "%s", path);
    pt2_free(&contents);
    return ok;
}

static bool load_file(Model *model, Storage *file, const char *path, const ModelOptions *options, Error *err)
{
    if (!zip_matches(file->data, file->size)) return load_source(model, file, path, options, err);
    if (asks_for_module(options)) return error_set(err, "%s is an archive, which has its own module and weights", path);
    if (pt2_matches(file)) return load_exported(model, file, path, options, err);
    return load_archive(model, file, path, options, err);
}

bool model_load(Model *model, const char *path, const ModelOptions *options, Error *err)
{
    *model = (Model){.path = path};
    Storage *file = file_load(path, options->guard, err);
    if (file && zip_matches(file->data, file->size)) model->zip = storage_retain(file);
    bool ok = file && load_file(model, file, path, options, err);
    storage_release(file);
    return ok;
}

void model_close(Model *model)
{
    module_free(model->module);
    python_model_free(model->python);
    value_release(model->assigned);
    value_release(model->config);
    value_release(model->weights);
    model_close_parts(model);
    saved_free(model->saved);
    exported_free(model->exported);
    archive_free(&model->archive);
    storage_release(model->zip);
    text_free(&model->bytes);
    *model = (Model){0};
}

const Text *model_printed(const Model *model)
{
    static const Text nothing;
    return model->python ? python_model_printed(model->python) : &nothing;
}

const char *model_method_name(const Model *model, int index)
{
    if (model->tree) return module_tree_method_name(model->tree, index);
    if (model->python && python_model_has_module(model->python)) return python_model_method_name(model->python, index);
    return module_function_name(model->module, index);
}

const Model *model_in_training(const Model *model)
{
    for (const Part *part = model->parts; part; part = part->next) {
        if (part->is_loaded && model_in_training(&part->model)) return &part->model;
    }
    return model->tree && module_tree_training_note(model->tree) ? model : NULL;
}

const char *model_training_note(const Model *model)
{
    model = model_in_training(model);
    return model ? module_tree_training_note(model->tree) : NULL;
}

bool model_describe(Model *model, const char *entry, Text *out, Error *err)
{
    if (model->saved) return saved_describe(model->saved, entry, out, err);
    return exported_describe(model->exported, entry, out, err);
}

void model_eval(Model *model)
{
    if (model->tree) module_tree_eval(model->tree);
    model->offer.eval = true;
}

const Function *model_entry(Model *model, const char *name, const ArgumentTypes *types, Error *err)
{
    if (model->python) return python_model_entry(model->python, name, types, err);
    return module_tree_entry(model->tree, name, err);
}
