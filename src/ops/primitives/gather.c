#include "ops/primitives/gather.h"

#include "batch/rules/copy.h"
#include "batch/rules/view.h"
#include "ops/inference/inference.h"
#include "ops/primitives/nonzero.h"

static bool is_mask(const Tensor *index)
{
    return index->dtype == DTYPE_BOOL || index->dtype == DTYPE_UINT8;
}

typedef struct {
    const Tensor *tensor;
    int dim;
} MaskPlace;

static bool mask_fits_rule(const Job *job, Plan *plan, Error *err)
{
    const MaskPlace *place = job->data;
    Layout indexed;
    tensor_layout(place->tensor, plan->example, &indexed);
    const Layout *mask = &plan->in[0];
    if (memcmp(mask->size, indexed.size + place->dim, mask->rank * sizeof *mask->size) == 0) return true;
    return error_set(err, "a mask of shape %s does not fit a tensor of shape %s at dimension %d",
                     layout_describe(mask).text, layout_describe(&indexed).text, place->dim);
}

static bool add_mask(Call *call, Indices *indices, const Tensor *tensor, Tensor *mask, Error *err)
{
    MaskPlace place = {tensor, indices->count};
    Job check = {call, mask_fits_rule, NULL, &place, .input_count = 1, .inputs = &mask, .ragged = tensor->shape_step};
    Tensor *coordinates = job_run(&check, NULL, err) ? tensor_nonzero(call, mask, err) : NULL;
    bool ok = coordinates != NULL;
    for (int d = 0; ok && d < mask->rank; d++) {
        indices->by_dim[indices->count] = tensor_select(call, coordinates, 1, d, err);
        ok = indices->by_dim[indices->count++] != NULL;
    }
    tensor_release(coordinates);
    return ok;
}

bool indices_add(Call *call, Indices *indices, const Tensor *tensor, Tensor *index, Error *err)
{
    if (indices->count + (index && is_mask(index) ? index->rank : 1) > tensor->rank)
        return error_set(err, "too many indices for a %d-d tensor", tensor->rank);
    if (index && is_mask(index)) {
        if (index->rank == 0) return error_set(err, "a 0-d mask can be used only between brackets");
        return add_mask(call, indices, tensor, index, err);
    }
    if (index && index->dtype != DTYPE_INT64 && index->dtype != DTYPE_INT32)
        return error_set(err, "an index must be int64, int32 or bool, but is %s", dtype_name(index->dtype));
    indices->by_dim[indices->count] = index ? tensor_cast(call, index, DTYPE_INT64, err) : NULL;
    return indices->by_dim[indices->count++] || !index;
}

void indices_release(Indices *indices)
{
    while (indices->count > 0)
        tensor_release(indices->by_dim[--indices->count]);
}

/* Where the dimensions of the index tensors go: in place of those that they index if these are adjacent, else first. */
static int position_of_indices(const Indices *indices)
{
    int first = -1, runs = 0;
    for (int d = 0; d < indices->count; d++) {
        if (!indices->by_dim[d] || (d > 0 && indices->by_dim[d - 1])) continue;
        if (runs++ == 0) first = d;
    }
    return runs == 1 ? first : 0;
}

/* Gives the indexed tensor and the `count` index tensors the layouts that gather and scatter take. */
static bool arrange(const Indices *indices, Layout *indexed, Layout *index_layouts, int count, Error *err)
{
    Layout common;
    common.rank = 0;
    for (int i = 0; i < count; i++) {
        if (!layout_broadcast(&common, &index_layouts[i], err)) return false;
    }
    for (int d = 0, moved = 0; d < indices->count; d++) {
        if (indices->by_dim[d]) layout_move(indexed, d - moved++, indexed->rank - 1);
    }
    int position = position_of_indices(indices), after = indexed->rank - count - position;
    for (int d = 0; d < common.rank; d++) {
        if (!layout_insert(indexed, position + d, common.size[d], 0, err)) return false;
    }
    indexed->rank -= count;
    bool ok = true;
    for (int i = 0; ok && i < count; i++) {
        for (int d = 0; ok && d < after; d++)
            ok = layout_insert(&index_layouts[i], index_layouts[i].rank, 1, 0, err);
        ok = ok && layout_expand(&index_layouts[i], indexed, err);
    }
    indexed->rank += count;
    return ok;
}

static bool index_rule(const Job *job, Plan *plan, Error *err)
{
    int count = job->input_count - 1;
    if (!arrange(job->data, &plan->in[0], &plan->in[1], count, err)) return false;
    const Layout *inputs[JOB_MAX_INPUTS];
    for (int i = 0; i < job->input_count; i++)
        inputs[i] = &plan->in[i];
    layout_copy(&plan->results[0], &plan->in[1]);
    layout_order_like(&plan->results[0], inputs, job->input_count);
    return true;
}

static bool index_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    (void)job;
    return backend->gather(backend, launch, true, err);
}

static void append_indices(Job *job, Tensor **inputs, const Indices *indices)
{
    for (int d = 0; d < indices->count; d++) {
        if (!indices->by_dim[d]) continue;
        job->indices |= 1u << job->input_count;
        inputs[job->input_count++] = indices->by_dim[d];
    }
    job->inputs = inputs;
    job->can_fault = true;
}

Tensor *tensor_index(Call *call, Tensor *tensor, const Indices *indices, Error *err)
{
    Tensor *inputs[1 + MAX_RANK] = {tensor}, *result = NULL;
    Job job = {call, index_rule, index_kernel, indices, .result_count = 1, .input_count = 1, {tensor->dtype}};
    job.componentwise = true;
    append_indices(&job, inputs, indices);
    return job_run(&job, &result, err) ? result : NULL;
}

typedef struct {
    const Indices *indices;
    Combine combine;
} Put;

static bool put_rule(const Job *job, Plan *plan, Error *err)
{
    Layout *values = &plan->in[1];
    if (!arrange(((const Put *)job->data)->indices, &plan->in[0], &plan->in[2], job->input_count - 2, err))
        return false;
    while (values->rank > plan->in[2].rank && values->size[0] == 1)
        layout_remove(values, 0);
    return layout_expand(values, &plan->in[2], err);
}

static bool put_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->scatter(backend, launch, ((const Put *)job->data)->combine, true, err);
}

bool tensor_index_put(Call *call, Tensor *tensor, const Indices *indices, Tensor *values, bool accumulate, Error *err)
{
    if (values->dtype != tensor->dtype && values->rank > 0) {
        return error_set(err, "%s values cannot be written through an index into a tensor of %s",
                         dtype_name(values->dtype), dtype_name(tensor->dtype));
    }
    Put put = {indices, accumulate ? COMBINE_SUM : COMBINE_ASSIGN};
    Tensor *inputs[2 + MAX_RANK] = {tensor, tensor_cast(call, values, tensor->dtype, err)}, *cast = inputs[1];
    if (!cast) return false;
    Job job = {call, put_rule, put_kernel, &put, .input_count = 2, .writes = true};
    job.componentwise = put.combine == COMBINE_ASSIGN || put.combine == COMBINE_SUM;
    append_indices(&job, inputs, indices);
    int apart = 1;
    while (apart < job.input_count && (inputs[apart] = tensor_apart_from(call, inputs[apart], tensor, err)))
        apart++;
    bool ok = apart == job.input_count && job_run(&job, NULL, err);
    while (apart > 1)
        tensor_release(inputs[--apart]);
    tensor_release(cast);
    return ok;
}

static bool index_or_put(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    const List *list = call->args[1].list;
    Indices indices = {.count = 0};
    bool ok = true, any = false;
    for (size_t i = 0; ok && i < list->count; i++) {
        Tensor *index = list->items[i].kind == VALUE_TENSOR ? list->items[i].tensor : NULL;
        any |= index != NULL;
        ok = indices_add(call, &indices, tensor, index, err);
    }
    if (ok && !any) ok = error_set(err, "at least one index must be a tensor");
    if (ok && call->op->flags & OP_WRITES) {
        ok = tensor_index_put(call, tensor, &indices, call->args[2].tensor, call->args[3].i, err) &&
             return_tensor(tensor_retain(tensor), result);
    } else if (ok) {
        ok = return_tensor(tensor_index(call, tensor, &indices, err), result);
    }
    indices_release(&indices);
    return ok;
}

static const Op ops[] = {
    {"torch.index(self: Tensor, indices: List[Optional[Tensor]]) -> Tensor", .primitive = index_or_put,
     .flags = OP_TAKES_FLOAT8, .derivative = "index", .infer = infer_index},
    {"torch.index_put_(self: Tensor, indices: List[Optional[Tensor]], values: Tensor, accumulate: bool = False)"
     " -> Tensor",
     .primitive = index_or_put, .flags = OP_WRITES | OP_ALIASES, .derivative = "index_put", .infer = infer_like_first},
};
OP_FAMILY(gather, ops);
