#include "io/json_read.h"

#include <stdlib.h>
#include <string.h>

#include "io/file.h"
#include "io/host_tensor.h"
#include "io/tensor_file.h"

/* The last step of the way from an argument to a value within it. */
typedef struct Step {
    const struct Step *outer;
    enum { STEP_LIST_ITEM, STEP_TUPLE_ITEM, STEP_FIELD, STEP_KEY } kind;
    size_t index;
    const char *name;
} Step;

typedef struct {
    const JsonOptions *options;
    const Step *place; /* NULL at the argument itself. */
    Fit fit;
    Error *err;
} Reader;

static bool read_value(Reader *reader, const json_t *json, const Type *type, Value *result);

bool type_is_tensor_dict(const Type *type)
{
    return type->kind == TYPE_DICT && type->items[0]->kind == TYPE_STR && type->items[1]->kind == TYPE_TENSOR;
}

bool device_from_name(const char *name, Device *device)
{
    enum { MAX_DIGITS = 4 };
    *device = strcmp(name, "cpu") == 0 ? DEVICE_CPU : 0;
    if (*device == DEVICE_CPU || strcmp(name, "cuda") == 0) return true;
    if (strncmp(name, "cuda:", strlen("cuda:")) != 0) return false;
    const char *index = name + strlen("cuda:");
    size_t digits = strspn(index, "0123456789");
    if (digits == 0 || digits > MAX_DIGITS || index[digits] != '\0') return false;
    *device = (Device)strtol(index, NULL, 10);
    return true;
}

static bool type_mismatch(Reader *reader, const json_t *json, const Type *type)
{
    Text wanted = {0};
    type_write(type, &wanted);
    json_mismatch(text_string(&wanted), json, reader->err);
    text_free(&wanted);
    return false;
}

static bool read_int(Reader *reader, const json_t *json, Value *result)
{
    if (json_is_wide_integer(json)) return json_mismatch("an int that fits in 64 bits", json, reader->err);
    int64_t integer;
    bool fits = reader->fit == FIT_ANY || json_is_integer(json);
    if (!fits || !json_as_int(json, &integer)) return json_mismatch("an int", json, reader->err);
    *result = value_int(integer);
    return true;
}

static bool read_float(Reader *reader, const json_t *json, Value *result)
{
    double number;
    bool fits = reader->fit != FIT_EXACT || !(json_is_integer(json) || json_text(json));
    if (!fits || !json_as_float(json, &number)) return json_mismatch("a float", json, reader->err);
    *result = value_float(number);
    return json_check_rounding(json, number, "a float", reader->err);
}

static bool read_scalar(Reader *reader, const json_t *json, Value *result)
{
    if (json_is_integer(json) || json_is_wide_integer(json)) return read_int(reader, json, result);
    if (!json_is_boolean(json)) return read_float(reader, json, result);
    *result = value_bool(json_is_true(json));
    return true;
}

static bool read_dtype(Reader *reader, const json_t *json, Value *result)
{
    Value number = value_none();
    bool numbered = read_int(reader, json, &number) && dtype_is_valid(number.i);
    DType dtype = numbered ? (DType)number.i : DTYPE_FLOAT32;
    if (!numbered && !(json_text(json) && dtype_from_name(json_text(json), &dtype)))
        return json_mismatch("a dtype such as \"float32\"", json, reader->err);
    *result = (Value){.kind = VALUE_DTYPE, .i = dtype};
    return true;
}

static bool read_device(Reader *reader, const json_t *json, Value *result)
{
    Device device;
    if (!json_text(json) || !device_from_name(json_text(json), &device))
        return json_mismatch("a device such as \"cpu\" or \"cuda:0\"", json, reader->err);
    *result = (Value){.kind = VALUE_DEVICE, .i = device};
    return true;
}

static void write_place(const Step *step, bool with_positions, Text *out)
{
    if (!step) return;
    write_place(step->outer, with_positions, out);
    if (step->kind == STEP_FIELD) {
        text_printf(out, ".%s", step->name);
    } else if (step->kind == STEP_KEY) {
        text_printf(out, "[\"%s\"]", step->name);
    } else if (step->kind == STEP_TUPLE_ITEM || with_positions) {
        text_printf(out, "[%zu]", step->index);
    } else {
        text_puts(out, "[]");
    }
}

static void record_dtype(const Reader *reader, DType dtype, bool with_positions)
{
    Text *out = reader->options->inferred;
    text_putc(out, (char)dtype);
    text_puts(out, reader->options->name);
    write_place(reader->place, with_positions, out);
    text_putc(out, '\0');
}

static void note_inference(const Reader *reader, const json_t *json, const Tensor *tensor)
{
    const JsonOptions *options = reader->options;
    if (!options->inferred || options->has_dtype || !json_is_bare_tensor(json) || host_tensor_numel(tensor) == 0)
        return;
    record_dtype(reader, tensor->dtype, true);
    const Step *step = reader->place;
    while (step && step->kind != STEP_LIST_ITEM)
        step = step->outer;
    if (step) record_dtype(reader, tensor->dtype, false);
}

static bool read_tensor(Reader *reader, const json_t *json, Value *result)
{
    if (reader->fit == FIT_EXACT && !json_is_full_tensor(json)) return json_mismatch("a tensor", json, reader->err);
    Tensor *tensor = json_read_tensor(json, reader->options, reader->err);
    if (!tensor) return false;
    note_inference(reader, json, tensor);
    *result = value_tensor(tensor);
    return true;
}

static bool read_enum(Reader *reader, const json_t *json, const Type *type, Value *result)
{
    Value value = value_none();
    if (!read_value(reader, json, type->items[0], &value)) return false;
    int member = 0;
    while (member < type->count && !value_identical(type->members[member], value))
        member++;
    value_release(value);
    if (member == type->count) {
        Text wanted = {0};
        text_printf(&wanted, "the value of a member of %s", type->name);
        json_mismatch(text_string(&wanted), json, reader->err);
        text_free(&wanted);
        return false;
    }
    *result = (Value){.kind = VALUE_ENUM, .member = member, .type = type};
    return true;
}

static bool read_inner(Reader *reader, Step step, const json_t *json, const Type *type, Value *result)
{
    step.outer = reader->place;
    reader->place = &step;
    bool ok = read_value(reader, json, type, result);
    reader->place = step.outer;
    return ok;
}

static Step step_into(const Type *type, size_t index)
{
    if (type->fields) return (Step){.kind = STEP_FIELD, .name = type->fields[index]};
    return (Step){.kind = type->kind == TYPE_TUPLE ? STEP_TUPLE_ITEM : STEP_LIST_ITEM, .index = index};
}

/* Reads the next item of a list, tuple or object of this type. */
static bool push_item(Reader *reader, const json_t *json, const Type *type, List *list)
{
    const Type *item_type = type->items[type->kind == TYPE_LIST ? 0 : list->count];
    Value item = value_none();
    bool ok =
        read_inner(reader, step_into(type, list->count), json, item_type, &item) && list_push(list, item, reader->err);
    value_release(item);
    return ok;
}

static bool read_sequence(Reader *reader, const json_t *json, const Type *type, Value *result)
{
    bool tuple = type->kind == TYPE_TUPLE;
    size_t count = json_array_size(json);
    if (!json_is_array(json) || (tuple && count != (size_t)type->count)) return type_mismatch(reader, json, type);
    if (!list_new(NULL, tuple ? VALUE_TUPLE : VALUE_LIST, count, result, reader->err)) return false;
    if (tuple && type->fields) result->list->type = type;
    for (size_t i = 0; i < count; i++) {
        if (push_item(reader, json_array_get(json, i), type, result->list)) continue;
        error_prefix(reader->err, "item %zu", i);
        return false;
    }
    return true;
}

/* An instance of a class, or a named tuple written with its names. */
static bool read_fields(Reader *reader, const json_t *json, const Type *type, Value *result)
{
    if (!json_is_object(json) || json_object_size(json) > (size_t)type->count) return type_mismatch(reader, json, type);
    ValueKind kind = type->kind == TYPE_CLASS ? VALUE_OBJECT : VALUE_TUPLE;
    if (!list_new(NULL, kind, type->count, result, reader->err)) return false;
    result->list->type = type;
    for (int i = 0; i < type->count; i++) {
        const json_t *field = json_object_get(json, type->fields[i]);
        if (!field) return error_set(reader->err, "%s needs its field '%s'", type->name, type->fields[i]);
        if (push_item(reader, field, type, result->list)) continue;
        error_prefix(reader->err, "field '%s'", type->fields[i]);
        return false;
    }
    return true;
}

/* JSON keys are strings, so a key of another type is JSON written inside one. */
static bool read_key(Reader *reader, const char *key, const Type *type, Value *result)
{
    const Type *plain = type->kind == TYPE_ENUM ? type->items[0] : type;
    bool textual = plain->kind == TYPE_STR || plain->kind == TYPE_DEVICE;
    if (plain->kind == TYPE_BOOL && strcmp(key, "True") == 0) key = "true";
    if (plain->kind == TYPE_BOOL && strcmp(key, "False") == 0) key = "false";
    json_t *json = textual ? NULL : json_parse(key, strlen(key), NULL, 1, reader->err);
    if (!json && (textual || reader->err->kind != ERROR_MEMORY)) json = json_string(key);
    if (!json) return error_out_of_memory(reader->err);
    bool ok = read_value(reader, json, type, result);
    json_decref(json);
    return ok;
}

static bool read_dict_file(Reader *reader, const char *path, Value *result)
{
    Text full = {0};
    path_beside(reader->options->origin, path, &full);
    bool ok = full.failed ? error_out_of_memory(reader->err)
                          : tensor_file_read(full.data, reader->options->guard, result, reader->err);
    text_free(&full);
    return ok;
}

static bool read_dict(Reader *reader, const json_t *json, const Type *key_type, const Type *value_type, Value *result)
{
    if (!json_is_object(json)) return json_mismatch("an object", json, reader->err);
    if (!list_new(NULL, VALUE_DICT, 2 * json_object_size(json), result, reader->err)) return false;
    const char *name;
    json_t *member;
    json_object_foreach((json_t *)json, name, member)
    {
        Value key = value_none(), value = value_none();
        bool ok = read_key(reader, name, key_type, &key) &&
                  (!dict_find(result->list, key) || error_set(reader->err, "an earlier key has the same value")) &&
                  read_inner(reader, (Step){.kind = STEP_KEY, .name = name}, member, value_type, &value) &&
                  dict_set(result->list, key, value, reader->err);
        value_release(key);
        value_release(value);
        if (ok) continue;
        error_prefix(reader->err, "key '%s'", name);
        return false;
    }
    return true;
}

static bool read_union(Reader *reader, const json_t *json, const Type *type, Value *result)
{
    /* The one real member of an Optional says best what is wrong. */
    for (int i = 0; type->count == 2 && i < 2 && !json_is_null(json); i++) {
        if (type->items[i]->kind == TYPE_NONE) return read_value(reader, json, type->items[1 - i], result);
    }
    Reader attempt = *reader;
    Text *inferred = reader->options->inferred;
    size_t recorded = inferred ? inferred->length : 0;
    for (attempt.fit = FIT_EXACT; attempt.fit <= reader->fit; attempt.fit++) {
        for (int i = 0; i < type->count; i++) {
            if (read_value(&attempt, json, type->items[i], result)) return true;
            if (reader->err->kind == ERROR_MEMORY) return false;
            if (inferred) inferred->length = recorded;
        }
    }
    return type_mismatch(reader, json, type);
}

static bool read_any(Reader *reader, const json_t *json, const Type *any, Value *result)
{
    if (json_is_null(json)) return true;
    if (json_text(json)) return read_value(reader, json, type_simple(TYPE_STR), result);
    if (json_is_full_tensor(json)) return read_tensor(reader, json, result);
    if (json_is_object(json)) return read_dict(reader, json, type_simple(TYPE_STR), any, result);
    if (!json_is_array(json)) return read_scalar(reader, json, result);
    return read_sequence(reader, json, &(Type){.kind = TYPE_LIST, .count = 1, .items = &any}, result);
}

/* May leave a partial value in `result` when it fails. */
static bool read_by_kind(Reader *reader, const json_t *json, const Type *type, Value *result)
{
    switch (type->kind) {
    case TYPE_NONE:
        return json_is_null(json) || json_mismatch("null", json, reader->err);
    case TYPE_BOOL:
        *result = value_bool(json_is_true(json));
        return json_is_boolean(json) || json_mismatch("true or false", json, reader->err);
    case TYPE_INT:
        return read_int(reader, json, result);
    case TYPE_FLOAT:
        return read_float(reader, json, result);
    case TYPE_SCALAR:
        return read_scalar(reader, json, result);
    case TYPE_STR:
        if (!json_text(json)) return json_mismatch("a string", json, reader->err);
        return string_new(json_text(json), json_string_length(json), result, reader->err);
    case TYPE_TENSOR:
        return read_tensor(reader, json, result);
    case TYPE_DEVICE:
        return read_device(reader, json, result);
    case TYPE_DTYPE:
        return read_dtype(reader, json, result);
    case TYPE_ENUM:
        return read_enum(reader, json, type, result);
    case TYPE_LIST:
    case TYPE_TUPLE:
        if (type->fields && json_is_object(json) && reader->fit != FIT_EXACT)
            return read_fields(reader, json, type, result);
        return read_sequence(reader, json, type, result);
    case TYPE_CLASS:
        return read_fields(reader, json, type, result);
    case TYPE_DICT:
        if (type_is_tensor_dict(type) && json_text(json) && reader->fit != FIT_EXACT)
            return read_dict_file(reader, json_text(json), result);
        return read_dict(reader, json, type->items[0], type->items[1], result);
    case TYPE_UNION:
        return read_union(reader, json, type, result);
    default:
        return read_any(reader, json, type, result);
    }
}

/* Jansson's own limit on nesting bounds the recursion. */
static bool read_value(Reader *reader, const json_t *json, const Type *type, Value *result)
{
    Value value = value_none();
    bool ok = read_by_kind(reader, json, type, &value);
    if (!ok) value_release(value);
    *result = ok ? value : value_none();
    return ok;
}

bool json_read_value(const json_t *json, const Type *type, const JsonOptions *options, Value *result, Error *err)
{
    Reader reader = {.options = options, .fit = FIT_ANY, .err = err};
    return read_value(&reader, json, type, result);
}
