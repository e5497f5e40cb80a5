/* scheduler_state.h: the inside of a scheduler. Its lock guards all but the workers, each of which is its thread's. */
#pragma once

#include "schedule/parallel.h"
#include "schedule/scheduler.h"

typedef struct {
    Scheduler *scheduler;
    Worker *worker;
    Thread thread; /* Not of the first. */
    pthread_cond_t wake;
    bool is_awake;
    WorkerLoad load;
} Seat;

struct Scheduler {
    ProgramCache *programs;
    const RunnerOptions *options;
    RunOptions run;
    _Atomic int64_t memory_used;
    size_t free_memory; /* 0 until it is needed. */

    pthread_mutex_t lock;
    BatchRule rule;
    Seat *seats; /* rule.workers of them, */
    int seated;  /* of which so many have a worker. */
    int awake;

    Task **queue; /* It has room for all unfinished tasks, so giving some back cannot fail. */
    size_t capacity, unfinished;
    Backlog backlog;              /* Within the queue. */
    size_t assigned, batch_count; /* The first `assigned` tasks of the backlog lie in this many batches. */
    Task *starved;                /* Each waits to have all the memory to itself. */
    bool is_exclusive;            /* One of them has it, or had it last. */
    _Atomic bool has_company;     /* Requests have started beside that one. */
    bool is_in_trial;             /* See batch_rule_wants_trial. */
    bool has_asked;               /* A worker has found the backlog empty. */
    bool is_cut, is_closed, is_stopping;

    double round_started, busy_since, busy_seconds;
    size_t round_batches, round_bytes, held_limit, held_bytes;
    int64_t batches_started, examples_started;
};

/* All below need the lock, unless they say otherwise. */

/* scheduler.c */
size_t scheduler_counted_bytes(const Scheduler *scheduler); /* Against --max-memory. */

/* seats.c */
bool seats_add(Scheduler *scheduler, Error *err);
int seats_busy(const Scheduler *scheduler); /* How many have batches. */
bool seats_are_hungry(const Scheduler *scheduler);
void seats_wake_for_backlog(Scheduler *scheduler);
void seats_start_round(Scheduler *scheduler);

/* queue.c */
void queue_count_out(Scheduler *scheduler, size_t count); /* So many are no longer unfinished. */
size_t queue_withdraw(Scheduler *scheduler);
void queue_take_back(Scheduler *scheduler, Task *list);

/* outcomes.c */
void outcomes_retry_starved(Scheduler *scheduler);
Task *outcomes_take_expired(Scheduler *scheduler);
size_t outcomes_tell_listener(const Scheduler *scheduler, Task **list); /* Without the lock. Returns how many. */
void outcomes_hear(Scheduler *scheduler, News *news);

/* admission.c */
int admission_start_round(Scheduler *scheduler); /* Returns how many workers it has work for. */
int admission_workers_wanted(const Scheduler *scheduler);
/* The next batch for this seat, taken from the backlog. Its count may be 0. */
Assignment admission_take(Scheduler *scheduler, const Seat *seat);
