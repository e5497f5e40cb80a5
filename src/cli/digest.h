/* digest.h: tells bytes that have changed. It is no defence against someone who chooses them. */
#pragma once

#include <stdint.h>
#include <xxhash.h>

/* `earlier` is the digest of what came before these bytes, or 0. Job records store these, so the function is fixed. */
static inline uint64_t digest_add(uint64_t earlier, const char *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, earlier);
}
