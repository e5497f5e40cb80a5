/* What a script can ask about a tensor without reading its elements. Shapes are always known on the host. */
#include "batch/rules/primitive.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"

enum { SIZE, STRIDE, LENGTH, NUMEL, OFFSET, IS_CONTIGUOUS };

/* `data` is the dimension, where one is needed. */
static bool measure_example(Call *call, const void *data, Value *result, Error *err)
{
    (void)err;
    const Tensor *tensor = call->args[0].tensor;
    int example = call->ctx->example == ALL_EXAMPLES ? call_first(call) : call->ctx->example;
    int what = call->op->variant;
    if (what <= LENGTH) {
        *result = value_int(tensor_sizes(tensor, example)[*(const int *)data + (what == STRIDE ? tensor->rank : 0)]);
        return true;
    }
    Layout layout;
    tensor_layout(tensor, example, &layout);
    *result = value_int(what == NUMEL ? layout_numel(&layout) : layout.offset);
    if (what == IS_CONTIGUOUS) *result = value_bool(layout_is_contiguous(&layout));
    return true;
}

static bool measure_dim(Call *call, int dim, Value *result, Error *err)
{
    const Tensor *tensor = call->args[0].tensor;
    int what = call->op->variant;
    bool varies = what == SIZE || what == LENGTH ? tensor->dims >> dim & 1 : tensor->cohort != NULL;
    return call_each(call, varies, measure_example, &dim, result, err);
}

static bool measure(Call *call, Value *result, Error *err)
{
    int rank = call->args[0].tensor->rank, dim = 0;
    if (call->op->variant <= LENGTH && rank == 0) return error_set(err, "a 0-d tensor has no length or dimensions");
    if (call->count > 1 && !dim_wrap(call->args[1].i, rank, &dim, err)) return false;
    return measure_dim(call, dim, result, err);
}

static bool measure_all(Call *call, Value *result, Error *err)
{
    int rank = call->args[0].tensor->rank;
    Value all;
    if (!list_new(call->ctx, VALUE_LIST, rank, &all, err)) return false;
    all.list->is_size = call->op->variant == SIZE;
    for (int d = 0; d < rank; d++, all.list->count++) {
        if (!measure_dim(call, d, &all.list->items[d], err)) {
            value_release(all);
            return false;
        }
    }
    *result = all;
    return true;
}

static Fact int_if_known(int64_t number)
{
    return number == UNKNOWN ? fact_any() : fact_constant(value_int(number));
}

static Fact infer_measure(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    int what = inference->op->variant;
    if (what == NUMEL) return int_if_known(tensor_fact_product(tensor, 0, tensor.rank));
    if (what > LENGTH) return fact_any();
    int dim = known_dim(inference->count > 1 ? inference->args[1] : int_if_known(0), tensor.rank);
    inference->cannot_fail = dim != UNKNOWN;
    return dim == UNKNOWN || what == STRIDE ? fact_any() : int_if_known(tensor.size[dim]);
}

static Fact infer_sizes(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    ContainerFact *list = tensor.rank == UNKNOWN ? NULL : inference_sequence(inference, VALUE_LIST, tensor.rank);
    if (!list) return fact_any();
    list->is_size = inference->op->variant == SIZE;
    for (int d = 0; d < tensor.rank; d++)
        list->items[d] = int_if_known(list->is_size ? tensor.size[d] : UNKNOWN);
    return fact_container(list);
}

enum { RANK, DTYPE, DEVICE, ELEMENT_SIZE, IS_FLOAT };

static Value property_of(const Tensor *tensor, int what)
{
    const Value answers[] = {
        [RANK] = value_int(tensor->rank),
        [DTYPE] = {.kind = VALUE_DTYPE, .i = tensor->dtype},
        [DEVICE] = {.kind = VALUE_DEVICE, .member = tensor->uncommitted, .i = tensor->device},
        [ELEMENT_SIZE] = value_int((int64_t)dtype_size(tensor->dtype)),
        [IS_FLOAT] = value_bool(dtype_is_float(tensor->dtype)),
    };
    return answers[what];
}

static bool property(Call *call, Value *result, Error *err)
{
    (void)err;
    return give(result, property_of(call->args[0].tensor, call->op->variant));
}

static Fact infer_property(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    int what = inference->op->variant;
    if (what == RANK) return int_if_known(tensor.rank);
    if (what == DEVICE || tensor.dtype == UNKNOWN) return fact_any();
    return fact_constant(property_of(&(Tensor){.dtype = tensor.dtype}, what));
}

enum { PROMOTE_TYPES, CAN_CAST, IS_FLOAT_DTYPE };

static bool about_dtypes(Call *call, Value *result, Error *err)
{
    DType a, b;
    if (!call_dtype(call, 0, &a, err) || !call_dtype(call, call->count - 1, &b, err)) return false;
    if (call->op->variant == PROMOTE_TYPES && !dtype_check_promotion(a, b, err)) return false;
    const Value answers[] = {
        [PROMOTE_TYPES] = {.kind = VALUE_DTYPE, .i = dtype_promote(a, b)},
        [CAN_CAST] = value_bool(dtype_category(a) <= dtype_category(b)),
        [IS_FLOAT_DTYPE] = value_bool(dtype_is_float(a)),
    };
    *result = answers[call->op->variant];
    return true;
}

static bool wrap_dim(Call *call, Value *result, Error *err)
{
    int dim;
    if (!dim_wrap(call->args[0].i, (int)call->args[1].i, &dim, err)) return false;
    *result = value_int(dim);
    return true;
}

static const Op ops[] = {
    {"Tensor.size(self: Tensor) -> List[int]", .primitive = measure_all, .infer = infer_sizes, .flags = OP_TOTAL,
     .variant = SIZE, .nested = nested_no_shape},
    {"Tensor.size(self: Tensor, dim: int) -> int", .primitive = measure, .infer = infer_measure, .variant = SIZE,
     .nested = nested_measure, .dims = ARG(1)},
    {"Tensor.shape.getter(self: Tensor) -> List[int]", .primitive = measure_all, .infer = infer_sizes,
     .flags = OP_TOTAL, .variant = SIZE, .nested = nested_no_shape},
    {"Tensor.stride(self: Tensor) -> List[int]", .primitive = measure_all, .infer = infer_sizes,
     .flags = OP_TOTAL | OP_SHOWS_LAYOUT, .variant = STRIDE},
    {"Tensor.stride(self: Tensor, dim: int) -> int", .primitive = measure, .infer = infer_measure,
     .flags = OP_SHOWS_LAYOUT, .variant = STRIDE},
    {"builtins.len(self: Tensor) -> int", .primitive = measure, .infer = infer_measure, .variant = LENGTH, .id = ID_LEN,
     .nested = nested_measure},
    {"torch.numel(self: Tensor) -> int", .primitive = measure, .infer = infer_measure, .flags = OP_TOTAL,
     .variant = NUMEL, .id = ID_NUMEL, .nested = nested_measure},
    {"Tensor.storage_offset(self: Tensor) -> int", .primitive = measure, .infer = infer_measure,
     .flags = OP_TOTAL | OP_SHOWS_LAYOUT, .variant = OFFSET, .nested = nested_whole},
    {"Tensor.is_contiguous(self: Tensor) -> bool", .primitive = measure, .infer = infer_measure,
     .flags = OP_TOTAL | OP_SHOWS_LAYOUT, .variant = IS_CONTIGUOUS, .id = ID_IS_CONTIGUOUS, .nested = nested_measure},
    {"Tensor.dim(self: Tensor) -> int", .primitive = property, .infer = infer_property, .flags = OP_TOTAL,
     .variant = RANK, .nested = nested_whole},
    {"Tensor.ndim.getter(self: Tensor) -> int", .primitive = property, .infer = infer_property, .flags = OP_TOTAL,
     .variant = RANK, .nested = nested_whole},
    {"Tensor.dtype.getter(self: Tensor) -> dtype", .primitive = property, .infer = infer_property, .flags = OP_TOTAL,
     .variant = DTYPE, .nested = nested_whole},
    {"Tensor.device.getter(self: Tensor) -> device", .primitive = property, .infer = infer_property, .flags = OP_TOTAL,
     .variant = DEVICE, .nested = nested_whole},
    {"Tensor.element_size(self: Tensor) -> int", .primitive = property, .infer = infer_property, .flags = OP_TOTAL,
     .variant = ELEMENT_SIZE, .nested = nested_whole},
    {"torch.is_floating_point(self: Tensor) -> bool", .primitive = property, .infer = infer_property, .flags = OP_TOTAL,
     .variant = IS_FLOAT, .nested = nested_whole},
    {"torch.promote_types(type1: dtype, type2: dtype) -> dtype", .builtin = about_dtypes, .variant = PROMOTE_TYPES},
    {"torch.can_cast(from_: dtype, to: dtype) -> bool", .builtin = about_dtypes, .variant = CAN_CAST},
    {"prim.is_float_dtype(dtype: dtype) -> bool", .builtin = about_dtypes, .variant = IS_FLOAT_DTYPE},
    {"prim.wrap_dim(dim: int, rank: int) -> int", .builtin = wrap_dim},
};
OP_FAMILY(queries, ops);
