#include "base/heap.h"

#include <string.h>

#include "base/memory.h"
#include "base/radix.h"

/* Cells are slower than an arena, and few models' objects need more. Foreign things are fewer and larger. */
enum { SMALL_HEAP = 64 << 20, FOREIGN_SLACK = 8 << 20 };

struct Cell {
    char *start;
    size_t size;
    void (*release)(void *); /* NULL unless it is foreign. */
    bool is_live;
};

static bool add_cell(Heap *heap, Cell cell, Error *err)
{
    if (!ARRAY_RESERVE(heap->cells, heap->capacity, heap->count + 1, err)) {
        (cell.release ? cell.release : mem_free)(cell.start);
        return false;
    }
    heap->cells[heap->count++] = cell;
    *(cell.release ? &heap->foreign_bytes : &heap->cell_bytes) += cell.size + sizeof cell;
    heap->recent_bytes += cell.size + sizeof cell;
    return true;
}

static void free_cell(Heap *heap, const Cell *cell)
{
    *(cell->release ? &heap->foreign_bytes : &heap->cell_bytes) -= cell->size + sizeof *cell;
    (cell->release ? cell->release : mem_free)(cell->start);
}

/* Zeroed, so that what its memory last held keeps nothing alive. */
static void *allocate_cell(Arena *arena, size_t bytes, Error *err)
{
    char *start = mem_alloc(1, bytes, err);
    if (start) memset(start, 0, bytes);
    return start && add_cell((Heap *)arena, (Cell){.start = start, .size = bytes}, err) ? start : NULL;
}

static void use_cells_if_large(Heap *heap)
{
    if (heap->arena.size > SMALL_HEAP || heap->foreign_bytes > FOREIGN_SLACK) heap->arena.allocate = allocate_cell;
}

bool heap_adopt(Heap *heap, void *foreign, size_t bytes, void (*release)(void *), Error *err)
{
    bool ok = add_cell(heap, (Cell){.start = foreign, .size = bytes, .release = release}, err);
    use_cells_if_large(heap);
    return ok;
}

/* A collection reads all of the heap's own bytes, so as many again must be allocated before the next. Foreign bytes
 * may grow by a half, so that a model's weights cause only a few. */
HeapMark heap_mark(const Heap *heap)
{
    size_t own = heap_own_bytes(heap), foreign = heap->foreign_bytes;
    return (HeapMark){heap->count, own + max_i64(own, SMALL_HEAP), foreign + foreign / 2 + own + FOREIGN_SLACK};
}

bool heap_is_due(const Heap *heap, const HeapMark *mark)
{
    return heap_own_bytes(heap) > mark->own_limit || heap->foreign_bytes > mark->foreign_limit;
}

typedef struct {
    const Ranked *cells; /* The newer ones, by address. */
    size_t count;
    Cell **unread;
    size_t unread_count;
} Marking;

/* A pointer into a cell counts too. */
static Cell *find_cell(const Marking *marking, uintptr_t address)
{
    const Cell *last = marking->cells[marking->count - 1].item;
    if (address < marking->cells[0].key || address > (uintptr_t)last->start + last->size) return NULL;
    size_t low = 0, high = marking->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(marking->cells[middle].key <= address ? &low : &high) = middle;
    }
    Cell *cell = marking->cells[low].item;
    size_t offset = address - (uintptr_t)cell->start;
    return offset == 0 || (!cell->release && offset < cell->size) ? cell : NULL;
}

static void mark_from(Marking *marking, const char *bytes, size_t size)
{
    for (size_t i = 0; i + sizeof(uintptr_t) <= size; i += sizeof(uintptr_t)) {
        uintptr_t address;
        memcpy(&address, bytes + i, sizeof address);
        Cell *cell = find_cell(marking, address);
        if (!cell || cell->is_live) continue;
        cell->is_live = true;
        if (!cell->release) marking->unread[marking->unread_count++] = cell;
    }
}

static void mark_live(const Heap *heap, size_t first, Marking *marking)
{
    for (const ArenaChunk *chunk = heap->arena.chunks; chunk; chunk = chunk->next)
        mark_from(marking, chunk->bytes, chunk->size - (chunk == heap->arena.chunks ? heap->arena.left : 0));
    for (const Cell *cell = heap->cells; cell < heap->cells + first; cell++) {
        if (!cell->release) mark_from(marking, cell->start, cell->size);
    }
    while (marking->unread_count > 0) {
        const Cell *cell = marking->unread[--marking->unread_count];
        mark_from(marking, cell->start, cell->size);
    }
}

static void sweep(Heap *heap, size_t first)
{
    size_t kept = first;
    for (Cell *cell = heap->cells + first; cell < heap->cells + heap->count; cell++) {
        if (!cell->is_live) {
            free_cell(heap, cell);
            continue;
        }
        cell->is_live = false;
        heap->cells[kept++] = *cell;
    }
    heap->count = kept;
}

bool heap_collect(Heap *heap, HeapMark *mark, const void *roots, size_t size, Error *err)
{
    use_cells_if_large(heap);
    size_t count = heap->count - mark->count;
    Ranked *ranked = mem_alloc(2 * count, sizeof *ranked, err);
    Cell **unread = ranked ? mem_alloc(count, sizeof *unread, err) : NULL;
    bool has_room = unread != NULL;
    if (has_room && count > 0) {
        Cell *newer = heap->cells + mark->count;
        for (size_t i = 0; i < count; i++)
            ranked[i] = (Ranked){.key = (uintptr_t)newer[i].start, .item = &newer[i]};
        Marking marking = {radix_sort(ranked, count), count, unread, 0};
        mark_from(&marking, roots, size);
        mark_live(heap, mark->count, &marking);
        sweep(heap, mark->count);
    }
    mem_free(ranked);
    mem_free(unread);
    size_t first = mark->count;
    *mark = heap_mark(heap);
    mark->count = first;
    heap->recent_bytes = 0;
    return has_room;
}

void heap_free(Heap *heap)
{
    sweep(heap, 0);
    mem_free(heap->cells);
    arena_free(&heap->arena);
    *heap = (Heap){0};
}
