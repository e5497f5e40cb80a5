/* One round: workers take batches from a sorted queue until it is empty. */
#include "base/clock.h"
#include "base/memory.h"
#include "model/crew.h"
#include "model/parallel.h"
#include "model/task_order.h"
#include "runtime/holdings.h"

enum {
    MAX_HELD_BYTES = 64 << 20, /* Of results and prints that wait to be written. */
    /* A round's last batches leave workers idle, so it is cut short only after this much of both. */
    LONG_SECONDS = 2,
    MANY_BATCHES_EACH = 32,
};

typedef struct {
    Runner *runner;
    pthread_mutex_t lock;
    Backlog backlog;
    bool is_first; /* Of the repeats. The others must cover the same tasks, so only it may stop early. */
    double start;
    size_t held_bytes, batches;
    size_t dealt, hands; /* The first `dealt` tasks of the backlog lie in this many batches, */
    size_t budget;       /* each with this budget. */
} Round;

typedef struct {
    Task *const *tasks;
    size_t count, budget;
} Batch;

/* How many of the first tasks, at most `limit`, may share a batch. */
static size_t count_alike(const RunnerOptions *options, Task *const *tasks, size_t limit)
{
    size_t count = 1;
    while (count < limit && tasks[count]->program == tasks[0]->program &&
           task_run(options, tasks[count]) == task_run(options, tasks[0]))
        count++;
    return count;
}

/* Deals the next tasks out in turn, like cards, so that the workers get equal work whatever makes a task costly. */
static void deal(Round *round)
{
    const Runner *runner = round->runner;
    Backlog *backlog = &round->backlog;
    bool is_fixed = runner->options.batch_size > 0;
    Deal most = is_fixed ? (Deal){backlog->count, 1} : batch_rule_take(&runner->rule, backlog);
    size_t count = round->dealt = count_alike(&runner->options, backlog->tasks, most.count);
    size_t hands = round->hands = min_i64((int64_t)most.hands, (int64_t)count);
    round->budget = is_fixed ? 0 : batch_rule_budget(&runner->rule);
    Error ignored; /* Left in their order, they are only less even. */
    Task **sorted = hands > 1 ? mem_alloc(count, sizeof *sorted, &ignored) : NULL;
    if (!sorted) return;
    memcpy(sorted, backlog->tasks, count * sizeof *sorted);
    Task **next = backlog->tasks;
    for (size_t hand = 0; hand < hands; hand++) {
        for (size_t i = hand; i < count; i += hands)
            *next++ = sorted[i];
    }
    mem_free(sorted);
}

static size_t next_batch_size(Round *round)
{
    if (round->hands == 0) deal(round);
    size_t count = (round->dealt + round->hands - 1) / round->hands;
    round->dealt -= count;
    round->hands--;
    return count;
}

static double total_size(Task *const *tasks, size_t count)
{
    double size = 0;
    for (size_t i = 0; i < count; i++)
        size += tasks[i]->size;
    return size;
}

static bool should_stop(const Round *round)
{
    if (!round->is_first) return false;
    bool many = round->batches >= (size_t)MANY_BATCHES_EACH * round->runner->rule.workers;
    return round->held_bytes > MAX_HELD_BYTES || (many && clock_seconds() - round->start > LONG_SECONDS);
}

static Batch take_batch(Round *round)
{
    pthread_mutex_lock(&round->lock);
    Backlog *backlog = &round->backlog;
    size_t count = backlog->count == 0 || should_stop(round) ? 0 : next_batch_size(round);
    Batch batch = {backlog->tasks, count, round->budget};
    backlog->size -= total_size(batch.tasks, count);
    backlog->tasks += count;
    backlog->count -= count;
    pthread_mutex_unlock(&round->lock);
    return batch;
}

static void record_batch(Round *round, const Batch *batch, Footprint footprint)
{
    Task *const *tasks = batch->tasks;
    size_t count = batch->count, held = 0;
    for (size_t i = 0; i < count; i++)
        held += host_value_bytes(tasks[i]->result) + tasks[i]->printed.length;
    pthread_mutex_lock(&round->lock);
    batch_rule_learn(&round->runner->rule, count, total_size(tasks, count), held, &footprint);
    round->held_bytes += held;
    round->batches++;
    if (round->is_first && round->runner->options.computed) *round->runner->options.computed += (int64_t)count;
    pthread_mutex_unlock(&round->lock);
}

/* If there is no worker, `err` says why, and the tasks fail with it. */
static void drain(Round *round, Worker *worker, const Error *err)
{
    for (Batch batch = take_batch(round); batch.count > 0; batch = take_batch(round)) {
        if (worker) record_batch(round, &batch, worker_compute(worker, batch.tasks, (int)batch.count, batch.budget));
        for (size_t i = 0; !worker && i < batch.count; i++)
            task_fail(batch.tasks[i], err);
    }
}

static void drain_narrow(void *data, int thread)
{
    Round *round = data;
    Runner *runner = round->runner;
    Error err;
    if (!runner->narrow[thread]) {
        WorkerOptions options = {DEVICE_CPU, 1, runner->options.hoist, runner->options.run};
        options.run.max_memory = runner->rule.max_memory;
        runner->narrow[thread] = worker_new(&runner->programs, &options, &err);
    }
    if (runner->narrow[thread] || thread == 0) drain(round, runner->narrow[thread], &err);
}

/* A narrow worker has only its share of the memory, and an example alone is entitled to all of it. */
static void retry_starved(Runner *runner, Task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!tasks[i]->failure || tasks[i]->failure->kind != ERROR_MEMORY) continue;
        Error ignored;
        Worker *wide = runner_wide_worker(runner, &ignored);
        if (!wide) return;
        task_forget_outcome(tasks[i]);
        worker_compute(wide, &tasks[i], 1, 0);
    }
}

/* Returns how many of the first tasks, once they are sorted, were computed. */
static size_t compute_once(Runner *runner, Task **tasks, size_t count, bool is_first)
{
    Round round = {.runner = runner, .lock = PTHREAD_MUTEX_INITIALIZER, .is_first = is_first, .start = clock_seconds()};
    tasks_sort(&runner->options, tasks, count);
    round.backlog = (Backlog){.tasks = tasks, .count = count, .size = total_size(tasks, count)};
    deal(&round);
    if (runner->rule.workers == 1 || (round.hands == 1 && round.dealt == count)) {
        Error err;
        drain(&round, runner_wide_worker(runner, &err), &err);
    } else {
        parallel_run(count < (size_t)runner->rule.workers ? (int)count : runner->rule.workers, drain_narrow, &round);
        retry_starved(runner, tasks, count - round.backlog.count);
    }
    pthread_mutex_destroy(&round.lock);
    return count - round.backlog.count;
}

/* Shared work is part of the computation, so each repeat does it once, as the first does. */
static void start_again(Runner *runner, Task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        task_forget_outcome(tasks[i]);
    if (runner->rounds > 0) return;
    if (runner->wide) worker_forget_setup(runner->wide);
    for (int i = 0; i < runner->rule.workers; i++) {
        if (runner->narrow[i]) worker_forget_setup(runner->narrow[i]);
    }
}

static double model_bytes(const Arguments *arguments)
{
    double bytes = 0;
    for (int i = 0; i < arguments->entry->param_count; i++)
        bytes += arguments->shared[i].given ? (double)host_value_bytes(arguments->shared[i].value) : 0;
    const Holdings *holdings = arguments->entry->holdings;
    for (int slot = 0; holdings && slot < (int)holdings->slots.list->count; slot++) {
        Value value = holdings_at(holdings, slot);
        if (value.kind == VALUE_TENSOR) bytes += (double)host_value_bytes(value);
    }
    return bytes;
}

size_t runner_compute_round(Runner *runner, Task **tasks, size_t count)
{
    if (runner->rounds == 0) runner->rule.model_bytes = model_bytes(runner->programs.arguments);
    for (int repeat = 0; repeat < runner->options.repeat; repeat++) {
        if (repeat > 0) start_again(runner, tasks, count);
        double start = clock_seconds();
        count = compute_once(runner, tasks, count, repeat == 0);
        runner->stats.compute_seconds[repeat] += clock_seconds() - start;
        runner_collect_counters(runner, repeat == 0);
    }
    for (size_t i = 0; i < count; i++)
        tasks[i]->done = true;
    runner->rounds++;
    return count;
}
