/* job.h: one kernel launch for all active examples.
 * A primitive gives a rule that plans one example: it checks shapes, sizes the results, and arranges the operands as
 * the kernel wants them. The rule runs once if the examples' shapes agree, else once for each run of like ones. That is
 * the whole batching rule of every operator with a kernel. Results are allocated here, on the device of the operands.
 */
#pragma once

#include "batch/rules/primitive.h"

enum { JOB_MAX_RESULTS = 2, JOB_MAX_INPUTS = POINTWISE_MAX_INPUTS };

/* Offsets count from the operand's own first element. */
typedef struct {
    int example;
    Layout results[JOB_MAX_RESULTS]; /* As the script sees them: dense, from offset 0. */
    Layout out[JOB_MAX_RESULTS];     /* As the kernel does; left with a rank of -1, the same. */
    Layout in[JOB_MAX_INPUTS];       /* At first the inputs' own; afterwards as the kernel sees them. */
} Plan;

typedef struct Job Job;
struct Job {
    Call *call;
    bool (*rule)(const Job *job, Plan *plan, Error *err);
    /* NULL only allocates. The launch has the results, then the inputs. */
    bool (*kernel)(const Job *job, Backend *backend, const Launch *launch, Error *err);
    const void *data; /* For those two. */

    int result_count, input_count;
    DType dtypes[JOB_MAX_RESULTS];
    Tensor *const *inputs;
    uint32_t indices;       /* Inputs that may lie on the CPU whatever the device, one bit each. */
    uint32_t spent;         /* Inputs whose memory may hold the result instead, one bit each. See Call.spent. */
    const Device *device;   /* Where a job without inputs runs; NULL for the inputs' device, uncommitted. */
    bool writes;            /* The kernel writes inputs[0]. */
    bool ragged;            /* The rule depends on the example by more than the inputs' layouts. */
    bool varies;            /* Every example needs its own results, whatever the inputs. */
    bool componentwise;     /* The kernel only moves or sums elements, so complex ones go a part at a time. */
    bool takes_complex;     /* The kernel computes with complex elements. Without either, they are refused. */
    bool elementwise;       /* The rule only broadcasts, and the kernel cannot fault: see packed.h. */
    bool is_tentative;      /* If the rule refuses an example, the job fails, and no example does. */
    bool can_fault;         /* Examples that fault are failed, but stay active until the operator ends. */
    const Site *fault_site; /* Where, if not at the operator. */
};

bool job_run(const Job *job, Tensor **results, Error *err);
/* Gives the one result, or a tuple of two. For an operator with OP_ONLY_PLANS, it launches nothing. */
bool job_return(const Job *job, Value *result, Error *err);

/* Runs a componentwise job's kernel on the real parts of its complex operands, and then on the imaginary ones. */
bool complex_launch(const Job *job, Backend *backend, const Launch *launch, Error *err);
