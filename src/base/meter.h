/* meter.h: counts what one thread allocates and frees through memory.h, and lets its owner refuse more. */
#pragma once

#include "base/error.h"

typedef struct Meter {
    int64_t bytes;  /* Allocated less freed, while it was the thread's meter. */
    int64_t credit; /* How much may be allocated before `admit` is asked again. */
    /* Whether `bytes` more may be allocated. It renews the credit. */
    bool (*admit)(struct Meter *meter, size_t bytes, Error *err);
    struct CacheQuota *caches; /* For what its thread caches: see cache_quota.h. */
} Meter;

/* Makes it this thread's meter, and returns the last one. Either may be NULL. */
Meter *meter_swap(Meter *meter);
/* False, with the message for an allocation that the machine or the control group has no room for. */
bool error_no_free_memory(Error *err);
