#include "io/safetensors.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/host_tensor.h"
#include "io/json_read.h"
#include "io/json_write.h"
#include "runtime/tensor/placeholder.h"

enum { LENGTH_BYTES = 8, MAX_HEADER_BYTES = 100000000, WIDEST_ELEMENT = 8 };
static const char METADATA_KEY[] = "__metadata__";

static const char *const dtype_codes[DTYPE_LIMIT] = {
    [DTYPE_UINT8] = "U8",
    [DTYPE_INT8] = "I8",
    [DTYPE_INT16] = "I16",
    [DTYPE_INT32] = "I32",
    [DTYPE_INT64] = "I64",
    [DTYPE_FLOAT16] = "F16",
    [DTYPE_FLOAT32] = "F32",
    [DTYPE_FLOAT64] = "F64",
    [DTYPE_BOOL] = "BOOL",
    [DTYPE_BFLOAT16] = "BF16",
    [DTYPE_COMPLEX64] = "C64",
    [DTYPE_FLOAT8_E5M2] = "F8_E5M2",
    [DTYPE_FLOAT8_E4M3] = "F8_E4M3",
    [DTYPE_UINT16] = "U16",
    [DTYPE_UINT32] = "U32",
    [DTYPE_UINT64] = "U64",
};

bool safetensors_matches(const Storage *file)
{
    /* No header is long enough to need the last byte of its length. */
    return file->size > LENGTH_BYTES && file->data[LENGTH_BYTES - 1] == 0 && file->data[LENGTH_BYTES] == '{';
}

/* Where a tensor's bytes are, counted from the end of the header. */
typedef struct {
    const char *name;
    size_t begin, end;
} Extent;

static bool read_extent(const char *name, const json_t *entry, Extent *extent, Error *err)
{
    if (!json_text(json_object_get(entry, "dtype"))) return error_set(err, "tensor '%s': it has no dtype", name);
    const json_t *offsets = json_object_get(entry, "data_offsets");
    const json_t *first = json_array_get(offsets, 0), *second = json_array_get(offsets, 1);
    json_int_t begin = json_integer_value(first), end = json_integer_value(second);
    if (json_array_size(offsets) != 2 || !json_is_integer(first) || !json_is_integer(second) || begin < 0 ||
        end < begin)
        return error_set(err, "tensor '%s': data_offsets must be two offsets, in order", name);
    *extent = (Extent){name, begin, end};
    return true;
}

static int compare_extents(const void *left, const void *right)
{
    const Extent *a = left, *b = right;
    if (a->begin != b->begin) return a->begin < b->begin ? -1 : 1;
    return (a->end > b->end) - (a->end < b->end);
}

/* The format wants each byte to belong to exactly one tensor. */
static bool check_coverage(Extent *extents, size_t count, size_t available, Error *err)
{
    qsort(extents, count, sizeof *extents, compare_extents);
    size_t covered = 0, unclaimed = 0;
    for (const Extent *extent = extents; extent < extents + count; extent++) {
        if (extent->end > available)
            return error_set(err, "tensor '%s': the file ends before its data does; is it cut short?", extent->name);
        if (extent->begin < covered)
            return error_set(err, "tensor '%s' overlaps tensor '%s'", extent->name, extent[-1].name);
        unclaimed += extent->begin - covered;
        covered = extent->end;
    }
    unclaimed += available - covered;
    return unclaimed == 0 || error_set(err, "%zu of its bytes belong to no tensor; is it damaged?", unclaimed);
}

static bool check_extents(json_t *header, size_t available, Error *err)
{
    Extent *extents = mem_alloc(json_object_size(header), sizeof *extents, err);
    size_t count = 0;
    bool ok = extents != NULL;
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry)
    {
        ok = ok && read_extent(name, entry, &extents[count++], err);
    }
    ok = ok && check_coverage(extents, count, available, err);
    mem_free(extents);
    return ok;
}

static bool find_dtype(const json_t *entry, DType *dtype, Error *err)
{
    const char *code = json_text(json_object_get(entry, "dtype"));
    if (json_array_size(json_object_get(entry, "shape")) > MAX_RANK)
        return error_set(err, "a tensor may have at most %d dimensions", MAX_RANK);
    for (*dtype = 0; *dtype < DTYPE_LIMIT; (*dtype)++) {
        if (dtype_codes[*dtype] && strcmp(dtype_codes[*dtype], code) == 0) return true;
    }
    return error_set(err, "the dtype %s is not supported", code);
}

typedef struct {
    Storage *file;
    const char *path;
    size_t data_start;
} Contents;

static Tensor *read_entry(const Contents *contents, const char *name, const json_t *entry, Error *err)
{
    DType dtype;
    if (!find_dtype(entry, &dtype, err)) {
        error_prefix(err, "%s: tensor '%s'", contents->path, name);
        return tensor_new_placeholder(err, err);
    }
    Extent extent;
    Layout shape;
    size_t bytes;
    bool ok = read_extent(name, entry, &extent, err) && json_read_shape(json_object_get(entry, "shape"), &shape, err) &&
              (shape_bytes(&shape, dtype, &bytes) || error_set(err, "its shape is too large"));
    if (ok && extent.end - extent.begin != bytes)
        ok = error_set(err, "its shape needs %zu bytes, but data_offsets is [%zu, %zu]", bytes, extent.begin,
                       extent.end);
    return ok ? host_tensor_within(contents->file, contents->data_start + extent.begin, dtype, &shape, err) : NULL;
}

static bool read_entries(const Contents *contents, json_t *header, List *dict, Error *err)
{
    json_object_del(header, METADATA_KEY);
    if (!check_extents(header, contents->file->size - contents->data_start, err)) return false;
    const char *name;
    json_t *entry;
    json_object_foreach(header, name, entry)
    {
        Tensor *tensor = read_entry(contents, name, entry, err);
        bool ok = tensor && tensor_dict_add(dict, name, strlen(name), tensor, err);
        tensor_release(tensor);
        if (ok) continue;
        error_prefix(err, "tensor '%s'", name);
        return false;
    }
    return true;
}

bool safetensors_parse(Storage *file, const char *path, List *dict, Error *err)
{
    uint64_t length;
    memcpy(&length, file->data, LENGTH_BYTES);
    length = le64toh(length);
    if (length > MAX_HEADER_BYTES) return error_set(err, "the header is over the format's limit of 100 MB");
    if (length > file->size - LENGTH_BYTES) return error_set(err, "the file ends within its header; is it cut short?");
    json_t *header = json_parse(file->data + LENGTH_BYTES, length, NULL, 1, err);
    if (!header) error_prefix(err, "the header");
    bool ok = header && read_entries(&(Contents){file, path, LENGTH_BYTES + length}, header, dict, err);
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

bool safetensors_check_dtype(DType dtype, Error *err)
{
    return dtype_codes[dtype] ||
           error_set(err, "safetensors has no %s; convert the result, or write a .npz file", dtype_name(dtype));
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
