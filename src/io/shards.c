#include "io/shards.h"

#include <string.h>

#include "io/json.h"
#include "io/tensor_file.h"

typedef struct {
    const char *path; /* The index's. */
    const PathGuard *guard;
    Value shards; /* From the name of each file read so far to its tensors. */
} Loader;

/* A variant's name goes before the extension: model.safetensors.index.fp16.json. */
static bool is_index(const char *path, const char *marker)
{
    const char *slash = strrchr(path, '/');
    return strcasestr(slash ? slash : path, marker) && path_ends_with(path, ".json");
}

bool path_is_checkpoint_index(const char *path)
{
    return is_index(path, ".bin.index.");
}

bool path_is_shard_index(const char *path)
{
    return is_index(path, ".safetensors.index.") || path_is_checkpoint_index(path);
}

/* An index comes with a downloaded model, so it may not send the reader elsewhere. */
static bool stays_in_folder(const String *name)
{
    const char *path = name->bytes;
    return strlen(path) == name->length && path[0] != '/' && strncmp(path, "../", 3) != 0 && !strstr(path, "/../");
}

static bool read_shard(const Loader *loader, const String *name, Value *tensors, Error *err)
{
    if (!stays_in_folder(name)) return error_set(err, "the shard '%s' is outside the folder of the index", name->bytes);
    if (path_is_shard_index(name->bytes)) return error_set(err, "the shard '%s' is itself an index", name->bytes);
    Text path = {0};
    path_beside(loader->path, name->bytes, &path);
    bool ok = (!path.failed || error_out_of_memory(err)) &&
              (!path_is_special(path.data) || error_set(err, "the shard %s is not a plain file", path.data)) &&
              tensor_file_read_as(path.data, loader->guard, READ_SHARD, tensors, err);
    text_free(&path);
    return ok;
}

static const List *find_shard(const Loader *loader, Value name, Error *err)
{
    const Value *known = dict_find(loader->shards.list, name);
    if (known) return known->list;
    Value tensors;
    if (!read_shard(loader, name.string, &tensors, err)) return NULL;
    const List *kept = dict_set(loader->shards.list, name, tensors, err) ? tensors.list : NULL;
    value_release(tensors);
    return kept;
}

static bool add_tensor(const Loader *loader, const char *name, const json_t *place, List *dict, Error *err)
{
    if (!json_text(place)) return error_set(err, "tensor '%s': expected the name of a shard", name);
    Value key = value_none(), file = value_none();
    bool named = string_new(name, strlen(name), &key, err) &&
                 string_new(json_text(place), json_string_length(place), &file, err);
    const List *shard = named ? find_shard(loader, file, err) : NULL;
    const Value *tensor = shard ? dict_find(shard, key) : NULL;
    if (shard && !tensor) error_set(err, "the shard %s has no tensor '%s'", json_text(place), name);
    bool ok = tensor && dict_set(dict, key, *tensor, err);
    value_release(file);
    value_release(key);
    return ok;
}

static bool add_tensors(Loader *loader, json_t *map, List *dict, Error *err)
{
    if (!json_is_object(map)) return error_set(err, "an index of shards needs an object under \"weight_map\"");
    if (!list_new(NULL, VALUE_DICT, 0, &loader->shards, err)) return false;
    const char *name;
    json_t *place;
    json_object_foreach(map, name, place)
    {
        if (!add_tensor(loader, name, place, dict, err)) return false;
    }
    return true;
}

bool shards_load(const Storage *index, const char *path, const PathGuard *guard, List *dict, Error *err)
{
    json_t *json = json_parse_file(index->data, index->size, path, err);
    if (!json) return false;
    Loader loader = {path, guard, value_none()};
    bool ok = add_tensors(&loader, json_object_get(json, "weight_map"), dict, err);
    if (!ok) error_prefix(err, "%s", path);
    value_release(loader.shards);
    json_decref(json);
    return ok;
}
