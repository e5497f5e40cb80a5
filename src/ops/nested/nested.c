/* Nested tensors as values, and on their way to and from rows. */
#include "ops/nested/nested.h"

#include <inttypes.h>

#include "batch/rules/copy.h"
#include "batch/rules/view.h"
#include "runtime/tensor/storage_alias.h"

int64_t nested_size(const Tensor *nested, int example, int dim)
{
    int64_t count = nested_count(nested, example), width = 2 * nested->rank - 1;
    if (dim == 0 || count == 0) return count;
    const int64_t *sizes = (const int64_t *)tensor_data(nested->components, example) + dim;
    for (int64_t i = 1; i < count; i++) {
        if (sizes[i * width] != sizes[0]) return -1;
    }
    return sizes[0];
}

bool nested_is_packed(const Tensor *nested, int example)
{
    int64_t next = 0;
    for (int64_t i = 0; i < nested_count(nested, example); i++) {
        Layout layout;
        nested_layout(nested, example, i, &layout);
        if (layout_numel(&layout) > 0 && (layout.offset != next || !layout_is_contiguous(&layout))) return false;
        next += layout_numel(&layout);
    }
    return true;
}

static bool hollow_rule(const Call *call, const void *rank, int example, Layout *layout, Error *err)
{
    (void)call, (void)example, (void)err;
    *layout = (Layout){.rank = *(const int *)rank};
    return true;
}

Tensor *nested_new(Call *call, const Tensor *holder, int rank, Tensor *components, bool jagged, Error *err)
{
    Tensor *nested = tensor_view(call, holder, hollow_rule, &rank, holder->offsets != NULL, err);
    if (!nested) return NULL;
    nested->components = tensor_retain(components);
    nested->jagged = jagged;
    call->ctx->has_nested = true;
    return nested;
}

typedef struct {
    const Tensor *nested;
    Value index;
} Selection;

static bool component_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)call;
    const Selection *selection = data;
    int64_t index = value_for(selection->index, example).i, count = nested_count(selection->nested, example);
    if (index < -count || index >= count)
        return error_set(err, "index %" PRId64 " is out of range for a dimension of size %" PRId64, index, count);
    nested_layout(selection->nested, example, index < 0 ? index + count : index, layout);
    return true;
}

Tensor *nested_select(Call *call, const Tensor *nested, Value index, Error *err)
{
    return tensor_view(call, nested, component_rule, &(Selection){nested, index}, true, err);
}

/* A table to be filled in, for `count_of` components of this rank in each active example. */
static Tensor *table_new(Context *ctx, int rank, int64_t (*count_of)(const void *, int), const void *data, Error *err)
{
    const Cohort *active = ctx->active;
    size_t *bytes = arena_raw(&ctx->scratch, active->count, sizeof *bytes, err);
    int64_t(*shapes)[4] = arena_raw(&ctx->scratch, active->count, sizeof *shapes, err), width = 1 + 2 * rank;
    if (!bytes || !shapes) return NULL;
    for (int lane = 0; lane < active->count; lane++) {
        int64_t count = count_of(data, active->examples[lane]);
        bytes[lane] = count * width * sizeof(int64_t);
        memcpy(shapes[lane], (int64_t[]){count, width, width, 1}, sizeof *shapes);
    }
    TensorParts parts = {.dtype = DTYPE_INT64, .rank = 2, .shape = shapes[0], .shape_step = 4};
    parts.storage = storage_new(ctx, DEVICE_CPU, ctx->active, 0, bytes, err);
    Tensor *table = parts.storage ? tensor_from_parts(ctx, &parts, err) : NULL;
    storage_release(parts.storage);
    return table;
}

static bool matrix_rule(const Call *call, const void *data, int example, Layout *matrix, Error *err)
{
    (void)call, (void)err;
    const Tensor *nested = data;
    matrix->rank = 2;
    matrix->offset = matrix->size[0] = 0;
    matrix->size[1] = nested_size(nested, example, nested->rank - 1);
    for (int64_t i = 0; i < nested_count(nested, example); i++) {
        Layout layout;
        nested_layout(nested, example, i, &layout);
        layout.rank--;
        matrix->size[0] += layout_numel(&layout);
    }
    layout_make_contiguous(matrix);
    return true;
}

Tensor *nested_as_matrix(Call *call, const Tensor *nested, Error *err)
{
    return tensor_view(call, nested, matrix_rule, nested, tensor_varies(nested->components), err);
}

static int64_t count_components(const void *nested, int example)
{
    return nested_count(nested, example);
}

static void describe_resized(const Tensor *model, int example, int64_t last_size, int64_t *table)
{
    for (int64_t i = 0, offset = 0; i < nested_count(model, example); i++) {
        Layout layout;
        nested_layout(model, example, i, &layout);
        layout.size[layout.rank - 1] = last_size;
        layout_make_contiguous(&layout);
        *table++ = offset;
        layout_store(&layout, table);
        table += (ptrdiff_t)2 * layout.rank;
        offset += layout_numel(&layout);
    }
}

Tensor *nested_from_matrix(Call *call, const Tensor *model, const Tensor *matrix, Error *err)
{
    const Cohort *active = call->ctx->active;
    Tensor *table = table_new(call->ctx, model->rank - 1, count_components, model, err);
    if (!table) return NULL;
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        describe_resized(model, example, tensor_sizes(matrix, example)[1], (int64_t *)tensor_data(table, example));
    }
    Tensor *nested = nested_new(call, matrix, model->rank, table, model->jagged, err);
    tensor_release(table);
    return nested;
}

/* Room for a storage, an offset and a shape for each active example. */
static bool parts_reserve(Context *ctx, TensorParts *parts, Error *err)
{
    int count = ctx->active->count;
    parts->shape_step = 2 * parts->rank;
    parts->shape = arena_raw(&ctx->scratch, count, parts->shape_step * sizeof *parts->shape, err);
    parts->storages = arena_raw(&ctx->scratch, count, sizeof *parts->storages, err);
    parts->offsets = arena_raw(&ctx->scratch, count, sizeof *parts->offsets, err);
    return parts->shape && parts->storages && parts->offsets;
}

bool nested_to_rows(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    const Tensor *model = value_for(tensors, rows_parent(rows, ctx->active->examples[0])).tensor;
    TensorParts parts = {.dtype = model->dtype, .rank = model->rank - 1, .uncommitted = model->uncommitted};
    if (!parts_reserve(ctx, &parts, err)) return false;
    int ready = 0;
    while (ready < ctx->active->count) {
        int parent = rows_parent(rows, ctx->active->examples[ready]);
        const Tensor *nested = value_for(tensors, parent).tensor;
        Storage *storage = storage_alias(tensor_storage(nested, parent), rows, true, err);
        if (!storage) break;
        for (int i = 0; i < rows_count(rows, parent); i++, ready++) {
            Layout layout;
            nested_layout(nested, parent, i, &layout);
            layout_store(&layout, (int64_t *)parts.shape + (size_t)ready * parts.shape_step);
            parts.offsets[ready] = layout.offset;
            parts.storages[ready] = storage_retain(storage);
        }
        storage_release(storage);
    }
    Tensor *components = ready == ctx->active->count ? tensor_from_parts(ctx, &parts, err) : NULL;
    while (ready > 0)
        storage_release(parts.storages[--ready]);
    return return_tensor(components, result);
}

typedef struct {
    Rows *rows;
    Value tensors;
} Gathering;

/* The parent's storage that all its rows' tensors are views of, or NULL. */
static Storage *viewed_storage(const Gathering *gathering, int parent)
{
    int first = rows_first(gathering->rows, parent);
    const StorageAlias *alias = tensor_storage(value_for(gathering->tensors, first).tensor, first)->alias;
    if (!alias || alias->rows != gathering->rows) return NULL;
    for (int row = first + 1; row < first + rows_count(gathering->rows, parent); row++) {
        if (tensor_storage(value_for(gathering->tensors, row).tensor, row) != alias->storage) return NULL;
    }
    return alias->base;
}

static void describe_components(const Gathering *gathering, int parent, int64_t *table)
{
    int first = rows_first(gathering->rows, parent);
    for (int row = first; row < first + rows_count(gathering->rows, parent); row++) {
        const Tensor *tensor = value_for(gathering->tensors, row).tensor;
        const Storage *storage = tensor_storage(tensor, row);
        *table++ = (tensor_data(tensor, row) - storage_data(storage, first)) / (int64_t)dtype_size(tensor->dtype);
        table = mempcpy(table, tensor_sizes(tensor, row), 2 * sizeof *table * tensor->rank);
    }
}

static int64_t count_rows(const void *rows, int parent)
{
    return rows_count(rows, parent);
}

static Tensor *describe_all(Context *ctx, const Gathering *gathering, int rank, Error *err)
{
    Tensor *table = table_new(ctx, rank, count_rows, gathering->rows, err);
    for (int lane = 0; table && lane < ctx->active->count; lane++) {
        int parent = ctx->active->examples[lane];
        describe_components(gathering, parent, (int64_t *)tensor_data(table, parent));
    }
    return table;
}

/* `parts` has the parents' storages. */
static Tensor *finish_nested(Context *ctx, const Gathering *gathering, TensorParts parts, Error *err)
{
    const Tensor *model = value_for(gathering->tensors, rows_first(gathering->rows, ctx->active->examples[0])).tensor;
    parts.dtype = model->dtype;
    parts.rank = model->rank + 1;
    parts.uncommitted = model->uncommitted;
    parts.shape = (int64_t[2 * MAX_RANK]){0};
    if (parts.rank > MAX_RANK) {
        error_set(err, "a tensor may have at most %d dimensions", MAX_RANK);
        return NULL;
    }
    Tensor *nested = tensor_from_parts(ctx, &parts, err);
    if (!nested) return NULL;
    nested->jagged = gathering->rows->jagged;
    nested->components = describe_all(ctx, gathering, model->rank, err);
    if (nested->components) return nested;
    tensor_release(nested);
    return NULL;
}

static bool own_slice_rule(const Job *job, Plan *plan, Error *err)
{
    (void)job, (void)err;
    layout_clone(&plan->results[0], &plan->in[0]);
    return true;
}

static Tensor *copy_to_block(Context *ctx, const Gathering *gathering, Error *err)
{
    if (!rows_enter(ctx, gathering->rows, err)) return NULL;
    Call call = {.ctx = ctx};
    Tensor *source = tensor_regroup(ctx, gathering->tensors, err), *copy = NULL;
    Job job = {&call,         own_slice_rule, kernel_copy, .result_count = 1, .input_count = 1, .inputs = &source,
               .varies = true};
    if (source) job.dtypes[0] = source->dtype;
    bool ok = source && job_run(&job, &copy, err);
    tensor_release(source);
    if (rows_leave(ctx, gathering->rows, err) && ok) return copy;
    tensor_release(copy);
    return NULL;
}

/* The rows' slices of one new block are their parents' storages as they lie. */
static Tensor *gather_new(Context *ctx, const Gathering *gathering, Error *err)
{
    Value given = gathering->tensors;
    bool is_block = given.kind == VALUE_TENSOR && given.tensor->storage && !given.tensor->replaced &&
                    ctx->active->count == gathering->rows->parents->count &&
                    rows_own_block(gathering->rows, given.tensor->storage);
    Tensor *block = is_block ? tensor_retain(given.tensor) : copy_to_block(ctx, gathering, err);
    TensorParts parts = {.storage = block ? rows_join_slices(ctx, gathering->rows, block->storage, err) : NULL};
    Gathering joined = {gathering->rows, value_tensor(block)};
    Tensor *nested = parts.storage ? finish_nested(ctx, &joined, parts, err) : NULL;
    storage_release(parts.storage);
    tensor_release(block);
    return nested;
}

static bool gather_components(Call *call, Value *result, Error *err)
{
    Context *ctx = call->ctx;
    const Gathering *gathering = call->data;
    Storage **storages = arena_raw(&ctx->scratch, ctx->active->count, sizeof *storages, err);
    if (!storages) return false;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        storages[lane] = viewed_storage(gathering, ctx->active->examples[lane]);
        if (!storages[lane] == !storages[0]) continue;
        if (!call_groups(call, err)) return false;
        call->groups[lane] = 1;
    }
    if (call->groups) return false;
    if (!storages[0]) return return_tensor(gather_new(ctx, gathering, err), result);
    return return_tensor(finish_nested(ctx, gathering, (TensorParts){.storages = storages}, err), result);
}

bool nested_from_rows(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    static const Op gather = {"prim.gather_components()", .primitive = gather_components};
    return primitive_apply(&(Call){.ctx = ctx, .op = &gather, .data = &(Gathering){rows, tensors}}, result, err);
}
