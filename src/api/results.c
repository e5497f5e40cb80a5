/* From host values to the caller's: results, and the contents of files. Elements are shared, not copied. */
#include "api/values.h"
#include "base/memory.h"
#include "io/json_read.h"
#include "io/lines.h"
#include "io/media.h"
#include "io/npy.h"
#include "io/tensor_file.h"
#include "runtime/value/format.h"

/* A file's tensors all count their references to it, and not atomically. So they go together, after the last use. */
typedef struct {
    size_t refs;
    Value contents;
} OpenFile;

static void release_file(void *owner)
{
    OpenFile *file = owner;
    if (__atomic_sub_fetch(&file->refs, 1, __ATOMIC_ACQ_REL) > 0) return;
    value_release(file->contents);
    mem_free(file);
}

static void release_tensor(void *owner)
{
    tensor_release(owner);
}

static tsi_value *from_tensor(Tensor *tensor, OpenFile *file)
{
    if (!file) return api_host_tensor(tensor, release_tensor, tensor_retain(tensor));
    file->refs++;
    return api_host_tensor(tensor, release_file, file);
}

/* The library has no kind for it, so it is a tensor with no dimensions. */
static tsi_value *from_complex(Value number)
{
    Error err;
    Tensor *tensor = host_tensor_of_number(number, &err);
    tsi_value *value = tensor ? from_tensor(tensor, NULL) : api_no_memory();
    tensor_release(tensor);
    return value;
}

static tsi_value *from_device(Value device)
{
    Text name = {0};
    Error ignored;
    if (!format_str(NULL, device, &name, &ignored)) name.failed = true;
    return api_string_from(&name);
}

static tsi_value *from_string(const String *string)
{
    size_t valid = utf8_valid_length(string->bytes, string->length);
    if (valid == string->length) return tsi_string(string->bytes, string->length);
    Error err;
    error_set(&err, "a string in the result is not UTF-8 at byte %zu; an archive indexes and slices strings by bytes",
              valid);
    return api_error(&err, TSI_FAILED);
}

static tsi_value *from_opaque(Value opaque)
{
    Error err;
    opaque_refuse_result(opaque, &err);
    return api_error(&err, TSI_FAILED);
}

static tsi_value *from_host(Value host, OpenFile *file);

static tsi_value *from_container(Value host, OpenFile *file)
{
    const List *list = host.list;
    tsi_kind kind = host.kind == VALUE_LIST ? TSI_LIST : host.kind == VALUE_TUPLE ? TSI_TUPLE : TSI_DICT;
    tsi_value *container = api_value_new(kind);
    for (size_t i = 0; i < list->count && !api_is_error(container); i++) {
        tsi_value *item = from_host(list->items[i], file);
        if (host.kind == VALUE_DICT) {
            container = tsi_insert(container, item, from_host(list->items[++i], file));
        } else if (host.kind == VALUE_OBJECT) {
            container = tsi_put(container, list->type->fields[i], item);
        } else {
            container = tsi_append(container, item);
        }
    }
    return container;
}

static tsi_value *from_host(Value host, OpenFile *file)
{
    switch (host.kind) {
    case VALUE_NONE:
        return tsi_none();
    case VALUE_BOOL:
        return tsi_bool(host.i);
    case VALUE_INT:
    case VALUE_DTYPE:
        return tsi_int(host.i);
    case VALUE_FLOAT:
        return tsi_float(host.f);
    case VALUE_DEVICE:
        return from_device(host);
    case VALUE_ENUM:
        return from_host(host.type->members[host.member], file);
    case VALUE_STRING:
        return from_string(host.string);
    case VALUE_COMPLEX:
        return from_complex(host);
    case VALUE_OPAQUE:
        return from_opaque(host);
    case VALUE_TENSOR:
        return from_tensor(host.tensor, file);
    default:
        return from_container(host, file);
    }
}

tsi_value *api_outcome(Value host, const Error *failure, int code, const Text *printed)
{
    tsi_value *outcome = failure ? api_error(failure, code) : from_host(host, NULL);
    if (outcome == api_no_memory()) return outcome;
    if (printed->length > 0) text_append(&outcome->printed, printed->data, printed->length);
    if (!printed->failed && !outcome->printed.failed) return outcome;
    tsi_release(outcome);
    return api_no_memory();
}

static bool read_json(const Storage *file, const char *path, Value *contents, Error *err)
{
    json_t *json = json_parse_file(file->data, file->size, path, err);
    if (!json) return false;
    bool ok = json_read_value(json, type_simple(TYPE_ANY), &(ConformOptions){.origin = path}, contents, err);
    if (!ok) error_prefix(err, "%s", path);
    json_decref(json);
    return ok;
}

static bool read_contents(Storage *file, const char *path, AudioFormat *audio, Value *contents, Error *err)
{
    bool is_media = path_is_media(path) || (media_matches(file->data, file->size) && !tensor_file_matches(file));
    if (is_media) return media_parse(file, path, audio, contents, err);
    *audio = (AudioFormat){0};
    if (tensor_file_matches(file) || path_is_tensor_file(path))
        return tensor_file_parse(file, path, NULL, READ_EITHER, contents, err);
    if (path_ends_with(path, ".json")) return read_json(file, path, contents, err);
    if (npy_matches(file->data, file->size) || path_ends_with(path, ".npy"))
        return npy_parse_file(file, path, contents, err);
    return text_file_read_lines(path, NULL, contents, err);
}

static tsi_value *read_file(const char *path, AudioFormat audio)
{
    if (!path) return api_refusal("a path is NULL");
    Error err;
    Value contents;
    bool is_rate_stated = audio.sample_rate > 0;
    Storage *bytes = file_load(path, NULL, &err);
    bool ok = bytes && read_contents(bytes, path, &audio, &contents, &err);
    storage_release(bytes);
    if (!ok) return api_error(&err, TSI_REFUSED);
    OpenFile *file = mem_alloc(1, sizeof *file, &err);
    if (!file) {
        value_release(contents);
        return api_no_memory();
    }
    *file = (OpenFile){.refs = 1, .contents = contents};
    tsi_value *value = from_host(contents, file);
    release_file(file);
    if (value->kind != TSI_TENSOR || audio.sample_rate == 0) return value;
    value->sample_rate = audio.sample_rate;
    value->is_rate_stated = is_rate_stated;
    if (!is_rate_stated) text_puts(&value->text, path);
    if (!value->text.failed) return value;
    tsi_release(value);
    return api_no_memory();
}

tsi_value *tsi_read(const char *path)
{
    return read_file(path, (AudioFormat){0});
}

tsi_value *tsi_read_audio(const char *path, int sample_rate, bool mono)
{
    Error err;
    if (sample_rate < 0 || sample_rate > MAX_SAMPLE_RATE) {
        error_set(&err, "a sample rate must be from 1 to %d Hz, got %d", MAX_SAMPLE_RATE, sample_rate);
        return api_error(&err, TSI_REFUSED);
    }
    tsi_value *value = read_file(path, (AudioFormat){sample_rate, mono});
    if (api_is_error(value) || tsi_sample_rate(value) > 0) return value;
    tsi_release(value);
    error_set(&err, "%s is not audio", path);
    return api_error(&err, TSI_REFUSED);
}

int tsi_sample_rate(const tsi_value *value)
{
    return value ? value->sample_rate : 0;
}
