#include "api/weight_cache.h"

#include <xxhash.h>

#include "base/memory.h"

enum { MIN_BYTES = 4096 }; /* Less is packed in about the time that it takes to keep track of. */

typedef struct CachedWeight {
    Elements *elements; /* NULL once they turn out not to be packed. */
    uint64_t serial;    /* Of the last value that they served. */
    bool has_digest;
    XXH128_hash_t digest;
} CachedWeight;

static XXH128_hash_t digest_of(const Elements *elements)
{
    return XXH3_128bits(elements->storage->data, elements->storage->size);
}

/* Borrowed memory may be gone, unless the new tensor is in the same place. */
static bool can_stand_for(const CachedWeight *kept, const tsi_value *tensor)
{
    if (!kept->has_digest) return false;
    if (kept->serial == tensor->serial) return true;
    const Elements *old = kept->elements, *new = tensor->elements;
    if (old->is_lent && !old->is_copy && old->view.data != new->view.data) return false;
    if (old->dtype != new->dtype || old->view.ndim != new->view.ndim) return false;
    if (memcmp(old->shape, new->shape, new->view.ndim * sizeof *new->shape) != 0) return false;
    return !derived_first(&new->storage->derived) && XXH128_isEqual(kept->digest, digest_of(new));
}

const Elements *weight_cache_find(WeightCache *cache, const tsi_value *tensor)
{
    Error ignored; /* The tensor is then packed again. */
    if (!cache || tensor->elements->storage->size < MIN_BYTES ||
        !ARRAY_RESERVE(cache->weights, cache->capacity, cache->count + 1, &ignored))
        return tensor->elements;
    const WeightCache *previous = cache->previous;
    size_t position = cache->count++;
    CachedWeight *weight = &cache->weights[position];
    bool is_known = position < previous->count && can_stand_for(&previous->weights[position], tensor);
    *weight = is_known ? previous->weights[position] : (CachedWeight){.elements = tensor->elements};
    weight->serial = tensor->serial;
    return elements_retain(weight->elements);
}

void weight_cache_replace(WeightCache *cache, WeightCache *fresh)
{
    weight_cache_free(cache);
    *cache = *fresh;
    cache->previous = NULL;
}

void weight_cache_settle(WeightCache *cache)
{
    for (size_t i = 0; !cache->is_settled && i < cache->count; i++) {
        CachedWeight *weight = &cache->weights[i];
        if (weight->has_digest) continue;
        if (derived_first(&weight->elements->storage->derived)) {
            weight->digest = digest_of(weight->elements);
            weight->has_digest = true;
        } else {
            elements_release(weight->elements);
            weight->elements = NULL;
        }
    }
    cache->is_settled = true;
}

void weight_cache_free(WeightCache *cache)
{
    for (size_t i = 0; i < cache->count; i++)
        elements_release(cache->weights[i].elements);
    mem_free(cache->weights);
    *cache = (WeightCache){0};
}
