/* storage_alias.h: a storage as rows see it (see rows.h). It has no memory of its own, and follows its base when that
 * moves. If all its rows see one buffer it is one buffer too, so shared weights stay shared. */
#pragma once

#include "runtime/rows.h"

typedef struct StorageAlias {
    Storage *storage, *base;
    Rows *rows;
    bool writable;
    struct StorageAlias *next, **link; /* Among the base's. */
} StorageAlias;

/* A new reference. */
Storage *storage_alias(Storage *base, Rows *rows, bool writable, Error *err);
/* Points the storage's aliases at its present memory. */
bool aliases_follow(Storage *base, Error *err);
void alias_end(StorageAlias *alias);
/* Prepares for the active rows to write it, each in its own way. */
bool alias_make_writable(Context *ctx, const StorageAlias *alias, Error *err);

/* The storage that is no alias behind this one, and the example as which it is seen. */
static inline Storage *storage_base(Storage *storage, int *example)
{
    for (; storage->alias; storage = storage->alias->base)
        *example = rows_parent(storage->alias->rows, *example);
    return storage;
}
