#include "io/tensor_file.h"

#include "io/foreign.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"
#include "io/shards.h"

bool tensor_file_matches(const Storage *file)
{
    return zip_matches(file->data, file->size) || safetensors_matches(file);
}

bool path_is_tensor_file(const char *path)
{
    return path_ends_with(path, ".safetensors") || path_ends_with(path, ".npz") || path_is_shard_index(path);
}

static bool parse_by_format(Storage *file, const char *path, List *dict, Error *err)
{
    if (zip_matches(file->data, file->size)) return npz_parse(file, path, dict, err);
    if (npy_matches(file->data, file->size)) return error_set(err, "an npy file holds one tensor, and no names");
    if (safetensors_matches(file)) return safetensors_parse(file, path, dict, err);
    if (file->size == 0) return error_set(err, "the file is empty");
    const char *name = foreign_format_name(file->data, file->size);
    return error_set(err, "this is neither a safetensors file nor an npz file%s%s", name ? ", but " : "",
                     name ? name : "");
}

static bool add_tensors(Storage *file, const char *path, const PathGuard *guard, List *dict, Error *err)
{
    if (path_is_shard_index(path)) return shards_load(file, path, guard, dict, err);
    if (parse_by_format(file, path, dict, err)) return true;
    error_prefix(err, "%s", path);
    return false;
}

bool tensor_file_parse(Storage *file, const char *path, const PathGuard *guard, Value *result, Error *err)
{
    if (!list_new(NULL, VALUE_DICT, 0, result, err)) return false;
    if (add_tensors(file, path, guard, result->list, err)) return true;
    value_release(*result);
    *result = value_none();
    return false;
}

bool tensor_file_read(const char *path, const PathGuard *guard, Value *result, Error *err)
{
    Storage *file = file_load(path, guard, err);
    bool ok = file && tensor_file_parse(file, path, guard, result, err);
    storage_release(file);
    return ok;
}
