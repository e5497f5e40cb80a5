/* `x[...]`, read or assigned. Ints, slices, None and Ellipsis make a view; index tensors then apply to that.
 * The pattern has a letter for each index: i (an int), s (three optional ints), n, e, or t (a tensor). */
#include "batch/rules/copy.h"
#include "batch/rules/view.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"
#include "ops/primitives/gather.h"
#include "ops/primitives/readout.h"

enum { MAX_INDICES = 2 * MAX_RANK };
enum { ASSIGN, ADD };

typedef enum { INDEX_INT, INDEX_SLICE, INDEX_NEW, INDEX_SKIP, INDEX_TENSOR, INDEX_TRUTH } IndexKind;

typedef struct {
    IndexKind kind;
    int width;          /* How many dimensions of the tensor it takes. */
    const Value *items; /* Its arguments. */
    Value number;       /* Of a 0-d tensor, which acts as an int or a bool does. Owned. */
} Index;

typedef struct {
    Index indices[MAX_INDICES];
    int count;
    bool ragged, has_tensors;
} Subscript;

static bool read_tensor_index(Call *call, Subscript *subscript, Index *index, Error *err)
{
    Tensor *tensor = index->items[0].tensor;
    bool is_mask = tensor->dtype == DTYPE_BOOL || tensor->dtype == DTYPE_UINT8;
    index->kind = INDEX_TENSOR;
    index->width = is_mask ? tensor->rank : 1;
    if (tensor->rank == 0 && !dtype_is_float(tensor->dtype)) {
        if (!tensor_item(call, tensor, &index->number, err)) return false;
        index->kind = is_mask ? INDEX_TRUTH : INDEX_INT;
        index->items = &index->number;
        subscript->ragged |= index->number.kind == VALUE_LANES;
    }
    subscript->has_tensors |= index->kind == INDEX_TENSOR;
    return true;
}

static bool read_subscript(Call *call, int pattern_arg, Subscript *subscript, Error *err)
{
    const Value *item = &call->args[pattern_arg + 1];
    Index *ellipsis = NULL;
    int taken = 0, rank = call->args[0].tensor->rank;
    for (const char *letter = call->args[pattern_arg].string->bytes; *letter; letter++) {
        if (subscript->count == MAX_INDICES) return error_set(err, "more than %d indices", MAX_INDICES);
        Index *index = &subscript->indices[subscript->count++];
        *index = (Index){.kind = *letter == 's' ? INDEX_SLICE : INDEX_INT, .width = 1, .items = item};
        if (*letter == 'n' || *letter == 'e') {
            *index = (Index){.kind = *letter == 'n' ? INDEX_NEW : INDEX_SKIP};
            if (*letter == 'e' && !ellipsis) ellipsis = index;
            continue;
        }
        if (*letter == 't' && !read_tensor_index(call, subscript, index, err)) return false;
        item += *letter == 's' ? 3 : 1;
        taken += index->width;
    }
    if (taken > rank) return error_set(err, "too many indices for a %d-d tensor", rank);
    if (ellipsis) ellipsis->width = rank - taken;
    return true;
}

static bool subscript_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)call;
    const Subscript *subscript = data;
    int dim = 0;
    for (const Index *index = subscript->indices; index < subscript->indices + subscript->count; index++) {
        const Value *items = index->items;
        if (index->kind == INDEX_INT) {
            if (!layout_select(layout, dim, value_for(items[0], example).i, err)) return false;
        } else if (index->kind == INDEX_SLICE) {
            Value start = value_for(items[0], example), stop = value_for(items[1], example);
            Value step = value_for(items[2], example);
            if (!layout_slice(layout, dim++, start, stop, step.kind == VALUE_NONE ? 1 : step.i, err)) return false;
        } else if (index->kind == INDEX_NEW || index->kind == INDEX_TRUTH) {
            int64_t size = index->kind == INDEX_NEW || value_for(items[0], example).i;
            int64_t stride = dim < layout->rank ? layout->size[dim] * layout->stride[dim] : 1;
            if (!layout_insert(layout, dim++, size, stride, err)) return false;
        } else {
            dim += index->width;
        }
    }
    return true;
}

static bool collect_indices(Call *call, const Subscript *subscript, const Tensor *view, Indices *indices, Error *err)
{
    for (const Index *index = subscript->indices; index < subscript->indices + subscript->count; index++) {
        int whole = index->kind == INDEX_SKIP ? index->width : index->kind != INDEX_INT && index->kind != INDEX_TENSOR;
        for (int d = 0; d < whole; d++) {
            if (!indices_add(call, indices, view, NULL, err)) return false;
        }
        if (index->kind == INDEX_TENSOR && !indices_add(call, indices, view, index->items[0].tensor, err)) return false;
    }
    return true;
}

static Tensor *read_through(Call *call, const Subscript *subscript, Tensor *view, const Indices *indices, Error *err)
{
    if (subscript->has_tensors) return tensor_index(call, view, indices, err);
    for (int i = 0; i < subscript->count; i++) {
        if (subscript->indices[i].kind == INDEX_TRUTH) return tensor_clone(call, view, view->dtype, ORDER_KEEP, err);
    }
    return tensor_retain(view);
}

static bool addition_rule(const Job *job, Plan *plan, Error *err)
{
    (void)job;
    return layout_expand(&plan->in[2], &plan->in[0], err);
}

static bool addition_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    DType dtype = job->inputs[0]->dtype;
    PointwiseProgram program; /* Large, so only what is used is set. */
    program.count = 3;
    program.steps[0] = (PointwiseStep){.op = POINTWISE_LOAD, .dtype = dtype, .inputs = {1}};
    program.steps[1] = (PointwiseStep){.op = POINTWISE_LOAD, .dtype = dtype, .inputs = {2}};
    program.steps[2] = (PointwiseStep){.op = POINTWISE_add, .dtype = dtype, .inputs = {0, 1}};
    return backend->pointwise(backend, launch, &program, err);
}

/* For derivatives, whose target overlaps neither itself nor the value. */
static bool add_through(Call *call, const Subscript *subscript, Tensor *view, const Indices *indices, Error *err)
{
    Tensor *inputs[] = {view, view, tensor_cast(call, call->args[1].tensor, view->dtype, err)};
    Job job = {call, addition_rule, addition_kernel, .input_count = 3, .inputs = inputs, .writes = true};
    job.takes_complex = true;
    bool ok = inputs[2] && (subscript->has_tensors ? tensor_index_put(call, view, indices, inputs[2], true, err)
                                                   : job_run(&job, NULL, err));
    tensor_release(inputs[2]);
    return ok;
}

static bool write_through(Call *call, const Subscript *subscript, Tensor *view, const Indices *indices, Error *err)
{
    Value value = call->args[1];
    Tensor *source = call_optional_tensor(call, 1);
    if (!subscript->has_tensors)
        return source ? tensor_assign(call, view, source, true, err) : tensor_fill(call, view, value, err);
    if (!source && !number_check_fits(call, value, view->dtype, err)) return false;
    source = source ? tensor_retain(source) : tensor_of_number(call, value, view->dtype, err);
    bool ok = source && tensor_index_put(call, view, indices, source, false, err);
    tensor_release(source);
    return ok;
}

static bool apply_subscript(Call *call, Value *result, Error *err)
{
    bool writes = call->op->flags & OP_WRITES;
    Subscript subscript;
    subscript.count = 0;
    subscript.ragged = subscript.has_tensors = false;
    Indices indices;
    indices.count = 0;
    Tensor *view = NULL;
    if (read_subscript(call, writes ? 2 : 1, &subscript, err))
        view =
            tensor_view(call, call->args[0].tensor, subscript_rule, &subscript, call->ragged || subscript.ragged, err);
    bool ok = view && (!subscript.has_tensors || collect_indices(call, &subscript, view, &indices, err));
    if (ok && writes) {
        ok = (call->op->variant == ADD ? add_through : write_through)(call, &subscript, view, &indices, err);
    } else if (ok) {
        ok = return_tensor(read_through(call, &subscript, view, &indices, err), result);
    }
    indices_release(&indices);
    tensor_release(view);
    for (int i = 0; i < subscript.count; i++)
        value_release(subscript.indices[i].number);
    return ok;
}

static const Op ops[] = {
    {"prim.subscript(self: Tensor, pattern: str, *items: Any) -> Tensor", .primitive = apply_subscript,
     .flags = OP_ALIASES, .ragged = ALL_ARGS, .id = ID_SUBSCRIPT, .nested = nested_subscript, .derivative = "subscript",
     .infer = infer_subscript},
    {"prim.assign_subscript(self: Tensor, value: Operand, pattern: str, *items: Any) -> None",
     .primitive = apply_subscript, .flags = OP_WRITES, .ragged = ALL_ARGS, .id = ID_ASSIGN_SUBSCRIPT,
     .nested = nested_subscript, .derivative = "assign_subscript"},
    {"prim.add_subscript(self: Tensor, value: Tensor, pattern: str, *items: Any) -> None", .primitive = apply_subscript,
     .flags = OP_WRITES, .ragged = ALL_ARGS, .variant = ADD, .id = ID_ADD_SUBSCRIPT, .nested = nested_subscript,
     .derivative = "add_subscript"},
};
OP_FAMILY(subscript, ops);
