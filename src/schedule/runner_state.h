/* runner_state.h: the inside of a runner: its workers, and how they share a round of examples. */
#pragma once

#include "schedule/batch_size.h"
#include "schedule/runner.h"
#include "schedule/worker.h"

struct Runner {
    const Arguments *arguments;
    RunnerOptions options;
    RunnerStats stats;
    ProgramCache programs;
    BatchRule rule;
    Worker *wide;         /* Has all the threads and all the memory. Made when it is first needed, as the others are. */
    Worker **narrow;      /* One for each of rule.workers, if there are several. */
    int64_t buffer_bytes; /* The most that a stream's inputs may take, and likewise its results. 0 until one starts. */
    int rounds;           /* Finished so far. */
};

/* Gives a task its program, compiled. */
bool runner_assign_program(Runner *runner, Task *task, Error *err);
/* Computes the tasks, in an order of its choosing, and marks them done. If results pile up or time passes, it leaves
 * the rest for another round, so that those that are ready can be written. Returns how many it did. */
size_t runner_compute_round(Runner *runner, Task **tasks, size_t count);

Worker *runner_wide_worker(Runner *runner, Error *err);
/* Adds the workers' counts to the statistics if `counted`, and resets them either way. */
void runner_collect_counters(Runner *runner, bool counted);
