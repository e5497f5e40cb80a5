/* shards.h: weights that are split over several files, which a JSON index lists under "weight_map". */
#pragma once

#include "io/file.h"
#include "runtime/value/value.h"

bool path_is_shard_index(const char *path);
bool path_is_checkpoint_index(const char *path); /* One whose shards torch.save wrote. */
/* Adds to `dict` the tensors that the index lists, in its order. The shards are beside `path`. */
bool shards_load(const Storage *index, const char *path, const PathGuard *guard, List *dict, Error *err);
