#include "model/attributes.h"

#include "model/driver.h"

static bool has_module(const Model *model)
{
    return model->tree || python_model_has_module(model->python);
}

static bool require_module(const Model *model, const char *name, Error *err)
{
    return has_module(model) || error_set(err, "there is no attribute '%s': this model is a file of functions", name);
}

bool model_attribute_names(Model *model, Text *names, Error *err)
{
    if (!has_module(model)) return true;
    bool ok = model->tree ? module_tree_attribute_names(model->tree, names, err)
                          : python_model_attribute_names(model->python, names, err);
    return ok && (!names->failed || error_out_of_memory(err));
}

const Type *model_attribute_type(Model *model, const char *name, Error *err)
{
    if (model->tree) return module_tree_attribute_type(model->tree, name, err);
    return require_module(model, name, err) ? python_model_attribute_type(model->python, name, err) : NULL;
}

bool model_set_attribute(Model *model, const char *name, Value value, Error *err)
{
    if (model->tree) return module_tree_set(model->tree, name, value, err);
    if (model->assigned.kind == VALUE_NONE && !list_new(NULL, VALUE_LIST, 0, &model->assigned, err)) return false;
    return require_module(model, name, err) && list_push(model->assigned.list, value, err) &&
           python_model_set(model->python, name, value, err);
}

const Function *model_getter(Model *model, const char *name, Error *err)
{
    if (model->tree) return module_tree_getter(model->tree, name, err);
    return require_module(model, name, err) ? python_model_accessor(model->python, name, "get", err) : NULL;
}

const Function *model_setter(Model *model, const char *name, Error *err)
{
    if (model->tree) return module_tree_setter(model->tree, name, err);
    return require_module(model, name, err) ? python_model_accessor(model->python, name, "set", err) : NULL;
}

int model_generation(const Model *model)
{
    return model->tree ? module_tree_generation(model->tree) : 0;
}

bool model_read_attribute(Model *model, const char *name, Value *value, Error *err)
{
    *value = value_none();
    Arguments arguments = {.entry = model_getter(model, name, err)};
    if (!arguments.entry) return false;
    Arena arena = {0};
    Driver driver = {0};
    SingleCall call = {.arguments = &arguments};
    call.code = driver_compile(&arena, &arguments, (TransformOptions){0}, err);
    bool ok = call.code && driver_init(&driver, DEVICE_CPU, 1, &(RunOptions){0}, err) &&
              driver_call(&driver, &call, value, err);
    driver_destroy(&driver);
    arena_free(&arena);
    return ok;
}
