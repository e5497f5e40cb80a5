/* arena.h: many small allocations that are freed together. Start from `Arena arena = {0}`. */
#pragma once

#include "base/error.h"

typedef struct ArenaChunk {
    struct ArenaChunk *next;
    size_t size;
    char bytes[];
} ArenaChunk;

typedef struct Arena {
    ArenaChunk *chunks;
    char *next;
    size_t left;
    size_t size;                                                      /* Of all chunks. */
    void *(*allocate)(struct Arena *arena, size_t bytes, Error *err); /* If set, it serves instead. See heap.h. */
} Arena;

void *arena_alloc(Arena *arena, size_t count, size_t size, Error *err); /* Zeroed. */
void *arena_raw(Arena *arena, size_t count, size_t size, Error *err);   /* Not zeroed. */
char *arena_string(Arena *arena, const char *bytes, size_t length, Error *err);
void arena_reset(Arena *arena); /* Frees everything, but keeps the largest chunk for reuse. */
void arena_free(Arena *arena);

bool arena_grow(Arena *arena, void *items, size_t *capacity, size_t needed, size_t size, Error *err);

/* As ARRAY_RESERVE, for an array in an arena. */
#define ARENA_RESERVE(arena, items, capacity, needed, err) \
    ((size_t)(needed) <= (capacity) || arena_grow(arena, &(items), &(capacity), needed, sizeof *(items), err))
