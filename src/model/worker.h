/* worker.h: a context that computes one batch at a time. One thread at a time may use it, and it must not move. */
#pragma once

#include "model/batch_size.h"
#include "model/program.h"
#include "model/task.h"

typedef struct {
    Device device;
    int threads;    /* For its CPU kernels. */
    bool hoist;     /* Do the work that depends only on shared arguments once, not for each batch. */
    RunOptions run; /* If `run.print` is NULL, prints go to Task.printed. */
} WorkerOptions;

typedef struct Worker Worker;

Worker *worker_new(ProgramCache *programs, const WorkerOptions *options, Error *err);
void worker_free(Worker *worker); /* Accepts NULL. */

/* Gives each task a result or a failure. They all have one program. If the batch runs out of memory, its halves
 * are tried. So they are if it takes more than `budget` bytes, unless that is 0. */
Footprint worker_compute(Worker *worker, Task *const *tasks, int count, size_t budget);
/* Drops the results of shared work, so that the next batch does it again. */
void worker_forget_setup(Worker *worker);
void worker_forget_shared(Worker *worker); /* And the shared arguments too. */
void worker_silence(Worker *worker);       /* From now on prints go to Task.printed. */
/* The counts since the last call, and the peak since the start. */
Counters worker_take_counters(Worker *worker);
