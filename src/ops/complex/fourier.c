/* Fourier transforms along the last dimension. The prelude makes torch.fft of them, and pads any other length. */
#include "runtime/backend/fourier.h"

#include <inttypes.h>

#include "batch/rules/job.h"
#include "ops/inference/inference.h"

enum { SELF, NORM, LENGTH };

static bool fourier_rule(const Job *job, Plan *plan, Error *err)
{
    FourierKind kind = job->call->op->variant;
    Layout *result = &plan->results[0];
    layout_copy(result, &plan->in[0]);
    int64_t *size = &result->size[result->rank - 1];
    int64_t length = kind == FOURIER_TO_REALS ? call_int(job->call, LENGTH, plan->example) : *size;
    if (!fourier_is_direct(length) || (kind == FOURIER_TO_REALS && *size != length / 2 + 1))
        return error_set(err, "fft: %" PRId64 " elements have no direct transform of length %" PRId64, *size, length);
    *size = kind == FOURIER_OF_REALS ? length / 2 + 1 : length;
    layout_make_contiguous(result);
    return true;
}

static bool fourier_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    return backend->fourier(backend, launch, (Fourier){job->call->op->variant, (int)job->call->args[NORM].i}, err);
}

static bool transform(Call *call, Value *result, Error *err)
{
    Tensor *input = call->args[SELF].tensor;
    DType pairs = dtype_as_complex(input->dtype), parts = dtype_of_parts(pairs);
    if (input->dtype != (call->op->variant == FOURIER_OF_REALS ? parts : pairs) || input->rank == 0)
        return error_set(err, "fft: a %d-d tensor of %s cannot be transformed", input->rank, dtype_name(input->dtype));
    Job job = {call, fourier_rule, fourier_kernel, .result_count = 1, .input_count = 1, .inputs = &input};
    job.dtypes[0] = call->op->variant == FOURIER_TO_REALS ? parts : pairs;
    job.ragged = call->ragged;
    job.takes_complex = true;
    return job_return(&job, result, err);
}

static Fact infer_transform(Inference *inference)
{
    FourierKind kind = inference->op->variant;
    TensorFact tensor = tensor_argument(inference, SELF);
    if (tensor.dtype != UNKNOWN)
        tensor.dtype = kind == FOURIER_TO_REALS ? dtype_of_parts(tensor.dtype) : dtype_as_complex(tensor.dtype);
    if (tensor.rank < 1) return fact_tensor(tensor);
    int32_t *size = &tensor.size[tensor.rank - 1];
    int64_t length;
    if (kind == FOURIER_OF_REALS && *size != UNKNOWN) *size = *size / 2 + 1;
    if (kind == FOURIER_TO_REALS) *size = known_int(inference->args[LENGTH], &length) ? size_fact(length) : UNKNOWN;
    return fact_tensor(tensor);
}

static bool is_direct(Call *call, Value *result, Error *err)
{
    (void)err;
    return give(result, value_bool(fourier_is_direct(call->args[0].i)));
}

static const Op ops[] = {
    {"prim.fft(self: Tensor, norm: int) -> Tensor", .primitive = transform, .variant = FOURIER_FORWARD,
     .derivative = "fft", .infer = infer_transform},
    {"prim.ifft(self: Tensor, norm: int) -> Tensor", .primitive = transform, .variant = FOURIER_INVERSE,
     .derivative = "ifft", .infer = infer_transform},
    {"prim.rfft(self: Tensor, norm: int) -> Tensor", .primitive = transform, .variant = FOURIER_OF_REALS,
     .derivative = "rfft", .infer = infer_transform},
    {"prim.irfft(self: Tensor, norm: int, length: int) -> Tensor", .primitive = transform, .variant = FOURIER_TO_REALS,
     .ragged = ARG(LENGTH), .derivative = "irfft", .infer = infer_transform},
    {"prim.has_direct_fft(length: int) -> bool", .builtin = is_direct, .flags = OP_TOTAL},
};
OP_FAMILY(fourier, ops);
