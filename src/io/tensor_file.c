#include "io/tensor_file.h"

#include "base/memory.h"
#include "io/checkpoint.h"
#include "io/foreign.h"
#include "io/legacy_checkpoint.h"
#include "io/npy.h"
#include "io/npz.h"
#include "io/safetensors.h"
#include "io/shards.h"
#include "io/state_dict.h"

bool tensor_file_matches(const Storage *file)
{
    return zip_matches(file->data, file->size) || safetensors_matches(file) ||
           legacy_checkpoint_matches(file->data, file->size);
}

bool path_is_tensor_file(const char *path)
{
    return path_ends_with(path, ".safetensors") || path_ends_with(path, ".npz") || path_is_shard_index(path);
}

bool path_is_checkpoint(const char *path)
{
    static const char *const extensions[] = {".pt", ".pth", ".bin", ".ckpt"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (path_ends_with(path, extensions[i])) return true;
    }
    return false;
}

static bool refuse_format(const Storage *file, const char *wanted, Error *err)
{
    if (file->size == 0) return error_set(err, "the file is empty");
    if (tar_checkpoint_matches(file->data, file->size))
        return error_set(err,
                         "this checkpoint has the tar format of PyTorch 0.1; load it in Python, and save it again");
    const char *name = foreign_format_name(file->data, file->size);
    return error_set(err, "this is %s%s%s", wanted, name ? ", but " : "", name ? name : "");
}

static bool parse_by_format(Storage *file, const char *path, List *dict, Error *err)
{
    if (zip_matches(file->data, file->size)) return npz_parse(file, path, dict, err);
    if (npy_matches(file->data, file->size)) return error_set(err, "an npy file holds one tensor, and no names");
    if (safetensors_matches(file)) return safetensors_parse(file, path, dict, err);
    return refuse_format(file, "neither a safetensors file nor an npz file nor a checkpoint from torch.save", err);
}

static bool parse_array(const Storage *file, Value *result, Error *err)
{
    if (!npy_matches(file->data, file->size)) return refuse_format(file, "not a whole file from torch.save", err);
    Tensor *tensor = npy_parse(file->data, file->size, err);
    if (tensor) *result = value_tensor(tensor);
    return tensor != NULL;
}

static bool blame_file(const char *path, Error *err)
{
    error_prefix(err, "%s", path);
    return false;
}

/* `result` is the caller's to release, also after a failure. */
static bool parse_checkpoint(Storage *file, const char *path, TensorFileUse use, Value *result, Error *err)
{
    if (!checkpoint_parse(file, path, use == READ_ARGUMENTS, result, err)) return false;
    if (result->kind == VALUE_TENSOR) {
        return use == READ_TENSOR || use == READ_EITHER ||
               error_set(err, "%s holds one tensor and no names; give it to a Tensor, as NAME=%s", path, path);
    }
    if (use == READ_TENSOR)
        return error_set(err, "%s holds a dict, not one tensor; give it to a Dict[str, Tensor], or to --input", path);
    return use == READ_SHARD || state_dict_unwrap(result, err);
}

static bool parse(Storage *file, const char *path, const PathGuard *guard, TensorFileUse use, Value *result, Error *err)
{
    bool is_checkpoint;
    if (!checkpoint_recognize(file, &is_checkpoint, err)) return false;
    if (is_checkpoint) return parse_checkpoint(file, path, use, result, err);
    if (use == READ_TENSOR) return parse_array(file, result, err) || blame_file(path, err);
    if (!list_new(NULL, VALUE_DICT, 0, result, err)) return false;
    if (!path_is_shard_index(path)) return parse_by_format(file, path, result->list, err) || blame_file(path, err);
    return shards_load(file, path, guard, result->list, err) &&
           (!path_is_checkpoint_index(path) || state_dict_unwrap(result, err));
}

bool tensor_file_parse(Storage *file, const char *path, const PathGuard *guard, TensorFileUse use, Value *result,
                       Error *err)
{
    *result = value_none();
    if (parse(file, path, guard, use, result, err)) return true;
    value_release(*result);
    *result = value_none();
    return false;
}

bool tensor_file_read_as(const char *path, const PathGuard *guard, TensorFileUse use, Value *result, Error *err)
{
    Storage *file = file_load(path, guard, err);
    bool ok = file && tensor_file_parse(file, path, guard, use, result, err);
    storage_release(file);
    return ok;
}

bool tensor_file_read(const char *path, const PathGuard *guard, Value *result, Error *err)
{
    return tensor_file_read_as(path, guard, READ_WEIGHTS, result, err);
}
