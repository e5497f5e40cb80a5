#include "base/memory.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/meter.h"
#include "base/recycler.h"
#include "base/resources.h"

enum {
    CACHE_LINE = 64,
    UNCHECKED_BYTES = 4 << 20, /* Beside filling this much, a look at the free memory costs little. */
    REMAPPED_BYTES = 32 << 20, /* A smaller block may be copied to grow, and its old place stay resident. */
};
/* Far above any machine, and low enough that no sum of two sizes overflows. */
#define MAX_BYTES ((size_t)1 << 39)

static _Thread_local Meter *thread_meter;
static _Thread_local Recycler *thread_recycler;
static _Thread_local size_t unchecked_bytes;

Meter *meter_swap(Meter *meter)
{
    Meter *last = thread_meter;
    thread_meter = meter;
    return last;
}

Recycler *recycler_swap(Recycler *recycler)
{
    Recycler *last = thread_recycler;
    thread_recycler = recycler;
    unchecked_bytes = 0; /* Or small turns of the work would add up, and now and then one would stop to read files. */
    return last;
}

bool error_no_free_memory(Error *err)
{
    error_fill(err, ERROR_MEMORY, (Span){0}, "out of memory: this needs more than the machine or the cgroup has free");
    return false;
}

static inline bool total_bytes(size_t count, size_t size, size_t *bytes, Error *err)
{
    if (__builtin_mul_overflow(count, size, bytes) || *bytes > MAX_BYTES) return error_out_of_memory(err);
    if (*bytes == 0) *bytes = 1;
    return true;
}

/* Linux grants memory that it does not have, and kills the process that fills it. So it is asked first. */
bool mem_check_room(size_t bytes, Error *err)
{
    unchecked_bytes += bytes;
    if (unchecked_bytes < UNCHECKED_BYTES) return true;
    unchecked_bytes = 0;
    if (bytes <= (size_t)resources_free_memory("")) return true;
    mem_trim();
    return bytes <= (size_t)resources_free_memory("") || error_no_free_memory(err);
}

static inline bool admit(Meter *meter, size_t bytes, Error *err)
{
    if (!meter) return mem_check_room(bytes, err);
    meter->credit -= (int64_t)bytes;
    return meter->credit >= 0 || meter->admit(meter, bytes, err);
}

static inline void *counted(Meter *meter, void *memory, Error *err)
{
    if (!memory) {
        error_out_of_memory(err);
    } else if (meter) {
        meter->bytes += (int64_t)malloc_usable_size(memory);
    }
    return memory;
}

void *mem_alloc(size_t count, size_t size, Error *err)
{
    size_t bytes;
    Meter *meter = thread_meter;
    if (!total_bytes(count, size, &bytes, err) || !admit(meter, bytes, err)) return NULL;
    return counted(meter, thread_recycler ? recycler_allocate(thread_recycler, bytes) : malloc(bytes), err);
}

void *mem_zeroed(size_t count, size_t size, Error *err)
{
    size_t bytes;
    Meter *meter = thread_meter;
    if (!total_bytes(count, size, &bytes, err) || !admit(meter, bytes, err)) return NULL;
    if (!thread_recycler || bytes > RECYCLER_LARGEST_BYTES) return counted(meter, calloc(1, bytes), err);
    void *memory = counted(meter, recycler_allocate(thread_recycler, bytes), err);
    return memory ? memset(memory, 0, bytes) : NULL;
}

void *mem_aligned(size_t size, Error *err)
{
    size_t bytes;
    void *memory = NULL;
    Meter *meter = thread_meter;
    if (!total_bytes(1, size, &bytes, err) || !admit(meter, bytes, err)) return NULL;
    return counted(meter, posix_memalign(&memory, CACHE_LINE, bytes) == 0 ? memory : NULL, err);
}

void mem_free(void *memory)
{
    if (!memory) return;
    Meter *meter = thread_meter;
    if (meter) meter->bytes -= (int64_t)malloc_usable_size(memory);
    if (thread_recycler) {
        recycler_free(thread_recycler, memory);
    } else {
        free(memory);
    }
}

void mem_trim(void)
{
    malloc_trim(0);
}

/* Room that is never used counts against a limit all the same, so large arrays grow in smaller steps. */
static size_t next_capacity(size_t capacity, size_t size)
{
    enum { LARGEST_DOUBLING = 1 << 20 };
    if (capacity < 2) return 4;
    return capacity + (capacity * size < LARGEST_DOUBLING ? capacity : capacity / 4 + 1);
}

bool array_grow(void *items, size_t *capacity, size_t needed, size_t size, Error *err)
{
    size_t grown = next_capacity(*capacity, size), bytes;
    if (grown < needed) grown = needed;
    void *array;
    memcpy(&array, items, sizeof array);
    Meter *meter = thread_meter;
    size_t held = array ? malloc_usable_size(array) : 0;
    size_t reused = meter || held >= REMAPPED_BYTES ? held : 0;
    if (!total_bytes(grown, size, &bytes, err) || !admit(meter, bytes > reused ? bytes - reused : 0, err)) return false;
    array =
        counted(meter, thread_recycler ? recycler_resize(thread_recycler, array, bytes) : realloc(array, bytes), err);
    if (!array) return false;
    if (meter) meter->bytes -= (int64_t)held;
    memcpy(items, &array, sizeof array);
    *capacity = grown;
    return true;
}
