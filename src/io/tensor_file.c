#include "io/tensor_file.h"

#include <string.h>

#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"

bool tensor_file_matches(const Storage *file)
{
    return zip_matches(file->data, file->size) || safetensors_matches(file);
}

static bool parse_by_format(Storage *file, List *dict, Error *err)
{
    static const char lfs[] = "version https://git-lfs";
    if (zip_matches(file->data, file->size)) return npz_parse(file, dict, err);
    if (npy_matches(file->data, file->size)) return error_set(err, "an npy file holds one tensor, and no names");
    if (safetensors_matches(file)) return safetensors_parse(file, dict, err);
    if (file->size >= strlen(lfs) && memcmp(file->data, lfs, strlen(lfs)) == 0)
        return error_set(err, "this is a Git LFS pointer; fetch the real file with `git lfs pull`");
    return error_set(err, file->size == 0 ? "the file is empty" : "this is neither a safetensors file nor an npz file");
}

bool tensor_file_parse(Storage *file, const char *path, Value *result, Error *err)
{
    if (!list_new(NULL, VALUE_DICT, 0, result, err)) return false;
    if (parse_by_format(file, result->list, err)) return true;
    error_prefix(err, "%s", path);
    value_release(*result);
    *result = value_none();
    return false;
}

bool tensor_file_read(const char *path, const PathGuard *guard, Value *result, Error *err)
{
    Storage *file = file_load(path, guard, err);
    bool ok = file && tensor_file_parse(file, path, result, err);
    storage_release(file);
    return ok;
}
