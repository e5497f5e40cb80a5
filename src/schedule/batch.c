/* A batch's start and end. batch_advance.c has what lies between. */
#include "schedule/batch.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "schedule/code_arguments.h"

static void collect_print(void *data, int position, const char *text, size_t length)
{
    const Batch *batch = data;
    const RunOptions *run = &batch->home->run;
    if (run->print) {
        run->print(run->print_data, position, text, length);
    } else {
        text_append(&batch->members[position].task->printed, text, length);
    }
}

/* An example that starts again yields the same values, and its listener has had some of them. */
static bool pass_on_yield(void *data, int position, Value host, Error *err)
{
    const Batch *batch = data;
    const Listener *listener = batch->home->listener;
    Member *member = &batch->members[position];
    if (member->yields++ < member->task->yields) return true;
    member->task->yields++;
    Meter *meter = meter_swap(NULL); /* What the listener makes is freed on another thread. */
    bool ok = listener->yielded(listener->data, member->task, host, err);
    meter_swap(meter);
    return ok;
}

Batch *batch_new(BatchHome *home, Error *err)
{
    Batch *batch = mem_zeroed(1, sizeof *batch, err);
    if (!batch) return NULL;
    batch->home = home;
    RunOptions run = home->run;
    run.print = collect_print;
    run.print_data = batch;
    if (home->listener) {
        run.emit = pass_on_yield;
        run.emit_data = batch;
    }
    if (shared_pool_init_driver(&home->shared, &batch->driver, &run, err)) return batch;
    mem_free(batch);
    return NULL;
}

void batch_free(Batch *batch)
{
    if (!batch) return;
    driver_destroy(&batch->driver);
    mem_free(batch->machines);
    mem_free(batch);
}

static bool take_shared(Batch *batch, const Compiled *code)
{
    BatchHome *home = batch->home;
    Context *ctx = &batch->driver.ctx;
    if (batch->shared) shared_pool_put_back(&home->shared, batch->shared, ctx);
    bool has_tape = code && code_tape_use(code->body) != TAPE_UNUSED;
    batch->shared = code ? shared_pool_take(&home->shared, ctx, has_tape, &home->run, &batch->error) : NULL;
    return batch->shared != NULL;
}

/* Chooses the code to run. `setup` gets what that needs, if it has one. */
static const Compiled *prepare(Batch *batch, Program *program, Setup *setup)
{
    BatchHome *home = batch->home;
    if (home->hoist && !batch->shuns_setup) {
        const Compiled *hoisted = program_compile(home->programs, program, true, &batch->error);
        if (!take_shared(batch, hoisted)) return NULL;
        if (!hoisted->setup) return hoisted;
        double start = clock_seconds();
        const Setup *found = shared_values_setup(&home->shared, batch->shared, program, &batch->error);
        batch->setup_seconds = clock_seconds() - start;
        if (!found) return NULL;
        *setup = *found;
        if (setup->state == SETUP_DONE) return hoisted;
    }
    const Compiled *plain = program_compile(home->programs, program, false, &batch->error);
    return take_shared(batch, plain) ? plain : NULL;
}

static bool begin_context(Batch *batch, int64_t steps)
{
    int64_t *indices = mem_alloc(batch->count, sizeof *indices, &batch->error);
    if (!indices) return false;
    for (size_t i = 0; i < batch->count; i++)
        indices[i] = batch->members[i].task->index;
    bool ok = driver_begin(&batch->driver, indices, (int)batch->count, &batch->error);
    for (size_t i = 0; ok && i < batch->count; i++)
        batch->driver.ctx.examples[i].steps = steps;
    mem_free(indices);
    return ok;
}

static Machine *start_machine(Batch *batch, const Compiled *code, const Value *shared, const Value *extra)
{
    Error *err = &batch->error;
    Context *ctx = &batch->driver.ctx;
    Argument **own = mem_alloc(batch->count, sizeof *own, err);
    for (size_t i = 0; own && i < batch->count; i++)
        own[i] = batch->members[i].task->own;
    CodeArguments arguments = {0};
    bool ok = own && code_arguments_make(&arguments, ctx, batch->members->task->program, shared, own, extra, err) &&
              driver_begin_tape(&batch->driver, code->formulas, code->body, err);
    Machine *machine = ok ? interp_start(ctx, code->body, arguments.items, err) : NULL;
    code_arguments_free(&arguments);
    mem_free(own);
    return machine;
}

static bool begin(Batch *batch)
{
    Context *ctx = &batch->driver.ctx;
    Program *program = batch->members->task->program;
    batch->before = ctx->counters;
    Setup setup = {0};
    const Compiled *code = prepare(batch, program, &setup);
    const Value *shared = code ? shared_values_lend(batch->shared, program, &batch->driver, &batch->error) : NULL;
    if (!shared || !ARRAY_RESERVE(batch->machines, batch->machine_capacity, 1, &batch->error)) return false;

    ctx->counters.own_peak_bytes = ctx->counters.live_bytes - ctx->counters.common_bytes;
    batch->before = ctx->counters;
    if (batch->count > 1 && batch->budget > 0) ctx->usage.budget = batch->before.own_peak_bytes + batch->budget;
    ctx->defers_faults = batch->defers_faults;
    if (!begin_context(batch, code->setup ? setup.steps : 0)) return false;
    batch->machines[0] = start_machine(batch, code, shared, code->setup ? &setup.value : NULL);
    batch->machine_count = batch->machines[0] != NULL;
    return batch->machine_count > 0;
}

static void attempt(Batch *batch)
{
    batch->footprint = (Footprint){.count = batch->count};
    for (size_t i = 0; i < batch->count; i++) {
        Task *task = batch->members[i].task;
        task_forget_outcome(task);
        batch->members[i] = (Member){.task = task};
        batch->footprint.size += task->size;
    }
    batch->setup_seconds = 0;
    usage_begin(&batch->driver.ctx);
    Meter *outer = meter_swap(&batch->driver.ctx.usage.meter);
    batch->has_failed = !begin(batch);
    meter_swap(outer);
    batch->state = BATCH_RUNNING;
    batch->wants_turn = false;
    batch->current = 0;
    batch->slice = batch->detached_seconds = 0;
    batch->started = batch->last_run = batch->last_tended = batch->machine_started = clock_seconds();
    batch->last_tended -= batch->setup_seconds;
}

void batch_start(BatchHome *home, Batch *batch, Assignment assignment)
{
    Error err = {.kind = ERROR_MEMORY, .message = "out of memory"};
    Member *members = batch ? mem_alloc(assignment.count, sizeof *members, &err) : NULL;
    size_t count = 0;
    for (Task *task = assignment.tasks, *next; task; task = next) {
        next = task->next;
        if (members && !task->is_cancelled) {
            members[count++].task = task;
            continue;
        }
        if (members) task_fail_as_cancelled(task);
        if (!members) task_fail(task, &err);
        task_push(&home->news.finished, task);
    }
    if (count == 0) {
        mem_free(members);
        return;
    }
    batch->members = members;
    batch->count = batch->unanswered = count;
    batch->budget = assignment.budget;
    batch->driver.ctx.options.sharers = assignment.sharers;
    batch->shuns_setup = false;
    /* A GPU would stand idle while each look-up was checked, and few fail. So a batch that leaves no trace is first run
     * without, and then again if one did. */
    batch->defers_faults = batch->driver.accelerator && !home->run.print && home->parting == PARTING_NEVER;
    attempt(batch);
}

static void answer(Batch *batch, Member *member)
{
    member->task->held_bytes += member->task->printed.length;
    batch->footprint.held_bytes += member->task->held_bytes;
    task_push(&batch->home->news.finished, member->task);
    member->task = NULL;
    batch->unanswered--;
}

/* Whether the outcomes so far are the examples' own. */
static bool check_outcomes(Batch *batch)
{
    const Context *ctx = &batch->driver.ctx;
    for (size_t i = 0; i < batch->count; i++) {
        const Error *failure = ctx->examples[i].failure;
        if (failure && failure->kind != ERROR_INPUT) {
            batch->error = *failure; /* It may not be the cause. */
            return false;
        }
        if (batch->members[i].task && batch->members[i].task->printed.failed) return error_out_of_memory(&batch->error);
    }
    return true;
}

static bool wait_for_accelerator(Batch *batch)
{
    Backend *accelerator = batch->driver.accelerator;
    if (!accelerator) return true;
    return accelerator->wait(accelerator, &batch->error) &&
           (!accelerator->has_faulted || error_set(&batch->error, "an earlier operator has failed"));
}

bool batch_answer_failed(Batch *batch)
{
    if (!check_outcomes(batch)) return false;
    for (size_t i = 0; i < batch->count; i++) {
        const Error *failure = batch->driver.ctx.examples[i].failure;
        if (!failure || !batch->members[i].task) continue;
        task_fail(batch->members[i].task, failure);
        answer(batch, &batch->members[i]);
    }
    return true;
}

bool batch_answer(Batch *batch, Value result)
{
    Context *ctx = &batch->driver.ctx;
    Value *hosts = mem_zeroed(batch->count, sizeof *hosts, &batch->error);
    int64_t heap = ctx->usage.meter.bytes;
    bool ok = hosts && (!ctx->active || context_export(ctx, result, hosts, &batch->error));
    ctx->failed_count = 0; /* An error about the result has no place in the source. */
    int64_t exported = max_i64(ctx->usage.meter.bytes - heap, 0);
    ok = ok && wait_for_accelerator(batch) && batch_answer_failed(batch);
    if (ok) ctx->usage.meter.bytes -= exported; /* Another thread frees them. */
    for (int lane = 0; hosts && ctx->active && lane < ctx->active->count; lane++) {
        int example = ctx->active->examples[lane];
        Member *member = &batch->members[example];
        if (!ok || !member->task) {
            value_release(hosts[example]);
            continue;
        }
        member->task->result = hosts[example];
        member->task->held_bytes = exported / ctx->active->count;
        answer(batch, member);
    }
    mem_free(hosts);
    return ok;
}

static void end_context(Batch *batch)
{
    Context *ctx = &batch->driver.ctx;
    Meter *outer = meter_swap(&ctx->usage.meter);
    /* Only the current machine can have rows, which it must leave first. */
    if (batch->machine_count > 0) interp_free(batch->machines[batch->current]);
    for (size_t i = 0; i < batch->machine_count; i++) {
        if (i != batch->current) interp_free(batch->machines[i]);
    }
    batch->machine_count = 0;
    driver_end_tape(&batch->driver);
    ctx->defers_faults = false;
    context_end(ctx);
    ctx->usage.budget = 0;
    const Counters *before = &batch->before, *after = &ctx->counters;
    batch->footprint.peak_bytes = after->own_peak_bytes - before->own_peak_bytes;
    batch->footprint.result_bytes = after->result_bytes - before->result_bytes;
    batch->footprint.constant_bytes = after->constant_bytes - before->constant_bytes;
    batch->footprint.launches = after->kernel_calls - before->kernel_calls;
    meter_swap(outer);
    if (batch->shared) shared_pool_put_back(&batch->home->shared, batch->shared, ctx);
    batch->shared = NULL;
    usage_publish(ctx);
}

static void become_idle(Batch *batch)
{
    mem_free(batch->members);
    batch->members = NULL;
    batch->count = batch->unanswered = 0;
    batch->state = BATCH_IDLE;
}

void batch_abandon(Batch *batch)
{
    end_context(batch);
    become_idle(batch);
}

/* How many examples like this batch's would take half of its room. */
static double examples_within_room(const Batch *batch)
{
    double room = INFINITY;
    if (batch->budget > 0) room = (double)batch->budget;
    if (batch->home->run.max_memory > 0) room = fmin(room, (double)batch->home->run.max_memory);
    return (double)batch->count * room / (2 * (double)batch->footprint.peak_bytes + 1);
}

/* The size that fits is kept for later batches and grows back by steps, so that few attempts are wasted. */
static void learn(Batch *batch)
{
    BatchHome *home = batch->home;
    size_t grown = (size_t)fmin(examples_within_room(batch), 2 * (double)batch->count);
    if (grown > home->most) home->most = grown;
    home->news.footprints[home->news.footprint_count++] = batch->footprint;
}

/* On a GPU, another attempt might not yield what this one has. */
static bool may_start_again(const Batch *batch, const Task *task)
{
    return task->yields == 0 || !batch->driver.accelerator;
}

static void give_up(Batch *batch, bool is_blameless)
{
    BatchHome *home = batch->home;
    bool is_split = !is_blameless && batch->error.kind == ERROR_MEMORY && batch->count > 1;
    if (is_split) home->most = (size_t)fmax(fmin(examples_within_room(batch), (double)batch->count / 2), 1);
    for (size_t i = batch->count; i-- > 0;) {
        Task *task = batch->members[i].task;
        if (!task) continue;
        if (batch->count > 1) task_forget_outcome(task);
        if ((is_split || is_blameless) && may_start_again(batch, task)) {
            task->budget = batch->budget;
            task_push(&home->news.returned, task);
            continue;
        }
        task_fail(task, &batch->error);
        task->wanted_bytes = may_start_again(batch, task) ? batch->driver.ctx.usage.refused_bytes : SIZE_MAX;
        answer(batch, &batch->members[i]);
    }
    if (!is_split && !is_blameless) learn(batch);
}

/* Whether another attempt is due, after one that failed. */
static bool change_course(Batch *batch)
{
    Backend *accelerator = batch->driver.accelerator;
    if (accelerator && accelerator->has_faulted) {
        accelerator->has_faulted = batch->defers_faults = false;
        return true;
    }
    /* Hoisted values stay alive all through a batch, so an example may fit only without them. */
    if (batch->error.kind != ERROR_MEMORY || batch->count > 1 || batch->unanswered == 0) return false;
    if (batch->shuns_setup || !may_start_again(batch, batch->members->task)) return false;
    return batch->shuns_setup = shared_pool_forget_setups(&batch->home->shared);
}

void batch_end(Batch *batch)
{
    if (batch->has_failed) {
        usage_explain(&batch->driver.ctx, &batch->error);
        Backend *accelerator = batch->driver.accelerator;
        if (accelerator) accelerator->wait(accelerator, &batch->error);
    }
    bool has_lost_values =
        batch->has_failed && batch->shared && shared_values_are_lost(batch->shared, &batch->driver.ctx);
    end_context(batch);
    if (batch->has_failed && !has_lost_values && change_course(batch)) {
        attempt(batch);
        return;
    }
    if (batch->has_failed) {
        give_up(batch, has_lost_values);
    } else {
        learn(batch);
    }
    become_idle(batch);
}
