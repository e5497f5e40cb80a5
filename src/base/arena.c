#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

enum { ALIGNMENT = 16, FIRST_CHUNK = 16 << 10, LARGEST_DOUBLING = 4 << 20 };

static bool add_chunk(Arena *arena, size_t needed, Error *err)
{
    size_t size = arena->chunks ? (size_t)min_i64(arena->chunks->size * 2, LARGEST_DOUBLING) : FIRST_CHUNK;
    if (size < needed) size = needed;
    ArenaChunk *chunk = mem_alloc(1, sizeof *chunk + size, err);
    if (!chunk) return false;
    *chunk = (ArenaChunk){.next = arena->chunks, .size = size};
    *arena = (Arena){.chunks = chunk, .next = chunk->bytes, .left = size, .size = arena->size + size};
    return true;
}

void *arena_raw(Arena *arena, size_t count, size_t size, Error *err)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
        error_out_of_memory(err);
        return NULL;
    }
    bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (arena->allocate) return arena->allocate(arena, bytes, err);
    if ((!arena->next || bytes > arena->left) && !add_chunk(arena, bytes, err)) return NULL;
    void *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t size, Error *err)
{
    void *memory = arena_raw(arena, count, size, err);
    if (memory) memset(memory, 0, count * size);
    return memory;
}

char *arena_string(Arena *arena, const char *bytes, size_t length, Error *err)
{
    char *string = arena_alloc(arena, length + 1, 1, err);
    if (string && length > 0) memcpy(string, bytes, length);
    return string;
}

bool arena_grow(Arena *arena, void *items, size_t *capacity, size_t needed, size_t size, Error *err)
{
    size_t grown = *capacity < 2 ? 4 : *capacity * 2;
    if (grown < needed) grown = needed;
    void *old, *array = arena_alloc(arena, grown, size, err);
    if (!array) return false;
    memcpy(&old, items, sizeof old);
    if (old) memcpy(array, old, *capacity * size);
    memcpy(items, &array, sizeof array);
    *capacity = grown;
    return true;
}

void arena_reset(Arena *arena)
{
    ArenaChunk *largest = arena->chunks;
    if (!largest) return;
    for (ArenaChunk *chunk = largest->next, *next; chunk; chunk = next) {
        next = chunk->next;
        ArenaChunk *smaller = chunk;
        if (chunk->size > largest->size) {
            smaller = largest;
            largest = chunk;
        }
        mem_free(smaller);
    }
    largest->next = NULL;
    *arena = (Arena){.chunks = largest, .next = largest->bytes, .left = largest->size, .size = largest->size};
}

void arena_free(Arena *arena)
{
    arena_reset(arena);
    mem_free(arena->chunks);
    *arena = (Arena){0};
}
