/* A scheduler's threads: each takes batches for its worker, computes for a tick, and reports. */
#include "base/clock.h"
#include "base/memory.h"
#include "schedule/scheduler_state.h"

enum { MAX_LATER_THREADS = 16 }; /* That the kernels of a worker but the first may take over from those that rest. */

static Parting choose_parting(const RunnerOptions *options)
{
    if (options->force_parting) return PARTING_FORCED;
    if (options->listener) return PARTING_PROMPT;
    return options->device == DEVICE_CPU ? PARTING_PATIENT : PARTING_NEVER; /* A GPU's bits depend on the batch. */
}

bool seats_add(Scheduler *scheduler, Error *err)
{
    const RunnerOptions *options = scheduler->options;
    int threads = scheduler->seated == 0 ? options->threads : (int)min_i64(options->threads, MAX_LATER_THREADS);
    WorkerOptions given = {options->device, threads,           options->hoist,
                           scheduler->run,  options->listener, choose_parting(options)};
    Seat *seat = &scheduler->seats[scheduler->seated];
    *seat = (Seat){scheduler, .worker = worker_new(scheduler->programs, &given, err)};
    if (!seat->worker) return false;
    seat->load = worker_load(seat->worker);
    condition_init(&seat->wake);
    scheduler->seated++;
    return true;
}

static void set_awake(Seat *seat, bool is_awake)
{
    seat->scheduler->awake += (int)is_awake - (int)seat->is_awake;
    seat->is_awake = is_awake;
}

static void run_other_seat(void *data, int number);

/* If a worker or its thread cannot be had, the others do without. */
static void wake_seats(Scheduler *scheduler, int wanted)
{
    Error ignored;
    for (int i = 0; i < scheduler->rule.crew && scheduler->awake < wanted && !scheduler->is_stopping; i++) {
        if (i == scheduler->seated && !seats_add(scheduler, &ignored)) return;
        Seat *seat = &scheduler->seats[i];
        if (seat->is_awake) continue;
        if (i > 0 && !seat->thread.is_started && !thread_start(&seat->thread, run_other_seat, scheduler, i)) return;
        set_awake(seat, true);
        pthread_cond_signal(&seat->wake);
    }
}

int seats_busy(const Scheduler *scheduler)
{
    int busy = 0;
    for (int i = 0; i < scheduler->seated; i++)
        busy += scheduler->seats[i].load.batches > 0;
    return busy;
}

void seats_wake_for_backlog(Scheduler *scheduler)
{
    if (scheduler->backlog.count == 0) return;
    bool is_live = scheduler->options->listener != NULL;
    wake_seats(scheduler, is_live ? admission_workers_wanted(scheduler) : scheduler->rule.crew);
}

void seats_start_round(Scheduler *scheduler)
{
    wake_seats(scheduler, seats_busy(scheduler) + admission_start_round(scheduler));
}

static void give_back_memory(const Scheduler *scheduler)
{
    for (int i = 0; i < scheduler->seated; i++)
        worker_give_back(scheduler->seats[i].worker);
}

/* Starved tasks wait until no other runs or waits. Then the first worker, which has all the threads, takes them one by
 * one. A round stands still meanwhile, but requests cannot be kept waiting. */
static Assignment take(Scheduler *scheduler, Seat *seat)
{
    bool is_due = scheduler->starved && scheduler->backlog.count == 0, is_lull = seats_busy(scheduler) == 0;
    if (scheduler->is_cut) return (Assignment){0};
    if (!is_due && (!scheduler->is_exclusive || (scheduler->options->listener && !is_lull))) {
        Assignment assignment = admission_take(scheduler, seat);
        if (assignment.count > 0 && scheduler->is_exclusive) scheduler->has_company = true;
        return assignment;
    }
    if (!is_lull) return (Assignment){0};
    if (seat != scheduler->seats) {
        set_awake(scheduler->seats, true);
        pthread_cond_signal(&scheduler->seats->wake);
        return (Assignment){0};
    }
    if (is_due != scheduler->is_exclusive || scheduler->has_company) give_back_memory(scheduler);
    scheduler->is_exclusive = is_due;
    scheduler->has_company = false;
    if (!is_due) {
        seats_wake_for_backlog(scheduler);
        return admission_take(scheduler, seat);
    }
    Task *task = scheduler->starved;
    scheduler->starved = task->next;
    task->next = NULL;
    task->is_alone = true;
    return (Assignment){.tasks = task, .count = 1};
}

/* Lets go of the lock meanwhile. */
static void compute(Scheduler *scheduler, Seat *seat, Assignment assignment)
{
    set_awake(seat, true);
    int threads = scheduler->options->threads / scheduler->awake;
    seat->load.batches += assignment.count > 0;
    seat->load.examples += assignment.count;
    scheduler->batches_started += assignment.count > 0;
    scheduler->examples_started += (int64_t)assignment.count;
    bool is_one_alone = scheduler->is_exclusive && !scheduler->has_company;
    if (scheduler->options->listener && !is_one_alone) outcomes_retry_starved(scheduler);
    Task *expired = scheduler->options->listener ? outcomes_take_expired(scheduler) : NULL;
    pthread_mutex_unlock(&scheduler->lock);
    size_t told = outcomes_tell_listener(scheduler, &expired);
    worker_use_threads(seat->worker, threads);
    if (assignment.count > 0) worker_start(seat->worker, assignment);
    News *news = worker_advance(seat->worker);
    told += outcomes_tell_listener(scheduler, &news->finished);
    WorkerLoad load = worker_load(seat->worker);
    pthread_mutex_lock(&scheduler->lock);
    seat->load = load;
    queue_count_out(scheduler, told);
    outcomes_hear(scheduler, news);
}

bool seats_are_hungry(const Scheduler *scheduler)
{
    if (scheduler->options->listener || scheduler->backlog.count > 0 || scheduler->starved) return false;
    return !scheduler->is_exclusive && (scheduler->has_asked || seats_busy(scheduler) < scheduler->rule.crew);
}

static bool is_over(const Scheduler *scheduler)
{
    return scheduler->unfinished == 0 && (!scheduler->options->listener || scheduler->is_closed);
}

/* Returns whether it had anything to do. */
static bool work_once(Scheduler *scheduler, Seat *seat)
{
    bool was_hungry = seats_are_hungry(scheduler);
    Assignment assignment = take(scheduler, seat);
    bool has_work = assignment.count > 0 || seat->load.batches > 0;
    if (has_work) compute(scheduler, seat, assignment);
    bool has_ended = has_work && (is_over(scheduler) || scheduler->is_cut);
    if (has_ended || (seats_are_hungry(scheduler) && !was_hungry)) pthread_cond_signal(&scheduler->seats->wake);
    return has_work;
}

static void run_other_seat(void *data, int number)
{
    Scheduler *scheduler = data;
    Seat *seat = &scheduler->seats[number];
    pthread_mutex_lock(&scheduler->lock);
    while (!scheduler->is_stopping) {
        if (work_once(scheduler, seat)) continue;
        worker_use_threads(seat->worker, 1);
        set_awake(seat, false);
        pthread_cond_wait(&seat->wake, &scheduler->lock);
    }
    set_awake(seat, false);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_work(Scheduler *scheduler, double deadline, bool feeds)
{
    Seat *seat = scheduler->seats;
    pthread_mutex_lock(&scheduler->lock);
    while (!is_over(scheduler) && !scheduler->is_cut && clock_seconds() < deadline) {
        bool has_worked = work_once(scheduler, seat);
        if (feeds && seats_are_hungry(scheduler)) break;
        if (has_worked) continue;
        set_awake(seat, false);
        condition_wait_until(&seat->wake, &scheduler->lock, deadline);
    }
    set_awake(seat, true); /* It has other things to do. */
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_close(Scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->is_closed = true;
    pthread_cond_signal(&scheduler->seats->wake);
    pthread_mutex_unlock(&scheduler->lock);
}

void scheduler_stop(Scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    scheduler->is_stopping = true;
    for (int i = 1; i < scheduler->seated; i++)
        pthread_cond_signal(&scheduler->seats[i].wake);
    pthread_mutex_unlock(&scheduler->lock);
    for (int i = 1; i < scheduler->seated; i++)
        thread_join(&scheduler->seats[i].thread);
    for (int i = 0; i < scheduler->seated; i++) {
        Seat *seat = &scheduler->seats[i];
        worker_abandon(seat->worker);
        if (i > 0) worker_use_threads(seat->worker, 1);
        seat->load = worker_load(seat->worker);
    }
    queue_withdraw(scheduler);
    if (scheduler->is_exclusive) give_back_memory(scheduler);
    scheduler->unfinished = scheduler->held_bytes = 0;
    scheduler->is_stopping = scheduler->is_exclusive = false;
}
