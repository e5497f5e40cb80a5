/* cache_quota.h: a bound on copies that are kept only for speed, such as packed weights.
 * Threads share a quota, and each copy keeps it alive, since a copy may outlive whoever made it. */
#pragma once

#include "base/error.h"

typedef struct CacheQuota CacheQuota;

/* Copies may take half of `max_memory`, unless that is 0, and half of the free memory. */
CacheQuota *cache_quota_new(size_t max_memory, Error *err);
CacheQuota *cache_quota_retain(CacheQuota *quota);
void cache_quota_release(CacheQuota *quota); /* Accepts NULL, as the others below do. */
size_t cache_quota_used(const CacheQuota *quota);

bool cache_quota_take(CacheQuota *quota, size_t bytes); /* False if they do not fit. */
void cache_quota_give_back(CacheQuota *quota, size_t bytes);
