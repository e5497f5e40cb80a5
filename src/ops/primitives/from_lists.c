/* torch.tensor: nested lists and tuples of numbers, packed on the host and sent to the device at once. */
#include "batch/rules/copy.h"
#include "batch/rules/device.h"
#include "ops/inference/inference.h"

static bool is_sequence(Value value)
{
    return value.kind == VALUE_LIST || value.kind == VALUE_TUPLE;
}

/* Follows the first items down; checking the rest comes later. */
static bool outline(Value data, int example, Layout *shape, Error *err)
{
    shape->rank = 0;
    for (data = value_for(data, example); is_sequence(data); data = value_for(data.list->items[0], example)) {
        if (!layout_insert(shape, shape->rank, (int64_t)data.list->count, 0, err)) return false;
        if (data.list->count == 0) break;
    }
    layout_make_contiguous(shape);
    return true;
}

typedef struct {
    Context *ctx;
    int example;
    Layout shape;
    DType dtype;
    bool seen;  /* Any number, so `dtype` means something. */
    char *next; /* Where to store the next element; NULL to check and to infer the dtype. */
} Walk;

static bool visit_number(Walk *walk, Value number, DType natural)
{
    if (walk->next) {
        element_store(walk->dtype, walk->next, number);
        walk->next += dtype_size(walk->dtype);
    } else {
        walk->dtype = walk->seen ? dtype_promote(walk->dtype, natural) : natural;
        walk->seen = true;
    }
    return true;
}

static bool visit_complex(Walk *walk, Value number, Error *err)
{
    if (walk->next && !dtype_is_complex(walk->dtype))
        return error_set(err, "torch.tensor: a complex number cannot become %s", dtype_name(walk->dtype));
    return visit_number(walk, number, DTYPE_COMPLEX64);
}

static bool visit_tensor(Walk *walk, const Tensor *tensor, Error *err)
{
    Layout layout;
    tensor_layout(tensor, walk->example, &layout);
    if (!tensor_check_stored(tensor, walk->example, err)) return false;
    if (layout_numel(&layout) != 1)
        return error_set(err, "torch.tensor takes only tensors of one element in a list; use torch.stack");
    if (!walk->next) return visit_number(walk, value_none(), tensor->dtype);
    Tensor *host = tensor_to_host(walk->ctx, tensor, walk->example, err);
    if (!host) return false;
    const char *element = host->storage->data;
    Value number = dtype_is_float(host->dtype) ? value_float(element_load_float(host->dtype, element))
                                               : value_int(element_load_int(host->dtype, element));
    bool ok = walk->dtype == DTYPE_UINT64 || element_check_int(host->dtype, element, err);
    if (dtype_is_complex(host->dtype))
        ok = element_load_complex(host->dtype, element, &number, err) && visit_complex(walk, number, err);
    else
        visit_number(walk, number, host->dtype);
    value_release(number);
    tensor_release(host);
    return ok;
}

static bool visit(Walk *walk, Value data, int dim, Error *err)
{
    data = value_for(data, walk->example);
    if (is_sequence(data) != (dim < walk->shape.rank))
        return error_set(err, "torch.tensor: the lists are not nested equally deep");
    if (data.kind == VALUE_TENSOR) return visit_tensor(walk, data.tensor, err);
    if (data.kind == VALUE_FLOAT) return visit_number(walk, data, DTYPE_FLOAT32);
    if (data.kind == VALUE_COMPLEX) return visit_complex(walk, data, err);
    if (data.kind == VALUE_INT) return visit_number(walk, data, DTYPE_INT64);
    if (data.kind == VALUE_BOOL) return visit_number(walk, data, DTYPE_BOOL);
    if (!is_sequence(data)) return error_set(err, "torch.tensor takes numbers, or lists of them");
    if ((int64_t)data.list->count != walk->shape.size[dim]) {
        return error_set(err, "torch.tensor: expected a list of length %zu at dimension %d, but got one of %zu",
                         (size_t)walk->shape.size[dim], dim, data.list->count);
    }
    for (size_t i = 0; i < data.list->count; i++) {
        if (!visit(walk, data.list->items[i], dim + 1, err)) return false;
    }
    return true;
}

static bool survey(const Call *call, int example, Walk *walk, Error *err)
{
    walk->ctx = call->ctx;
    walk->example = example;
    walk->dtype = DTYPE_FLOAT32;
    walk->seen = false;
    walk->next = NULL;
    return outline(call->args[0], example, &walk->shape, err) && visit(walk, call->args[0], 0, err);
}

/* Checks every example's data, and groups them if their dtypes differ. */
static bool infer_dtype(Call *call, int count, DType *dtype, Error *err)
{
    bool inferred = call->args[1].kind == VALUE_NONE, started = false;
    if (!inferred && !call_dtype(call, 1, dtype, err)) return false;
    for (int lane = 0; lane < count; lane++) {
        int example = call->ctx->active->examples[lane];
        Walk walk;
        if (!survey(call, example, &walk, err)) {
            if (count == 1 || !call_fail(call, example, err)) return false;
        } else if (inferred && !started) {
            *dtype = walk.dtype;
            started = true;
        } else if (inferred && walk.dtype != *dtype) {
            if (!call_groups(call, err)) return false;
            call->groups[lane] = walk.dtype + 1;
        }
    }
    return !call->groups;
}

static bool outline_rule(const Job *job, Plan *plan, Error *err)
{
    return outline(job->call->args[0], plan->example, &plan->results[0], err);
}

static Tensor *pack(Call *call, Error *err)
{
    const Device host = DEVICE_CPU;
    Job job = {call, outline_rule, .result_count = 1, .device = &host, .ragged = value_varies(call->args[0])};
    int count = job.ragged ? call->ctx->active->count : 1;
    Tensor *tensor = NULL;
    if (!infer_dtype(call, count, &job.dtypes[0], err) || !job_run(&job, &tensor, err)) return NULL;
    for (int lane = 0; lane < count; lane++) {
        Walk walk = {.ctx = call->ctx, .example = call->ctx->active->examples[lane], .dtype = tensor->dtype};
        walk.next = tensor_data(tensor, walk.example);
        tensor_layout(tensor, walk.example, &walk.shape);
        if (!visit(&walk, call->args[0], 0, err)) {
            if (count > 1) call_fail(call, walk.example, err);
            tensor_release(tensor);
            return NULL;
        }
    }
    return tensor;
}

static bool from_lists(Call *call, Value *result, Error *err)
{
    Device device = call->ctx->backend->device;
    if (!call_device(call, 2, &device, err)) return false;
    Tensor *host = pack(call, err);
    Tensor *tensor = host ? tensor_on_device(call, host, device, err) : NULL;
    tensor_release(host);
    if (tensor) tensor->uncommitted = !call_pins_device(call, 2);
    return return_tensor(tensor, result);
}

static bool from_tensor(Call *call, Value *result, Error *err)
{
    Tensor *source = call->args[0].tensor;
    DType dtype = source->dtype;
    Device device = source->device;
    if ((call->args[1].kind != VALUE_NONE && !call_dtype(call, 1, &dtype, err)) || !call_device(call, 2, &device, err))
        return false;
    Tensor *clone = tensor_clone(call, source, dtype, ORDER_KEEP, err);
    Tensor *tensor = clone ? tensor_on_device(call, clone, device, err) : NULL;
    tensor_release(clone);
    return return_tensor(tensor, result);
}

#define OPTIONS "*, dtype: Optional[dtype] = None, device: Optional[device] = None, requires_grad: bool = False"

static const Op ops[] = {
    {"torch.tensor(data: Tensor, " OPTIONS ") -> Tensor", .primitive = from_tensor, .flags = OP_DETACHES,
     .infer = infer_to},
    {"torch.tensor(data: Any, " OPTIONS ") -> Tensor", .primitive = from_lists, .flags = OP_STRUCTURAL | OP_DETACHES,
     .ragged = ARG(0), .infer = infer_from_lists},
};
OP_FAMILY(from_lists, ops);
