/* weight_cache.h: lets a tensor that comes again in a new value use the packed copies that were made for the old one.
 * A cache belongs to one parameter of one engine, and lists its argument's large tensors in the order they are met.
 * Only those that a call has packed are kept, each with a digest of its elements. So a table that is merely indexed is
 * never read through, and elements that have been changed in place are packed afresh. Start from a zeroed one. */
#pragma once

#include "api/values.h"

struct WeightCache {
    struct CachedWeight *weights;
    size_t count, capacity;
    const WeightCache *previous; /* While a new argument is being conformed: the cache of the one before it. */
    bool is_settled;
};

/* The elements to borrow for a tensor: its own, or equal ones that the cache keeps. Accepts NULL for no cache. */
const Elements *weight_cache_find(WeightCache *cache, const tsi_value *tensor);
void weight_cache_replace(WeightCache *cache, WeightCache *fresh); /* Takes over `fresh`. */
/* After a call, while its argument still exists: lets go of what was not packed, and takes the digests of the rest. */
void weight_cache_settle(WeightCache *cache);
void weight_cache_free(WeightCache *cache);
