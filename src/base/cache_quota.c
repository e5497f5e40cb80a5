#include "base/cache_quota.h"

#include <stdatomic.h>

#include "base/memory.h"
#include "base/resources.h"

enum { UNCHECKED_BYTES = 8 << 20 }; /* Between looks at the free memory. */

struct CacheQuota {
    _Atomic size_t refs;
    _Atomic int64_t used, limit, next_check;
};

CacheQuota *cache_quota_new(size_t max_memory, Error *err)
{
    CacheQuota *quota = mem_alloc(1, sizeof *quota, err);
    int64_t limit = max_memory > 0 ? (int64_t)(max_memory / 2) : INT64_MAX;
    if (quota) *quota = (CacheQuota){.refs = 1, .limit = limit, .next_check = UNCHECKED_BYTES};
    return quota;
}

CacheQuota *cache_quota_retain(CacheQuota *quota)
{
    quota->refs++;
    return quota;
}

void cache_quota_release(CacheQuota *quota)
{
    if (quota && --quota->refs == 0) mem_free(quota);
}

size_t cache_quota_used(const CacheQuota *quota)
{
    return quota ? quota->used : 0;
}

bool cache_quota_take(CacheQuota *quota, size_t bytes)
{
    if (!quota) return true;
    if (bytes > SIZE_MAX / 4) return false;
    int64_t before = quota->used, wanted = before + (int64_t)bytes;
    if (wanted <= quota->limit && wanted > quota->next_check) {
        quota->limit = min_i64(quota->limit, (before + resources_free_memory("")) / 2);
        quota->next_check = wanted + UNCHECKED_BYTES;
    }
    if (wanted > quota->limit) return false;
    int64_t after = atomic_fetch_add(&quota->used, (int64_t)bytes) + (int64_t)bytes;
    if (after > quota->limit) { /* Another thread came between. */
        quota->used -= (int64_t)bytes;
        return false;
    }
    cache_quota_retain(quota);
    return true;
}

void cache_quota_give_back(CacheQuota *quota, size_t bytes)
{
    if (quota) quota->used -= (int64_t)bytes;
    cache_quota_release(quota);
}
