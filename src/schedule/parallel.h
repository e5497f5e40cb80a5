/* parallel.h: one function on several threads. */
#pragma once

#include <stddef.h>

enum { MAX_THREADS = 1024 };

int available_cores(void); /* By the process's affinity and its control groups' quotas. */

/* Calls `function` once for each thread number below `threads`, and waits. The caller is thread 0, and also stands in
 * for any thread that cannot be started. */
void parallel_run(int threads, void (*function)(void *data, int thread), void *data);
/* Calls `function` once for each index below `count`. */
void parallel_for(int threads, size_t count, void (*function)(void *data, size_t index), void *data);
