/* Storage that changes size. Its views keep pointing at the one Storage, which gets new memory. Examples that share
 * a block get a new block, so that what some of them free is really returned. */
#include "base/memory.h"
#include "runtime/context.h"

/* Any size may be asked for, and the next slice must still suit every dtype. */
enum { SLICE_ALIGNMENT = 16 };

static Storage *aligned_slices(Context *ctx, Device device, Cohort *cohort, const size_t *sizes, Error *err)
{
    int count = cohort ? cohort->count : 1;
    size_t *tables = mem_alloc(2 * (size_t)count + 1, sizeof *tables, err), *starts = tables + count;
    if (!tables) return NULL;
    starts[0] = 0;
    for (int lane = 0; lane < count; lane++) {
        size_t padded = (sizes[lane] + SLICE_ALIGNMENT - 1) / SLICE_ALIGNMENT * SLICE_ALIGNMENT;
        tables[lane] = sizes[lane];
        if (__builtin_add_overflow(starts[lane], padded, &starts[lane + 1])) starts[lane + 1] = SIZE_MAX;
    }
    Storage *storage = storage_new(ctx, device, NULL, starts[count], NULL, err);
    if (!storage || !cohort) {
        mem_free(tables);
        if (storage) storage->size = sizes[0];
        return storage;
    }
    cohort_release(storage->owner);
    storage->owner = NULL;
    storage->cohort = cohort_retain(cohort);
    storage->sizes = tables;
    storage->starts = starts;
    return storage;
}

/* New bytes must not show what another example left there. */
static bool clear(Context *ctx, const Storage *storage, Error *err)
{
    int64_t shape[] = {(int64_t)(storage->allocated / sizeof(int64_t)), 1};
    Operand operand = {.dtype = DTYPE_INT64, .rank = 1, .data = storage->data, .shape = shape};
    PointwiseProgram zero = {.count = 1, .steps = {{.op = POINTWISE_CONSTANT, .dtype = DTYPE_INT64}}};
    Backend *backend = context_backend(ctx, storage->device);
    ctx->counters.kernel_calls++;
    return backend->pointwise(backend, &(Launch){.count = 1, .operand_count = 1, .operands = &operand}, &zero, err);
}

static bool move_bytes(Context *ctx, const Storage *to, const Storage *from, Error *err)
{
    int count = to->cohort ? to->cohort->count : 1;
    char **addresses = arena_raw(&ctx->scratch, count, 2 * sizeof *addresses, err);
    int64_t *shapes = arena_raw(&ctx->scratch, count, 2 * sizeof *shapes, err), *shape = shapes;
    if (!addresses || !shapes) return false;
    bool grows = false, keeps = false;
    for (int lane = 0; lane < count; lane++, shape += 2) {
        int example = to->cohort ? to->cohort->examples[lane] : ALL_EXAMPLES;
        addresses[lane] = storage_data(to, example);
        addresses[count + lane] = storage_data(from, example);
        shape[0] = min_i64((int64_t)storage_size(to, example), (int64_t)storage_size(from, example));
        shape[1] = 1;
        grows |= storage_size(to, example) > storage_size(from, example);
        keeps |= shape[0] > 0;
    }
    if (grows && !clear(ctx, to, err)) return false;
    if (!keeps) return true;
    Operand operands[2];
    for (size_t i = 0; i < COUNT_OF(operands); i++) {
        operands[i] = (Operand){.dtype = DTYPE_UINT8, .rank = 1, .lanes = addresses + i * count, .shape = shapes};
        operands[i].shape_step = table_rows_differ(shapes, count, 2) ? 2 : 0;
    }
    Backend *backend = context_backend(ctx, to->device);
    ctx->counters.kernel_calls++;
    return backend->copy(backend, &(Launch){.count = count, .operand_count = 2, .operands = operands}, err);
}

bool storage_resize(Context *ctx, Storage *storage, Cohort *cohort, const size_t *sizes, Error *err)
{
    Storage *fresh = aligned_slices(ctx, storage->device, cohort, sizes, err);
    if (!fresh) return false;
    if (!cohort) {
        cohort_release(fresh->owner);
        fresh->owner = cohort_retain(storage->owner);
    }
    fresh->resized = ctx->has_resized = true;
    bool ok = move_bytes(ctx, fresh, storage, err) && storage_trade(ctx, storage, fresh, err);
    storage_release(fresh);
    return ok;
}
