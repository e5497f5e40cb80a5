#include "runtime/tensor/storage_alias.h"

#include "base/memory.h"

/* Gives each row whose source has a slice of the base that same slice. */
static bool share_slices(const StorageAlias *alias, Error *err)
{
    Storage *storage = alias->storage;
    const Storage *base = alias->base;
    const Cohort *all = alias->rows->cohort;
    int *rows = mem_alloc(all->count, sizeof *rows, err);
    size_t *tables = rows ? mem_alloc(2 * (size_t)all->count + 1, sizeof *tables, err) : NULL;
    int count = 0, last_source = ALL_EXAMPLES;
    bool has_slice = false, one_source = true;
    for (int lane = 0; tables && lane < all->count; lane++) {
        int source = alias->rows->sources[lane];
        if (source != last_source) {
            has_slice = cohort_has(base->cohort, source);
            one_source &= !has_slice || count == 0;
            last_source = source;
        }
        if (!has_slice) continue;
        rows[count] = all->examples[lane];
        tables[count] = storage_size(base, source);
        tables[all->count + count++] = storage_data(base, source) - base->data;
    }
    if (tables && one_source && count > 0) {
        storage->data += tables[all->count];
        storage->size = storage->allocated = tables[0];
    } else if (tables && count > 0) {
        storage->cohort = count == all->count ? cohort_retain(alias->rows->cohort) : cohort_new(rows, count, err);
    }
    bool ok = tables && (one_source || storage->cohort);
    if (storage->cohort) {
        storage->sizes = tables;
        storage->starts = tables + all->count;
    } else {
        mem_free(tables);
    }
    mem_free(rows);
    return ok;
}

static bool follow_base(const StorageAlias *alias, Error *err)
{
    Storage *storage = alias->storage, *base = alias->base;
    cohort_release(storage->cohort);
    cohort_release(storage->owner);
    mem_free(storage->sizes);
    storage->cohort = NULL;
    storage->sizes = storage->starts = NULL;
    storage->data = base->data;
    storage->size = base->size;
    storage->allocated = base->allocated;
    storage->resized = base->resized;
    storage->origin = base->origin ? base->origin : base;
    storage->owner = cohort_retain(base->owner && base->owner->expired ? base->owner : alias->rows->cohort);
    return (!base->cohort || share_slices(alias, err)) && aliases_follow(storage, err);
}

bool aliases_follow(Storage *base, Error *err)
{
    for (const StorageAlias *alias = base->aliases; alias; alias = alias->next) {
        if (!follow_base(alias, err)) return false;
    }
    return true;
}

Storage *storage_alias(Storage *base, Rows *rows, bool writable, Error *err)
{
    /* Views of one storage must still be seen to overlap. */
    for (const StorageAlias *alias = base->aliases; alias && alias->rows == rows; alias = alias->next) {
        if (alias->writable == writable) return storage_retain(alias->storage);
    }
    Storage *storage = mem_alloc(1, sizeof *storage + sizeof(StorageAlias), err);
    if (!storage) return NULL;
    StorageAlias *alias = (StorageAlias *)(storage + 1);
    *storage = (Storage){.refs = 1, .device = base->device, .alias = alias};
    *alias = (StorageAlias){storage, storage_retain(base), rows_retain(rows), writable, base->aliases, &base->aliases};
    if (alias->next) alias->next->link = &alias->next;
    base->aliases = alias;
    if (follow_base(alias, err)) return storage;
    storage_release(storage);
    return NULL;
}

void alias_end(StorageAlias *alias)
{
    *alias->link = alias->next;
    if (alias->next) alias->next->link = alias->link;
    rows_release(alias->rows);
    storage_release(alias->base);
}

bool alias_make_writable(Context *ctx, const StorageAlias *alias, Error *err)
{
    if (!alias->writable)
        return error_set(err, "vmap: all rows share this tensor, so none can write to it; clone() it first");
    Storage *base = alias->base;
    if (base->alias) return alias_make_writable(ctx, base->alias, err);
    return base->cohort || context_may_write(ctx, base->owner, false) || storage_promote(ctx, base, err);
}
