#include "api/values.h"

#include "base/memory.h"
#include "io/lines.h"

enum { MAX_DEPTH = 256 }; /* Above that of any result. It bounds every walk. */

static const char no_memory_text[] = "out of memory";
static const tsi_value no_memory = {.kind = TSI_ERROR,
                                    .integer = TSI_OUT_OF_MEMORY,
                                    .text = {.data = (char *)no_memory_text, .length = sizeof no_memory_text - 1}};

tsi_value *api_no_memory(void)
{
    return (tsi_value *)&no_memory;
}

/* An address could come back as another value's, so it cannot tell a model that it has seen an argument before. */
static uint64_t next_serial(void)
{
    static uint64_t last;
    return __atomic_add_fetch(&last, 1, __ATOMIC_RELAXED);
}

tsi_value *api_value_new(tsi_kind kind)
{
    Error ignored;
    tsi_value *value = mem_alloc(1, sizeof *value, &ignored);
    if (!value) return api_no_memory();
    *value = (tsi_value){.refs = 1, .kind = kind, .serial = next_serial()};
    return value;
}

/* Takes over the text. */
static tsi_value *with_text(tsi_kind kind, Text *text)
{
    tsi_value *value = text->failed ? api_no_memory() : api_value_new(kind);
    if (value == &no_memory) {
        text_free(text);
    } else {
        value->text = *text;
    }
    return value;
}

tsi_value *api_error(const Error *err, int code)
{
    Text line = {0};
    error_write_line(err, &line);
    tsi_value *error = with_text(TSI_ERROR, &line);
    if (error != &no_memory) error->integer = err->kind == ERROR_MEMORY ? TSI_OUT_OF_MEMORY : code;
    return error;
}

tsi_value *api_refusal(const char *message)
{
    Error err;
    error_set(&err, "%s", message);
    return api_error(&err, TSI_REFUSED);
}

tsi_value *tsi_error(const char *message)
{
    Error err;
    error_set(&err, "%s", message ? message : "");
    return api_error(&err, TSI_FAILED);
}

bool api_is_error(const tsi_value *value)
{
    return value && value->kind == TSI_ERROR;
}

const char *api_kind_name(const tsi_value *value)
{
    static const char *const names[] = {"an error", "None",   "a bool",  "an int", "a float",    "a string",
                                        "a tensor", "a list", "a tuple", "a dict", "a tokeniser"};
    return value ? names[value->kind] : "NULL";
}

static tsi_value *number_new(tsi_kind kind, DType dtype, int64_t integer, double real)
{
    tsi_value *value = api_value_new(kind);
    if (value == &no_memory) return value;
    value->dtype = dtype;
    value->integer = integer;
    value->real = real;
    return value;
}

tsi_value *tsi_none(void)
{
    return api_value_new(TSI_NONE);
}

tsi_value *tsi_bool(bool truth)
{
    return number_new(TSI_BOOL, DTYPE_BOOL, truth, truth);
}

tsi_value *tsi_int(int64_t number)
{
    return number_new(TSI_INT, DTYPE_INT64, number, (double)number);
}

tsi_value *tsi_float(double number)
{
    return number_new(TSI_FLOAT, DTYPE_FLOAT32, 0, number);
}

tsi_value *tsi_string(const char *utf8, size_t length)
{
    if (!utf8 && length > 0) return api_refusal("a string is NULL");
    if (utf8_valid_length(utf8, length) < length) return api_refusal("a string is not UTF-8");
    Text text = {0};
    text_append(&text, utf8 ? utf8 : "", length);
    return with_text(TSI_STRING, &text);
}

tsi_value *api_string(const char *text)
{
    return tsi_string(text, strlen(text));
}

tsi_value *api_string_from(Text *text)
{
    tsi_value *string = text->failed ? api_no_memory() : tsi_string(text->data, text->length);
    text_free(text);
    return string;
}

tsi_value *tsi_list(void)
{
    return api_value_new(TSI_LIST);
}

tsi_value *tsi_tuple(void)
{
    return api_value_new(TSI_TUPLE);
}

tsi_value *tsi_dict(void)
{
    return api_value_new(TSI_DICT);
}

/* The error that keeps the item out of the container, or NULL. */
static tsi_value *objection(const tsi_value *container, bool as_dict, const tsi_value *item)
{
    if (!container || !item) return api_refusal("a value is NULL");
    if (api_is_error(container)) return tsi_retain(container);
    if (api_is_error(item)) return tsi_retain(item);
    if (as_dict && container->kind != TSI_DICT) return api_refusal("only a dict takes keys");
    if (!as_dict && container->kind != TSI_LIST && container->kind != TSI_TUPLE)
        return api_refusal("only a list or a tuple can be appended to");
    if (__atomic_load_n(&container->refs, __ATOMIC_ACQUIRE) > 1)
        return api_refusal("a container that has been retained cannot grow");
    return item->depth < MAX_DEPTH ? NULL : api_refusal("a value is nested too deeply");
}

void api_push(tsi_value *container, tsi_value *item)
{
    container->items[container->count++] = item;
    container->depth = (int)max_i64(container->depth, item->depth + 1);
    container->serial = next_serial();
    if (container->sample_rate == 0 && !item->is_rate_stated) container->sample_rate = item->sample_rate;
}

static tsi_value *add(tsi_value *container, bool as_dict, tsi_value *item)
{
    Error ignored;
    tsi_value *error = objection(container, as_dict, item);
    if (!error && !ARRAY_RESERVE(container->items, container->capacity, container->count + 1, &ignored))
        error = api_no_memory();
    if (error) {
        tsi_release(container);
        tsi_release(item);
        return error;
    }
    api_push(container, item);
    return container;
}

tsi_value *tsi_append(tsi_value *list_or_tuple, tsi_value *item)
{
    return add(list_or_tuple, false, item);
}

tsi_value *tsi_insert(tsi_value *dict, tsi_value *key, tsi_value *item)
{
    return add(add(dict, true, key), true, item);
}

tsi_value *tsi_put(tsi_value *dict, const char *key, tsi_value *item)
{
    return tsi_insert(dict, key ? api_string(key) : NULL, item);
}

tsi_value *tsi_retain(const tsi_value *value)
{
    tsi_value *counted = (tsi_value *)value;
    if (value && value != &no_memory) __atomic_add_fetch(&counted->refs, 1, __ATOMIC_RELAXED);
    return counted;
}

void tsi_release(tsi_value *value)
{
    if (!value || value == &no_memory || __atomic_sub_fetch(&value->refs, 1, __ATOMIC_ACQ_REL) > 0) return;
    for (size_t i = 0; i < value->count; i++)
        tsi_release(value->items[i]);
    mem_free(value->items);
    if (value->elements) elements_give_back(value->elements);
    elements_release(value->elements);
    text_free(&value->text);
    text_free(&value->printed);
    opaque_release(value->opaque);
    mem_free(value);
}

tsi_kind tsi_kind_of(const tsi_value *value)
{
    return value ? value->kind : TSI_ERROR;
}

int64_t tsi_as_int(const tsi_value *value)
{
    return value ? value->integer : 0;
}

double tsi_as_float(const tsi_value *value)
{
    return value ? value->real : 0;
}

static const char *show_text(const Text *text, size_t *length)
{
    if (length) *length = text ? text->length : 0;
    return text ? text_string(text) : NULL;
}

const char *tsi_as_string(const tsi_value *value, size_t *length)
{
    bool has_text = value && (value->kind == TSI_STRING || value->kind == TSI_ERROR);
    return show_text(has_text ? &value->text : NULL, length);
}

const char *tsi_printed(const tsi_value *result, size_t *length)
{
    return show_text(result && result->printed.length > 0 ? &result->printed : NULL, length);
}

size_t tsi_count(const tsi_value *container)
{
    if (!container) return 0;
    return container->kind == TSI_DICT ? container->count / 2 : container->count;
}

const tsi_value *tsi_item(const tsi_value *container, size_t index)
{
    if (index >= tsi_count(container)) return NULL;
    return container->items[container->kind == TSI_DICT ? 2 * index + 1 : index];
}

const tsi_value *tsi_key(const tsi_value *dict, size_t index)
{
    return tsi_kind_of(dict) == TSI_DICT && index < tsi_count(dict) ? dict->items[2 * index] : NULL;
}

const tsi_value *api_lookup(const tsi_value *dict, const char *name)
{
    size_t length = strlen(name);
    for (size_t i = tsi_count(dict); i-- > 0;) {
        const tsi_value *key = tsi_key(dict, i);
        if (key->kind == TSI_STRING && key->text.length == length && memcmp(key->text.data, name, length) == 0)
            return tsi_item(dict, i);
    }
    return NULL;
}
