/* heap.h: an arena with a conservative garbage collector. Start from `Heap heap = {0}`, and allocate from its arena.
 * A small heap is a plain arena and frees nothing. Once it has grown, each allocation is a cell of its own.
 * A collection frees only what is newer than a mark, so the stack is not searched: whoever set the mark knows that
 * no local variable is the only pointer to something newer. */
#pragma once

#include "base/arena.h"

typedef struct Cell Cell;

typedef struct {
    Arena arena;
    Cell *cells; /* Oldest first. */
    size_t count, capacity;
    size_t cell_bytes, foreign_bytes;
    size_t recent_bytes; /* Allocated since the last collection. */
} Heap;

typedef struct {
    size_t count;
    size_t own_limit, foreign_limit; /* A collection is due when either kind of bytes passes its own. */
} HeapMark;

/* Takes over a reference to something that holds `bytes` elsewhere, and releases it once nothing points there.
 * It does so at once on failure. */
bool heap_adopt(Heap *heap, void *foreign, size_t bytes, void (*release)(void *), Error *err);

HeapMark heap_mark(const Heap *heap);
bool heap_is_due(const Heap *heap, const HeapMark *mark);
/* Frees what is newer than the mark, unless something older or one of the `size` bytes of `roots` leads to it. */
bool heap_collect(Heap *heap, HeapMark *mark, const void *roots, size_t size, Error *err);
void heap_free(Heap *heap);

static inline size_t heap_own_bytes(const Heap *heap)
{
    return heap->arena.size + heap->cell_bytes;
}
