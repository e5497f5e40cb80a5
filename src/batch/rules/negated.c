#include "batch/rules/negated.h"

#include "batch/rules/copy.h"
#include "batch/rules/view.h"

static bool same_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)call, (void)data, (void)example, (void)layout, (void)err;
    return true;
}

Tensor *tensor_negated_view(Call *call, const Tensor *tensor, Error *err)
{
    Tensor *view = tensor_view(call, tensor, same_rule, NULL, false, err);
    if (view) view->negated = !tensor->negated;
    return view;
}

static bool negation_rule(const Job *job, Plan *plan, Error *err)
{
    (void)err;
    if (job->result_count > 0) layout_clone(&plan->results[0], &plan->in[0]);
    return true;
}

static bool negation_kernel(const Job *job, Backend *backend, const Launch *launch, Error *err)
{
    DType dtype = job->inputs[0]->dtype;
    PointwiseProgram program; /* Large, so only what is used is set. */
    program.count = 2;
    program.steps[0] = (PointwiseStep){.op = POINTWISE_LOAD, .dtype = dtype, .inputs = {1}};
    program.steps[1] = (PointwiseStep){.op = dtype_is_complex(dtype) ? POINTWISE__conjugate : POINTWISE_neg, dtype};
    return backend->pointwise(backend, launch, &program, err);
}

Tensor *tensor_resolve(Call *call, Tensor *tensor, Error *err)
{
    if (!tensor->negated) return tensor_retain(tensor);
    Tensor *stored = tensor_negated_view(call, tensor, err), *resolved = NULL;
    Job job = {call, negation_rule, negation_kernel, .result_count = 1, .input_count = 1, {tensor->dtype}, &stored};
    job.takes_complex = true;
    bool ok = stored && job_run(&job, &resolved, err);
    tensor_release(stored);
    return ok ? resolved : NULL;
}

static bool store_back(Call *call, const Tensor *target, Tensor *written, Error *err)
{
    Tensor *inputs[] = {tensor_negated_view(call, target, err), written};
    Job job = {call, negation_rule, negation_kernel, .input_count = 2, .inputs = inputs, .writes = true};
    job.takes_complex = true;
    bool ok = inputs[0] && job_run(&job, NULL, err);
    tensor_release(inputs[0]);
    return ok;
}

bool job_run_resolved(const Job *job, Tensor **results, Error *err)
{
    Tensor *inputs[JOB_MAX_INPUTS];
    int ready = 0;
    while (ready < job->input_count && (inputs[ready] = tensor_resolve(job->call, job->inputs[ready], err)))
        ready++;
    Job resolved = *job;
    resolved.inputs = inputs;
    bool ok = ready == job->input_count && job_run(&resolved, results, err);
    if (ok && job->writes && job->inputs[0]->negated) ok = store_back(job->call, job->inputs[0], inputs[0], err);
    while (ready > 0)
        tensor_release(inputs[--ready]);
    return ok;
}
