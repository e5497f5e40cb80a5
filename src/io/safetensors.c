#include "io/safetensors.h"

#include <endian.h>
#include <string.h>

#include "io/host_tensor.h"
#include "io/json_read.h"
#include "io/json_write.h"

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 100000000, WIDEST_ELEMENT = 8 };
static const char METADATA_KEY[] = "__metadata__";

static const char *const dtype_codes[DTYPE_LIMIT] = {
    [DTYPE_UINT8] = "U8",   [DTYPE_INT8] = "I8",       [DTYPE_INT16] = "I16",     [DTYPE_INT32] = "I32",
    [DTYPE_INT64] = "I64",  [DTYPE_FLOAT16] = "F16",   [DTYPE_FLOAT32] = "F32",   [DTYPE_FLOAT64] = "F64",
    [DTYPE_BOOL] = "BOOL",  [DTYPE_BFLOAT16] = "BF16", [DTYPE_COMPLEX64] = "C64", [DTYPE_UINT16] = "U16",
    [DTYPE_UINT32] = "U32", [DTYPE_UINT64] = "U64",
};

bool safetensors_matches(const Storage *file)
{
    /* No header is long enough to need the last byte of its length. */
    return file->size > LENGTH_BYTES && file->data[LENGTH_BYTES - 1] == 0 && file->data[LENGTH_BYTES] == '{';
}

static bool read_dtype(const json_t *json, DType *dtype, Error *err)
{
    if (!json_text(json)) return error_set(err, "it has no dtype");
    for (*dtype = 0; *dtype < DTYPE_LIMIT; (*dtype)++) {
        if (dtype_codes[*dtype] && strcmp(dtype_codes[*dtype], json_text(json)) == 0) return true;
    }
    return error_set(err, "the dtype %s is not supported", json_text(json));
}

/* Finds where the tensor's `bytes` start among the `available` ones. */
static bool read_offsets(const json_t *json, size_t bytes, size_t available, size_t *start, Error *err)
{
    const json_t *first = json_array_get(json, 0), *second = json_array_get(json, 1);
    if (json_array_size(json) != 2 || !json_is_integer(first) || !json_is_integer(second))
        return error_set(err, "data_offsets must be two integers");
    long long begin = json_integer_value(first), end = json_integer_value(second);
    if (begin < 0 || end < begin || (size_t)(end - begin) != bytes)
        return error_set(err, "its shape needs %zu bytes, but data_offsets is [%lld, %lld]", bytes, begin, end);
    if ((size_t)end > available) return error_set(err, "the file ends before its data does; is it cut short?");
    *start = begin;
    return true;
}

static Tensor *read_entry(Storage *file, size_t data_start, const json_t *entry, Error *err)
{
    DType dtype;
    Layout shape;
    size_t bytes, start;
    bool ok = read_dtype(json_object_get(entry, "dtype"), &dtype, err) &&
              json_read_shape(json_object_get(entry, "shape"), &shape, err) &&
              (shape_bytes(&shape, dtype, &bytes) || error_set(err, "its shape is too large")) &&
              read_offsets(json_object_get(entry, "data_offsets"), bytes, file->size - data_start, &start, err);
    return ok ? host_tensor_within(file, data_start + start, dtype, &shape, err) : NULL;
}

static bool read_entries(Storage *file, size_t data_start, json_t *header, List *dict, Error *err)
{
    const char *name;
    json_t *entry;
    size_t total = 0;
    json_object_foreach(header, name, entry)
    {
        if (strcmp(name, METADATA_KEY) == 0) continue;
        Tensor *tensor = read_entry(file, data_start, entry, err);
        if (tensor) total += host_tensor_bytes(tensor);
        bool ok = tensor && (total <= file->size - data_start || error_set(err, "its data overlaps another's")) &&
                  tensor_dict_add(dict, name, strlen(name), tensor, err);
        tensor_release(tensor);
        if (ok) continue;
        error_prefix(err, "tensor '%s'", name);
        return false;
    }
    return true;
}

bool safetensors_parse(Storage *file, List *dict, Error *err)
{
    uint64_t length;
    memcpy(&length, file->data, LENGTH_BYTES);
    length = le64toh(length);
    if (length > MAX_HEADER_BYTES) return error_set(err, "the header is over the format's limit of 100 MB");
    if (length > file->size - LENGTH_BYTES) return error_set(err, "the file ends within its header; is it cut short?");
    json_t *header = json_parse(file->data + LENGTH_BYTES, length, NULL, 1, err);
    if (!header) error_prefix(err, "the header");
    bool ok = header && read_entries(file, LENGTH_BYTES + length, header, dict, err);
    json_decref(header);
    return ok;
}

/* The format allows no gaps, so wider elements go first: then every tensor is aligned. Start from `{0}`. */
typedef struct {
    int pass;
    size_t next;
} WidestFirst;

/* The next name, with its tensor after it, or NULL. */
static const Value *next_entry(const List *dict, WidestFirst *order)
{
    for (; WIDEST_ELEMENT >> order->pass; order->pass++, order->next = 0) {
        while (order->next < dict->count) {
            const Value *entry = &dict->items[order->next];
            order->next += 2;
            if (dtype_size(entry[1].tensor->dtype) == (size_t)WIDEST_ELEMENT >> order->pass) return entry;
        }
    }
    return NULL;
}

static void write_header(const List *dict, Text *header)
{
    text_putc(header, '{');
    size_t offset = 0;
    WidestFirst order = {0};
    for (const Value *entry; (entry = next_entry(dict, &order));) {
        const Tensor *tensor = entry[1].tensor;
        if (header->length > 1) text_putc(header, ',');
        json_write_string(entry[0].string->bytes, entry[0].string->length, header);
        text_printf(header, ":{\"dtype\":\"%s\",\"shape\":", dtype_codes[tensor->dtype]);
        json_write_sizes(tensor, header);
        text_printf(header, ",\"data_offsets\":[%zu,%zu]}", offset, offset + host_tensor_bytes(tensor));
        offset += host_tensor_bytes(tensor);
    }
    text_putc(header, '}');
    text_repeat(header, ' ', -header->length % WIDEST_ELEMENT);
}

bool safetensors_write(NewFile *file, const List *dict, Error *err)
{
    Text header = {0};
    write_header(dict, &header);
    uint64_t length = htole64(header.length);
    bool ok = (!header.failed || error_out_of_memory(err)) &&
              (header.length <= MAX_HEADER_BYTES || error_set(err, "too many tensors for one safetensors file")) &&
              new_file_write(file, &length, LENGTH_BYTES, err) && new_file_write(file, header.data, header.length, err);
    text_free(&header);
    WidestFirst order = {0};
    for (const Value *entry; ok && (entry = next_entry(dict, &order));)
        ok = new_file_write(file, tensor_data(entry[1].tensor, ALL_EXAMPLES), host_tensor_bytes(entry[1].tensor), err);
    return ok;
}
