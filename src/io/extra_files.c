#include "io/extra_files.h"

#include <string.h>

#include "io/torch_zip.h"

static const char FOLDER[] = "/extra/";
static const char OLD_FOLDER[] = "extra_files/"; /* In an export of PyTorch 2.7. */

/* The name of the entry within the folder, or NULL if it lies elsewhere. */
static const char *extra_name(const TorchZip *zip, zip_int64_t index)
{
    const char *slash = strchr(torch_zip_name(zip, index), '/');
    bool is_old = strncmp(torch_zip_name(zip, index), OLD_FOLDER, strlen(OLD_FOLDER)) == 0;
    if (!slash || (!is_old && strncmp(slash, FOLDER, strlen(FOLDER)) != 0)) return NULL;
    const char *name = slash + (is_old ? 1 : strlen(FOLDER));
    size_t length = strlen(name);
    return length > 0 && name[length - 1] != '/' && utf8_valid_length(name, length) == length ? name : NULL;
}

bool extra_file_names(Storage *file, const char *path, Text *names, Error *err)
{
    if (!file) return true;
    TorchZip zip;
    bool ok = torch_zip_open(&zip, file, path, err);
    for (zip_int64_t index = 0; ok && index < zip_get_num_entries(zip.zip, 0); index++) {
        const char *name = extra_name(&zip, index);
        if (name) text_append(names, name, strlen(name) + 1);
    }
    torch_zip_close(&zip);
    return ok && (!names->failed || error_out_of_memory(err));
}

static bool report_missing(const char *path, const char *name, Error *err)
{
    return error_set(err, "%s has no extra file '%s'", path, name);
}

static bool read_named(TorchZip *zip, const char *path, const char *name, Text *contents, Error *err)
{
    for (zip_int64_t index = 0; index < zip_get_num_entries(zip->zip, 0); index++) {
        const char *found = extra_name(zip, index);
        if (!found || strcmp(found, name) != 0) continue;
        Storage *bytes = torch_zip_read(zip, index, SIZE_MAX, err);
        if (!bytes) {
            error_prefix(err, "%s", path);
            return false;
        }
        text_append(contents, bytes->data, bytes->size);
        storage_release(bytes);
        return !contents->failed || error_out_of_memory(err);
    }
    return report_missing(path, name, err);
}

bool extra_file_read(Storage *file, const char *path, const char *name, Text *contents, Error *err)
{
    if (!file) return report_missing(path, name, err);
    TorchZip zip;
    bool ok = torch_zip_open(&zip, file, path, err) && read_named(&zip, path, name, contents, err);
    torch_zip_close(&zip);
    return ok;
}
