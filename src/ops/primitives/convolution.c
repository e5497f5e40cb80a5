/* Convolutions in one to three dimensions. Kernels see three, of which the first may have a size of 1. */
#include <inttypes.h>

#include "batch/rules/copy.h"
#include "ops/complex/complex.h"
#include "ops/inference/inference.h"
#include "ops/primitives/epilogue.h"

enum { INPUT, WEIGHT, BIAS, STRIDE, PADDING, DILATION, GROUPS };
enum { MAX_SPACING = INT32_MAX }; /* Of strides, padding and dilation, so that sums of sizes cannot overflow. */

typedef struct {
    Convolution window;
    int rank; /* Of space. */
    int64_t groups;
} Setting;

/* A List[int] argument of one number, or of one for each dimension. */
static bool read_spacing(const Call *call, int arg, const char *name, int rank, int64_t least,
                         int64_t spacing[CONVOLUTION_RANK], Error *err)
{
    Layout given;
    if (!call_sizes(call, arg, call_first(call), &given, err)) return false;
    if (given.rank != 1 && given.rank != rank) {
        return error_set(err, "conv%dd: %s must be one number, or a list of %d, got %s", rank, name, rank,
                         layout_describe(&given).text);
    }
    for (int d = 0; d < CONVOLUTION_RANK; d++) {
        int axis = d - (CONVOLUTION_RANK - rank);
        spacing[d] = axis < 0 ? least : given.size[given.rank == 1 ? 0 : axis];
        if (spacing[d] >= least && spacing[d] <= MAX_SPACING) continue;
        return error_set(err, "conv%dd: %s must be at least %" PRId64 " and at most %d, got %s", rank, name, least,
                         MAX_SPACING, layout_describe(&given).text);
    }
    return true;
}

static bool check_channels(const Job *job, const Plan *plan, Error *err)
{
    const Setting *setting = job->data;
    const Layout *input = &plan->in[INPUT], *weight = &plan->in[WEIGHT], *bias = &plan->in[BIAS];
    int64_t groups = setting->groups;
    bool fits = weight->rank == input->rank && groups > 0 && weight->size[0] >= groups && weight->size[0] % groups == 0;
    for (int d = 2; fits && d < weight->rank; d++)
        fits = weight->size[d] > 0;
    if (!fits) {
        return error_set(err, "conv%dd: a weight of shape %s does not fit, with groups=%" PRId64, setting->rank,
                         layout_describe(weight).text, groups);
    }
    if (input->size[1] % groups != 0 || input->size[1] / groups != weight->size[1]) {
        return error_set(
            err, "conv%dd: the input's number of channels must be %" PRId64 ", as the weight says, not %" PRId64,
            setting->rank, weight->size[1] * groups, input->size[1]);
    }
    if (job->input_count <= BIAS || (bias->rank == 1 && bias->size[0] == weight->size[0])) return true;
    return error_set(err, "conv%dd: expected a bias of shape [%" PRId64 "], got %s", setting->rank, weight->size[0],
                     layout_describe(bias).text);
}

static bool size_result(const Setting *setting, const Layout *input, const Layout *weight, Layout *result, Error *err)
{
    const Convolution *window = &setting->window;
    layout_copy(result, input);
    /* In PyTorch, an input without channels gives an output without channels. */
    result->size[1] = input->size[1] == 0 ? 0 : weight->size[0];
    for (int d = 2; d < input->rank; d++) {
        int axis = d - input->rank + CONVOLUTION_RANK;
        int64_t padded;
        if (__builtin_add_overflow(input->size[d], 2 * window->padding[axis], &padded) || padded == 0 ||
            weight->size[d] - 1 > (padded - 1) / window->dilation[axis]) {
            return error_set(err, "conv%dd: a window of a weight of shape %s does not fit an input of shape %s",
                             setting->rank, layout_describe(weight).text, layout_describe(input).text);
        }
        result->size[d] = (padded - 1 - (weight->size[d] - 1) * window->dilation[axis]) / window->stride[axis] + 1;
    }
    return layout_check_sizes(result, err);
}

/* As in PyTorch, images whose channels are innermost stay so, if the batch is outermost even by its stride. */
static void order_result(const Layout *input, Layout *result)
{
    int last = input->rank - 1;
    bool channels_last = input->rank > 3 && input->stride[1] == 1 && input->size[1] > 1 &&
                         input->stride[last] >= input->size[1] &&
                         input->stride[0] >= input->stride[2] * input->size[2] && !layout_is_contiguous(input);
    if (channels_last) layout_move(result, 1, last);
    layout_make_contiguous(result);
    if (channels_last) layout_move(result, last, 1);
}

/* From [n, channels, rest...] to [n, groups, channels of a group, rest...], with 1s before the last `rank` sizes. */
static bool split_groups(Layout *layout, int64_t groups, int rank, int missing, Error *err)
{
    layout->size[1] /= groups;
    if (!layout_insert(layout, 1, groups, layout->size[1] * layout->stride[1], err)) return false;
    for (int i = 0; i < missing; i++) {
        if (!layout_insert(layout, layout->rank - rank, 1, 0, err)) return false;
    }
    return true;
}

static bool arrange_as_images(const Job *job, Layout *layout, Error *err)
{
    const Setting *setting = job->data;
    return split_groups(layout, setting->groups, setting->rank, CONVOLUTION_RANK - setting->rank, err);
}

static bool convolution_rule(const Job *job, Plan *plan, Error *err)
{
    const Setting *setting = job->data;
    Layout *input = &plan->in[INPUT], *weight = &plan->in[WEIGHT], *bias = &plan->in[BIAS], *out = &plan->out[0];
    if (!check_channels(job, plan, err) || !size_result(setting, input, weight, &plan->results[0], err)) return false;
    order_result(input, &plan->results[0]);
    layout_copy(out, &plan->results[0]);

    int64_t images = input->size[0], groups = setting->groups;
    int rank = setting->rank, missing = CONVOLUTION_RANK - rank;
    if (job->input_count > BIAS && !(layout_insert(bias, 0, images, 0, err) && split_groups(bias, groups, 0, 0, err)))
        return false;
    return layout_insert(weight, 0, images, 0, err) && split_groups(weight, groups, rank, missing, err) &&
           arrange_as_images(job, input, err) && arrange_as_images(job, out, err);
}

static bool convolution_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->convolve(backend, launch, &((const Setting *)job->data)->window, err);
}

static bool is_contiguous_for_all(const Call *call, const Tensor *tensor)
{
    const Cohort *active = call->ctx->active;
    for (int lane = 0; lane < (tensor->shape_step ? active->count : 1); lane++) {
        Layout layout;
        tensor_layout(tensor, active->examples[lane], &layout);
        if (!layout_is_contiguous(&layout)) return false;
    }
    return true;
}

static bool convolution(Call *call, Value *result, Error *err)
{
    Tensor *inputs[] = {call->args[INPUT].tensor, call->args[WEIGHT].tensor, call_optional_tensor(call, BIAS)};
    DType dtype = inputs[INPUT]->dtype;
    int rank = inputs[INPUT]->rank - 2, count = inputs[BIAS] ? 3 : 2;
    if (rank < 1 || rank > CONVOLUTION_RANK)
        return error_set(err, "a convolution needs an input of 3 to 5 dimensions, but it has %d", rank + 2);
    if (dtype == DTYPE_BOOL) return error_set(err, "a convolution is not defined for bool tensors");
    for (int i = WEIGHT; i < count; i++) {
        if (inputs[i]->dtype == dtype) continue;
        return error_set(err, "conv%dd: the tensors must have one dtype, but are torch.%s and torch.%s", rank,
                         dtype_name(dtype), dtype_name(inputs[i]->dtype));
    }
    if (dtype_is_complex(dtype)) return complex_product(call, convolution, result, err);
    Setting setting = {.rank = rank, .groups = call->args[GROUPS].i};
    if (!read_spacing(call, STRIDE, "stride", rank, 1, setting.window.stride, err) ||
        !read_spacing(call, PADDING, "padding", rank, 0, setting.window.padding, err) ||
        !read_spacing(call, DILATION, "dilation", rank, 1, setting.window.dilation, err))
        return false;

    Tensor *weight = inputs[WEIGHT];
    inputs[WEIGHT] = is_contiguous_for_all(call, weight) ? tensor_retain(weight)
                                                         : tensor_clone(call, weight, dtype, ORDER_CONTIGUOUS, err);
    Job job = {call, convolution_rule, convolution_kernel, &setting, .result_count = 1, count, {dtype}, inputs};
    bool ok = inputs[WEIGHT] && head_return(&job, result, err);
    tensor_release(inputs[WEIGHT]);
    return ok;
}

static bool convolution_then(Call *call, Value *result, Error *err)
{
    return epilogue_run(call, &(Head){convolution, arrange_as_images}, result, err);
}

#define PARAMETERS                                                                                   \
    "input: Tensor, weight: Tensor, bias: Optional[Tensor], stride: List[int], padding: List[int], " \
    "dilation: List[int], groups: int"

static const Op ops[] = {
    {"prim.convolution(" PARAMETERS ") -> Tensor", .primitive = convolution, .id = ID_CONVOLUTION,
     .derivative = "convolution", .infer = infer_convolution},
    {"prim.convolution_sizes(" PARAMETERS ") -> Tensor", .primitive = convolution, .flags = OP_ONLY_PLANS,
     .id = ID_CONVOLUTION_SIZES},
    {"prim.convolution_then(" PARAMETERS ", *args: Operand) -> Tensor", .primitive = convolution_then,
     .ragged = ALL_ARGS << (GROUPS + 1), .id = ID_CONVOLUTION_THEN},
};
OP_FAMILY(convolution, ops);
