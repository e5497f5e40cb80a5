/* What becomes of the tasks that a worker is through with. */
#include <stdatomic.h>

#include "base/clock.h"
#include "schedule/scheduler_state.h"

/* A round is sorted by size, so little can be written until it ends. It is cut after this much of both. */
enum { LONG_SECONDS = 2, MANY_BATCHES_EACH = 32 };

/* How long a request that fits only by itself waits for a lull, and a queue before it is searched for those that left.
 */
#define STARVED_SECONDS 2.0
#define QUEUED_SECONDS 0.05

/* Whether it might succeed if nothing else took any memory. */
static bool might_fit(const Scheduler *scheduler, const Task *task)
{
    return task->failure && task->failure->kind == ERROR_MEMORY && task->wanted_bytes <= scheduler->free_memory;
}

static bool is_starved(const Scheduler *scheduler, const Task *task)
{
    return might_fit(scheduler, task) && !task->is_alone;
}

static void crowd_out(Task *task)
{
    Error why;
    error_set(&why, "this needs more memory than the running requests leave; try again soon");
    task_fail(task, &why);
    task->is_crowded_out = true;
}

/* A busy server has no lull, so a request runs again when others have made room. It does so once, since it may need
 * more than it has asked for so far. */
void outcomes_retry_starved(Scheduler *scheduler)
{
    Task *retried = NULL;
    size_t taken = scheduler_counted_bytes(scheduler);
    for (Task **link = &scheduler->starved, *task; (task = *link);) {
        if (task->is_retried || taken + task->wanted_bytes > scheduler->free_memory) {
            link = &task->next;
            continue;
        }
        *link = task->next;
        taken += task->wanted_bytes;
        task_forget_outcome(task);
        task->is_retried = true;
        task_push(&retried, task);
    }
    if (!retried) return;
    queue_take_back(scheduler, retried);
    seats_wake_for_backlog(scheduler);
}

/* Takes out the requests that should wait no longer, as failures. */
Task *outcomes_take_expired(Scheduler *scheduler)
{
    Task *expired = NULL;
    double now = clock_seconds();
    for (Task **link = &scheduler->starved, *task; (task = *link);) {
        if (task->is_cancelled || now - task->arrival > STARVED_SECONDS) {
            *link = task->next;
            crowd_out(task);
            task_push(&expired, task);
        } else {
            link = &task->next;
        }
    }
    Backlog *backlog = &scheduler->backlog;
    if (backlog->count == 0 || now - backlog->tasks[0]->arrival < QUEUED_SECONDS) return expired;
    size_t kept = 0;
    for (size_t i = 0; i < backlog->count; i++) {
        Task *task = backlog->tasks[kept] = backlog->tasks[i];
        if (task->is_cancelled) {
            backlog->size -= task->size;
            task_fail_as_cancelled(task);
            task_push(&expired, task);
        } else {
            kept++;
        }
    }
    backlog->count = kept;
    return expired;
}

/* Leaves the starved ones in the list. This needs no lock. */
size_t outcomes_tell_listener(const Scheduler *scheduler, Task **list)
{
    const Listener *listener = scheduler->options->listener;
    size_t count = 0;
    while (listener && *list) {
        Task *task = *list;
        if (is_starved(scheduler, task)) {
            list = &task->next;
            continue;
        }
        *list = task->next;
        if (scheduler->has_company && might_fit(scheduler, task)) crowd_out(task);
        listener->finished(listener->data, task);
        count++;
    }
    return count;
}

static void record_finished(Scheduler *scheduler, Task *list)
{
    size_t count = 0;
    for (Task *task = list, *next; task; task = next) {
        next = task->next;
        if (is_starved(scheduler, task)) {
            text_free(&task->printed);
            task->arrival = clock_seconds();
            task_push(&scheduler->starved, task);
            continue;
        }
        scheduler->round_bytes += task->held_bytes;
        scheduler->held_bytes += task->held_bytes;
        count++;
        /* A full fence would wait for each task's cache miss in turn. */
        atomic_store_explicit(&task->done, true, memory_order_release);
    }
    queue_count_out(scheduler, count);
    if (scheduler->held_limit > 0 && scheduler->options->computed) *scheduler->options->computed += (int64_t)count;
}

void scheduler_let_go(Scheduler *scheduler, size_t held_bytes)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->held_bytes -= held_bytes;
    pthread_mutex_unlock(&scheduler->lock);
}

static bool should_cut(const Scheduler *scheduler)
{
    if (scheduler->held_limit == 0 || (scheduler->backlog.count == 0 && !scheduler->starved)) return false;
    bool many = scheduler->round_batches >= (size_t)MANY_BATCHES_EACH * scheduler->rule.workers;
    return scheduler->round_bytes > scheduler->held_limit ||
           (many && !scheduler->starved && clock_seconds() - scheduler->round_started > LONG_SECONDS);
}

void outcomes_hear(Scheduler *scheduler, News *news)
{
    record_finished(scheduler, news->finished);
    if (news->returned) queue_take_back(scheduler, news->returned);
    for (int i = 0; i < news->footprint_count; i++)
        batch_rule_learn(&scheduler->rule, &news->footprints[i]);
    scheduler->round_batches += news->footprint_count;
    if (news->footprint_count > 0 && scheduler->is_in_trial) seats_start_round(scheduler);
    if (news->returned) seats_wake_for_backlog(scheduler);
    scheduler->is_cut = should_cut(scheduler);
    news->finished = news->returned = NULL;
    news->footprint_count = 0;
}
