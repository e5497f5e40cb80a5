#include "base/cache_quota.h"
#include "base/memory.h"
#include "cuda/cuda.h"
#include "runtime/tensor/uploads.h"
#include "schedule/scheduler_state.h"

/* The driver takes launches from one thread at a time, so more would only wait for each other. */
enum { MAX_ACCELERATED_WORKERS = 8 };

/* The workers use one copy of the weights. */
static bool share_accelerator(Scheduler *scheduler, Error *err)
{
    Backend *keeper = cuda_backend_new(scheduler->options->device, err);
    if (!keeper) return false;
    keeper->spare_limit = scheduler->run.max_memory;
    scheduler->rule.device_bytes = (double)keeper->memory_bytes;
    scheduler->run.uploads = uploads_new(keeper, err);
    return scheduler->run.uploads != NULL;
}

Scheduler *scheduler_new(ProgramCache *programs, const RunnerOptions *options, Error *err)
{
    Scheduler *scheduler = mem_alloc(1, sizeof *scheduler, err);
    if (!scheduler) return NULL;
    *scheduler = (Scheduler){programs, options, options->run, .lock = PTHREAD_MUTEX_INITIALIZER};
    bool accelerated = options->device != DEVICE_CPU;
    int workers = options->threads;
    if (accelerated) workers = options->listener ? 1 : (int)min_i64(workers, MAX_ACCELERATED_WORKERS);
    size_t memory = options->run.max_memory / workers + (options->run.max_memory % workers != 0);
    scheduler->rule =
        (BatchRule){.accelerated = accelerated, .workers = workers, .crew = workers, .max_memory = memory};
    scheduler->run.memory_used = &scheduler->memory_used;
    scheduler->run.is_prompt = options->listener != NULL;
    scheduler->run.caches = cache_quota_new(options->run.max_memory, err);
    scheduler->seats = mem_alloc(workers, sizeof *scheduler->seats, err);
    bool ok = scheduler->run.caches && scheduler->seats && (!accelerated || share_accelerator(scheduler, err));
    if (ok && seats_add(scheduler, err)) return scheduler;
    scheduler_free(scheduler);
    return NULL;
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler) return;
    scheduler_stop(scheduler);
    for (int i = scheduler->seated; i-- > 0;) {
        worker_free(scheduler->seats[i].worker);
        pthread_cond_destroy(&scheduler->seats[i].wake);
    }
    uploads_free(scheduler->run.uploads);
    cache_quota_release(scheduler->run.caches);
    pthread_mutex_destroy(&scheduler->lock);
    mem_free(scheduler->seats);
    mem_free(scheduler->queue);
    mem_free(scheduler);
}

size_t scheduler_counted_bytes(const Scheduler *scheduler)
{
    return max_i64(scheduler->memory_used, 0) + cache_quota_used(scheduler->run.caches);
}

SchedulerLoad scheduler_load(Scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    SchedulerLoad load = {.batches_started = scheduler->batches_started,
                          .examples_started = scheduler->examples_started,
                          .bytes = scheduler_counted_bytes(scheduler),
                          .held_bytes = scheduler->held_bytes,
                          .is_hungry = seats_are_hungry(scheduler),
                          .is_cut = scheduler->is_cut};
    for (int i = 0; i < scheduler->seated; i++) {
        load.running += scheduler->seats[i].load.examples;
        load.joined_products += scheduler->seats[i].load.joined_products;
        load.batches += scheduler->seats[i].load.batches;
    }
    load.waiting = scheduler->unfinished - load.running;
    pthread_mutex_unlock(&scheduler->lock);
    return load;
}

size_t scheduler_window(Scheduler *scheduler)
{
    pthread_mutex_lock(&scheduler->lock);
    size_t window = batch_rule_window(&scheduler->rule);
    pthread_mutex_unlock(&scheduler->lock);
    return window;
}

double scheduler_take_seconds(Scheduler *scheduler)
{
    double seconds = scheduler->busy_seconds;
    scheduler->busy_seconds = 0;
    return seconds;
}

Worker *scheduler_worker(const Scheduler *scheduler, int number)
{
    return number < scheduler->seated ? scheduler->seats[number].worker : NULL;
}
