/* memory.h: the one allocator of host memory. Sizes are checked for overflow, and may be zero.
 * A meter may count it and refuse it: see meter.h. Without one, it fails when the system has no more free. */
#pragma once

#include "base/error.h"

/* AddressSanitizer must see each allocation's true size and lifetime. */
#ifdef __SANITIZE_ADDRESS__
#define RECYCLING false
#elif defined(__has_feature)
#define RECYCLING !__has_feature(address_sanitizer)
#else
#define RECYCLING true
#endif

void *mem_alloc(size_t count, size_t size, Error *err);
void *mem_zeroed(size_t count, size_t size, Error *err);
void *mem_aligned(size_t size, Error *err); /* On a cache line. */
void mem_free(void *memory);
void mem_trim(void); /* Gives freed memory back to the system. */
/* Whether that much more is free, for memory that is about to be got some other way. */
bool mem_check_room(size_t bytes, Error *err);

bool array_grow(void *items, size_t *capacity, size_t needed, size_t size, Error *err);

/* Makes room for `needed` items in a heap array whose capacity is a size_t. */
#define ARRAY_RESERVE(items, capacity, needed, err) \
    ((size_t)(needed) <= (capacity) || array_grow(&(items), &(capacity), needed, sizeof *(items), err))

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}
