/* The tasks that a scheduler has been given, and has not finished. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/resources.h"
#include "runtime/module_slots.h"
#include "schedule/scheduler_state.h"

enum { MIN_FREE_BYTES = 1 << 20 };

static double model_bytes(const Arguments *arguments)
{
    double bytes = 0;
    for (int i = 0; i < arguments->entry->param_count; i++)
        bytes += arguments->shared[i].given ? (double)host_value_bytes(arguments->shared[i].value) : 0;
    const ModuleSlots *module_slots = arguments->entry->module_slots;
    for (int slot = 0; module_slots && slot < (int)module_slots->slots.list->count; slot++) {
        Value value = module_slots_at(module_slots, slot);
        if (value.kind == VALUE_TENSOR) bytes += (double)host_value_bytes(value);
    }
    return bytes;
}

static void measure_memory(Scheduler *scheduler)
{
    if (scheduler->free_memory > 0) return;
    size_t memory = max_i64(resources_free_memory(""), MIN_FREE_BYTES), limit = scheduler->run.max_memory;
    scheduler->rule.free_memory = fmax((double)memory / scheduler->rule.workers, MIN_FREE_BYTES);
    scheduler->free_memory = limit > 0 && limit < memory ? limit : memory;
}

size_t scheduler_free_memory(Scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    measure_memory(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    return scheduler->free_memory;
}

/* Puts the backlog at this place in the queue. */
static void move_backlog(Scheduler *scheduler, size_t from, size_t to)
{
    Backlog *backlog = &scheduler->backlog;
    if (from != to) memmove(scheduler->queue + to, scheduler->queue + from, backlog->count * sizeof(Task *));
    backlog->tasks = scheduler->queue;
}

static size_t backlog_start(const Scheduler *scheduler)
{
    return scheduler->backlog.count > 0 ? scheduler->backlog.tasks - scheduler->queue : 0;
}

static void enqueue(Scheduler *scheduler, Task *const *tasks, size_t count)
{
    Backlog *backlog = &scheduler->backlog;
    double now = clock_seconds();
    for (size_t i = 0; i < count; i++) {
        tasks[i]->is_submitted = true;
        tasks[i]->is_alone = tasks[i]->is_retried = false;
        tasks[i]->arrival = now;
        backlog->tasks[backlog->count++] = tasks[i];
        backlog->size += tasks[i]->size;
    }
    if (scheduler->unfinished == 0) scheduler->busy_since = now;
    scheduler->unfinished += count;
    scheduler->round_started = now;
    scheduler->round_batches = scheduler->round_bytes = 0;
    scheduler->has_asked = false;
}

bool scheduler_submit(Scheduler *scheduler, Task *const *tasks, size_t count, size_t held_limit, Error *err)
{
    pthread_mutex_lock(&scheduler->lock);
    measure_memory(scheduler);
    if (scheduler->capacity == 0) scheduler->rule.model_bytes = model_bytes(tasks[0]->program->arguments);
    size_t start = backlog_start(scheduler);
    bool ok = ARRAY_RESERVE(scheduler->queue, scheduler->capacity, scheduler->unfinished + count, err);
    if (ok) {
        move_backlog(scheduler, start, 0);
        enqueue(scheduler, tasks, count);
        scheduler->held_limit = held_limit;
        (scheduler->options->listener ? seats_wake_for_backlog : seats_start_round)(scheduler);
    }
    pthread_mutex_unlock(&scheduler->lock);
    return ok;
}

void queue_count_out(Scheduler *scheduler, size_t count)
{
    scheduler->unfinished -= count;
    if (count > 0 && scheduler->unfinished == 0) scheduler->busy_seconds += clock_seconds() - scheduler->busy_since;
}

size_t queue_withdraw(Scheduler *scheduler)
{
    Backlog *backlog = &scheduler->backlog;
    size_t count = backlog->count;
    for (size_t i = 0; i < count; i++)
        backlog->tasks[i]->is_submitted = false;
    for (; scheduler->starved; scheduler->starved = scheduler->starved->next, count++) {
        task_forget_outcome(scheduler->starved);
        scheduler->starved->is_submitted = false;
    }
    *backlog = (Backlog){0};
    scheduler->is_cut = false;
    scheduler->batch_count = 0;
    queue_count_out(scheduler, count);
    return count;
}

size_t scheduler_withdraw(Scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    size_t count = queue_withdraw(scheduler);
    pthread_mutex_unlock(&scheduler->lock);
    return count;
}

/* They go first, as they were. */
void queue_take_back(Scheduler *scheduler, Task *list)
{
    size_t count = 0;
    for (const Task *task = list; task; task = task->next)
        count++;
    move_backlog(scheduler, backlog_start(scheduler), count);
    for (size_t i = 0; list; list = list->next) {
        scheduler->queue[i++] = list;
        scheduler->backlog.size += list->size;
    }
    scheduler->backlog.count += count;
    scheduler->batch_count = 0;
    scheduler->has_asked = false;
}
