#include "runtime/tensor/storage.h"

#include <string.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "runtime/tensor/device_heap.h"
#include "runtime/tensor/storage_alias.h"
#include "runtime/tensor/uploads.h"

static Storage *header_new(Device device, size_t table_items, Error *err)
{
    Storage *storage = mem_alloc(1, sizeof *storage + table_items * sizeof(size_t), err);
    if (!storage) return NULL;
    *storage = (Storage){.refs = 1, .device = device, .starts = table_items ? (size_t *)(storage + 1) : NULL};
    return storage;
}

static Storage *header_over(Device device, void *data, size_t size, Error *err)
{
    Storage *storage = header_new(device, 0, err);
    if (!storage) return NULL;
    storage->data = data;
    storage->size = storage->allocated = size;
    return storage;
}

/* Gives up on a storage that could not be completed. */
static Storage *abandon(Storage *storage)
{
    storage_release(storage);
    return NULL;
}

Storage *storage_new_host(size_t size, Error *err)
{
    Storage *storage = header_new(DEVICE_CPU, 0, err);
    if (!storage) return NULL;
    storage->size = storage->allocated = size;
    storage->data = mem_alloc(size, 1, err);
    return storage->data ? storage : abandon(storage);
}

Storage *storage_from_mapping(void *data, size_t size, Error *err)
{
    Storage *storage = header_over(DEVICE_CPU, data, size, err);
    if (storage) storage->is_mapped = true;
    if (!storage) munmap(data, size);
    return storage;
}

Storage *storage_over(void *data, size_t size, Storage *origin, Error *err)
{
    Storage *storage = header_over(origin ? origin->device : DEVICE_CPU, data, size, err);
    if (storage) storage->origin = origin ? origin : storage;
    return storage;
}

Storage *storage_within(Storage *whole, size_t start, size_t size, Error *err)
{
    Storage *storage = header_over(whole->device, whole->data + start, size, err);
    if (storage) storage->whole = storage_retain(whole);
    return storage;
}

/* Gives the storage its `allocated` bytes. */
static bool device_allocate(Storage *storage, Error *err)
{
    Context *ctx = storage->context;
    Counters *counters = &ctx->counters;
    size_t bytes = storage->allocated;
    if (!usage_admit_tensor(ctx, bytes, storage->device, storage->is_common, err)) return false;
    Backend *backend = context_backend(ctx, storage->device);
    Meter *meter = meter_swap(NULL); /* Its exact size counts, not that of whichever block is at hand. */
    storage->data = backend->allocate(backend, bytes, err);
    meter_swap(meter);
    if (!storage->data) return false;
    counters->live_bytes += bytes;
    if (storage->is_common) counters->common_bytes += bytes;
    if (storage->device != DEVICE_CPU) counters->device_bytes += bytes;
    return true;
}

static void device_release(const Storage *storage)
{
    Counters *counters = &storage->context->counters;
    Backend *backend = context_backend(storage->context, storage->device);
    Meter *meter = meter_swap(NULL);
    backend->release(backend, storage->data, storage->allocated);
    meter_swap(meter);
    counters->live_bytes -= storage->allocated;
    if (storage->is_common) counters->common_bytes -= storage->allocated;
    if (storage->device != DEVICE_CPU) counters->device_bytes -= storage->allocated;
}

static void free_data(Storage *storage)
{
    if (storage->origin || !storage->data) return;
    if (storage->uploaded) {
        uploads_release(storage->context->options.uploads, storage->uploaded, storage->context->backend);
    } else if (storage->whole) {
        storage_release(storage->whole);
    } else if (storage->is_mapped) {
        munmap(storage->data, storage->allocated);
    } else if (storage->heap) {
        device_heap_release(storage->heap, storage->data, storage->allocated);
    } else if (storage->context) {
        device_release(storage);
    } else {
        mem_free(storage->data);
    }
}

static bool all_equal(const size_t *sizes, int count)
{
    for (int i = 1; i < count; i++) {
        if (sizes[i] != sizes[0]) return false;
    }
    return true;
}

static Storage *storage_make(Context *ctx, Device device, Cohort *cohort, size_t size, const size_t *sizes,
                             bool is_common, Error *err)
{
    int count = cohort ? cohort->count : 1;
    bool even = !sizes || all_equal(sizes, count);
    Storage *storage = header_new(device, even ? 0 : count + 1, err);
    if (!storage) return NULL;
    storage->cohort = cohort_retain(cohort);
    storage->owner = cohort ? NULL : context_owner(ctx);
    storage->context = ctx;
    bool overflow = false;
    if (even) {
        storage->size = sizes ? sizes[0] : size;
        overflow = __builtin_mul_overflow(storage->size, count, &storage->allocated);
    } else {
        storage->starts[0] = 0;
        for (int lane = 0; lane < count; lane++)
            overflow |= __builtin_add_overflow(storage->starts[lane], sizes[lane], &storage->starts[lane + 1]);
        storage->allocated = storage->starts[count];
    }
    if (overflow || storage->allocated > SIZE_MAX / 4) {
        error_out_of_memory(err);
        return abandon(storage);
    }
    storage->is_common = is_common;
    return device_allocate(storage, err) ? storage : abandon(storage);
}

Storage *storage_new(Context *ctx, Device device, Cohort *cohort, size_t size, const size_t *sizes, Error *err)
{
    return storage_make(ctx, device, cohort, size, sizes, false, err);
}

Storage *storage_new_common(Context *ctx, Device device, size_t size, Error *err)
{
    return storage_make(ctx, device, NULL, size, NULL, true, err);
}

Storage *storage_divide(Storage *whole, Cohort *cohort, const size_t *sizes, Error *err)
{
    bool even = all_equal(sizes, cohort->count);
    Storage *storage = header_new(whole->device, even ? 0 : cohort->count + 1, err);
    if (!storage) return NULL;
    storage->data = whole->data;
    storage->size = sizes[0];
    storage->allocated = whole->allocated;
    storage->whole = storage_retain(whole);
    storage->cohort = cohort_retain(cohort);
    for (int lane = 0; !even && lane <= cohort->count; lane++)
        storage->starts[lane] = lane == 0 ? 0 : storage->starts[lane - 1] + sizes[lane - 1];
    return storage;
}

Storage *storage_transfer(Context *ctx, const Storage *storage, Device device, Error *err)
{
    size_t table_items = storage->starts ? storage->cohort->count + 1 : 0;
    Storage *copy = header_new(device, table_items, err);
    if (!copy) return NULL;
    if (table_items) memcpy(copy->starts, storage->starts, table_items * sizeof(size_t));
    copy->cohort = cohort_retain(storage->cohort);
    copy->owner = storage->cohort ? NULL : context_owner(ctx);
    copy->size = storage->size;
    copy->allocated = storage->allocated;
    copy->context = ctx;
    if (!device_allocate(copy, err)) return abandon(copy);
    if (storage->mirror) {
        memcpy(copy->data, storage->mirror->data, copy->allocated);
        return copy;
    }
    Backend *backend = ctx->backend;
    ctx->counters.device_copies++;
    bool ok = device == DEVICE_CPU ? backend->download(backend, copy->data, storage->data, copy->allocated, err)
                                   : backend->upload(backend, copy->data, storage->data, copy->allocated, err);
    return ok ? copy : abandon(copy);
}

const size_t *storage_resident_starts(Context *ctx, Storage *storage, Error *err)
{
    if (!storage->resident_starts) {
        size_t bytes = storage->cohort->count * sizeof *storage->starts;
        Storage on_host = {.data = (char *)storage->starts, .size = bytes, .allocated = bytes, .device = DEVICE_CPU};
        storage->resident_starts = storage_transfer(ctx, &on_host, storage->device, err);
    }
    return storage->resident_starts ? (const size_t *)storage->resident_starts->data : NULL;
}

static Storage *borrow_upload(Context *ctx, Storage *origin, Error *err)
{
    Storage *storage = header_over(ctx->backend->device, NULL, origin->size, err);
    if (!storage) return NULL;
    storage->context = ctx;
    storage->uploaded = origin;
    storage->data = uploads_acquire(ctx->options.uploads, origin, err);
    return storage->data ? storage : abandon(storage);
}

/* Consumes the stand-in on the host, which becomes its mirror. */
static Storage *borrow_on_device(Context *ctx, Storage *origin, Storage *on_host, Error *err)
{
    Storage *storage = ctx->options.uploads ? borrow_upload(ctx, origin, err)
                                            : storage_transfer(ctx, origin, ctx->backend->device, err);
    if (!storage) return abandon(on_host);
    storage->mirror = on_host;
    return storage;
}

Storage *storage_borrow(Context *ctx, Device device, Storage *origin, Error *err)
{
    Storage *storage = storage_over(origin->data, origin->size, origin->origin ? origin->origin : origin, err);
    if (storage && device != origin->device) storage = borrow_on_device(ctx, origin, storage, err);
    if (!storage) return NULL;
    cohort_release(storage->owner);
    storage->owner = cohort_retain(ctx->frozen);
    return storage;
}

bool storage_trade(Context *ctx, Storage *storage, Storage *fresh, Error *err)
{
    ctx->epoch++;
    Storage old = *storage;
    *storage = *fresh;
    storage->refs = old.refs;
    storage->addresses = old.addresses;
    storage->aliases = old.aliases;
    storage->is_weight = old.is_weight;
    *fresh = old;
    fresh->refs = 1;
    fresh->addresses = NULL;
    fresh->aliases = NULL;
    return aliases_follow(storage, err);
}

static bool promote_resized(Context *ctx, Storage *storage, Cohort *writers, Error *err)
{
    size_t *sizes = arena_raw(&ctx->scratch, writers->count, sizeof *sizes, err);
    for (int lane = 0; sizes && lane < writers->count; lane++)
        sizes[lane] = storage->size;
    return sizes && storage_resize(ctx, storage, writers, sizes, err);
}

bool storage_promote(Context *ctx, Storage *storage, Error *err)
{
    Cohort *writers = context_writers(ctx, storage->owner);
    if (storage->resized) return promote_resized(ctx, storage, writers, err);
    Storage *pooled = storage_new(ctx, storage->device, writers, storage->size, NULL, err);
    if (!pooled) return false;
    int64_t shape[] = {(int64_t)storage->size, 1};
    Operand operands[] = {
        {.dtype = DTYPE_UINT8, .rank = 1, .data = pooled->data, .step = shape[0], .shape = shape},
        {.dtype = DTYPE_UINT8, .rank = 1, .data = storage->data, .shape = shape},
    };
    Launch launch = {.count = writers->count, .operand_count = 2, .operands = operands};
    Backend *backend = context_backend(ctx, storage->device);
    ctx->counters.kernel_calls++;
    bool ok = backend->copy(backend, &launch, err) && storage_trade(ctx, storage, pooled, err);
    storage_release(pooled);
    return ok;
}

void storage_page_out(const Storage *storage)
{
    while (storage->whole || (storage->origin && storage->origin != storage))
        storage = storage->whole ? storage->whole : storage->origin;
    if (storage->is_spilled) madvise(storage->data, storage->allocated, MADV_DONTNEED);
}

void storage_forget_mirror(Storage *storage)
{
    for (; storage; storage = storage->alias ? storage->alias->base : storage->whole) {
        storage_release(storage->mirror);
        storage->mirror = NULL;
    }
}

void storage_release(Storage *storage)
{
    if (!storage || --storage->refs > 0) return;
    for (Derived *derived = storage->derived, *next; derived; derived = next) {
        next = derived->next;
        derived->destroy(derived);
    }
    free_data(storage);
    storage_release(storage->mirror);
    storage_release(storage->resident_starts);
    if (storage->alias) alias_end(storage->alias);
    if (storage->addresses) value_release((Value){.kind = VALUE_LANES, .lanes = storage->addresses});
    if (storage->sizes) mem_free(storage->sizes);
    cohort_release(storage->cohort);
    cohort_release(storage->owner);
    mem_free(storage);
}
