/* circuit_code.h: gates as loops of machine code, between those that need a kernel.
 * A value that passes from one step to another has a row, which is used again once it is dead. */
#pragma once

#include "cpu/circuit_loop.h"

typedef struct {
    const Item *kernel; /* NULL for a loop, */
    size_t start;       /* which starts here in the code. */
} CodeStep;

typedef struct {
    Lowered lowered;
    LoopWriter loops;
    CodeStep *steps;
    int step_count, row_count;
} CircuitCode;

/* Start with only `loops.writer` set, and free its text even after a failure. */
bool circuit_write_code(CircuitCode *code, const Circuit *circuit, const KernelSet *kernels, Arena *arena, Error *err);

static inline Place circuit_place(const CircuitCode *code, Wire wire)
{
    int item = code->lowered.item_of[wire];
    return item < 0 ? (Place){NOWHERE, NOWHERE} : code->loops.places[item];
}
