/* task.h: one example, on its way from input to output. */
#pragma once

#include "io/rate_agreement.h"
#include "model/arguments.h"

#define CANCELLED_MESSAGE "the example was cancelled"

typedef struct Task {
    int64_t index;
    Argument *own;              /* An item for each parameter, or NULL if all its arguments are shared. */
    const Arguments *arguments; /* Its function and the shared ones. NULL means the runner's. */
    bool is_deferred;           /* See Stream.decode. */

    /* For whoever reads and writes the stream. */
    Text input, label, remarks, inferred, files, output;
    RateAgreement audio;
    uint64_t input_digest, files_digest;
    int64_t line_number, item_number; /* As an ExampleReader counts them. */

    _Atomic bool is_cancelled; /* With a listener, any thread may set it. The task then fails soon. */

    struct Program *program;
    double size; /* Of its own arguments: a guess at its cost. */
    _Atomic bool done;

    /* For the scheduler. */
    struct Task *next;
    bool is_submitted, is_alone; /* The second: it has had all the memory. */
    bool is_retried;             /* It has run again beside others, after it starved. */
    double arrival;              /* In the queue, or among the starved. */
    int64_t yields;              /* That the listener has had. */
    size_t budget;               /* Of a batch that it was returned from. The next gets no more. */
    size_t wanted_bytes;         /* If it ran out of memory: at least this much. */
    size_t held_bytes;           /* By its result and prints. */

    Value result; /* A host value. */
    Text printed;
    const Error *failure; /* NULL if it succeeded. */
    bool is_timed_out;
    bool is_crowded_out; /* It ran out of memory beside others, and might not later. */
} Task;

/* For tasks that are answered one by one. It is called on any worker's thread. */
typedef struct {
    void *data;
    bool (*yielded)(void *data, Task *task, Value host, Error *err); /* As RunOptions.emit. */
    void (*finished)(void *data, Task *task);                        /* The task is the caller's again. */
} Listener;

void task_measure(Task *task, int param_count); /* Sets its size. */
void task_fail(Task *task, const Error *why);
void task_fail_as_cancelled(Task *task);
void task_forget_outcome(Task *task); /* Drops its result, prints and failure, to compute it again. */
void task_destroy(Task *task, int param_count);

static inline void task_push(Task **list, Task *task)
{
    task->next = *list;
    *list = task;
}

/* Roughly the memory that a host value takes. */
size_t host_value_bytes(Value value);
