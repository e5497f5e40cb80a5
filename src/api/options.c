#include "api/library.h"
#include "schedule/parallel.h"

typedef bool OptionReader(const char *name, const tsi_value *value, void *result, Error *err);

static bool read_options(const tsi_value *options, OptionReader *read, void *result, Error *err)
{
    if (options && options->kind != TSI_DICT)
        return error_set(err, "options must be a dict, not %s", api_kind_name(options));
    for (size_t i = 0; i < tsi_count(options); i++) {
        const tsi_value *key = tsi_key(options, i);
        const char *name = key->kind == TSI_STRING ? text_string(&key->text) : api_kind_name(key);
        if (read(name, tsi_item(options, i), result, err)) continue;
        error_prefix(err, "option '%s'", name);
        return false;
    }
    return true;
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

static bool is_text(const tsi_value *value)
{
    return value->kind == TSI_STRING && strlen(text_string(&value->text)) == value->text.length;
}

static bool read_dict_or_path(const tsi_value *value, const tsi_value **result, Error *err)
{
    *result = value;
    return value->kind == TSI_DICT || is_text(value) || error_set(err, "expected a dict or a path");
}

static bool apply_load_option(const char *name, const tsi_value *value, void *data, Error *err)
{
    LoadOptions *result = data;
    RunnerOptions *options = &result->runner;
    int64_t number = 0;
    bool ok;
    if (strcmp(name, "device") == 0) {
        ok = value->kind == TSI_STRING && device_from_name(text_string(&value->text), &options->device);
        return ok || error_set(err, "expected \"cpu\", \"cuda\" or \"cuda:N\"");
    }
    if (strcmp(name, "quantize") == 0) {
        options->run.quantize = is_text(value) && strcmp(text_string(&value->text), "int8") == 0;
        return options->run.quantize || error_set(err, "expected \"int8\"");
    }
    if (strcmp(name, "module") == 0) {
        result->module = tsi_as_string(value, NULL);
        return is_text(value) || error_set(err, "expected a Python expression as a string");
    }
    if (strcmp(name, "config") == 0) return read_dict_or_path(value, &result->config, err);
    if (strcmp(name, "weights") == 0) return read_dict_or_path(value, &result->weights, err);
    if (strcmp(name, "attributes") == 0) {
        result->attributes = value;
        return value->kind == TSI_DICT || error_set(err, "expected a dict");
    }
    if (strcmp(name, "models") == 0) {
        result->models = value;
        bool has_paths = value->kind == TSI_DICT;
        for (size_t i = 0; has_paths && i < tsi_count(value); i++)
            has_paths = is_text(tsi_key(value, i)) && is_text(tsi_item(value, i));
        return has_paths || error_set(err, "expected a dict of paths");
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
    } else if (strcmp(name, "timeout") == 0) {
        options->run.timeout = tsi_as_float(value);
        ok = ((value->kind == TSI_INT || value->kind == TSI_FLOAT) && options->run.timeout >= 0) ||
             error_set(err, "expected a number of seconds");
    } else if (strcmp(name, "max_memory") == 0) {
        ok = read_integer(value, 0, INT64_MAX / 2, &number, err);
        options->run.max_memory = number;
    } else {
        ok = error_set(err, "a model takes only module, config, weights, attributes, models, device, threads, seed, "
                            "max_steps, timeout, max_memory, quantize, strict and eval");
    }
    return ok;
}

bool options_for_loading(const tsi_value *options, LoadOptions *result, Error *err)
{
    *result = (LoadOptions){.runner = runner_default_options()};
    result->runner.hoist = true;
    if (!read_options(options, apply_load_option, result, err)) return false;
    if (result->runner.threads == 0) result->runner.threads = available_cores();
    return true;
}

static bool read_gradient_inputs(const tsi_value *value, GradientRequest *gradient, Error *err)
{
    bool is_list = value->kind == TSI_LIST || value->kind == TSI_TUPLE;
    size_t count = is_list ? value->count : 1;
    if (count == 0 || count > MAX_GRADIENT_INPUTS) return error_set(err, "expected 1 to %d names", MAX_GRADIENT_INPUTS);
    for (size_t i = 0; i < count; i++) {
        const tsi_value *name = is_list ? value->items[i] : value;
        if (!is_text(name)) return error_set(err, "expected the name of an input, or a list of them");
        gradient->inputs[i] = text_string(&name->text);
    }
    gradient->count = (int)count;
    return true;
}

static bool apply_call_option(const char *name, const tsi_value *value, void *data, Error *err)
{
    CallOptions *options = data;
    if (strcmp(name, "index") == 0) {
        options->index = value;
        return true;
    }
    if (strcmp(name, "agree_with") == 0) {
        options->agree_with = value;
        return true;
    }
    if (strcmp(name, "interruptible") == 0) return read_bool(value, &options->is_interruptible, err);
    if (strcmp(name, "results") == 0) {
        const char *place = is_text(value) ? text_string(&value->text) : "";
        options->keeps_results_on_device = strcmp(place, "device") == 0;
        return options->keeps_results_on_device || strcmp(place, "host") == 0 ||
               error_set(err, "expected \"host\" or \"device\"");
    }
    if (strcmp(name, "gradient") == 0) return read_gradient_inputs(value, &options->gradient, err);
    if (strcmp(name, "gradient_of") == 0) {
        options->gradient.output = tsi_as_string(value, NULL);
        return is_text(value) || error_set(err, "expected a string");
    }
    return error_set(err, "a call takes only index, agree_with, interruptible, results, gradient and gradient_of");
}

bool options_for_calling(const tsi_value *options, CallOptions *result, Error *err)
{
    *result = (CallOptions){0};
    if (!read_options(options, apply_call_option, result, err)) return false;
    return result->gradient.count > 0 || !result->gradient.output ||
           error_set(err, "option 'gradient_of' needs the option 'gradient'");
}

bool index_from_value(const tsi_value *value, int64_t *index, Error *err)
{
    if (read_integer(value, 0, MAX_INDEX, index, err)) return true;
    error_prefix(err, "option 'index'");
    return false;
}
