/* recycler.h: small blocks that were freed, kept so that work which repeats need not ask the system's allocator again.
 * They are ordinary blocks from malloc, so one may be allocated under a recycler and freed without it, or the reverse.
 * One thread at a time may use a recycler. Start from a zeroed one. */
#pragma once

#include <stddef.h>

enum { RECYCLER_CLASSES = 44, RECYCLER_LARGEST_BYTES = 64 << 10 };

typedef struct {
    struct SpareBlock *spare[RECYCLER_CLASSES];
    size_t counts[RECYCLER_CLASSES];
} Recycler;

/* As malloc, realloc and free. Sizes are not 0, and what is freed is not NULL. */
void *recycler_allocate(Recycler *recycler, size_t bytes);
void *recycler_resize(Recycler *recycler, void *memory, size_t bytes);
void recycler_free(Recycler *recycler, void *memory);
void recycler_drain(Recycler *recycler); /* Frees the spare blocks. */

/* Sends this thread's use of memory.h through it, and returns the last one. Either may be NULL. */
Recycler *recycler_swap(Recycler *recycler);
