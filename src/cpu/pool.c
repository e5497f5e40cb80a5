#include "cpu/pool.h"

#include "base/memory.h"

enum {
    HEADER_BYTES = 64,
    MIN_SPARE_BYTES = 32 << 20,  /* The spare blocks may take this much more than was ever in use, */
    MAX_SPARE_BYTES = 512 << 20, /* but no more than this. */
    SLACK_BYTES = 4 << 20,
    SMALL_BYTES = 256 << 10,
    CLASSES_PER_DOUBLING = 4,
};

typedef struct Block {
    struct Block *next;
    void *allocation;
    int size_class;
} Block;

static size_t class_bytes(int size_class)
{
    return (size_t)(CLASSES_PER_DOUBLING + size_class % CLASSES_PER_DOUBLING) << size_class / CLASSES_PER_DOUBLING;
}

/* The first class that holds `bytes`. */
static int class_of(size_t bytes)
{
    size_t below = bytes <= HEADER_BYTES ? HEADER_BYTES - 1 : bytes - 1;
    int shift = 63 - __builtin_clzll(below / CLASSES_PER_DOUBLING);
    return (shift - 1) * CLASSES_PER_DOUBLING + (int)(below >> shift) + 1;
}

static bool is_small(int size_class)
{
    return class_bytes(size_class) <= SMALL_BYTES;
}

static Block *take_spare(Pool *pool, int size_class)
{
    Block *block = pool->spare[size_class];
    if (!block) return NULL;
    pool->spare[size_class] = block->next;
    pool->spare_bytes -= class_bytes(size_class);
    if (is_small(size_class)) pool->small_spare_bytes -= class_bytes(size_class);
    return block;
}

/* Frees spare blocks, largest first. */
static void trim(Pool *pool, size_t spare_bytes)
{
    for (int size_class = POOL_CLASSES - 1; size_class >= 0; size_class--)
        while (pool->spare[size_class] && pool->spare_bytes > spare_bytes)
            mem_free(take_spare(pool, size_class)->allocation);
}

void pool_drain(Pool *pool)
{
    trim(pool, 0);
}

/* Small blocks lie all over the heap, and keep its gaps from joining. So they go when a batch has let go of its own. */
static void sweep(Pool *pool)
{
    if (pool->small_spare_bytes < SLACK_BYTES || pool->live_bytes > pool->small_spare_bytes / 16) return;
    for (int size_class = 0; is_small(size_class); size_class++)
        while (pool->spare[size_class])
            mem_free(take_spare(pool, size_class)->allocation);
}

/* As the sizes in demand drift, spare blocks of the old ones would pile up. So the pool grows only with the memory in
 * use, and otherwise gives the system's allocator spare blocks to make the new one from. */
static void make_room(Pool *pool, size_t bytes)
{
    size_t needed = pool->live_bytes + bytes, most = needed > pool->peak_bytes ? needed : pool->peak_bytes;
    size_t allowed = most + most / 8 + SLACK_BYTES - needed;
    if (pool->spare_bytes > allowed) trim(pool, allowed);
}

static Block *new_block(Pool *pool, int size_class, Error *err)
{
    /* It is aligned here, since the scraps that the system would cut off keep free neighbours from joining. */
    size_t bytes = 2 * (size_t)HEADER_BYTES + class_bytes(size_class);
    make_room(pool, bytes);
    char *allocation = mem_alloc(1, bytes, err);
    if (!allocation) {
        pool_drain(pool);
        allocation = mem_alloc(1, bytes, err);
    }
    if (!allocation) return NULL;
    Block *block = (Block *)(allocation + -(uintptr_t)allocation % HEADER_BYTES);
    *block = (Block){.allocation = allocation, .size_class = size_class};
    return block;
}

void *pool_allocate(Pool *pool, size_t bytes, Error *err)
{
    if (!RECYCLING) return mem_aligned(bytes, err);
    if (bytes > SIZE_MAX / 4) {
        (void)error_out_of_memory(err);
        return NULL;
    }
    /* Batches shrink as examples finish, so a block of up to half as much again will do. */
    int size_class = class_of(bytes);
    Block *block = NULL;
    for (int larger = 0; larger <= CLASSES_PER_DOUBLING / 2 && !block; larger++)
        block = take_spare(pool, size_class + larger);
    if (!block) block = new_block(pool, size_class, err);
    if (!block) return NULL;
    pool->live_bytes += class_bytes(block->size_class);
    if (pool->live_bytes > pool->peak_bytes) pool->peak_bytes = pool->live_bytes;
    return (char *)block + HEADER_BYTES;
}

void *pool_disown(Pool *pool, void *memory)
{
    if (!RECYCLING) return memory;
    Block *block = (Block *)((char *)memory - HEADER_BYTES);
    pool->live_bytes -= class_bytes(block->size_class);
    return block->allocation;
}

void pool_release(Pool *pool, void *memory)
{
    if (!RECYCLING || !memory) {
        mem_free(memory);
        return;
    }
    Block *block = (Block *)((char *)memory - HEADER_BYTES);
    size_t bytes = class_bytes(block->size_class);
    size_t limit = min_i64(MIN_SPARE_BYTES + (int64_t)pool->peak_bytes, MAX_SPARE_BYTES);
    pool->live_bytes -= bytes;
    if (bytes > limit) {
        mem_free(block->allocation);
        return;
    }
    if (pool->spare_bytes + bytes > limit) trim(pool, (limit - bytes) / 2);
    block->next = pool->spare[block->size_class];
    pool->spare[block->size_class] = block;
    pool->spare_bytes += bytes;
    if (is_small(block->size_class)) pool->small_spare_bytes += bytes;
    sweep(pool);
}
