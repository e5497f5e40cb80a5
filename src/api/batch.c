/* A list of examples as a runner's stream. */
#include "api/library.h"
#include "api/sample_rates.h"
#include "base/memory.h"

typedef struct {
    Engine *engine;
    Binding *base;
    const Type **shared_types; /* NULL unless the method has open parameters. */
    const tsi_value *examples, *shared;
    const tsi_value *indices; /* A list, or NULL if they count up from `first_index`. */
    int64_t first_index;
    size_t next;
    tsi_value *results;
} Batch;

static bool is_sequence(const tsi_value *value)
{
    return tsi_kind_of(value) == TSI_LIST || tsi_kind_of(value) == TSI_TUPLE;
}

static ReadStatus read_example(void *data, double *patience, Task *task, Error *err)
{
    (void)patience, (void)err;
    Batch *batch = data;
    if (batch->next == tsi_count(batch->examples) || batch->engine->cancelled) return READ_END;
    task->line_number = (int64_t)batch->next++;
    task->index = batch->indices ? tsi_as_int(tsi_item(batch->indices, task->line_number))
                                 : batch->first_index + task->line_number;
    return READ_ITEM;
}

/* Leaves NULL in Task.arguments if that must wait until the task has been deferred. */
static bool choose_function(const Batch *batch, const tsi_value *example, Task *task, Error *err)
{
    Arena arena = {0};
    const Type **types = arguments_infer(batch->base->arguments.entry, example, batch->shared_types, &arena, err);
    bool ok = types && arguments_check_open(batch->base, example, types, err);
    Binding *binding = ok ? engine_find_bound(batch->engine, batch->base, types) : NULL;
    if (ok && !binding && task->is_deferred) {
        binding = engine_bind_signature(batch->engine, batch->base, batch->shared, types, batch->shared_types, err);
        ok = binding != NULL;
    }
    if (binding) task->arguments = &binding->arguments;
    arena_free(&arena);
    return ok;
}

static bool decode(const Batch *batch, Task *task, Error *err)
{
    const tsi_value *example = tsi_item(batch->examples, task->line_number);
    if (!batch->shared_types) task->arguments = &batch->base->arguments;
    if (batch->shared_types && !choose_function(batch, example, task, err)) return false;
    if (!task->arguments) return task->is_deferred = true;
    const Function *entry = task->arguments->entry;
    task->own = mem_zeroed(entry->param_count, sizeof *task->own, err);
    return task->own && arguments_conform(entry, example, batch->engine->model->options.device, task->own, err);
}

static void decode_example(void *data, Task *task)
{
    Error err;
    if (!decode(data, task, &err)) task_fail(task, &err);
}

static bool write_results(void *data, Task *tasks, size_t count, Error *err)
{
    Batch *batch = data;
    tsi_value *results = batch->results;
    if (!ARRAY_RESERVE(results->items, results->capacity, results->count + count, err)) return false;
    for (Task *task = tasks; task < tasks + count; task++) {
        int code = task->program ? TSI_FAILED : TSI_REFUSED;
        api_push(results, api_outcome(task->result, task->failure, code, &task->printed));
    }
    return true;
}

static bool choose_indices(Batch *batch, tsi_model *model, const tsi_value *index, Error *err)
{
    if (!index) {
        batch->first_index = model_take_indices(model, tsi_count(batch->examples));
        return true;
    }
    if (!is_sequence(index)) return index_from_value(index, &batch->first_index, err);
    batch->indices = index;
    if (tsi_count(index) != tsi_count(batch->examples))
        return error_set(err, "option 'index': %zu indices for %zu examples", index->count, batch->examples->count);
    for (size_t i = 0; i < index->count; i++) {
        if (!index_from_value(index->items[i], &batch->first_index, err)) return false;
    }
    return true;
}

static bool run_batch(Batch *batch, Error *err)
{
    Binding *base = batch->base;
    RunnerOptions options = engine_options(batch->engine);
    if (!base->runner) base->runner = runner_new(&base->arguments, &options, err);
    if (!base->runner) return false;
    Arena arena = {0};
    bool is_open = base->method->entry.is_open;
    if (is_open) batch->shared_types = arguments_infer(base->arguments.entry, batch->shared, NULL, &arena, err);
    Stream stream = {.data = batch, .read = read_example, .decode = decode_example, .write = write_results};
    bool ok = (!is_open || batch->shared_types) && runner_stream(base->runner, &stream, err);
    arena_free(&arena);
    return ok;
}

static tsi_value *compute(Engine *engine, const char *method, const tsi_value *examples, const tsi_value *shared,
                          const CallOptions *options)
{
    Batch batch = {.engine = engine, .examples = examples, .shared = shared, .results = tsi_list()};
    if (api_is_error(batch.results)) return batch.results;
    Error err;
    Target target = {.name = method, .gradient = options->gradient};
    Binding *binding = batch.base =
        engine_begin(engine, options, &err) ? engine_bind(engine, &target, shared, &err) : NULL;
    bool ok = binding && choose_indices(&batch, engine->model, options->index, &err) && run_batch(&batch, &err);
    engine_end(engine);
    if (ok && !engine->cancelled) return batch.results;
    tsi_release(batch.results);
    if (!ok) return api_error(&err, err.kind == ERROR_DEVICE ? TSI_FAILED : TSI_REFUSED);
    /* Its workers would remember shared work that was cut short as work that cannot be done. */
    runner_free(binding->runner);
    binding->runner = NULL;
    if (!options->index) model_return_indices(engine->model, batch.first_index, tsi_count(examples));
    error_set(&err, "the call was cancelled");
    return api_error(&err, TSI_CANCELLED);
}

tsi_value *tsi_batch(tsi_model *model, const char *method, const tsi_value *examples, const tsi_value *shared,
                     const tsi_value *options)
{
    const tsi_value *given[] = {examples, shared, options};
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        if (api_is_error(given[i])) return tsi_retain(given[i]);
    }
    if (!model) return api_refusal("the model is NULL");
    if (!is_sequence(examples)) return api_refusal("examples must be a list of dicts");
    Error err;
    CallOptions parsed;
    if (!options_for_calling(options, &parsed, &err)) return api_error(&err, TSI_REFUSED);
    const tsi_value *inputs[] = {parsed.agree_with, shared, examples};
    Engine *engine = check_sample_rates(model, inputs, COUNT_OF(inputs), &err) ? model_take_engine(model, &err) : NULL;
    if (!engine) return api_error(&err, TSI_REFUSED);
    locale_t previous = uselocale(model->locale);
    tsi_value *results = compute(engine, method, examples, shared, &parsed);
    model_return_engine(engine);
    uselocale(previous);
    return results;
}
