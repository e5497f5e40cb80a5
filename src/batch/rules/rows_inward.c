/* Values on their way from examples to their rows. */
#include "base/memory.h"
#include "batch/rules/primitive.h"
#include "batch/rules/rows_carry.h"
#include "runtime/tensor/storage_alias.h"

enum { MAX_DEPTH = 200 };

typedef struct {
    Context *ctx;
    Rows *rows;
    RowsCarrier carrier; /* NULL to alias tensors here. */
    bool spread;
} Inward;

static int source_of(const Inward *inward, int lane)
{
    return rows_parent(inward->rows, inward->ctx->active->examples[lane]);
}

static Value seen_by(const Inward *inward, Value value, int lane)
{
    return value_for(value, source_of(inward, lane));
}

/* The tables of `parts` hold a reference to each storage, up to lane `*ready`. */
static bool alias_each(const Inward *inward, Value tensors, const TensorParts *parts, int *ready, Error *err)
{
    const Cohort *active = inward->ctx->active;
    int64_t *shape = (int64_t *)parts->shape;
    for (int lane = 0, end = 0; lane < active->count; lane = end) {
        int source = source_of(inward, lane);
        const Tensor *tensor = value_for(tensors, source).tensor;
        Layout layout = {0};
        tensor_layout(tensor, source, &layout);
        int64_t step = inward->spread ? layout.stride[0] : 0;
        bool writable = inward->spread && (step != 0 || layout.size[0] == 1);
        if (inward->spread) layout_remove(&layout, 0);
        Storage *storage = storage_alias(tensor_storage(tensor, source), inward->rows, writable, err);
        if (!storage) return false;
        int first = step ? rows_first(inward->rows, source) : 0;
        for (; end < active->count && source_of(inward, end) == source; end++) {
            parts->storages[end] = storage_retain(storage);
            parts->offsets[end] = layout.offset + (active->examples[end] - first) * step;
            if (parts->shape_step || end == 0) layout_store(&layout, shape + (size_t)end * parts->shape_step);
        }
        *ready = end;
        storage_release(storage);
    }
    return true;
}

static Tensor *alias_whole(const Inward *inward, const Tensor *tensor, Error *err)
{
    TensorParts parts = {.dtype = tensor->dtype, .rank = tensor->rank, .uncommitted = tensor->uncommitted};
    parts.negated = tensor->negated;
    parts.offset = tensor->offset;
    parts.shape = tensor->shape;
    parts.storage = storage_alias(tensor->storage, inward->rows, false, err);
    Tensor *aliased = parts.storage ? tensor_from_parts(inward->ctx, &parts, err) : NULL;
    storage_release(parts.storage);
    return aliased;
}

/* The tensors agree as those of one operand do. */
static Tensor *alias_tensors(const Inward *inward, Value tensors, Error *err)
{
    Context *ctx = inward->ctx;
    const Tensor *first = seen_by(inward, tensors, 0).tensor;
    bool is_one = tensors.kind == VALUE_TENSOR && !tensors.tensor->replaced;
    if (is_one && !first->cohort && !inward->spread) return alias_whole(inward, first, err);
    TensorParts parts = {
        .dtype = first->dtype, .rank = first->rank - inward->spread, .uncommitted = first->uncommitted};
    parts.negated = first->negated;
    int count = ctx->active->count, width = 2 * parts.rank, ready = 0;
    parts.shape_step = is_one && !first->shape_step ? 0 : width;
    parts.shape = arena_raw(&ctx->scratch, parts.shape_step ? count : 1, width * sizeof *parts.shape, err);
    parts.storages = arena_raw(&ctx->scratch, count, sizeof *parts.storages, err);
    parts.offsets = arena_raw(&ctx->scratch, count, sizeof *parts.offsets, err);
    bool ok = parts.shape && parts.storages && parts.offsets && alias_each(inward, tensors, &parts, &ready, err);
    Tensor *aliased = ok ? tensor_from_parts(ctx, &parts, err) : NULL;
    while (ready > 0)
        storage_release(parts.storages[--ready]);
    return aliased;
}

static bool carry_tensors(const Inward *inward, Value tensors, Value *result, Error *err)
{
    if (inward->carrier) return inward->carrier(inward->ctx, inward->rows, tensors, result, err);
    Tensor *aliased = alias_tensors(inward, tensors, err), *table = seen_by(inward, tensors, 0).tensor->components;
    if (aliased && table) {
        aliased->components = alias_tensors(inward, value_tensor(table), err);
        if (!aliased->components) {
            tensor_release(aliased);
            return false;
        }
    }
    return return_tensor(aliased, result);
}

static bool carry_plain(const Inward *inward, Value value, Value *result, Error *err)
{
    Lanes *lanes = lanes_new(inward->ctx->active, err);
    if (!lanes) return false;
    for (int lane = 0; lane < lanes->cohort->count; lane++)
        lanes->values[lane] = value_retain(seen_by(inward, value, lane));
    *result = lanes_finish(lanes);
    return true;
}

static bool alike(Value a, Value b)
{
    if (a.kind < VALUE_TENSOR || b.kind != a.kind) return a.kind < VALUE_TENSOR && b.kind < VALUE_TENSOR;
    if (a.kind != VALUE_TENSOR) return a.list == b.list;
    const Tensor *x = a.tensor, *y = b.tensor;
    return x->dtype == y->dtype && x->rank == y->rank && x->device == y->device && x->uncommitted == y->uncommitted &&
           x->components == y->components;
}

static bool all_alike(const Inward *inward, Value value)
{
    if (value.kind == VALUE_TENSOR ? !value.tensor->replaced : !value_differs(value)) return true;
    Value first = seen_by(inward, value, 0);
    for (int lane = 1; lane < inward->ctx->active->count; lane++) {
        if (!alike(first, seen_by(inward, value, lane))) return false;
    }
    return true;
}

static bool carry(const Inward *inward, Value value, int depth, Value *result, Error *err);

/* Takes the rows of one source at a time. */
static bool carry_by_source(const Inward *inward, Value value, int depth, Value *result, Error *err)
{
    Context *ctx = inward->ctx;
    Cohort *whole = cohort_retain(ctx->active);
    Piece *pieces = arena_alloc(&ctx->scratch, whole->count, sizeof *pieces, err);
    size_t count = 0;
    bool ok = pieces != NULL;
    for (int lane = 0, end = 0; ok && lane < whole->count; lane = end) {
        Value own = seen_by(inward, value, lane);
        while (end < whole->count && source_of(inward, end) == source_of(inward, lane))
            end++;
        Piece *piece = &pieces[count++];
        piece->cohort = cohort_new(whole->examples + lane, end - lane, err);
        context_activate(ctx, piece->cohort);
        ok = piece->cohort && carry(inward, own, depth, &piece->value, err);
        context_activate(ctx, whole);
    }
    ok = ok && value_merge(whole, pieces, count, result, err);
    while (count-- > 0) {
        value_release(pieces[count].value);
        cohort_release(pieces[count].cohort);
    }
    cohort_release(whole);
    return ok;
}

static bool carry(const Inward *inward, Value value, int depth, Value *result, Error *err)
{
    if (value.kind < VALUE_TENSOR) {
        *result = value_retain(value);
        return true;
    }
    if (!all_alike(inward, value)) return carry_by_source(inward, value, depth, result, err);
    Value first = seen_by(inward, value, 0), copy;
    if (first.kind < VALUE_TENSOR) return carry_plain(inward, value, result, err);
    if (first.kind == VALUE_TENSOR) return carry_tensors(inward, value, result, err);
    if (depth == MAX_DEPTH) return error_set(err, "a value is nested more than %d deep, or holds itself", MAX_DEPTH);
    if (!list_new(inward->ctx, first.kind, first.list->count, &copy, err)) return false;
    List *list = copy.list;
    list->is_size = first.list->is_size;
    list->type = first.list->type;
    for (; list->count < first.list->count; list->count++) {
        if (!carry(inward, first.list->items[list->count], depth + 1, &list->items[list->count], err)) {
            value_release(copy);
            return false;
        }
    }
    *result = copy;
    return true;
}

bool rows_share(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    return carry(&(Inward){ctx, rows, NULL, false}, tensors, 0, result, err);
}

bool rows_spread(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    return carry(&(Inward){ctx, rows, NULL, true}, tensors, 0, result, err);
}

bool rows_carry_in(Context *ctx, Rows *rows, Value value, RowsCarrier carrier, Value *result, Error *err)
{
    return carry(&(Inward){ctx, rows, carrier, false}, value, 0, result, err);
}
