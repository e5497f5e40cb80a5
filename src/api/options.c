#include "api/library.h"
#include "schedule/parallel.h"

#define DEFAULT_MAX_STEPS 1000000000
#define MAX_INDEX (INT64_MAX / 2)

static bool check_is_dict(const tsi_value *options, Error *err)
{
    return !options || options->kind == TSI_DICT ||
           error_set(err, "options must be a dict, not %s", api_kind_name(options));
}

static const char *option_name(const tsi_value *options, size_t index)
{
    const tsi_value *key = tsi_key(options, index);
    return key->kind == TSI_STRING ? text_string(&key->text) : api_kind_name(key);
}

static bool read_integer(const tsi_value *value, int64_t least, int64_t most, int64_t *number, Error *err)
{
    *number = tsi_as_int(value);
    return (tsi_kind_of(value) == TSI_INT && *number >= least && *number <= most) ||
           error_set(err, "expected an int from %lld to %lld", (long long)least, (long long)most);
}

static bool read_bool(const tsi_value *value, bool *truth, Error *err)
{
    *truth = tsi_as_int(value);
    return value->kind == TSI_BOOL || error_set(err, "expected a bool");
}

static bool apply_load_option(const char *name, const tsi_value *value, LoadOptions *result, Error *err)
{
    RunnerOptions *options = &result->runner;
    int64_t number = 0;
    bool ok;
    if (strcmp(name, "device") == 0) {
        ok = value->kind == TSI_STRING && device_from_name(text_string(&value->text), &options->device);
        return ok || error_set(err, "expected \"cpu\", \"cuda\" or \"cuda:N\"");
    }
    if (strcmp(name, "strict") == 0) return read_bool(value, &options->run.strict, err);
    if (strcmp(name, "eval") == 0) return read_bool(value, &result->eval, err);
    if (strcmp(name, "threads") == 0) {
        ok = read_integer(value, 1, MAX_THREADS, &number, err);
        options->threads = (int)number;
    } else if (strcmp(name, "seed") == 0) {
        ok = read_integer(value, INT64_MIN, INT64_MAX, &number, err);
        options->run.seed = number;
    } else if (strcmp(name, "max_steps") == 0) {
        ok = read_integer(value, 0, INT64_MAX, &options->run.max_steps, err);
    } else if (strcmp(name, "max_memory") == 0) {
        ok = read_integer(value, 0, INT64_MAX / 2, &number, err);
        options->run.max_memory = number;
    } else {
        ok = error_set(err, "a model takes only device, threads, seed, max_steps, max_memory, strict and eval");
    }
    return ok;
}

bool options_for_loading(const tsi_value *options, LoadOptions *result, Error *err)
{
    *result = (LoadOptions){.runner = {.device = DEVICE_CPU, .repeat = 1, .optimize = true, .hoist = true}};
    result->runner.run.max_steps = DEFAULT_MAX_STEPS;
    if (!check_is_dict(options, err)) return false;
    for (size_t i = 0; i < tsi_count(options); i++) {
        if (apply_load_option(option_name(options, i), tsi_item(options, i), result, err)) continue;
        error_prefix(err, "option '%s'", option_name(options, i));
        return false;
    }
    if (result->runner.threads == 0) result->runner.threads = available_cores();
    return true;
}

static bool apply_call_option(const char *name, const tsi_value *value, CallOptions *options, Error *err)
{
    if (strcmp(name, "index") == 0) {
        options->index = value;
        return true;
    }
    if (strcmp(name, "interruptible") == 0) return read_bool(value, &options->is_interruptible, err);
    return error_set(err, "a call takes only index and interruptible");
}

bool options_for_calling(const tsi_value *options, CallOptions *result, Error *err)
{
    *result = (CallOptions){0};
    if (!check_is_dict(options, err)) return false;
    for (size_t i = 0; i < tsi_count(options); i++) {
        if (apply_call_option(option_name(options, i), tsi_item(options, i), result, err)) continue;
        error_prefix(err, "option '%s'", option_name(options, i));
        return false;
    }
    return true;
}

bool index_from_value(const tsi_value *value, int64_t *index, Error *err)
{
    if (read_integer(value, 0, MAX_INDEX, index, err)) return true;
    error_prefix(err, "option 'index'");
    return false;
}
