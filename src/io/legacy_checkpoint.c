#include "io/legacy_checkpoint.h"

#include <endian.h>
#include <string.h>

#include "io/saved_tensor.h"

enum { VERSION = 1001, COUNT_BYTES = 8, PROTO_BYTES = 2, FRAME_BYTES = 9 };

static bool has_at(const char *bytes, size_t size, size_t offset, const char *wanted)
{
    return size >= offset + strlen(wanted) && memcmp(bytes + offset, wanted, strlen(wanted)) == 0;
}

/* The number is text up to protocol 1, and inside a frame from protocol 4. */
bool legacy_checkpoint_matches(const char *bytes, size_t size)
{
    static const char MAGIC[] = "\x8A\x0A\x6C\xFC\x9C\x46\xF9\x20";
    if (!has_at(bytes, size, 0, "\x80")) return has_at(bytes, size, 0, "L119547037146038801333356L");
    return has_at(bytes, size, PROTO_BYTES, MAGIC) || has_at(bytes, size, PROTO_BYTES + FRAME_BYTES, MAGIC);
}

/* Its first member is "sys_info", perhaps after an extended header. */
bool tar_checkpoint_matches(const char *bytes, size_t size)
{
    enum { TAR_MAGIC_START = 257, EXTENDED_HEADER_BYTES = 1024 };
    return has_at(bytes, size, TAR_MAGIC_START, "ustar") &&
           (has_at(bytes, size, 0, "sys_info") || has_at(bytes, size, EXTENDED_HEADER_BYTES, "sys_info"));
}

typedef struct {
    Storage *file;
    size_t position;
    Error *err;
} Reader;

static bool next_pickle(Reader *reader, Pickle *pickle)
{
    const Storage *file = reader->file;
    if (!pickle_read_inert(pickle, file->data + reader->position, file->size - reader->position, reader->err))
        return false;
    reader->position += pickle->size;
    return true;
}

/* The facts about the machine do not matter: elements are little-endian wherever they were saved. */
static bool read_preamble(Reader *reader)
{
    Pickle magic = {0}, version = {0}, machine = {0};
    bool ok = next_pickle(reader, &magic) && next_pickle(reader, &version) && next_pickle(reader, &machine);
    if (ok && (version.root.kind != VALUE_INT || version.root.i != VERSION))
        ok = error_set(reader->err, "its version is not %d, as torch.save writes", VERSION);
    pickle_free(&machine);
    pickle_free(&version);
    pickle_free(&magic);
    return ok;
}

static bool add_bytes(const Reader *reader, size_t start, size_t size, Value key, List *storages)
{
    Storage *storage = storage_within(reader->file, start, size, reader->err);
    Layout layout = {.rank = 1, .size = {(int64_t)size}, .stride = {1}};
    Tensor *bytes = storage ? tensor_new(NULL, storage, DTYPE_UINT8, &layout, reader->err) : NULL;
    bool ok = bytes && dict_set(storages, key, value_tensor(bytes), reader->err);
    tensor_release(bytes);
    storage_release(storage);
    return ok;
}

static bool report_early_end(const Reader *reader)
{
    return error_set(reader->err, "the file ends before its tensors do; download or save it again");
}

static bool next_storage(Reader *reader, const Pickle *pickle, Value key, List *storages)
{
    const Value *description = key.kind == VALUE_STRING ? dict_find(pickle->storages.list, key) : NULL;
    if (!description) return error_set(reader->err, "the file is damaged: it lists a storage that nothing uses");
    const char *name = record_name(tuple_item(*description, STORAGE_CLASS));
    const StorageClass *class = storage_class_find(name);
    if (!class) return error_set(reader->err, "a storage has the unknown class '%s'", name);

    char *data = reader->file->data;
    uint64_t count;
    if (reader->file->size - reader->position < COUNT_BYTES) return report_early_end(reader);
    memcpy(&count, data + reader->position, COUNT_BYTES);
    count = le64toh(count);
    size_t start = reader->position + COUNT_BYTES;
    if (count > (reader->file->size - start) / class->width) return report_early_end(reader);
    size_t size = count * class->width;
    reader->position = start + size;

    /* The format aligns nothing. The count has been read, so the elements can slide back over it. */
    size_t excess = start % COUNT_BYTES;
    if (excess > 0) memmove(data + start - excess, data + start, size);
    return add_bytes(reader, start - excess, size, key, storages);
}

bool legacy_checkpoint_read(Storage *file, Pickle *pickle, List *storages, Error *err)
{
    Reader reader = {.file = file, .err = err};
    Pickle keys = {0};
    *pickle = (Pickle){0};
    bool ok = read_preamble(&reader) && next_pickle(&reader, pickle) && next_pickle(&reader, &keys) &&
              (keys.root.kind == VALUE_LIST || error_set(err, "the file is damaged: it does not list its storages"));
    for (size_t i = 0; ok && i < keys.root.list->count; i++)
        ok = next_storage(&reader, pickle, keys.root.list->items[i], storages);
    pickle_free(&keys);
    return ok;
}
