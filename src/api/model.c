/* What a model's threads share: compiled methods and idle engines. */
#include <stdatomic.h>

#include "api/library.h"
#include "base/memory.h"
#include "model/attributes.h"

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

/* Accepts NULL. */
static bool keep_string(Arena *arena, const char **string, Error *err)
{
    return !*string || (*string = arena_string(arena, *string, strlen(*string), err));
}

static bool keep_target(Arena *arena, Target *target, Error *err)
{
    GradientRequest *gradient = &target->gradient;
    for (int i = 0; i < gradient->count; i++) {
        if (!keep_string(arena, &gradient->inputs[i], err)) return false;
    }
    return keep_string(arena, &target->name, err) && keep_string(arena, &gradient->output, err);
}

/* A failure is kept too, since each attempt takes memory that lasts as long as the model. */
static Method *add_method(tsi_model *model, const Target *target, Error *err)
{
    Method *method = arena_alloc(&model->arena, 1, sizeof *method, err);
    if (!method) return NULL;
    method->target = *target;
    if (!keep_target(&model->arena, &method->target, err)) return NULL;
    if (!entry_init(&method->entry, &model->loaded, &method->target, &method->failure)) entry_destroy(&method->entry);
    method->generation = model_generation(&model->loaded);
    if (method->entry.declared || method->failure.kind != ERROR_MEMORY) {
        method->next = model->methods;
        model->methods = method;
    }
    return method;
}

static bool same_string(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_target(const Target *a, const Target *b)
{
    if (a->kind != b->kind || a->gradient.count != b->gradient.count) return false;
    for (int i = 0; i < a->gradient.count; i++) {
        if (!same_string(a->gradient.inputs[i], b->gradient.inputs[i])) return false;
    }
    return same_string(a->name, b->name) && same_string(a->gradient.output, b->gradient.output);
}

/* Methods of an earlier generation stay, since other threads may be running them. */
Method *model_find_method(tsi_model *model, const Target *target, Error *err)
{
    pthread_mutex_lock(&model->lock);
    int generation = model_generation(&model->loaded);
    Method *method = model->methods;
    while (method && (method->generation != generation || !same_target(&method->target, target)))
        method = method->next;
    if (!method) method = add_method(model, target, err);
    pthread_mutex_unlock(&model->lock);
    if (!method || method->entry.declared) return method;
    *err = method->failure;
    return NULL;
}

const Signature *model_find_signature(tsi_model *model, Method *method, const Type *const *types, Error *err)
{
    pthread_mutex_lock(&model->lock);
    const Signature *signature = entry_specialize(&method->entry, types, err);
    pthread_mutex_unlock(&model->lock);
    return signature;
}

const Function *model_find_function(tsi_model *model, const char *name, const tsi_value *own, const tsi_value *shared,
                                    Error *err)
{
    Method *method = model_find_method(model, &(Target){.name = name}, err);
    if (!method || !method->entry.is_open) return method ? method->entry.declared : NULL;
    Arena arena = {0};
    const Type **types = arguments_infer(method->entry.declared, shared, NULL, &arena, err);
    if (types) types = arguments_infer(method->entry.declared, own, types, &arena, err);
    const Signature *signature = types ? model_find_signature(model, method, types, err) : NULL;
    arena_free(&arena);
    return signature ? signature->function : NULL;
}

static bool has_same_parameters(const Variant *variant, const Arguments *arguments, bool keeps_state)
{
    for (int i = 0; i < arguments->entry->param_count; i++) {
        if (variant->given[i] != arguments->shared[i].given) return false;
    }
    return variant->function == arguments->entry && variant->keeps_state == keeps_state;
}

static bool check_keeps_state(const Model *model, const Function *entry, Error *err)
{
    const char *name = model->python ? python_model_assigned(model->python, entry) : NULL;
    if (!name) return true;
    const char *advice = "a state of Python source keeps only what is written to tensors in place; use copy_, or pass "
                         "it in and return it";
    if (name[0]) return error_at(err, entry->span, "%s assigns '%s', but %s", entry->name, name, advice);
    return error_at(err, entry->span, "%s changes a list or dict of the module, but %s", entry->name, advice);
}

static Variant *add_variant(tsi_model *model, const Binding *binding, bool keeps_state, const Variant *previous,
                            Error *err)
{
    const Arguments *arguments = &binding->arguments;
    if (!arguments_check_complete(arguments, NULL, err)) return NULL;
    if (keeps_state && !check_keeps_state(&model->loaded, arguments->entry, err)) return NULL;
    int count = arguments->entry->param_count;
    Variant *variant = arena_alloc(&model->arena, 1, sizeof *variant + count * sizeof(bool), err);
    if (!variant) return NULL;
    variant->rank = previous ? previous->rank + 1 : 0;
    /* An earlier call may have left any tensor in an attribute, even a nested one. */
    if (!keeps_state) {
        variant->facts =
            argument_facts_new(&model->arena, arguments, NULL, variant->rank, previous ? previous->facts : NULL, err);
        if (!variant->facts) return NULL;
    }
    TransformOptions options = {variant->facts, .optimize = true, .keeps_state = keeps_state,
                                .takes_nested = keeps_state};
    options.is_for_accelerator = model->options.device != DEVICE_CPU;
    variant->code = driver_compile(&model->arena, arguments, options, err);
    if (!variant->code) return NULL;
    for (int i = 0; i < count; i++)
        variant->given[i] = arguments->shared[i].given;
    variant->function = arguments->entry;
    variant->keeps_state = keeps_state;
    variant->next = binding->method->variants;
    binding->method->variants = variant;
    return variant;
}

const Code *model_find_code(tsi_model *model, const Binding *binding, bool keeps_state, Error *err)
{
    pthread_mutex_lock(&model->lock);
    Variant *variant = binding->method->variants, *newest = NULL;
    for (; variant; variant = variant->next) {
        if (!has_same_parameters(variant, &binding->arguments, keeps_state)) continue;
        if (!newest) newest = variant;
        if (!variant->facts || argument_facts_cover_shared(variant->facts, &binding->arguments)) break;
    }
    if (!variant) variant = add_variant(model, binding, keeps_state, newest, err);
    pthread_mutex_unlock(&model->lock);
    return variant ? variant->code : NULL;
}
