#include "ops/complex/complex.h"

#include "batch/rules/copy.h"
#include "batch/rules/view.h"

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
    return view_as(call, tensor, DTYPE_FLOAT32, part_rule, imaginary, err);
}

static bool broadcast_rule(const Job *job, Plan *plan, Error *err)
{
    (void)job;
    Layout *result = &plan->results[0], *real = &plan->in[0], *imaginary = &plan->in[1];
    layout_copy(result, real);
    if (!layout_broadcast(result, imaginary, err) || !layout_expand(real, result, err) ||
        !layout_expand(imaginary, result, err))
        return false;
    layout_order_like(result, (const Layout *[]){real, imaginary}, 2);
    return true;
}

static bool check_part(const Tensor *part, Error *err)
{
    if (part->dtype == DTYPE_FLOAT32) return true;
    return error_set(err, "tsi has only complex64, whose parts are float32, but these are %s", dtype_name(part->dtype));
}

Tensor *complex_from_parts(Call *call, Tensor *real, Tensor *imaginary, Error *err)
{
    Tensor *inputs[] = {real, imaginary}, *result = NULL;
    Job job = {call, broadcast_rule, .result_count = 1, .input_count = 2, {DTYPE_COMPLEX64}, inputs};
    bool ok = check_part(real, err) && check_part(imaginary, err) && job_run(&job, &result, err);
    for (int i = 0; ok && i < 2; i++) {
        Tensor *part = complex_part(call, result, i, err);
        ok = part && tensor_assign(call, part, inputs[i], false, err);
        tensor_release(part);
    }
    if (ok) return result;
    tensor_release(result);
    return NULL;
}

static bool view_as_real(Call *call, Value *result, Error *err)
{
    const Tensor *tensor = call->args[0].tensor;
    if (tensor->dtype != DTYPE_COMPLEX64)
        return error_set(err, "view_as_real needs a complex tensor, but this is %s", dtype_name(tensor->dtype));
    return return_tensor(view_as(call, tensor, DTYPE_FLOAT32, pairs_rule, false, err), result);
}

static bool view_as_complex(Call *call, Value *result, Error *err)
{
    const Tensor *tensor = call->args[0].tensor;
    return check_part(tensor, err) &&
           return_tensor(view_as(call, tensor, DTYPE_COMPLEX64, complex_rule, false, err), result);
}

static const Op ops[] = {
    {"torch.view_as_real(input: Tensor) -> Tensor", .primitive = view_as_real, .flags = OP_ALIASES},
    {"torch.view_as_complex(input: Tensor) -> Tensor", .primitive = view_as_complex, .flags = OP_ALIASES},
};
OP_FAMILY(complex_views, ops);
