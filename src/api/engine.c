/* An engine's arguments. */
#include "api/interrupt.h"
#include "api/library.h"
#include "base/memory.h"

static void binding_free(Binding *binding)
{
    runner_free(binding->runner);
    arguments_destroy(&binding->arguments);
    for (int i = 0; binding->weights && i < binding->method->entry->param_count; i++)
        weight_cache_free(&binding->weights[i]);
    mem_free(binding->weights);
    mem_free(binding->serials);
    mem_free(binding);
}

void engine_destroy(Engine *engine)
{
    driver_destroy(&engine->driver);
    for (Binding *binding = engine->bindings, *next; binding; binding = next) {
        next = binding->next;
        binding_free(binding);
    }
}

RunnerOptions engine_options(Engine *engine)
{
    RunnerOptions options = engine->model->options;
    options.run.cancelled = &engine->cancelled;
    return options;
}

void engine_begin(Engine *engine, const CallOptions *options)
{
    engine->cancelled = false;
    engine->watches_interrupt = options->is_interruptible && interrupt_watch(&engine->cancelled);
}

static void binding_settle(Binding *binding)
{
    for (int i = 0; i < binding->method->entry->param_count; i++)
        weight_cache_settle(&binding->weights[i]);
}

void engine_end(Engine *engine, Binding *binding)
{
    if (engine->watches_interrupt) interrupt_unwatch();
    if (binding) binding_settle(binding);
}

static Binding *find_binding(Engine *engine, Method *method, Error *err)
{
    for (Binding *binding = engine->bindings; binding; binding = binding->next) {
        if (binding->method == method) return binding;
    }
    Binding *binding = mem_alloc(1, sizeof *binding, err);
    if (!binding) return NULL;
    *binding = (Binding){.next = engine->bindings, .method = method};
    binding->serials = mem_zeroed(method->entry->param_count, sizeof *binding->serials, err);
    binding->weights = mem_zeroed(method->entry->param_count, sizeof *binding->weights, err);
    if (binding->serials && binding->weights && arguments_init(&binding->arguments, method->entry, err))
        return engine->bindings = binding;
    binding_free(binding);
    return NULL;
}

static bool check_names(const Function *entry, const tsi_value *dict, Error *err)
{
    if (dict && dict->kind != TSI_DICT) return error_set(err, "arguments must be a dict, not %s", api_kind_name(dict));
    for (size_t i = 0; i < tsi_count(dict); i++) {
        const tsi_value *key = tsi_key(dict, i);
        if (key->kind != TSI_STRING) return error_set(err, "an argument's name is %s", api_kind_name(key));
        if (parameter_position(entry, key->text.data, key->text.length, err) < 0) return false;
    }
    return true;
}

bool arguments_conform(const Function *entry, const tsi_value *dict, Argument *own, Error *err)
{
    if (!check_names(entry, dict, err)) return false;
    for (int i = 0; i < entry->param_count; i++) {
        const tsi_value *value = api_lookup(dict, entry->params[i].name);
        own[i].given = value != NULL;
        if (value && !value_conform(value, &entry->params[i], NULL, &own[i].value, err)) return false;
    }
    return true;
}

static bool bind_parameter(Engine *engine, Binding *binding, int position, const tsi_value *value, Error *err)
{
    uint64_t serial = value ? value->serial : 0;
    if (serial == binding->serials[position]) return true;
    Argument fresh = {.given = value != NULL}, *bound = &binding->arguments.shared[position];
    WeightCache weights = {.previous = &binding->weights[position]};
    if (value && !value_conform(value, &binding->method->entry->params[position], &weights, &fresh.value, err)) {
        weight_cache_free(&weights);
        return false;
    }
    bool is_same = fresh.given == bound->given && value_identical(fresh.value, bound->value);
    if (!is_same) driver_forget_argument(&engine->driver, &binding->arguments, position);
    if (!is_same && binding->runner) runner_forget_shared(binding->runner);
    value_release(bound->value);
    *bound = fresh;
    binding->serials[position] = serial;
    weight_cache_replace(&binding->weights[position], &weights);
    return true;
}

Binding *engine_bind(Engine *engine, const char *method, const tsi_value *arguments, Error *err)
{
    Method *found = model_find_method(engine->model, method, err);
    Binding *binding = found ? find_binding(engine, found, err) : NULL;
    if (!binding || !check_names(found->entry, arguments, err)) return NULL;
    for (int i = 0; i < found->entry->param_count; i++) {
        if (bind_parameter(engine, binding, i, api_lookup(arguments, found->entry->params[i].name), err)) continue;
        binding_settle(binding);
        return NULL;
    }
    return binding;
}
