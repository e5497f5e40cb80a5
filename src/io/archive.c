#include "io/archive.h"

#include <stdlib.h>
#include <string.h>
#include <zip.h>
#include <zlib.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/foreign.h"
#include "io/lines.h"
#include "io/npz.h"

enum { MAX_DEFLATE_RATIO = 1032, MAX_NOTE_BYTES = 64, WIDEST_ELEMENT = 8 };

static const char CONSTANTS[] = "constants.pkl";

typedef struct {
    zip_t *zip;
    zip_source_t *source;
    const char *path;
    const char *root;   /* The folder that holds everything, with its slash. */
    const char *folder; /* Of the storages of the pickle being read. */
    size_t unread;      /* Bytes of the file. Entries that overlap could otherwise unpack to any size. */
    Archive *archive;
} Reader;

static const char *entry_name(const Reader *reader, zip_int64_t index)
{
    const char *name = zip_get_name(reader->zip, index, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

/* Negative if there is none. */
static zip_int64_t find_entry(const Reader *reader, const char *folder, const char *name)
{
    Text full = {0};
    text_printf(&full, "%s%s%s", reader->root, folder, name);
    zip_int64_t index = zip_name_locate(reader->zip, text_string(&full), 0);
    text_free(&full);
    return index;
}

static bool measure_entry(Reader *reader, zip_int64_t index, size_t limit, size_t *size, Error *err)
{
    zip_stat_t entry;
    if (zip_stat_index(reader->zip, index, 0, &entry) != 0) return error_set(err, "%s", zip_strerror(reader->zip));
    uint64_t ratio = entry.comp_method == ZIP_CM_STORE ? 1 : MAX_DEFLATE_RATIO;
    if (entry.comp_size > reader->unread || entry.size / ratio > entry.comp_size)
        return error_set(err, "the file is damaged: this entry is larger than the file can hold");
    if (entry.size > limit)
        return error_set(err, "its %llu bytes are over the limit of %zu", (unsigned long long)entry.size, limit);
    reader->unread -= entry.comp_size;
    *size = entry.size;
    return true;
}

static bool fill_from_entry(const Reader *reader, zip_int64_t index, char *bytes, size_t size, Error *err)
{
    zip_file_t *stream = zip_fopen_index(reader->zip, index, 0);
    if (!stream) return error_set(err, "it cannot be unpacked (%s)", zip_strerror(reader->zip));
    char beyond; /* Only a read at the end checks the CRC. */
    bool ok = zip_fread(stream, bytes, size) == (zip_int64_t)size && zip_fread(stream, &beyond, 1) == 0;
    zip_fclose(stream);
    return ok || error_set(err, "the file is damaged: this entry fails its checksum; download or save it again");
}

/* A name from a damaged file may be any bytes. */
static void blame_entry(const Reader *reader, zip_int64_t index, Error *err)
{
    const char *name = entry_name(reader, index) + strlen(reader->root);
    error_prefix(err, "%.*s", (int)utf8_valid_length(name, strlen(name)), name);
}

/* Whether the entry lies in the file as it is, aligned, and where. libzip tells that only by where a read leaves it. */
static bool find_in_place(const Reader *reader, zip_int64_t index, size_t size, size_t *start)
{
    zip_stat_t entry;
    if (zip_stat_index(reader->zip, index, 0, &entry) != 0 || entry.comp_method != ZIP_CM_STORE) return false;
    zip_file_t *stream = zip_fopen_index(reader->zip, index, 0);
    if (!stream) return false;
    char first;
    zip_int64_t position = zip_fread(stream, &first, 1) == 1 ? zip_source_tell(reader->source) - 1 : -1;
    zip_fclose(stream);
    const Storage *file = reader->archive->file;
    *start = (size_t)position;
    return position >= 0 && *start <= file->size && size <= file->size - *start && *start % WIDEST_ELEMENT == 0 &&
           crc32_z(0, (const Bytef *)file->data + *start, size) == entry.crc;
}

/* PyTorch stores weights aligned and uncompressed, so they need no second copy. */
static Storage *entry_bytes(const Reader *reader, zip_int64_t index, size_t size, Error *err)
{
    size_t start;
    if (find_in_place(reader, index, size, &start)) return storage_within(reader->archive->file, start, size, err);
    Storage *storage = storage_new_host(size, err);
    if (storage && fill_from_entry(reader, index, storage->data, size, err)) return storage;
    storage_release(storage);
    return NULL;
}

static Storage *read_entry(Reader *reader, zip_int64_t index, size_t limit, Error *err)
{
    size_t size;
    Storage *storage = measure_entry(reader, index, limit, &size, err) ? entry_bytes(reader, index, size, err) : NULL;
    if (!storage) blame_entry(reader, index, err);
    return storage;
}

static const char *read_text(Reader *reader, zip_int64_t index, size_t limit, size_t *length, Error *err)
{
    Storage *bytes = read_entry(reader, index, limit, err);
    if (!bytes) return NULL;
    *length = bytes->size;
    const char *text = arena_string(&reader->archive->arena, bytes->data, bytes->size, err);
    storage_release(bytes);
    return text;
}

static Storage *read_named(Reader *reader, const char *folder, const char *name, size_t limit, Error *err)
{
    zip_int64_t index = find_entry(reader, folder, name);
    if (index >= 0) return read_entry(reader, index, limit, err);
    error_set(err, "the archive lacks its entry %s%s", folder, name);
    return NULL;
}

static Storage *read_storage(void *data, const char *key, size_t size, Error *err)
{
    Reader *reader = data;
    if (size == 0 && find_entry(reader, reader->folder, key) < 0) return storage_new_host(0, err);
    Storage *storage = read_named(reader, reader->folder, key, SIZE_MAX, err);
    if (!storage || storage->size >= size) return storage;
    error_set(err, "%s%s has %zu bytes, but should have %zu", reader->folder, key, storage->size, size);
    storage_release(storage);
    return NULL;
}

static bool read_pickle(Reader *reader, const char *name, const char *folder, Pickle *pickle, Error *err)
{
    Storage *bytes = read_named(reader, "", name, MAX_PICKLE_BYTES, err);
    if (!bytes) return false;
    reader->folder = folder;
    bool ok = pickle_read(pickle, bytes->data, bytes->size, (StorageReader){read_storage, reader}, err);
    storage_release(bytes);
    if (!ok) error_prefix(err, "%s", name);
    return ok;
}

static bool read_version(Reader *reader, Error *err)
{
    zip_int64_t index = find_entry(reader, ".data/", "version");
    if (index < 0) index = find_entry(reader, "", "version");
    if (index < 0) return error_set(err, "the archive lacks its entry version");
    size_t length;
    const char *text = read_text(reader, index, MAX_NOTE_BYTES, &length, err);
    if (!text) return false;
    long version = strtol(text, NULL, 10);
    if (version < 1 || version > NEWEST_ARCHIVE_VERSION)
        return error_set(err, "its version is %ld, but tsi reads 1 to %d", version, NEWEST_ARCHIVE_VERSION);
    reader->archive->version = (int)version;
    return true;
}

static bool check_byte_order(Reader *reader, Error *err)
{
    zip_int64_t index = find_entry(reader, "", "byteorder");
    size_t length;
    const char *text = index >= 0 ? read_text(reader, index, MAX_NOTE_BYTES, &length, err) : "little";
    return text && (strcmp(text, "little") == 0 || error_set(err, "its numbers are not little-endian"));
}

/* "code/__torch__/a/b.py" is "__torch__.a.b". */
static const char *module_name(Arena *arena, const char *name, Error *err)
{
    name += strlen("code/");
    char *module = arena_string(arena, name, strlen(name) - strlen(".py"), err);
    for (char *slash = module; slash && (slash = strchr(slash, '/'));)
        *slash = '.';
    return module;
}

static const char *source_name(const Reader *reader, const char *name, Error *err)
{
    Text full = {0};
    text_printf(&full, "%s/%.*s", reader->path, (int)utf8_valid_length(name, strlen(name)), name);
    const char *kept = arena_string(&reader->archive->arena, text_string(&full), full.length, err);
    text_free(&full);
    return kept;
}

static bool read_code(Reader *reader, Error *err)
{
    Archive *archive = reader->archive;
    zip_int64_t count = zip_get_num_entries(reader->zip, 0);
    archive->sources = arena_alloc(&archive->arena, count, sizeof *archive->sources, err);
    archive->modules = arena_alloc(&archive->arena, count, sizeof *archive->modules, err);
    if (!archive->sources || !archive->modules) return false;
    size_t root_length = strlen(reader->root), room = MAX_ARCHIVE_CODE_BYTES;
    for (zip_int64_t index = 0; index < count; index++) {
        const char *name = entry_name(reader, index);
        if (strncmp(name, reader->root, root_length) != 0) continue;
        name += root_length;
        if (strncmp(name, "code/", strlen("code/")) != 0 || !path_ends_with(name, ".py")) continue;
        Source *source = &archive->sources[archive->source_count];
        source->name = source_name(reader, name, err);
        source->text = source->name ? read_text(reader, index, room, &source->length, err) : NULL;
        const char *module = source->text ? module_name(&archive->arena, name, err) : NULL;
        if (!module) return false;
        archive->modules[archive->source_count++] = module;
        room -= source->length;
    }
    return true;
}

/* The most telling entry decides: other kinds of file may hold a data.pkl too. */
static bool report_other_kind(const Reader *reader, Error *err)
{
    const char *advice = "is a zip file, but torch.jit.save did not write it; if it holds a model, unpack it first";
    for (zip_int64_t index = 0; index < zip_get_num_entries(reader->zip, 0); index++) {
        const char *name = entry_name(reader, index), *known = foreign_entry_advice(name);
        if (known) advice = known;
        if (known && !path_ends_with(name, "data.pkl")) break;
    }
    return error_set(err, "%s %s", reader->path, advice);
}

/* Only a TorchScript archive has its constants straight under the root. */
static bool find_root(Reader *reader, Error *err)
{
    for (zip_int64_t index = 0; index < zip_get_num_entries(reader->zip, 0); index++) {
        const char *name = entry_name(reader, index), *slash = strchr(name, '/');
        const char *rest = slash ? slash + 1 : name;
        if (strcmp(rest, CONSTANTS) != 0) continue;
        reader->root = arena_string(&reader->archive->arena, name, rest - name, err);
        return reader->root != NULL;
    }
    return report_other_kind(reader, err);
}

static bool read_contents(Reader *reader, Error *err)
{
    Archive *archive = reader->archive;
    if (!find_root(reader, err)) return false;
    bool ok = zip_check_unpacked_size(reader->zip, reader->unread, err) && read_version(reader, err) &&
              check_byte_order(reader, err) && read_code(reader, err) &&
              read_pickle(reader, CONSTANTS, "constants/", &archive->constants, err) &&
              read_pickle(reader, "data.pkl", "data/", &archive->data, err);
    if (!ok) error_prefix(err, "%s", reader->path);
    return ok;
}

static bool report_unopened(zip_error_t *problem, const Storage *file, const char *path, Error *err)
{
    if (zip_error_code_zip(problem) == ZIP_ER_MEMORY) return error_out_of_memory(err);
    if (zip_error_code_zip(problem) != ZIP_ER_NOZIP)
        return error_set(err, "%s is damaged (%s); download or save it again", path, zip_error_strerror(problem));
    return error_set(err,
                     "%s is truncated: it starts as a zip archive, but its end is missing after %zu bytes; "
                     "download or save it again",
                     path, file->size);
}

bool archive_read(Archive *archive, const Storage *file, const char *path, Error *err)
{
    *archive = (Archive){.file = storage_retain((Storage *)file)};
    zip_error_t problem;
    zip_error_init(&problem);
    zip_source_t *source = zip_source_buffer_create(file->data, file->size, 0, &problem);
    Reader reader = {.source = source, .path = path, .unread = file->size, .archive = archive};
    reader.zip = source ? zip_open_from_source(source, ZIP_RDONLY, &problem) : NULL;
    bool ok = reader.zip ? read_contents(&reader, err) : report_unopened(&problem, file, path, err);
    if (reader.zip) {
        zip_discard(reader.zip);
    } else {
        zip_source_free(source);
    }
    zip_error_fini(&problem);
    return ok;
}

void archive_free(Archive *archive)
{
    pickle_free(&archive->data);
    pickle_free(&archive->constants);
    arena_free(&archive->arena);
    storage_release(archive->file);
    *archive = (Archive){0};
}
