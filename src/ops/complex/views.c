/* Views of complex tensors: as real ones, and as their conjugates. */
#include "batch/rules/negated.h"
#include "batch/rules/view.h"
#include "ops/complex/complex.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"

static bool part_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)call, (void)example, (void)err;
    layout->offset = 2 * layout->offset + *(const bool *)data;
    for (int d = 0; d < layout->rank; d++)
        layout->stride[d] *= 2;
    return true;
}

static bool pairs_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    return part_rule(call, data, example, layout, err) && layout_insert(layout, layout->rank, 2, 1, err);
}

static bool complex_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)call, (void)data, (void)example;
    int last = layout->rank - 1;
    if (last < 0 || layout->size[last] != 2 || layout->stride[last] != 1)
        return error_set(err, "view_as_complex: the last dimension must have a size of 2 and a stride of 1");
    layout_remove(layout, last);
    bool even = layout->offset % 2 == 0;
    layout->offset /= 2;
    for (int d = 0; d < layout->rank; d++) {
        even &= layout->stride[d] % 2 == 0 || layout->size[d] <= 1;
        layout->stride[d] /= 2;
    }
    return even || error_set(err, "view_as_complex: the offset and the other strides must be even");
}

/* These rules scale the offset, so they must see each example's own. */
static Tensor *view_as(Call *call, const Tensor *tensor, DType dtype, ViewRule rule, bool imaginary, Error *err)
{
    Tensor *view = tensor_view(call, tensor, rule, &imaginary, tensor->offsets != NULL, err);
    if (view) view->dtype = dtype;
    return view;
}

Tensor *complex_part(Call *call, const Tensor *tensor, bool imaginary, Error *err)
{
    Tensor *part = view_as(call, tensor, dtype_of_parts(tensor->dtype), part_rule, imaginary, err);
    if (part) part->negated &= imaginary;
    return part;
}

static bool view_as_real(Call *call, Value *result, Error *err)
{
    const Tensor *tensor = call->args[0].tensor;
    if (!dtype_is_complex(tensor->dtype))
        return error_set(err, "view_as_real needs a complex tensor, but this is %s", dtype_name(tensor->dtype));
    if (tensor->negated) return error_set(err, "view_as_real needs resolve_conj() first, for a lazy conjugate");
    return return_tensor(view_as(call, tensor, dtype_of_parts(tensor->dtype), pairs_rule, false, err), result);
}

static bool view_as_complex(Call *call, Value *result, Error *err)
{
    const Tensor *tensor = call->args[0].tensor;
    if (tensor->dtype != DTYPE_FLOAT32 && tensor->dtype != DTYPE_FLOAT64)
        return error_set(err, "a complex tensor's parts are float32 or float64, not %s", dtype_name(tensor->dtype));
    if (tensor->negated) return error_set(err, "view_as_complex needs resolve_neg() first, for a lazy negation");
    return return_tensor(view_as(call, tensor, dtype_as_complex(tensor->dtype), complex_rule, false, err), result);
}

/* A real tensor is its own real part, and its own conjugate. */
static bool part(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    bool imaginary = call->op->variant;
    if (dtype_is_complex(tensor->dtype)) return return_tensor(complex_part(call, tensor, imaginary, err), result);
    if (imaginary) return error_set(err, "imag: needs a complex tensor, not torch.%s", dtype_name(tensor->dtype));
    return return_tensor(tensor_retain(tensor), result);
}

static bool conjugate(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    return return_tensor(
        dtype_is_complex(tensor->dtype) ? tensor_negated_view(call, tensor, err) : tensor_retain(tensor), result);
}

static bool nested_real(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    if (dtype_is_complex(tensor->dtype)) return error_set(err, "a nested tensor has no views of its complex parts");
    return return_tensor(tensor_retain(tensor), result);
}

/* The variant says whether it asks about complex tensors or real ones. */
static bool is_negated(Call *call, Value *result, Error *err)
{
    (void)err;
    const Tensor *tensor = call->args[0].tensor;
    return give(result, value_bool(tensor->negated && dtype_is_complex(tensor->dtype) == call->op->variant));
}

static Fact infer_part(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    if (tensor.dtype != UNKNOWN) tensor.dtype = dtype_of_parts(tensor.dtype);
    return fact_tensor(tensor);
}

static Fact infer_pairs(Inference *inference)
{
    TensorFact tensor = infer_part(inference).tensor;
    tensor_fact_insert(&tensor, tensor.rank, 2);
    return fact_tensor(tensor);
}

static Fact infer_complex(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    if (tensor.dtype != UNKNOWN) tensor.dtype = dtype_as_complex(tensor.dtype);
    tensor_fact_remove(&tensor, tensor.rank > 0 ? tensor.rank - 1 : UNKNOWN);
    return fact_tensor(tensor);
}

static const Op ops[] = {
    {"torch.real(input: Tensor) -> Tensor", .primitive = part, .flags = OP_ALIASES, .variant = false,
     .nested = nested_real, .derivative = "real", .infer = infer_part},
    {"torch.imag(input: Tensor) -> Tensor", .primitive = part, .flags = OP_ALIASES, .variant = true,
     .derivative = "imag", .infer = infer_part},
    {"torch.conj(self: Tensor) -> Tensor", .primitive = conjugate, .flags = OP_ALIASES, .nested = nested_real,
     .derivative = "conjugate", .infer = infer_like_first},
    {"torch.is_conj(self: Tensor) -> bool", .primitive = is_negated, .flags = OP_SHOWS_LAYOUT | OP_TOTAL,
     .variant = true, .nested = nested_whole},
    {"torch.is_neg(self: Tensor) -> bool", .primitive = is_negated, .flags = OP_SHOWS_LAYOUT | OP_TOTAL,
     .variant = false, .nested = nested_whole},
    {"torch.view_as_real(input: Tensor) -> Tensor", .primitive = view_as_real, .flags = OP_ALIASES,
     .derivative = "view_as_real", .infer = infer_pairs},
    {"torch.view_as_complex(input: Tensor) -> Tensor", .primitive = view_as_complex, .flags = OP_ALIASES,
     .derivative = "view_as_complex", .infer = infer_complex},
};
OP_FAMILY(complex_views, ops);
