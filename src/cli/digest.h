/* digest.h: tells bytes that have changed. It is no defence against someone who chooses them. */
#pragma once

#include <stdint.h>
#include <xxhash.h>

#include "runtime/tensor/storage.h"

/* `earlier` is the digest of what came before these bytes, or 0. Job records store these, so the function is fixed. */
static inline uint64_t digest_add(uint64_t earlier, const char *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, earlier);
}

/* The same for a loaded file. Of one that is spilled, only a part is in memory at a time. */
static inline uint64_t digest_add_file(uint64_t earlier, const Storage *file)
{
    enum { PART_BYTES = 16 << 20 };
    XXH3_state_t *state = file->is_spilled ? XXH3_createState() : NULL;
    if (!state) return digest_add(earlier, file->data, file->size);
    XXH3_64bits_reset_withSeed(state, earlier);
    for (size_t at = 0; at < file->size; at += PART_BYTES) {
        XXH3_64bits_update(state, file->data + at, file->size - at < PART_BYTES ? file->size - at : PART_BYTES);
        storage_page_out(file);
    }
    uint64_t digest = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return digest;
}
