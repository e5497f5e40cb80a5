/* circuit_lower.h: a circuit as a list of what single vector instructions do, and of the gates that need a kernel.
 * An item is numbered by its place in the list, and comes after its inputs. Each rounds as its gate's kernel does. */
#pragma once

#include "base/arena.h"
#include "cpu/kernels.h"
#include "cpu/x86.h"
#include "runtime/backend/circuit.h"

typedef enum {
    ITEM_INPUT,
    ITEM_CONSTANT,
    ITEM_KERNEL,      /* Its inputs are the items of its gate's. */
    ITEM_INSTRUCTION, /* The inputs are its operands, and last the addend of X86_MULTIPLY_ADD. */
    ITEM_CHOICE,      /* inputs[0] `test` inputs[1] ? inputs[2] : inputs[3] */
} ItemKind;

enum { ITEM_MAX_INPUTS = 4 };

typedef struct {
    ItemKind kind;
    DType dtype; /* Of its result. */
    X86Op op;
    int immediate; /* An X86Rounding or an X86Test. */
    int arity, inputs[ITEM_MAX_INPUTS];
    Cell constant;
    const Gate *gate; /* Of an input, a kernel, or a constant that is a gate. */
} Item;

typedef struct {
    Item *items;
    size_t count, capacity;
    int *item_of; /* By wire; -1 if nothing needs it. */
} Lowered;

bool circuit_lower(Lowered *lowered, const Circuit *circuit, const KernelSet *kernels, const X86Writer *target,
                   Arena *arena, Error *err);
