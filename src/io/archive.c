#include "io/archive.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/foreign.h"
#include "io/lines.h"
#include "io/torch_zip.h"

enum { MAX_VERSION_BYTES = 64 };

static const char CONSTANTS[] = "constants.pkl";

typedef struct {
    TorchZip zip;
    const char *path;
    const char *folder; /* Of the storages of the pickle being read. */
    Archive *archive;
} Reader;

static const char *read_text(Reader *reader, zip_int64_t index, size_t limit, size_t *length, Error *err)
{
    Storage *bytes = torch_zip_read(&reader->zip, index, limit, err);
    if (!bytes) return NULL;
    *length = bytes->size;
    const char *text = arena_string(&reader->archive->arena, bytes->data, bytes->size, err);
    storage_release(bytes);
    return text;
}

static Storage *read_storage(void *data, const char *key, size_t size, Error *err)
{
    Reader *reader = data;
    return torch_zip_read_storage(&reader->zip, reader->folder, key, size, err);
}

static bool read_pickle(Reader *reader, const char *name, const char *folder, Pickle *pickle, Error *err)
{
    Storage *bytes = torch_zip_read_named(&reader->zip, "", name, MAX_PICKLE_BYTES, err);
    if (!bytes) return false;
    reader->folder = folder;
    bool ok = pickle_read(pickle, bytes->data, bytes->size, (StorageReader){read_storage, reader}, err);
    storage_release(bytes);
    if (!ok) error_prefix(err, "%s", name);
    return ok;
}

static bool read_version(Reader *reader, Error *err)
{
    zip_int64_t index = torch_zip_find(&reader->zip, ".data/", "version");
    if (index < 0) index = torch_zip_find(&reader->zip, "", "version");
    if (index < 0) return error_set(err, "the archive lacks its entry version");
    size_t length;
    const char *text = read_text(reader, index, MAX_VERSION_BYTES, &length, err);
    if (!text) return false;
    long version = strtol(text, NULL, 10);
    if (version < 1 || version > NEWEST_ARCHIVE_VERSION)
        return error_set(err, "its version is %ld, but tsi reads 1 to %d", version, NEWEST_ARCHIVE_VERSION);
    reader->archive->version = (int)version;
    return true;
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
    zip_int64_t count = zip_get_num_entries(reader->zip.zip, 0);
    archive->sources = arena_alloc(&archive->arena, count, sizeof *archive->sources, err);
    archive->modules = arena_alloc(&archive->arena, count, sizeof *archive->modules, err);
    if (!archive->sources || !archive->modules) return false;
    size_t root_length = reader->zip.root_length, room = MAX_ARCHIVE_CODE_BYTES;
    for (zip_int64_t index = 0; index < count; index++) {
        const char *name = torch_zip_name(&reader->zip, index);
        if (strncmp(name, reader->zip.root, root_length) != 0) continue;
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
    for (zip_int64_t index = 0; index < zip_get_num_entries(reader->zip.zip, 0); index++) {
        const char *name = torch_zip_name(&reader->zip, index), *known = foreign_entry_advice(name);
        if (known) advice = known;
        if (known && !path_ends_with(name, "data.pkl")) break;
    }
    return error_set(err, "%s %s", reader->path, advice);
}

static bool read_contents(Reader *reader, Error *err)
{
    Archive *archive = reader->archive;
    /* Only a TorchScript archive has its constants straight under the root. */
    if (!torch_zip_enter(&reader->zip, CONSTANTS)) return report_other_kind(reader, err);
    archive->is_trace = torch_zip_find(&reader->zip, "", "traced_inputs.pkl") >= 0;
    bool ok = torch_zip_check(&reader->zip, err) && read_version(reader, err) && read_code(reader, err) &&
              read_pickle(reader, CONSTANTS, "constants/", &archive->constants, err) &&
              read_pickle(reader, "data.pkl", "data/", &archive->data, err);
    if (!ok) error_prefix(err, "%s", reader->path);
    return ok;
}

bool archive_read(Archive *archive, const Storage *file, const char *path, Error *err)
{
    *archive = (Archive){.file = storage_retain((Storage *)file)};
    Reader reader = {.path = path, .archive = archive};
    bool ok = torch_zip_open(&reader.zip, archive->file, path, err) && read_contents(&reader, err);
    torch_zip_close(&reader.zip);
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
