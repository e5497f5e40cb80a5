/* runner.h: computes one call, a stream of examples, or requests as they come, on a set of workers. */
#pragma once

#include "batch/transform/transform.h"
#include "io/byte_stream.h"
#include "runtime/context.h"
#include "schedule/task.h"

typedef struct {
    Device device;
    int threads;        /* At least 1, and at most MAX_THREADS. */
    int64_t batch_size; /* Consecutive examples to compute together; 0 leaves it to the runner. */
    int64_t first_index;
    int repeat; /* At least 1. */
    bool optimize;
    bool hoist;                /* Do shared work once, not for each batch. A single call gains nothing by it. */
    bool force_parting;        /* See PARTING_FORCED. */
    const Listener *listener;  /* Not NULL for runner_submit. */
    _Atomic int64_t *computed; /* If not NULL, it counts a stream's examples as their batches finish. */
    RunOptions run;            /* `max_memory` is for all workers together. A stream needs `print` to be NULL. */
} RunnerOptions;

#define MAX_INDEX (INT64_MAX / 2)

typedef struct {
    int64_t examples;
    double compile_seconds;
    double *compute_seconds; /* For each repeat. */
    Counters counters;       /* For one repeat. */
} RunnerStats;

/* Where examples come from and go to. `decode` and `encode` run on several threads at once, each on its own task. */
typedef struct {
    void *data;
    /* Fetches a task's input, waiting as example_reader_next does. A task that it marks done is not computed. */
    ReadStatus (*read)(void *data, double *patience, Task *task, Error *err);
    /* Fills Task.own, or fails the task. If it sets Task.is_deferred instead, as it does when it must compile, it gets
     * the task again: on the caller's thread alone, once all earlier ones are decoded. May be NULL. */
    void (*decode)(void *data, Task *task);
    void (*encode)(void *data, Task *task); /* Must not retain or release the result. May be NULL. */
    bool (*write)(void *data, Task *tasks, size_t count, Error *err); /* In input order. */
    /* Sees each decoded task, in input order. A refusal stops the stream before its window is computed. May be NULL. */
    bool (*check)(void *data, const Task *task, Error *err);
} Stream;

typedef struct Runner Runner;

RunnerOptions runner_default_options(void); /* All but the threads, which stay 0. */
TransformOptions runner_transform_options(const RunnerOptions *options);
bool runner_check_device(const RunnerOptions *options, Error *err);
/* Borrows the arguments. Fails if the device cannot be used. */
Runner *runner_new(const Arguments *arguments, const RunnerOptions *options, Error *err);
void runner_free(Runner *runner); /* Accepts NULL. */
const RunnerStats *runner_stats(const Runner *runner);

/* Call this before a shared argument is changed. */
void runner_forget_shared(Runner *runner);

/* A runner serves one call, or one stream after another. Each example's fate is in its task.
 * The first is false if the call cannot start; the second if the stream cannot be read or written. */
bool runner_call(Runner *runner, Task *task, Error *err);
bool runner_stream(Runner *runner, const Stream *stream, Error *err);

/* With a listener, one thread at a time submits tasks, which have their Task.arguments, and one calls scheduler_work.
 * The listener hears of each, unless this fails. */
bool runner_submit(Runner *runner, Task *task, Error *err);
struct Scheduler *runner_scheduler(const Runner *runner);
void runner_collect(Runner *runner, int repeat); /* Brings the statistics up to date, when no task is left. */
