/* Operators that the host program computes, for one example at a time. */
#include <string.h>

#include "api/values.h"
#include "base/memory.h"
#include "batch/rules/primitive.h"
#include "import/aten/schema.h"
#include "ops/registry.h"

typedef struct {
    RegisteredOp registered; /* First, so that a call leads back here. */
    tsi_operator *function;
    void *data;
    char strings[]; /* Its schema, then its overload. */
} HostOperator;

static bool take_error(const tsi_value *error, Error *err)
{
    if (error->integer == TSI_OUT_OF_MEMORY) return error_out_of_memory(err);
    return error_set(err, "%s", text_string(&error->text));
}

static tsi_value *export_arguments(const Call *call)
{
    tsi_value *arguments = tsi_tuple();
    for (int i = 0; i < call->count; i++) {
        Error err;
        Value host = value_none();
        bool ok = context_export_example(call->ctx, call->args[i], call_first(call), &host, &err);
        tsi_value *argument = api_outcome(host, ok ? NULL : &err, TSI_FAILED, &(Text){0});
        value_release(host);
        arguments = tsi_append(arguments, argument);
    }
    return arguments;
}

static tsi_value *ask_host(const Call *call)
{
    const HostOperator *host = (const HostOperator *)call->op;
    tsi_value *arguments = export_arguments(call), *answer = NULL;
    if (api_is_error(arguments)) return arguments;
    host->function(host->data, arguments, &answer);
    tsi_release(arguments);
    return answer ? answer : api_refusal("it gave no result");
}

static bool import_answer(const Call *call, const tsi_value *answer, Value *result, Error *err)
{
    if (api_is_error(answer)) return take_error(answer, err);
    Value host;
    if (!value_conform_to(answer, call->type, &host, err)) {
        error_prefix(err, "its result");
        return false;
    }
    bool ok = context_import_copy(call->ctx, host, result, err);
    value_release(host);
    return ok;
}

/* The fallback has left only examples that agree on every argument. */
static bool run_host_operator(Call *call, Value *result, Error *err)
{
    if (!context_may_read(call->ctx, err)) return false;
    Meter *meter = meter_swap(NULL); /* The host may keep its values for longer than the batch lasts. */
    tsi_value *answer = ask_host(call);
    meter_swap(meter);
    bool ok = import_answer(call, answer, result, err);
    meter_swap(NULL);
    tsi_release(answer);
    meter_swap(meter);
    if (!ok && err->kind != ERROR_MEMORY) error_prefix(err, "%.*s", (int)op_name_length(call->op), call->op->schema);
    return ok;
}

static bool add_operator(const Text *schema, const Text *overload, tsi_operator *function, void *data, Error *err)
{
    HostOperator *host = mem_zeroed(1, sizeof *host + schema->length + overload->length + 2, err);
    if (!host) return false;
    const char *kept = memcpy(host->strings, schema->data, schema->length);
    host->registered.op = (Op){kept, .primitive = run_host_operator, .flags = OP_FALLS_BACK};
    host->registered.overload = memcpy(host->strings + schema->length + 1, overload->data, overload->length);
    host->function = function;
    host->data = data;
    if (registry_add(&host->registered, err)) return true;
    mem_free(host);
    return false;
}

tsi_value *tsi_register(const char *schema, tsi_operator *function, void *data)
{
    if (!schema || !function) return api_refusal("a schema or a function is NULL");
    if (utf8_valid_length(schema, strlen(schema)) < strlen(schema)) return api_refusal("a schema is not UTF-8");
    tsi_value *done = tsi_none(); /* Made first, since an operator cannot be taken back. */
    if (api_is_error(done)) return done;
    Text translated = {0}, overload = {0};
    Error err;
    bool ok = schema_translate(schema, &translated, &overload, &err) &&
              add_operator(&translated, &overload, function, data, &err);
    text_free(&translated);
    text_free(&overload);
    if (ok) return done;
    tsi_release(done);
    error_prefix(&err, "the schema '%.200s'", schema);
    return api_error(&err, TSI_REFUSED);
}
