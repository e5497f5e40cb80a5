#include "io/torch_zip.h"

#include <string.h>
#include <zlib.h>

#include "io/npz.h"

enum { MAX_DEFLATE_RATIO = 1032, MAX_BYTE_ORDER_BYTES = 64, WIDEST_ELEMENT = 8 };
enum { NO_CHECKSUM = 0 }; /* As saved after torch.serialization.set_crc32_options(False). */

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

bool torch_zip_open(TorchZip *zip, Storage *file, const char *path, Error *err)
{
    *zip = (TorchZip){.file = file, .root = "", .unread = file->size};
    zip_error_t problem;
    zip->zip = zip_open_loaded(file, &zip->source, &problem);
    bool ok = zip->zip || report_unopened(&problem, file, path, err);
    zip_error_fini(&problem);
    return ok;
}

void torch_zip_close(TorchZip *zip)
{
    if (zip->zip) zip_discard(zip->zip);
    *zip = (TorchZip){0};
}

const char *torch_zip_name(const TorchZip *zip, zip_int64_t index)
{
    const char *name = zip_get_name(zip->zip, index, ZIP_FL_ENC_RAW);
    return name ? name : "";
}

zip_int64_t torch_zip_find(const TorchZip *zip, const char *folder, const char *name)
{
    Text full = {0};
    text_printf(&full, "%.*s%s%s", (int)zip->root_length, zip->root, folder, name);
    zip_int64_t index = zip_name_locate(zip->zip, text_string(&full), 0);
    text_free(&full);
    return index;
}

static bool measure_entry(TorchZip *zip, zip_int64_t index, size_t limit, size_t *size, Error *err)
{
    zip_stat_t entry;
    if (zip_stat_index(zip->zip, index, 0, &entry) != 0) return error_set(err, "%s", zip_strerror(zip->zip));
    uint64_t ratio = entry.comp_method == ZIP_CM_STORE ? 1 : MAX_DEFLATE_RATIO;
    if (entry.comp_size > zip->unread || entry.size / ratio > entry.comp_size)
        return error_set(err, "the file is damaged: this entry is larger than the file can hold");
    if (entry.size > limit)
        return error_set(err, "its %llu bytes are over the limit of %zu", (unsigned long long)entry.size, limit);
    zip->unread -= entry.comp_size;
    *size = entry.size;
    return true;
}

static bool fill_from_entry(const TorchZip *zip, zip_int64_t index, char *bytes, size_t size, Error *err)
{
    zip_file_t *stream = zip_fopen_index(zip->zip, index, 0);
    if (!stream) return error_set(err, "it cannot be unpacked (%s)", zip_strerror(zip->zip));
    char beyond; /* Only a read at the end checks the CRC. */
    bool ok = zip_fread(stream, bytes, size) == (zip_int64_t)size && zip_fread(stream, &beyond, 1) == 0;
    zip_fclose(stream);
    return ok || error_set(err, "the file is damaged: this entry fails its checksum; download or save it again");
}

/* A name from a damaged file may be any bytes. */
static void blame_entry(const TorchZip *zip, zip_int64_t index, Error *err)
{
    const char *name = torch_zip_name(zip, index) + zip->root_length;
    error_prefix(err, "%.*s", (int)utf8_valid_length(name, strlen(name)), name);
}

/* Whether the entry lies in the file as it is, aligned, and where. libzip tells that only by where a read leaves it. */
static bool find_in_place(const TorchZip *zip, zip_int64_t index, size_t size, size_t *start)
{
    zip_stat_t entry;
    if (zip_stat_index(zip->zip, index, 0, &entry) != 0 || entry.comp_method != ZIP_CM_STORE) return false;
    zip_file_t *stream = zip_fopen_index(zip->zip, index, 0);
    if (!stream) return false;
    char first;
    zip_int64_t position = zip_fread(stream, &first, 1) == 1 ? zip_source_tell(zip->source) - 1 : -1;
    zip_fclose(stream);
    const Storage *file = zip->file;
    *start = (size_t)position;
    return position >= 0 && *start <= file->size && size <= file->size - *start && *start % WIDEST_ELEMENT == 0 &&
           (entry.crc == NO_CHECKSUM || crc32_z(0, (const Bytef *)file->data + *start, size) == entry.crc);
}

/* PyTorch stores weights aligned and uncompressed, so they need no second copy. */
static Storage *entry_bytes(const TorchZip *zip, zip_int64_t index, size_t size, Error *err)
{
    size_t start;
    if (find_in_place(zip, index, size, &start)) return storage_within(zip->file, start, size, err);
    Storage *storage = storage_new_host(size, err);
    if (storage && fill_from_entry(zip, index, storage->data, size, err)) return storage;
    storage_release(storage);
    return NULL;
}

Storage *torch_zip_read(TorchZip *zip, zip_int64_t index, size_t limit, Error *err)
{
    size_t size;
    Storage *storage = measure_entry(zip, index, limit, &size, err) ? entry_bytes(zip, index, size, err) : NULL;
    if (!storage) blame_entry(zip, index, err);
    return storage;
}

Storage *torch_zip_read_named(TorchZip *zip, const char *folder, const char *name, size_t limit, Error *err)
{
    zip_int64_t index = torch_zip_find(zip, folder, name);
    if (index >= 0) return torch_zip_read(zip, index, limit, err);
    error_set(err, "the file lacks its entry %s%s", folder, name);
    return NULL;
}

Storage *torch_zip_read_storage(TorchZip *zip, const char *folder, const char *key, size_t size, Error *err)
{
    if (size == 0 && torch_zip_find(zip, folder, key) < 0) return storage_new_host(0, err);
    Storage *storage = torch_zip_read_named(zip, folder, key, SIZE_MAX, err);
    if (!storage || storage->size >= size) return storage;
    error_set(err, "%s%s has %zu bytes, but should have %zu", folder, key, storage->size, size);
    storage_release(storage);
    return NULL;
}

bool torch_zip_enter(TorchZip *zip, const char *name)
{
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip->zip, 0); index++) {
        const char *full = torch_zip_name(zip, index), *slash = strchr(full, '/');
        const char *rest = slash ? slash + 1 : full;
        if (strcmp(rest, name) != 0) continue;
        zip->root = full;
        zip->root_length = rest - full;
        return true;
    }
    return false;
}

bool torch_zip_check(TorchZip *zip, Error *err)
{
    static const char LITTLE[] = "little";
    if (!zip_check_unpacked_size(zip->zip, zip->file->size, err)) return false;
    zip_int64_t index = torch_zip_find(zip, "", "byteorder");
    if (index < 0) return true;
    Storage *order = torch_zip_read(zip, index, MAX_BYTE_ORDER_BYTES, err);
    if (!order) return false;
    bool is_little = order->size == strlen(LITTLE) && memcmp(order->data, LITTLE, order->size) == 0;
    storage_release(order);
    return is_little || error_set(err, "its numbers are not little-endian");
}
