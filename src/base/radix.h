/* radix.h: a stable sort by 64-bit keys, in time that is linear in their number. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    union {
        int64_t index;
        void *item;
    };
} Ranked;

/* `entries` has room for twice `count`. Returns the half that ends up in ascending order. */
const Ranked *radix_sort(Ranked *entries, size_t count);
