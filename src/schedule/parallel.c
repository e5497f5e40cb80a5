/* Threads last for one phase of a window, which takes far longer than starting them. Unlike a pool's, they never spin
 * while a slow pipe or a wide kernel has the cores. */
#include "schedule/parallel.h"

#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/resources.h"

enum { STACK_BYTES = 8 << 20 }; /* The main thread's usual size, so that limits on recursion hold alike. */

int available_cores(void)
{
    cpu_set_t allowed;
    bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
    int64_t cores = known ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
    if (cores > 1) cores = min_i64(cores, resources_cpu_quota(""));
    return (int)max_i64(1, min_i64(cores, MAX_THREADS));
}

typedef struct {
    void (*function)(void *data, int thread);
    void *data;
    int number;
    locale_t locale; /* The caller's, which decides how numbers are written. */
    bool started;
    pthread_t handle;
} Thread;

static void *thread_main(void *argument)
{
    Thread *thread = argument;
    uselocale(thread->locale);
    thread->function(thread->data, thread->number);
    return NULL;
}

void parallel_run(int threads, void (*function)(void *data, int thread), void *data)
{
    Thread others[MAX_THREADS];
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    for (int i = 1; i < threads; i++) {
        others[i] = (Thread){.function = function, .data = data, .number = i, .locale = uselocale(NULL)};
        others[i].started = pthread_create(&others[i].handle, &attributes, thread_main, &others[i]) == 0;
    }
    pthread_attr_destroy(&attributes);
    function(data, 0);
    for (int i = 1; i < threads; i++) {
        if (others[i].started) {
            pthread_join(others[i].handle, NULL);
        } else {
            function(data, i);
        }
    }
}

typedef struct {
    void (*function)(void *data, size_t index);
    void *data;
    size_t next, count;
} Loop;

static void run_loop(void *data, int thread)
{
    (void)thread;
    Loop *loop = data;
    for (size_t index; (index = __atomic_fetch_add(&loop->next, 1, __ATOMIC_RELAXED)) < loop->count;)
        loop->function(loop->data, index);
}

void parallel_for(int threads, size_t count, void (*function)(void *data, size_t index), void *data)
{
    Loop loop = {.function = function, .data = data, .count = count};
    parallel_run((int)min_i64(threads, (int64_t)count), run_loop, &loop);
}
