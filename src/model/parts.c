/* The saved models that source takes as arguments. Each is loaded when an entry first turns out to need it. */
#include <string.h>

#include "base/memory.h"
#include "model/model.h"

static Part *find_loaded(const Model *model, const char *name, size_t length)
{
    Part *part = model->parts;
    while (part && (strncmp(part->binding, name, length) != 0 || part->binding[length] != '='))
        part = part->next;
    return part;
}

static bool load_part(Model *model, const char *binding, Error *err)
{
    const char *path = strchr(binding, '=') + 1;
    Part *part = mem_alloc(1, sizeof *part, err);
    if (!part) return false;
    *part = (Part){.binding = binding, .next = model->parts};
    model->parts = part;
    ModelOptions options = {.guard = model->offer.guard, .max_memory = model->offer.max_memory, .must_be_saved = true};
    part->is_loaded = model_load(&part->model, path, &options, err);
    if (part->is_loaded && model->offer.eval) model_eval(&part->model);
    return part->is_loaded;
}

bool model_find_part(void *data, const char *parameter, ModuleTree **tree, Error *err)
{
    Model *model = data;
    size_t length = strlen(parameter);
    for (size_t i = 0; i < model->offer.count && !find_loaded(model, parameter, length); i++) {
        const char *binding = model->offer.bindings[i];
        bool is_named = strncmp(binding, parameter, length) == 0 && binding[length] == '=';
        if (is_named && !load_part(model, binding, err)) return false;
    }
    const Part *part = find_loaded(model, parameter, length);
    *tree = part ? part->model.tree : NULL;
    return !part || part->is_loaded || error_set(err, "the model for '%s' could not be loaded", parameter);
}

bool model_has_part(const Model *model, const char *binding)
{
    return find_loaded(model, binding, strcspn(binding, "=")) != NULL;
}

void model_close_parts(Model *model)
{
    for (Part *part = model->parts, *next; part; part = next) {
        next = part->next;
        model_close(&part->model);
        mem_free(part);
    }
}
