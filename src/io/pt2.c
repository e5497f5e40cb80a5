/* PyTorch has had three layouts. Up to 2.7 the program and two checkpoints lie at the top of the zip file. In 2.8 they
 * are in folders. Since 2.9 each storage is an entry of its own, which a table in JSON describes. */
#include "io/pt2.h"

#include <string.h>

#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/saved_tensor.h"
#include "io/torch_zip.h"
#include "runtime/tensor/placeholder.h"

enum { LAYOUT_STRIDED = 7 };

static const char MARK[] = "archive_format", PROGRAM[] = "models/model.json";
static const char FLAT_PROGRAM[] = "serialized_exported_program.json";

typedef struct {
    TorchZip zip;
    Value storages; /* A dict by the index of an entry, each as a tensor of its elements. */
    Value views;    /* A dict by the address of a storage, of the last tensor that was made on it. */
    Pt2 *pt2;
    Error *err;
} Reader;

bool pt2_dtype(const json_t *number, DType *dtype, Error *err)
{
    static const char *const names[] = {
        [1] = "uint8",
        [2] = "int8",
        [3] = "int16",
        [4] = "int32",
        [5] = "int64",
        [6] = "float16",
        [7] = "float32",
        [8] = "float64",
        [9] = "complex32",
        [10] = "complex64",
        [11] = "complex128",
        [12] = "bool",
        [13] = "bfloat16",
        [28] = "uint16",
        [29] = "float8_e4m3fn",
        [30] = "float8_e5m2",
        [31] = "float8_e4m3fnuz",
        [32] = "float8_e5m2fnuz",
        [33] = "float8_e8m0fnu",
        [34] = "uint32",
        [35] = "uint64",
    };
    json_int_t index = json_integer_value(number);
    const char *name = index > 0 && index < (json_int_t)COUNT_OF(names) ? names[index] : NULL;
    if (!name) return error_set(err, "the dtype with the number %lld is not supported", index);
    return dtype_from_name(name, dtype) || error_set(err, "the dtype %s is not supported", name);
}

bool pt2_check_layout(const json_t *number, Error *err)
{
    return json_integer_value(number) == LAYOUT_STRIDED || error_set(err, "sparse layouts are not supported");
}

static json_t *read_json(Reader *reader, const char *folder, const char *name)
{
    Storage *bytes = torch_zip_read_named(&reader->zip, folder, name, MAX_PROGRAM_BYTES, reader->err);
    json_t *json = bytes ? json_parse(bytes->data, bytes->size, name, 1, reader->err) : NULL;
    storage_release(bytes);
    return json;
}

static bool read_program(Reader *reader, const char *name)
{
    const json_t *program = reader->pt2->program = read_json(reader, "", name);
    if (!program) return false;
    const json_t *major = json_object_get(json_object_get(program, "schema_version"), "major");
    if (!json_is_integer(major)) return error_set(reader->err, "the file is damaged: %s has no schema_version", name);
    if (json_integer_value(major) == PT2_SCHEMA_MAJOR) return true;
    return error_set(reader->err,
                     "its schema has the major version %lld, but tsi reads %d; export it with PyTorch 2.10",
                     json_integer_value(major), PT2_SCHEMA_MAJOR);
}

static bool put(List *dict, const char *name, Value value, Error *err)
{
    Value key;
    if (!string_new(name, strlen(name), &key, err)) return false;
    bool ok = dict_set(dict, key, value, err);
    value_release(key);
    return ok;
}

/* Borrowed. */
static const Tensor *find_elements(Reader *reader, const char *folder, const char *entry, DType dtype)
{
    Error *err = reader->err;
    Value key = value_int(torch_zip_find(&reader->zip, folder, entry));
    const Value *known = dict_find(reader->storages.list, key);
    if (known && known->tensor->dtype == dtype) return known->tensor;
    if (known) error_set(err, "its storage is also used with another dtype");
    Storage *storage = known ? NULL : torch_zip_read_named(&reader->zip, folder, entry, SIZE_MAX, err);
    if (!storage) return NULL;
    if (dtype == DTYPE_BOOL) storage_normalize_bools(storage);
    Layout layout = {.rank = 1, .size = {(int64_t)(storage->size / dtype_size(dtype))}, .stride = {1}};
    Tensor *elements = tensor_new(NULL, storage, dtype, &layout, err);
    bool ok = elements && dict_set(reader->storages.list, key, value_tensor(elements), err);
    tensor_release(elements);
    storage_release(storage);
    return ok ? elements : NULL;
}

static bool read_count(const json_t *number, int64_t *count)
{
    number = json_object_get(number, "as_int");
    *count = json_integer_value(number);
    return json_is_integer(number);
}

static bool read_layout(const json_t *meta, Layout *layout, Error *err)
{
    const json_t *sizes = json_object_get(meta, "sizes"), *strides = json_object_get(meta, "strides");
    if (json_array_size(sizes) > MAX_RANK) return error_set(err, "it has more than %d dimensions", MAX_RANK);
    *layout = (Layout){.rank = (int)json_array_size(sizes)};
    bool ok = json_is_array(sizes) && json_array_size(strides) == json_array_size(sizes) &&
              read_count(json_object_get(meta, "storage_offset"), &layout->offset);
    for (int d = 0; ok && d < layout->rank; d++) {
        ok = read_count(json_array_get(sizes, d), &layout->size[d]) &&
             read_count(json_array_get(strides, d), &layout->stride[d]);
    }
    return ok || error_set(err, "its sizes and strides are described wrongly");
}

static bool has_layout(const Tensor *tensor, const Layout *layout)
{
    Layout own;
    tensor_layout(tensor, ALL_EXAMPLES, &own);
    return own.offset == layout->offset && layout_same_sizes(&own, layout) &&
           memcmp(own.stride, layout->stride, own.rank * sizeof *own.stride) == 0;
}

/* Tied weights become one tensor again. */
static bool add_view(Reader *reader, const char *name, const Tensor *elements, const Layout *layout)
{
    Error *err = reader->err;
    Value address = value_int((intptr_t)elements->storage);
    const Value *last = dict_find(reader->views.list, address);
    bool is_tied = last && last->tensor->dtype == elements->dtype && has_layout(last->tensor, layout);
    Tensor *tensor =
        is_tied ? tensor_retain(last->tensor) : tensor_new(NULL, elements->storage, elements->dtype, layout, err);
    bool ok = tensor && dict_set(reader->views.list, address, value_tensor(tensor), err) &&
              put(reader->pt2->tensors.list, name, value_tensor(tensor), err);
    tensor_release(tensor);
    return ok;
}

static bool read_payload(Reader *reader, const char *folder, const char *name, const json_t *payload)
{
    Error *err = reader->err;
    const json_t *meta = json_object_get(payload, "tensor_meta");
    const char *entry = json_text(json_object_get(payload, "path_name"));
    if (json_is_true(json_object_get(payload, "use_pickle")))
        return error_set(err, "a subclass of Tensor or an object of C++ is not supported");
    if (!entry || !meta) return error_set(err, "it is described wrongly");
    DType dtype;
    Layout layout;
    if (!pt2_dtype(json_object_get(meta, "dtype"), &dtype, err) ||
        !pt2_check_layout(json_object_get(meta, "layout"), err) || !read_layout(meta, &layout, err))
        return false;
    const Tensor *elements = find_elements(reader, folder, entry, dtype);
    if (!elements) return false;
    if (elements->shape[0] == 0 && layout_numel(&layout) != 0)
        return error_set(err, "it was saved with no elements, as a fake or meta tensor is");
    return saved_layout_check(&layout, elements->shape[0], err) && add_view(reader, name, elements, &layout);
}

static bool read_payloads(Reader *reader, const char *folder, const char *table)
{
    json_t *json = read_json(reader, folder, table), *payload;
    const char *name;
    bool ok = json != NULL;
    json_object_foreach(json_object_get(json, "config"), name, payload)
    {
        ok = read_payload(reader, folder, name, payload);
        if (ok) continue;
        error_prefix(reader->err, "'%s'", name);
        break;
    }
    json_decref(json);
    return ok;
}

static bool add_saved(Reader *reader, const char *name, const Tensor *tensor)
{
    if (tensor_is_placeholder(tensor)) return placeholder_refuse(tensor, ALL_EXAMPLES, reader->err);
    Layout layout;
    tensor_layout(tensor, ALL_EXAMPLES, &layout);
    return add_view(reader, name, tensor, &layout);
}

static bool read_checkpoint(Reader *reader, const char *folder, const char *name)
{
    Storage *bytes = torch_zip_read_named(&reader->zip, folder, name, SIZE_MAX, reader->err);
    Value tensors = value_none();
    bool ok = bytes && (bytes->size == 0 || checkpoint_parse_views(bytes, name, &tensors, reader->err));
    for (size_t i = 0; ok && tensors.kind == VALUE_DICT && i < tensors.list->count; i += 2)
        ok = add_saved(reader, tensors.list->items[i].string->bytes, tensors.list->items[i + 1].tensor);
    value_release(tensors);
    storage_release(bytes);
    return ok;
}

static bool read_folder(Reader *reader, const char *folder, const char *table)
{
    if (torch_zip_find(&reader->zip, folder, table) >= 0) return read_payloads(reader, folder, table);
    return read_checkpoint(reader, folder, "model.pt");
}

static bool report_no_program(const Reader *reader)
{
    for (zip_int64_t index = 0; index < zip_get_num_entries(reader->zip.zip, 0); index++) {
        if (!strstr(torch_zip_name(&reader->zip, index), "data/aotinductor/")) continue;
        return error_set(reader->err, "it is a package of code that AOTInductor compiled, and holds no graph; "
                                      "save the exported program itself, with torch.export.save");
    }
    return error_set(reader->err, "it holds no program named 'model'; save one with torch.export.save");
}

static bool read_contents(Reader *reader)
{
    TorchZip *zip = &reader->zip;
    bool is_flat = !torch_zip_enter(zip, MARK) && !torch_zip_enter(zip, PROGRAM) && torch_zip_enter(zip, FLAT_PROGRAM);
    if (!torch_zip_check(zip, reader->err)) return false;
    if (is_flat) {
        return read_program(reader, FLAT_PROGRAM) && read_checkpoint(reader, "", "serialized_state_dict.pt") &&
               read_checkpoint(reader, "", "serialized_constants.pt");
    }
    if (torch_zip_find(zip, "", PROGRAM) < 0) return report_no_program(reader);
    return read_program(reader, PROGRAM) && read_folder(reader, "data/weights/", "model_weights_config.json") &&
           read_folder(reader, "data/constants/", "model_constants_config.json");
}

bool pt2_matches(Storage *file)
{
    TorchZip zip;
    bool matches =
        torch_zip_open(&zip, file, "", &(Error){0}) &&
        (torch_zip_enter(&zip, MARK) || torch_zip_enter(&zip, PROGRAM) || torch_zip_enter(&zip, FLAT_PROGRAM));
    torch_zip_close(&zip);
    return matches;
}

bool pt2_read(Pt2 *pt2, Storage *file, const char *path, Error *err)
{
    *pt2 = (Pt2){0};
    Reader reader = {.pt2 = pt2, .err = err};
    bool ok = list_new(NULL, VALUE_DICT, 0, &pt2->tensors, err) &&
              list_new(NULL, VALUE_DICT, 0, &reader.storages, err) &&
              list_new(NULL, VALUE_DICT, 0, &reader.views, err) && torch_zip_open(&reader.zip, file, path, err);
    if (ok && !(ok = read_contents(&reader))) error_prefix(err, "%s", path);
    torch_zip_close(&reader.zip);
    value_release(reader.storages);
    value_release(reader.views);
    return ok;
}

void pt2_free(Pt2 *pt2)
{
    json_decref(pt2->program);
    value_release(pt2->tensors);
    *pt2 = (Pt2){0};
}
