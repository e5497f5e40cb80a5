/* circuit_loop.h: a run of a lowered circuit's instructions as one loop of machine code, with registers allocated. */
#pragma once

#include "cpu/circuit_lower.h"

enum { NOWHERE = -1 };

/* Where an item's value is kept outside the registers. */
typedef struct {
    int row;  /* Its number, if anything but the loop that computes it needs it; else NOWHERE. */
    int slot; /* In the pool: that of a constant, or of a value that its loop has had to set aside; else NOWHERE. */
} Place;

typedef struct {
    X86Writer writer;
    const Item *items;
    Place *places;      /* By item. */
    int constant_slots; /* They come first in the pool. */
    int slot_count;
    int *next_uses; /* Room for a number for each item, all NOWHERE between loops. */
} LoopWriter;

enum { MAX_LOOP_ITEMS = 2048 };

/* `order` lists the items to compute. Returns where in the code the loop starts. */
size_t circuit_write_loop(LoopWriter *loops, const int *order, int count);

static inline int slot_offset(const X86Writer *writer, int slot)
{
    return (slot - X86_NEAR_VECTORS) * writer->lanes * (int)sizeof(Cell);
}
