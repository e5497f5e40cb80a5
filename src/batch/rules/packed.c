#include "batch/rules/packed.h"

#include <string.h>

static bool fills_own_block(const Tensor *tensor, const Cohort *active)
{
    const Storage *storage = tensor->storage;
    if (!tensor->shape_step || tensor->cohort != active || tensor->offsets || tensor->offset != 0) return false;
    return storage && storage->cohort == active && !storage->sizes && !storage->alias;
}

/* Whether each example's tensor has the strides of a new one, and is all of its slice. None may be empty. */
static bool is_packed(const Tensor *tensor, const Cohort *active)
{
    const size_t *starts = tensor->storage->starts;
    size_t width = dtype_size(tensor->dtype);
    for (int lane = 0; lane < active->count; lane++) {
        const int64_t *sizes = tensor->shape + (int64_t)lane * tensor->shape_step, *strides = sizes + tensor->rank;
        int64_t count = 1;
        for (int d = tensor->rank - 1; d >= 0; d--) {
            if (strides[d] != count || sizes[d] == 0) return false;
            count *= sizes[d];
        }
        if (count * width != (starts ? starts[lane + 1] - starts[lane] : tensor->storage->size)) return false;
    }
    return true;
}

static bool has_same_layouts(const Tensor *a, const Tensor *b)
{
    size_t table_bytes = (size_t)a->cohort->count * a->shape_step * sizeof *a->shape;
    return a->rank == b->rank && memcmp(a->shape, b->shape, table_bytes) == 0;
}

/* How many of the model's last dimensions a shared tensor runs along, or -1 if it does not fit every example. */
static int trailing_rank(const Tensor *shared, const Tensor *model)
{
    Layout layout;
    tensor_layout(shared, ALL_EXAMPLES, &layout);
    if (shared->rank > model->rank || !layout_is_contiguous(&layout)) return -1;
    int skipped = 0, shift = model->rank - shared->rank;
    while (skipped < shared->rank && layout.size[skipped] == 1)
        skipped++;
    for (int d = skipped; d < shared->rank; d++) {
        if (model->dims & 1u << (d + shift)) return -1;
        if (layout.size[d] != 1 && layout.size[d] != model->shape[d + shift]) return -1;
    }
    return shared->rank - skipped;
}

static void lay_out_whole(Packed *packed, int trailing)
{
    const Tensor *model = packed->model;
    const Storage *storage = model->storage;
    size_t bytes = storage->starts ? storage->starts[model->cohort->count] : storage->size * model->cohort->count;
    Layout *whole = &packed->whole;
    whole->rank = 1 + trailing;
    whole->offset = 0;
    whole->size[0] = (int64_t)(bytes / dtype_size(model->dtype));
    for (int d = 0; d < trailing; d++) {
        whole->size[1 + d] = model->shape[model->rank - trailing + d];
        whole->size[0] /= whole->size[1 + d];
    }
    layout_make_contiguous(whole);
}

bool packed_find(const Job *job, Tensor *const *inputs, Packed *packed)
{
    const Cohort *active = job->call->ctx->active;
    const Tensor *model = NULL;
    for (int i = 0; i < job->input_count; i++) {
        if (!tensor_varies(inputs[i])) continue;
        if (!fills_own_block(inputs[i], active) || (model && !has_same_layouts(model, inputs[i]))) return false;
        if (!is_packed(inputs[i], active)) return false;
        model = inputs[i];
    }
    if (!model) return false;
    int trailing = 0;
    for (int i = 0; i < job->input_count; i++) {
        int own = tensor_varies(inputs[i]) ? 0 : trailing_rank(inputs[i], model);
        if (own < 0) return false;
        if (own > trailing) trailing = own;
    }
    packed->inputs = inputs;
    packed->model = model;
    lay_out_whole(packed, trailing);
    return true;
}

static Storage *result_storage(const Job *job, const Packed *packed, Error *err)
{
    for (uint32_t spent = job->spent; spent; spent &= spent - 1) {
        const Tensor *input = packed->inputs[__builtin_ctz(spent)];
        if (tensor_varies(input) && input->dtype == job->dtypes[0] && storage_is_private(input->storage))
            return storage_retain(input->storage);
    }
    Context *ctx = job->call->ctx;
    const Tensor *model = packed->model;
    size_t *bytes = arena_raw(&ctx->scratch, ctx->active->count, sizeof *bytes, err);
    if (!bytes) return NULL;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        const int64_t *shape = model->shape + (int64_t)lane * model->shape_step;
        bytes[lane] = shape[0] * shape[model->rank] * dtype_size(job->dtypes[0]);
    }
    return storage_new(ctx, model->device, ctx->active, 0, bytes, err);
}

static Operand whole_operand(const Tensor *tensor, const Layout *whole, int64_t shape[2 * MAX_RANK])
{
    layout_store(whole, shape);
    Operand operand = {.dtype = tensor->dtype, .rank = whole->rank, .data = tensor->storage->data, .shape = shape};
    if (tensor_varies(tensor)) return operand;
    operand.data = tensor_data(tensor, ALL_EXAMPLES);
    for (int d = 0; d < whole->rank; d++) {
        int own = d + tensor->rank - whole->rank;
        shape[whole->rank + d] = own < 0 || tensor->shape[own] == 1 ? 0 : tensor->shape[tensor->rank + own];
    }
    return operand;
}

static bool launch_whole(const Job *job, const Packed *packed, const Tensor *result, Error *err)
{
    Context *ctx = job->call->ctx;
    Operand operands[1 + JOB_MAX_INPUTS];
    int64_t shapes[1 + JOB_MAX_INPUTS][2 * MAX_RANK];
    Launch launch = {.count = 1, .operand_count = 1 + job->input_count, .operands = operands};
    for (int i = 0; i < launch.operand_count; i++)
        operands[i] = whole_operand(i == 0 ? result : packed->inputs[i - 1], &packed->whole, shapes[i]);
    ctx->counters.kernel_calls++;
    ctx->counters.result_bytes += result->storage->allocated;
    return job->kernel(job, context_backend(ctx, result->device), &launch, err);
}

bool packed_run(const Job *job, const Packed *packed, bool uncommitted, Tensor **result, Error *err)
{
    const Tensor *model = packed->model;
    TensorParts parts = {.dtype = job->dtypes[0], .rank = model->rank, .uncommitted = uncommitted};
    parts.shape = model->shape;
    parts.shape_step = model->shape_step;
    parts.storage = result_storage(job, packed, err);
    *result = parts.storage ? tensor_from_parts(job->call->ctx, &parts, err) : NULL;
    storage_release(parts.storage);
    if (*result && launch_whole(job, packed, *result, err)) return true;
    tensor_release(*result);
    *result = NULL;
    return false;
}
