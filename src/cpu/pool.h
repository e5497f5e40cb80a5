/* pool.h: tensor memory, recycled by size class. A pool belongs to one thread, and is ready for use when zeroed. */
#pragma once

#include "base/error.h"

enum { POOL_CLASSES = 4 * 64 };

typedef struct {
    struct Block *spare[POOL_CLASSES];
    size_t spare_bytes, small_spare_bytes, live_bytes, peak_bytes;
} Pool;

void *pool_allocate(Pool *pool, size_t bytes, Error *err); /* On a cache line. */
void pool_release(Pool *pool, void *memory);               /* Accepts NULL. */
void *pool_disown(Pool *pool, void *memory);               /* Returns its block, for mem_free. */
void pool_drain(Pool *pool);                               /* Frees the spare blocks. */
