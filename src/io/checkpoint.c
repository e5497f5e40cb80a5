/* The pickle is read without building anything. Only then are the tensors of its state dict made, so the rest of the
 * file may hold anything, and its storages are never unpacked. */
#include "io/checkpoint.h"

#include <string.h>

#include "io/compact.h"
#include "io/host_tensor.h"
#include "io/legacy_checkpoint.h"
#include "io/npz.h"
#include "io/saved_tensor.h"
#include "io/state_dict.h"
#include "io/torch_zip.h"
#include "runtime/tensor/placeholder.h"

enum { COPY_ALLOWANCE = 512 << 20, COPY_RATIO = 2, MAX_WRAPPERS = 4 };
/* Arguments of _rebuild_tensor_v2 and _rebuild_tensor_v3, which go on from (storage, offset, sizes, strides). */
enum { V2_METADATA = 6, V3_DTYPE = 6, V3_METADATA = 7 };

static const char DATA[] = "data.pkl";

typedef struct {
    const char *path;
    Pickle pickle;
    TorchZip zip;  /* Open for the zip format. */
    Value listed;  /* For the older one, a dict of every storage's bytes. */
    Value used;    /* A dict of the storages read so far, each as a tensor of its elements. */
    size_t stored; /* Their bytes. */
    Error *err;
} Reader;

static Storage *read_storage(Reader *reader, Value key, size_t size)
{
    if (reader->zip.zip) return torch_zip_read_storage(&reader->zip, "data/", key.string->bytes, size, reader->err);
    const Value *bytes = dict_find(reader->listed.list, key);
    if (bytes && bytes->tensor->storage->size == size) return storage_retain(bytes->tensor->storage);
    error_set(reader->err, "the file is damaged: it has no storage of %zu bytes for this tensor", size);
    return NULL;
}

/* Borrowed. */
static const Tensor *find_elements(Reader *reader, Value key, DType dtype, size_t size)
{
    const Value *known = dict_find(reader->used.list, key);
    const Tensor *earlier = known ? known->tensor : NULL;
    if (earlier && (earlier->dtype == dtype || earlier->storage->size == 0)) return earlier;
    Storage *storage = earlier ? NULL : read_storage(reader, key, size);
    if (earlier) error_set(reader->err, "its storage is also used with another dtype");
    if (!storage) return NULL;
    if (dtype == DTYPE_BOOL) storage_normalize_bools(storage);
    reader->stored += storage->size;
    Layout layout = {.rank = 1, .size = {(int64_t)(storage->size / dtype_size(dtype))}, .stride = {1}};
    Tensor *elements = tensor_new(NULL, storage, dtype, &layout, reader->err);
    bool ok = elements && dict_set(reader->used.list, key, value_tensor(elements), reader->err);
    tensor_release(elements);
    storage_release(storage);
    return ok ? elements : NULL;
}

static bool is_count(Value value, int64_t limit)
{
    return value.kind == VALUE_INT && value.i >= 0 && value.i <= limit;
}

/* Up to PyTorch 0.4 a storage could be part of another, as (key, offset, count). */
static bool read_layout(Value arguments, Value part, int64_t elements, Layout *layout, Error *err)
{
    if (part.kind == VALUE_NONE) return saved_layout(arguments, elements, layout, err);
    Value offset = tuple_item(part, 1), count = tuple_item(part, 2);
    if (!is_count(offset, elements) || !is_count(count, elements - offset.i))
        return error_set(err, "a storage is described wrongly");
    if (!saved_layout(arguments, count.i, layout, err)) return false;
    layout->offset += offset.i;
    return true;
}

/* Puts off the error in `err` until the entry is used. A tensor that is alone in its file has no name. */
static Tensor *defer_error(const Reader *reader, const String *name)
{
    if (!name) return NULL;
    error_prefix(reader->err, "%s: '%s'", reader->path, name->bytes);
    return tensor_new_placeholder(reader->err, reader->err);
}

/* A Parameter or another subclass counts as the plain tensor within it. Gives the call that makes that. */
static const char *unwrap_tensor(Value record, Value *arguments)
{
    const char *maker = record_name(record);
    *arguments = record_part(record, RECORD_ARGUMENTS);
    for (int depth = 0; depth < MAX_WRAPPERS; depth++) {
        Value first = tuple_item(*arguments, 0);
        if (strstr(maker, "._rebuild_from_type")) {
            *arguments = tuple_item(*arguments, 2);
        } else if (strstr(maker, "._rebuild_parameter") || strstr(maker, ".Parameter")) {
            *arguments = record_part(first, RECORD_ARGUMENTS);
        } else {
            break;
        }
        maker = record_name(first);
    }
    return maker;
}

static bool is_maker(const char *maker, const char *ending)
{
    static const char STEM[] = "torch._utils._rebuild_tensor";
    return strncmp(maker, STEM, strlen(STEM)) == 0 && strcmp(maker + strlen(STEM), ending) == 0;
}

static bool check_kind(const char *maker, Value arguments, Error *err)
{
    if (strstr(maker, "sparse")) return error_set(err, "sparse tensors are not supported; save its to_dense()");
    if (strstr(maker, "qtensor")) return error_set(err, "quantised tensors are not supported; save its dequantize()");
    if (strstr(maker, "meta_tensor")) return error_set(err, "it was saved from the meta device, and has no elements");
    if (!is_maker(maker, "") && !is_maker(maker, "_v2") && !is_maker(maker, "_v3"))
        return error_set(err, "a tensor that '%s' makes is not supported", maker);
    Value flags = tuple_item(arguments, is_maker(maker, "_v3") ? V3_METADATA : V2_METADATA);
    return flags.kind != VALUE_DICT || flags.list->count == 0 ||
           error_set(err, "it is a lazy conjugate or negation; resolve it before saving");
}

/* Newer dtypes have no class of storage, and are named beside an untyped one. */
static bool find_dtype(const char *maker, Value arguments, const StorageClass *class, DType *dtype, Error *err)
{
    const char *name = is_maker(maker, "_v3") ? record_name(tuple_item(arguments, V3_DTYPE)) : class->dtype;
    const char *dot = strrchr(name, '.');
    return dtype_from_name(dot ? dot + 1 : name, dtype) || error_set(err, "the dtype %s is not supported", name);
}

/* With the strides that it was saved with. */
static Tensor *make_tensor(Reader *reader, const String *name, Value record)
{
    Error *err = reader->err;
    Value arguments;
    const char *maker = unwrap_tensor(record, &arguments);
    if (!check_kind(maker, arguments, err)) return defer_error(reader, name);
    Value description = record_storage(tuple_item(arguments, 0));
    Value key = tuple_item(description, STORAGE_KEY), count = tuple_item(description, STORAGE_COUNT);
    const StorageClass *class = storage_class_find(record_name(tuple_item(description, STORAGE_CLASS)));
    if (!class || !is_count(count, MAX_SAVED_ELEMENTS)) {
        error_set(err, "a storage is described wrongly");
        return NULL;
    }
    DType dtype;
    if (!find_dtype(maker, arguments, class, &dtype, err)) return defer_error(reader, name);
    const Tensor *elements = find_elements(reader, key, dtype, (size_t)count.i * class->width);
    Layout layout;
    if (!elements || !read_layout(arguments, tuple_item(description, STORAGE_VIEW), elements->shape[0], &layout, err))
        return NULL;
    return tensor_new(NULL, elements->storage, dtype, &layout, err);
}

static Tensor *mark_other(const Reader *reader, const String *name)
{
    error_set(reader->err, "this is not a tensor, and only those are read from a checkpoint");
    return defer_error(reader, name);
}

static bool read_state_dict(Reader *reader, bool marks_others, Value *result)
{
    Error *err = reader->err;
    Mapping weights;
    if (!state_dict_find(reader->pickle.root, &weights, err) || !list_new(NULL, VALUE_DICT, 0, result, err))
        return false;
    for (size_t i = 0; i < weights.count; i++) {
        const String *name;
        Value item = mapping_entry(&weights, i, &name);
        if (!name || (!record_is_tensor(item) && !marks_others)) continue;
        Tensor *tensor = record_is_tensor(item) ? make_tensor(reader, name, item) : mark_other(reader, name);
        if (!tensor) error_prefix(err, "tensor '%s'", name->bytes);
        bool ok = tensor && tensor_dict_add(result->list, name->bytes, name->length, tensor, err);
        tensor_release(tensor);
        if (!ok) return false;
    }
    return true;
}

static bool read_tensors(Reader *reader, bool marks_others, Value *result)
{
    if (!record_is_tensor(reader->pickle.root)) return read_state_dict(reader, marks_others, result);
    Tensor *tensor = make_tensor(reader, NULL, reader->pickle.root);
    if (tensor) *result = value_tensor(tensor);
    return tensor != NULL;
}

static bool read_zipped_pickle(Reader *reader)
{
    TorchZip *zip = &reader->zip;
    Error *err = reader->err;
    torch_zip_enter(zip, DATA);
    if (torch_zip_find(zip, "", "constants.pkl") >= 0) {
        return error_set(err, "this is a TorchScript archive, not a checkpoint; give it as the model, or in Python run "
                              "torch.save(torch.jit.load(FILE).state_dict(), PATH)");
    }
    Storage *bytes = torch_zip_check(zip, err) ? torch_zip_read_named(zip, "", DATA, SIZE_MAX, err) : NULL;
    bool ok = bytes && pickle_read_inert(&reader->pickle, bytes->data, bytes->size, err);
    storage_release(bytes);
    return ok;
}

static bool read_pickle(Reader *reader, Storage *file)
{
    if (reader->zip.zip) return read_zipped_pickle(reader);
    return list_new(NULL, VALUE_DICT, 0, &reader->listed, reader->err) &&
           legacy_checkpoint_read(file, &reader->pickle, reader->listed.list, reader->err);
}

bool checkpoint_recognize(Storage *file, bool *is_checkpoint, Error *err)
{
    *is_checkpoint = legacy_checkpoint_matches(file->data, file->size);
    if (!zip_matches(file->data, file->size)) return true;
    TorchZip zip;
    bool opened = torch_zip_open(&zip, file, "", err);
    *is_checkpoint = opened && torch_zip_enter(&zip, DATA) && zip.root_length > 0;
    torch_zip_close(&zip);
    return opened || err->kind != ERROR_MEMORY;
}

static bool read_views(Reader *reader, Storage *file, bool marks_others, Value *result)
{
    Error *err = reader->err;
    *result = reader->listed = reader->used = value_none();
    if (zip_matches(file->data, file->size) && !torch_zip_open(&reader->zip, file, reader->path, err)) return false;
    bool ok = list_new(NULL, VALUE_DICT, 0, &reader->used, err) && read_pickle(reader, file) &&
              read_tensors(reader, marks_others, result);
    value_release(reader->used);
    value_release(reader->listed);
    pickle_free(&reader->pickle);
    torch_zip_close(&reader->zip);
    if (!ok) error_prefix(err, "%s", reader->path);
    return ok;
}

bool checkpoint_parse_views(Storage *file, const char *path, Value *result, Error *err)
{
    return read_views(&(Reader){.path = path, .err = err}, file, false, result);
}

bool checkpoint_parse(Storage *file, const char *path, bool marks_others, Value *result, Error *err)
{
    Reader reader = {.path = path, .err = err};
    if (!read_views(&reader, file, marks_others, result)) return false;
    bool is_dict = result->kind == VALUE_DICT;
    bool ok = tensors_compact(is_dict ? result->list->items : result, is_dict ? result->list->count : 1, file,
                              COPY_ALLOWANCE + COPY_RATIO * reader.stored, err);
    if (!ok) error_prefix(err, "%s", path);
    return ok;
}
