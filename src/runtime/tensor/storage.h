/* storage.h: reference-counted memory on one device.
 * A storage is either one buffer that all examples see, or a pooled block with a slice for each example of a cohort.
 * The first kind turns into the second, under all its views at once, when examples first write it differently. */
#pragma once

#include "runtime/backend/backend.h"
#include "runtime/tensor/cohort.h"

typedef struct Context Context;

typedef struct Storage {
    uint32_t refs;
    Device device;
    char *data;
    Cohort *cohort; /* Whose slices these are; NULL for one buffer. */
    size_t size;    /* Bytes in the buffer, or in each slice, */
    size_t *starts; /* or, if this is not NULL, where each slice starts and the last one ends. */
    size_t *sizes;  /* By lane, if the slices do not lie back to back. It and `starts` are then one allocation. */
    Cohort *owner;  /* Of one buffer: who can see it. See context_owner. */

    Context *context;        /* Whose back end allocated `data`; NULL for plain host memory. */
    struct DeviceHeap *heap; /* Not NULL if `data` is from there instead. */
    size_t allocated;
    bool is_common;                 /* It counts among Counters.common_bytes. */
    struct Storage *origin;         /* Not NULL if `data` is borrowed from it. It outlives this storage. */
    const struct Storage *uploaded; /* Not NULL if `data` is the copy of it that RunOptions.uploads has. */
    struct Storage *whole;          /* Not NULL if `data` lies inside that storage, which this one keeps alive. */
    bool is_mapped;                 /* `data` is unmapped, not freed. */
    bool is_spilled; /* That mapping is of a temporary file, so its pages can be let go and read again. */
    bool is_weight;  /* To be quantised: it came in a dict argument or a module slot. Writes keep this. */
    Derived *derived;
    int64_t grown; /* Of a buffer with room to grow: how far along `grown_dim` it is filled. See grow.c. */
    int grown_dim;
    struct Storage *mirror;               /* Of one on an accelerator: the same bytes on the host, or NULL. */
    struct Storage *resident_starts;      /* Likewise: `starts` on the accelerator, or NULL. */
    bool resized;                         /* So a view may reach past its end. */
    struct Lanes *addresses;              /* What data_ptr() has told each example; 0 if nothing yet. */
    struct StorageAlias *alias, *aliases; /* If it is one; those made of it. See storage_alias.h. */
} Storage;

/* Plain host memory, for values that cross into or out of a batch. */
Storage *storage_new_host(size_t size, Error *err);
/* Takes over `size` bytes from mmap, even if it fails. */
Storage *storage_from_mapping(void *data, size_t size, Error *err);
/* Memory that is someone else's. Packed copies are kept on `origin`, which is not counted, or if NULL on itself.
 * It is on the device of `origin`, or else the host. */
Storage *storage_over(void *data, size_t size, Storage *origin, Error *err);
/* Bytes [start, start + size) of a storage, as a storage of its own. */
Storage *storage_within(Storage *whole, size_t start, size_t size, Error *err);

/* The same bytes as a slice for each lane, of `sizes[lane]` bytes. */
Storage *storage_divide(Storage *whole, Cohort *cohort, const size_t *sizes, Error *err);

/* One buffer if `cohort` is NULL; else a slice per lane, of `sizes[lane]` bytes, or of `size` if that is NULL. */
Storage *storage_new(Context *ctx, Device device, Cohort *cohort, size_t size, const size_t *sizes, Error *err);
/* One buffer that several examples share, however many they are. */
Storage *storage_new_common(Context *ctx, Device device, size_t size, Error *err);
/* A read-only stand-in for a storage that other threads use too; for a host one on another device, a copy. */
Storage *storage_borrow(Context *ctx, Device device, Storage *origin, Error *err);
/* The same bytes and slices on another device, in one transfer. */
Storage *storage_transfer(Context *ctx, const Storage *storage, Device device, Error *err);
/* A copy of `starts` on the storage's accelerator, which is uploaded once. The slices must lie back to back. */
const size_t *storage_resident_starts(Context *ctx, Storage *storage, Error *err);
/* Gives each example that can see the buffer its own copy. */
bool storage_promote(Context *ctx, Storage *storage, Error *err);
/* Gives it a slice of `sizes[lane]` bytes for each of `cohort`, who are all that can see it; with NULL, it stays one
 * buffer. Bytes are kept as far as they fit, and new ones are 0. */
bool storage_resize(Context *ctx, Storage *storage, Cohort *cohort, const size_t *sizes, Error *err);
/* Views and aliases keep pointing at `storage`, so it moves by trading memory with a fresh one. */
bool storage_trade(Context *ctx, Storage *storage, Storage *fresh, Error *err);
/* If its elements lie in a spilled file, takes all of that out of the process's memory until it is read again. */
void storage_page_out(const Storage *storage);
void storage_forget_mirror(Storage *storage); /* Before it is written. */
void storage_release(Storage *storage);       /* Accepts NULL. */

static inline Storage *storage_retain(Storage *storage)
{
    storage->refs++;
    return storage;
}

/* Whether one tensor alone refers to it, and it is still as storage_new made it. */
static inline bool storage_is_private(const Storage *storage)
{
    bool is_linked =
        storage->origin || storage->uploaded || storage->whole || storage->alias || storage->aliases || storage->mirror;
    bool is_known = storage->derived || storage->addresses || storage->grown || storage->resized || storage->sizes;
    return storage->refs == 1 && storage->context && !is_linked && !is_known && !storage->is_weight;
}

static inline char *storage_data(const Storage *storage, int example)
{
    if (!storage->cohort) return storage->data;
    size_t lane = cohort_lane(storage->cohort, example);
    return storage->data + (storage->starts ? storage->starts[lane] : lane * storage->size);
}

/* Where the host can read what is at this address within the storage; NULL if only a download would tell. */
static inline const char *storage_on_host(const Storage *storage, const char *address)
{
    if (storage->device == DEVICE_CPU) return address;
    return storage->mirror ? storage->mirror->data + (address - storage->data) : NULL;
}

static inline size_t storage_size(const Storage *storage, int example)
{
    if (!storage->starts) return storage->size;
    int lane = cohort_lane(storage->cohort, example);
    return storage->sizes ? storage->sizes[lane] : storage->starts[lane + 1] - storage->starts[lane];
}
