#include "batch/rules/job.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "batch/rules/copy.h"
#include "batch/rules/device.h"
#include "batch/rules/negated.h"
#include "batch/rules/packed.h"
#include "runtime/tensor/storage_alias.h"

enum { MAX_OPERANDS = JOB_MAX_RESULTS + JOB_MAX_INPUTS };
enum { MIN_RESIDENT_LANES = 64 }; /* Fewer addresses travel with the launch. */

/* One layout for each plan. */
typedef struct {
    int rank;
    int64_t *shapes, *offsets;
} Column;

typedef struct {
    const Job *job;
    Context *ctx;
    Tensor *inputs[JOB_MAX_INPUTS]; /* On `device`. */
    Device device;
    bool uncommitted, varies;
    bool only_plans; /* See OP_ONLY_PLANS. */
    int plan_count;  /* 1, or one for each lane. */
    Column results[JOB_MAX_RESULTS], operands[MAX_OPERANDS];
    size_t *result_bytes[JOB_MAX_RESULTS];
} Run;

static bool column_init(Run *run, Column *column, int rank, Error *err)
{
    column->rank = rank;
    column->offsets = arena_raw(&run->ctx->scratch, run->plan_count, (1 + 2 * rank) * sizeof(int64_t), err);
    column->shapes = column->offsets ? column->offsets + run->plan_count : NULL;
    return column->offsets != NULL;
}

static void column_put(Column *column, int lane, const Layout *layout)
{
    column->offsets[lane] = layout->offset;
    layout_store(layout, column->shapes + (int64_t)lane * 2 * column->rank);
}

static const Layout *planned_operand(const Job *job, const Plan *plan, int operand)
{
    if (operand >= job->result_count) return &plan->in[operand - job->result_count];
    return plan->out[operand].rank < 0 ? &plan->results[operand] : &plan->out[operand];
}

static bool plan_example(const Run *run, Plan *plan, int example, Error *err)
{
    const Job *job = run->job;
    plan->example = example;
    for (int i = 0; i < job->input_count; i++) {
        tensor_layout(run->inputs[i], example, &plan->in[i]);
        plan->in[i].offset = 0;
    }
    for (int i = 0; i < job->result_count; i++)
        plan->out[i].rank = -1;
    if (!job->rule(job, plan, err)) return false;
    for (int i = 0; i < job->result_count; i++) {
        if (!layout_check_sizes(&plan->results[i], err)) return false;
    }
    return true;
}

/* Examples can share a launch only if they agree on this. */
static uint64_t rank_key(const Job *job, const Plan *plan)
{
    uint64_t key = 0;
    for (int i = 0; i < job->result_count; i++)
        key = key * (MAX_RANK + 1) + plan->results[i].rank;
    for (int i = 0; i < job->result_count + job->input_count; i++)
        key = key * (MAX_RANK + 1) + planned_operand(job, plan, i)->rank;
    return key;
}

static bool start_columns(Run *run, const Plan *plan, Error *err)
{
    const Job *job = run->job;
    for (int i = 0; i < job->result_count; i++) {
        run->result_bytes[i] = arena_raw(&run->ctx->scratch, run->plan_count, sizeof(size_t), err);
        if (!run->result_bytes[i] || !column_init(run, &run->results[i], plan->results[i].rank, err)) return false;
    }
    for (int i = 0; i < job->result_count + job->input_count; i++) {
        if (!column_init(run, &run->operands[i], planned_operand(job, plan, i)->rank, err)) return false;
    }
    return true;
}

static void record_plan(Run *run, Plan *plan, int lane)
{
    const Job *job = run->job;
    for (int i = 0; i < job->result_count; i++) {
        if (run->only_plans) memset(plan->results[i].stride, 0, sizeof plan->results[i].stride);
        column_put(&run->results[i], lane, &plan->results[i]);
        run->result_bytes[i][lane] =
            (run->only_plans ? 1 : layout_numel(&plan->results[i])) * dtype_size(job->dtypes[i]);
    }
    for (int i = 0; i < job->result_count + job->input_count; i++)
        column_put(&run->operands[i], lane, planned_operand(job, plan, i));
}

static void column_repeat(Column *column, int lane, int end)
{
    int64_t width = 2 * (int64_t)column->rank;
    for (int next = lane + 1; next < end; next++)
        column->offsets[next] = column->offsets[lane];
    for (int64_t i = (lane + 1) * width; i < end * width; i++)
        column->shapes[i] = column->shapes[i - width];
}

/* Gives a lane's plan to those after it whose inputs have the same layouts, and returns the last of them. */
static int repeat_plan(Run *run, int lane)
{
    const Job *job = run->job;
    int end = job->ragged ? lane + 1 : run->plan_count;
    for (int i = 0; end > lane + 1 && i < job->input_count; i++)
        end = tensor_end_of_run(run->inputs[i], run->ctx->active, lane, end);
    if (end == lane + 1) return lane;
    for (int i = 0; i < job->result_count; i++) {
        column_repeat(&run->results[i], lane, end);
        for (int next = lane + 1; next < end; next++)
            run->result_bytes[i][next] = run->result_bytes[i][lane];
    }
    for (int i = 0; i < job->result_count + job->input_count; i++)
        column_repeat(&run->operands[i], lane, end);
    return end - 1;
}

static bool plan_all(Run *run, Error *err)
{
    Call *call = run->job->call;
    Plan plan;
    uint64_t first_key = 0;
    bool started = false;
    for (int lane = 0; lane < run->plan_count; lane++) {
        int example = run->ctx->active->examples[lane];
        if (!plan_example(run, &plan, example, err)) {
            if (run->plan_count == 1 || run->job->is_tentative || !call_fail(call, example, err)) return false;
            continue;
        }
        uint64_t key = rank_key(run->job, &plan);
        if (!started) {
            if (!start_columns(run, &plan, err)) return false;
            first_key = key;
            started = true;
        }
        if (key != first_key && !call_groups(call, err)) return false;
        if (call->groups) {
            call->groups[lane] = key - first_key;
        } else {
            record_plan(run, &plan, lane);
            lane = repeat_plan(run, lane);
        }
    }
    return started && !call->groups;
}

/* Whether the result would lie in a fresh storage exactly as this input lies in its own, which nothing else can see. */
static bool may_overwrite(const Run *run, int input)
{
    const Tensor *tensor = run->inputs[input];
    const Storage *storage = tensor->storage;
    if (!storage || !storage_is_private(storage) || tensor->offsets || tensor->offset != 0) return false;
    if (tensor->dtype != run->job->dtypes[0] || storage->cohort != (run->varies ? run->ctx->active : NULL))
        return false;
    if (!storage->cohort && storage->owner != run->ctx->active) return false;
    if (storage->starts && run->plan_count == 1) return false;
    for (int lane = 0; lane < run->plan_count; lane++) {
        if (storage_size(storage, run->ctx->active->examples[lane]) != run->result_bytes[0][lane]) return false;
    }
    const Column *out = &run->operands[0], *in = &run->operands[run->job->result_count + input];
    size_t table_bytes = (size_t)run->plan_count * (1 + 2 * out->rank) * sizeof(int64_t);
    return in->rank == out->rank && memcmp(in->offsets, out->offsets, table_bytes) == 0;
}

/* An input's memory is likely to be in the cache, and fresh memory is not. */
static Storage *spent_storage(const Run *run)
{
    for (uint32_t spent = run->job->spent; spent; spent &= spent - 1) {
        int input = __builtin_ctz(spent);
        if (may_overwrite(run, input)) return storage_retain(run->inputs[input]->storage);
    }
    return NULL;
}

static bool allocate_result(Run *run, int index, Tensor **result, Error *err)
{
    const Column *column = &run->results[index];
    const size_t *bytes = run->result_bytes[index];
    bool planned_each = run->plan_count > 1;
    Cohort *cohort = run->varies ? run->ctx->active : NULL;
    TensorParts parts = {.dtype = run->job->dtypes[index], .rank = column->rank, .uncommitted = run->uncommitted};
    parts.shape = column->shapes;
    parts.shape_step = planned_each ? 2 * column->rank : 0;
    parts.storage = index == 0 && !run->only_plans ? spent_storage(run) : NULL;
    if (!parts.storage && !run->varies && run->ctx->active->count > 1)
        parts.storage = storage_new_common(run->ctx, run->device, bytes[0], err);
    else if (!parts.storage)
        parts.storage = storage_new(run->ctx, run->device, cohort, bytes[0], planned_each ? bytes : NULL, err);
    *result = parts.storage ? tensor_from_parts(run->ctx, &parts, err) : NULL;
    storage_release(parts.storage);
    return *result != NULL;
}

/* Each active example's first element. A tensor is often used several times by the same examples. */
static char *const *lane_addresses(const Context *ctx, Tensor *tensor, Error *err)
{
    if (tensor->addresses_epoch == ctx->epoch) return tensor->addresses;
    const Cohort *active = ctx->active;
    char **restrict addresses = mem_alloc(active->count, sizeof *addresses, err);
    if (!addresses) return NULL;
    tensor_addresses(tensor, active, 0, active->count, addresses);
    mem_free(tensor->addresses);
    tensor->addresses = addresses;
    tensor->addresses_epoch = ctx->epoch;
    return addresses;
}

/* A loop that takes `x[t]` of a ragged `x` would upload the same table at each turn, but for a shift. */
static bool refer_to_starts(const Run *run, Storage *storage, Operand *operand, Error *err)
{
    const Cohort *active = run->ctx->active;
    if (run->device == DEVICE_CPU || run->plan_count > 1 || active->count < MIN_RESIDENT_LANES) return true;
    if (!storage || !storage->starts || storage->sizes) return true;
    int offset = cohort_offset(storage->cohort, active);
    if (offset == SCATTERED_LANES) return true;
    const size_t *starts = storage_resident_starts(run->ctx, storage, err);
    if (starts) operand->resident_starts = starts + offset;
    return starts != NULL;
}

static bool describe_operand(const Run *run, Tensor *tensor, const Column *column, Operand *operand, Error *err)
{
    assert(tensor);
    const Cohort *active = run->ctx->active;
    int64_t width = (int64_t)dtype_size(tensor->dtype);
    *operand = (Operand){.dtype = tensor->dtype, .rank = column->rank, .shape = column->shapes};
    if (table_rows_differ(column->shapes, run->plan_count, 2 * column->rank)) operand->shape_step = 2 * column->rank;
    operand->data = tensor_data(tensor, active->examples[0]) + column->offsets[0] * width;

    Storage *storage = tensor->storage;
    bool one_shift = !table_rows_differ(column->offsets, run->plan_count, 1),
         one_offset = one_shift && !tensor->offsets;
    if (storage && one_offset && !storage->cohort) {
        bool constant = storage->owner && storage->owner->expired;
        if (constant) operand->derived = &(storage->origin ? storage->origin : storage)->derived;
        return true;
    }
    if (storage && one_offset && !storage->starts && cohort_offset(storage->cohort, active) != SCATTERED_LANES) {
        operand->step = (int64_t)storage->size;
        return true;
    }
    if (one_offset && !refer_to_starts(run, storage, operand, err)) return false;
    operand->lanes = lane_addresses(run->ctx, tensor, err);
    if (!operand->lanes || (one_shift && column->offsets[0] == 0)) return operand->lanes != NULL;
    char **shifted = arena_raw(&run->ctx->scratch, active->count, sizeof *shifted, err);
    for (int lane = 0; shifted && lane < active->count; lane++)
        shifted[lane] = operand->lanes[lane] + column->offsets[one_shift ? 0 : lane] * width;
    operand->lanes = shifted;
    return shifted != NULL;
}

static void report_faults(const Run *run, const Launch *launch)
{
    const Cohort *active = run->ctx->active;
    for (int lane = 0; lane < active->count; lane++) {
        const Fault *fault = &launch->faults[run->varies ? lane : 0];
        if (fault->kind == FAULT_NONE) continue;
        Error why;
        if (fault->kind == FAULT_INDEX) {
            error_set(&why, "index %" PRId64 " is out of range for a dimension of size %" PRId64, fault->index,
                      fault->size);
        } else {
            error_set(&why, "ZeroDivisionError: integer division by zero");
        }
        why.step = run->job->fault_site;
        context_fail(run->ctx, active->examples[lane], &why);
    }
}

/* Guides the size of later batches. A kernel that can fault looks elements up, and reads few of them. */
static void count_traffic(const Run *run, Tensor *const *results, const Operand *operands)
{
    const Job *job = run->job;
    Counters *counters = &run->ctx->counters;
    for (int i = 0; i < job->result_count; i++) {
        const Storage *storage = results[i]->storage;
        if (run->varies) counters->result_bytes += storage->allocated;
        if (storage->is_common) counters->constant_bytes += storage->allocated;
    }
    for (int i = 0; !job->can_fault && i < job->input_count; i++) {
        if (!operands[job->result_count + i].derived) continue;
        size_t bytes = dtype_size(run->inputs[i]->dtype);
        for (int d = 0; d < run->inputs[i]->rank; d++)
            bytes *= run->inputs[i]->shape[d];
        counters->constant_bytes += bytes;
    }
}

static bool launch_kernel(Run *run, Tensor *const *results, Error *err)
{
    const Job *job = run->job;
    Operand operands[MAX_OPERANDS];
    Launch launch = {.count = run->varies ? run->ctx->active->count : 1, .operands = operands};
    launch.operand_count = job->result_count + job->input_count;
    bool has_complex = false;
    for (int i = 0; i < launch.operand_count; i++) {
        Tensor *tensor = i < job->result_count ? results[i] : run->inputs[i - job->result_count];
        if (!describe_operand(run, tensor, &run->operands[i], &operands[i], err)) return false;
        has_complex |= dtype_is_complex(tensor->dtype);
    }
    count_traffic(run, results, operands);
    /* A batch with a deferred fault is run again, and a value that has been streamed cannot be taken back. */
    if (job->can_fault && run->ctx->defers_faults && run->device != DEVICE_CPU) {
        if (run->ctx->unchecked_steps == 0) run->ctx->unchecked_steps = 1;
    } else if (job->can_fault) {
        launch.faults = arena_alloc(&run->ctx->scratch, launch.count, sizeof *launch.faults, err);
        if (!launch.faults) return false;
    }
    run->ctx->counters.kernel_calls++;
    bool by_parts = has_complex && !job->takes_complex && job->kernel != kernel_copy;
    if (!(by_parts ? complex_launch : job->kernel)(job, context_backend(run->ctx, run->device), &launch, err))
        return false;
    if (launch.faults) report_faults(run, &launch);
    return true;
}

/* Any buffer that examples share, and are about to write differently, becomes one for each. */
static bool make_writable(Run *run, const Tensor *target, Error *err)
{
    const Cohort *active = run->ctx->active;
    for (int lane = 0; lane < (target->storages ? active->count : 1); lane++) {
        Storage *storage = tensor_storage(target, active->examples[lane]);
        storage_forget_mirror(storage);
        if (storage->alias) {
            if (!alias_make_writable(run->ctx, storage->alias, err) &&
                (!target->storages || !call_fail(run->job->call, active->examples[lane], err)))
                return false;
            run->varies |= storage->cohort != NULL;
            continue;
        }
        if (storage->cohort || context_may_write(run->ctx, storage->owner, !run->varies)) continue;
        if (!storage_promote(run->ctx, storage, err)) return false;
        run->varies = true;
    }
    return !run->job->call->groups;
}

static bool gather_inputs(Run *run, Error *err)
{
    const Job *job = run->job;
    bool ragged = job->ragged;
    run->varies = job->varies || job->ragged;
    for (int i = 0; i < job->input_count; i++) {
        if (run->ctx->has_resized && !call_check_stored(job->call, job->inputs[i], err)) return false;
        run->inputs[i] = tensor_on_device(job->call, job->inputs[i], run->device, err);
        if (!run->inputs[i]) return false;
        ragged |= run->inputs[i]->shape_step != 0;
        run->varies |= tensor_varies(run->inputs[i]);
    }
    run->plan_count = ragged ? run->ctx->active->count : 1;
    return true;
}

static bool place_job(Run *run, Error *err)
{
    const Job *job = run->job;
    if (job->input_count > 0) {
        run->uncommitted = true;
        for (int i = 0; i < job->input_count; i++)
            run->uncommitted &= job->inputs[i]->uncommitted;
        return device_choose(job->inputs, job->input_count, job->indices, job->writes, &run->device, err);
    }
    run->uncommitted = !job->device;
    run->device = job->device ? *job->device : run->ctx->backend->device;
    return true;
}

static bool run_by_lanes(Run *run, Tensor **results, Error *err)
{
    const Job *job = run->job;
    bool ok = plan_all(run, err);
    if (ok && job->writes) ok = make_writable(run, job->inputs[0], err);
    int made = 0;
    for (; ok && made < job->result_count; made++)
        ok = allocate_result(run, made, &results[made], err);
    if (ok && job->kernel && !run->only_plans) ok = launch_kernel(run, results, err);
    for (int i = 0; !ok && i < made; i++) {
        tensor_release(results[i]);
        results[i] = NULL;
    }
    return ok;
}

static bool run_job(const Job *job, bool only_plans, Tensor **results, Error *err)
{
    for (int i = 0; job->kernel && i < job->input_count; i++) {
        if (job->inputs[i]->negated) return job_run_resolved(job, results, err);
    }
    Run run;
    run.only_plans = only_plans;
    run.job = job;
    run.ctx = job->call->ctx;
    memset(run.inputs, 0, job->input_count * sizeof *run.inputs);
    bool ok = place_job(&run, err) && gather_inputs(&run, err);
    Packed packed;
    if (ok && job->elementwise && !only_plans && run.plan_count > 1 && packed_find(job, run.inputs, &packed))
        ok = packed_run(job, &packed, run.uncommitted, results, err);
    else if (ok)
        ok = run_by_lanes(&run, results, err);
    for (int i = 0; i < job->input_count; i++)
        tensor_release(run.inputs[i]);
    return ok;
}

bool job_run(const Job *job, Tensor **results, Error *err)
{
    return run_job(job, false, results, err);
}

bool job_return(const Job *job, Value *result, Error *err)
{
    Tensor *results[JOB_MAX_RESULTS] = {NULL, NULL};
    if (!run_job(job, job->call->op->flags & OP_ONLY_PLANS, results, err)) return false;
    if (job->result_count == 1) return return_tensor(results[0], result);
    return return_pair(job->call->ctx, results[0], results[1], result, err);
}
