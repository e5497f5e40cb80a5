#include "base/recycler.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

/* Classes are 16 bytes apart up to 128, and then four to each doubling. Allocators round to no coarser sizes, so a
 * block comes back to the class that it was made for. */
enum { STEP = 16, EVEN_CLASSES = 8, PER_DOUBLING = 4, MAX_SPARE_BYTES_PER_CLASS = 128 << 10 };

typedef struct SpareBlock {
    struct SpareBlock *next;
} SpareBlock;

static size_t class_bytes(int size_class)
{
    if (size_class < EVEN_CLASSES) return (size_t)STEP * (size_class + 1);
    int above = size_class + 1 - EVEN_CLASSES;
    size_t step = (size_t)(STEP * EVEN_CLASSES / PER_DOUBLING) << above / PER_DOUBLING;
    return step * (PER_DOUBLING + above % PER_DOUBLING);
}

/* The last class whose size is at most `bytes`, or -1. */
static int class_within(size_t bytes)
{
    size_t even_bytes = (size_t)STEP * EVEN_CLASSES;
    if (bytes < even_bytes) return (int)(bytes / STEP) - 1;
    int doublings = 63 - __builtin_clzll(bytes / even_bytes);
    size_t step = even_bytes / PER_DOUBLING << doublings;
    return EVEN_CLASSES - 1 + (doublings - 1) * PER_DOUBLING + (int)(bytes / step);
}

static bool is_recycled(size_t bytes)
{
    return RECYCLING && bytes <= RECYCLER_LARGEST_BYTES;
}

static void *take_spare(Recycler *recycler, int size_class)
{
    SpareBlock *block = recycler->spare[size_class];
    recycler->spare[size_class] = block->next;
    recycler->counts[size_class]--;
    return block;
}

void *recycler_allocate(Recycler *recycler, size_t bytes)
{
    if (!is_recycled(bytes)) return malloc(bytes);
    int size_class = class_within(bytes - 1) + 1;
    return recycler->spare[size_class] ? take_spare(recycler, size_class) : malloc(class_bytes(size_class));
}

void *recycler_resize(Recycler *recycler, void *memory, size_t bytes)
{
    if (!is_recycled(bytes)) return realloc(memory, bytes);
    size_t held = memory ? malloc_usable_size(memory) : 0;
    if (bytes <= held) return memory;
    void *grown = recycler_allocate(recycler, bytes);
    if (!grown || !memory) return grown;
    memcpy(grown, memory, held);
    recycler_free(recycler, memory);
    return grown;
}

static bool has_room(const Recycler *recycler, int size_class)
{
    if (size_class < 0 || size_class >= RECYCLER_CLASSES) return false;
    return recycler->counts[size_class] * class_bytes(size_class) < MAX_SPARE_BYTES_PER_CLASS;
}

void recycler_free(Recycler *recycler, void *memory)
{
    int size_class = RECYCLING ? class_within(malloc_usable_size(memory)) : -1;
    if (!has_room(recycler, size_class)) {
        free(memory);
        return;
    }
    SpareBlock *block = memory;
    block->next = recycler->spare[size_class];
    recycler->spare[size_class] = block;
    recycler->counts[size_class]++;
}

void recycler_drain(Recycler *recycler)
{
    for (int size_class = 0; size_class < RECYCLER_CLASSES; size_class++) {
        while (recycler->spare[size_class])
            free(take_spare(recycler, size_class));
    }
}
