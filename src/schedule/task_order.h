/* task_order.h: the order in which a round's tasks are cut into batches. Only speed depends on it. */
#pragma once

#include "schedule/runner.h"

/* Which run of --batch-size consecutive examples a task is in; 0 without that option. */
int64_t task_run(const RunnerOptions *options, const Task *task);
/* By run, then by program, and without runs the largest first. Equal ones keep their order, as all do without memory.
 */
void tasks_sort(const RunnerOptions *options, Task **tasks, size_t count);
