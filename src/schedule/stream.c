/* A stream goes to the scheduler in rounds, each from one window. The caller's thread reads and writes, and between
 * those it computes. The next round begins as soon as a worker is hungry, while earlier ones may still be running.
 * An accelerator takes one round at a time, during which the last is written and the next is read. */
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "schedule/parallel.h"
#include "schedule/task_order.h"
#include "schedule/window.h"

/* Of results and prints that wait to be written. Their text takes several times as much again. */
enum { MAX_HELD_BYTES = 64 << 20 };
#define WRITE_SECONDS 0.02 /* How often it looks for results to write, and for more input. */

/* What may go on during a round. */
typedef enum {
    OVERLAP_NONE,      /* Each repeat is timed by itself. */
    OVERLAP_TRANSFERS, /* Reading and writing only: an accelerator's batches are settled by those that came before. */
    OVERLAP_ROUNDS,
} Overlap;

typedef struct {
    Runner *runner;
    const Stream *stream;
    Overlap overlap;
    Window *oldest, *newest;
    Window *feeding; /* Every task before this place is submitted or done. */
    size_t unsubmitted;
    ReadStatus input;
    Error input_error;

    Task **round; /* The last. */
    size_t round_count, round_capacity;
    size_t reach; /* How many examples a round may span. It falls when a round is cut short. */
    bool was_cut, is_last_cut;
} Flow;

static size_t held_limit(const Flow *flow)
{
    return min_i64(flow->newest->buffer_bytes, MAX_HELD_BYTES);
}

static Overlap choose_overlap(const RunnerOptions *options)
{
    if (options->repeat > 1) return OVERLAP_NONE;
    return options->device == DEVICE_CPU ? OVERLAP_ROUNDS : OVERLAP_TRANSFERS;
}

static void rewind_feeding(Flow *flow)
{
    flow->feeding = flow->oldest;
    flow->unsubmitted = 0;
}

static void cut_round(Flow *flow)
{
    size_t withdrawn = scheduler_withdraw(flow->runner->scheduler);
    flow->reach = flow->round_count > withdrawn ? flow->round_count - withdrawn : 1;
    flow->was_cut = flow->is_last_cut = true;
    rewind_feeding(flow);
}

static void widen_reach(Flow *flow)
{
    size_t widest = scheduler_window(flow->runner->scheduler), wider = flow->reach + flow->reach / 4 + 1;
    if (!flow->is_last_cut) flow->reach = flow->was_cut && wider < widest ? wider : widest;
    flow->is_last_cut = false;
}

static void drain(Flow *flow)
{
    Scheduler *scheduler = flow->runner->scheduler;
    for (scheduler_work(scheduler, INFINITY, false); scheduler_load(scheduler).is_cut;) {
        cut_round(flow);
        scheduler_work(scheduler, INFINITY, false);
    }
}

/* Shared work is part of the computation, so each repeat does it once, as the first does. */
static bool repeat_round(Flow *flow, Error *err)
{
    Runner *runner = flow->runner;
    size_t count = 0, held = 0;
    for (size_t i = 0; i < flow->round_count; i++) {
        Task *task = flow->round[i];
        if (!task->done) continue;
        held += task->held_bytes;
        task_forget_outcome(task);
        task->done = false;
        flow->round[count++] = task;
    }
    flow->round_count = count;
    scheduler_let_go(runner->scheduler, held);
    for (int i = 0; runner->rounds == 1 && scheduler_worker(runner->scheduler, i); i++)
        worker_forget_setup(scheduler_worker(runner->scheduler, i));
    return count == 0 || scheduler_submit(runner->scheduler, flow->round, count, 0, err);
}

static bool finish_round(Flow *flow, Error *err)
{
    for (int repeat = 0; repeat < flow->runner->options.repeat; repeat++) {
        if (repeat > 0 && !repeat_round(flow, err)) return false;
        drain(flow);
        runner_collect(flow->runner, repeat);
    }
    return true;
}

static bool needs_submitting(const Task *task)
{
    return !task->is_submitted && !task->done;
}

static bool has_unsubmitted(Flow *flow)
{
    for (;; flow->feeding = flow->feeding->next, flow->unsubmitted = 0) {
        const Window *window = flow->feeding;
        if (flow->unsubmitted < window->written) flow->unsubmitted = window->written;
        for (; flow->unsubmitted < window->decoded; flow->unsubmitted++) {
            if (needs_submitting(&window->tasks[flow->unsubmitted])) return true;
        }
        if (!window->next) return false;
    }
}

static bool submit_round(Flow *flow, Error *err)
{
    Runner *runner = flow->runner;
    Window *window = flow->feeding;
    size_t start = flow->unsubmitted, end = window->decoded;
    if (runner->options.batch_size == 0 && start + flow->reach < end) end = start + flow->reach;
    if (!ARRAY_RESERVE(flow->round, flow->round_capacity, end - start, err)) return false;
    flow->round_count = 0;
    for (size_t i = start; i < end; i++) {
        if (needs_submitting(&window->tasks[i])) flow->round[flow->round_count++] = &window->tasks[i];
    }
    tasks_sort(&runner->options, flow->round, flow->round_count);
    runner->rounds++;
    return scheduler_submit(runner->scheduler, flow->round, flow->round_count, held_limit(flow), err);
}

static bool has_input(const Flow *flow)
{
    return flow->input == READ_ITEM || flow->input == READ_PAUSED || flow->newest->decoded < flow->newest->count;
}

/* Whatever stops the input, the windows before are finished. */
static bool read_window(Flow *flow, bool may_wait, Error *err)
{
    Window *window = flow->newest;
    if (window->count > 0) {
        window = window_new(flow->runner, flow->stream, flow->newest, err);
        if (!window) return false;
        flow->newest = flow->newest->next = window;
    }
    if (window->count > 0) {
        window_decode(window);
    } else {
        flow->input = window_fill(window, flow->reach, may_wait, &flow->input_error);
    }
    if (window_check(window, &flow->input_error)) {
        window_assign_programs(window);
    } else {
        flow->input = READ_FAILED;
        window_empty(window);
    }
    return true;
}

static bool write_windows(Flow *flow, Error *err)
{
    for (;;) {
        Window *window = flow->oldest;
        if (!window_write(window, err)) return false;
        if (window == flow->newest || window->written < window->decoded) return true;
        flow->oldest = window->next;
        if (flow->feeding == window) rewind_feeding(flow);
        window_free(window);
    }
}

/* One example that takes long keeps all later ones from being written, so only so much is read beyond it. */
static bool has_room_to_read(const Flow *flow)
{
    size_t count = 0;
    int64_t bytes = 0;
    for (const Window *window = flow->oldest; window; window = window->next) {
        count += window->decoded - window->written;
        bytes += window->written < window->decoded ? window->bytes : 0;
    }
    return count <= 2 * flow->reach && bytes <= 2 * window_usual_bytes(flow->newest) &&
           bytes <= flow->newest->buffer_bytes / 2;
}

/* A thread that takes the caller's seat for a while. */
typedef struct {
    Thread thread;
    Scheduler *scheduler;
    _Atomic bool is_relieved;
} Substitute;

static void work_until_relieved(void *data, int thread)
{
    (void)thread;
    Substitute *substitute = data;
    while (!substitute->is_relieved) {
        SchedulerLoad load = scheduler_load(substitute->scheduler);
        if (load.is_cut || load.waiting + load.running == 0) return;
        scheduler_work(substitute->scheduler, clock_seconds() + WRITE_SECONDS, false);
    }
}

/* Whether it reads must not depend on how far the round has come, or the next round's batches might. */
static bool should_read_ahead(Flow *flow)
{
    return has_input(flow) && !has_unsubmitted(flow) && flow->newest->bytes <= flow->newest->buffer_bytes / 2;
}

/* If no thread can be had, the round only starts later. */
static bool transfer_during_round(Flow *flow, Error *err)
{
    Substitute substitute = {.scheduler = flow->runner->scheduler};
    if (has_input(flow) || flow->oldest != flow->newest)
        thread_start(&substitute.thread, work_until_relieved, &substitute, 0);
    bool ok = write_windows(flow, err) && (!should_read_ahead(flow) || read_window(flow, false, err));
    substitute.is_relieved = true;
    thread_join(&substitute.thread);
    return ok;
}

static bool run_round(Flow *flow, Error *err)
{
    if (!submit_round(flow, err)) return false;
    if (flow->overlap == OVERLAP_TRANSFERS && !transfer_during_round(flow, err)) return false;
    return flow->overlap == OVERLAP_ROUNDS || finish_round(flow, err);
}

/* Sets `is_over` once everything is written. */
static bool go_on(Flow *flow, bool *is_over, Error *err)
{
    Scheduler *scheduler = flow->runner->scheduler;
    SchedulerLoad load = scheduler_load(scheduler);
    if (load.is_cut) cut_round(flow);
    bool writes_later = flow->overlap == OVERLAP_TRANSFERS && has_unsubmitted(flow);
    if (!writes_later && !write_windows(flow, err)) return false;
    bool is_idle = load.waiting + load.running == 0, has_tasks = has_unsubmitted(flow);
    *is_over = is_idle && !has_tasks && !has_input(flow);
    bool feeds = has_tasks || (has_input(flow) && (is_idle || has_room_to_read(flow)));
    feeds &= is_idle || scheduler_load(scheduler).held_bytes < held_limit(flow) / 2;
    if (feeds && (is_idle || load.is_hungry)) {
        widen_reach(flow);
        if (!has_tasks && !read_window(flow, is_idle, err)) return false;
        feeds = has_unsubmitted(flow) || flow->newest->count > 0;
        if (has_unsubmitted(flow) && !run_round(flow, err)) return false;
    }
    scheduler_work(scheduler, clock_seconds() + WRITE_SECONDS, feeds);
    return true;
}

bool runner_stream(Runner *runner, const Stream *stream, Error *err)
{
    Flow flow = {runner, stream, choose_overlap(&runner->options), window_new(runner, stream, NULL, err),
                 .input = READ_ITEM};
    flow.feeding = flow.newest = flow.oldest;
    bool ok = flow.oldest != NULL, is_over = false;
    while (ok && !is_over)
        ok = go_on(&flow, &is_over, err);
    scheduler_stop(runner->scheduler);
    runner_collect(runner, 0);
    for (Window *window = flow.oldest, *next; window; window = next) {
        next = window->next;
        window_free(window);
    }
    mem_free(flow.round);
    if (ok && flow.input == READ_FAILED) *err = flow.input_error;
    return ok && flow.input == READ_END;
}
