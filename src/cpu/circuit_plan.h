/* circuit_plan.h: a circuit as steps on registers. A register holds a wire's values for a block of examples. */
#pragma once

#include "base/arena.h"
#include "cpu/kernels.h"
#include "cpu/x86.h"
#include "runtime/backend/circuit.h"

enum { REGISTER_BYTES = CHAIN_BLOCK * sizeof(Cell) };

typedef struct {
    X86Loop *loop; /* Machine code for many gates, in place of all that follows. */
    const Gate *gate;
    char *out;
    const Link *links; /* If there are any, they compute the gate and those that only it uses. */
    int link_count;
    Formula *formula; /* Else this does, unless it is NULL too. */
    FormulaInput inputs[3];
} Step;

typedef struct {
    char *home;
    size_t width;
    const char *next; /* Where its next value is when a turn ends. */
    char *spare;      /* If that is another input, room to set it aside before it is overwritten. */
} CircuitInput;

typedef struct {
    Step *steps;
    int step_count;
    CircuitInput *inputs;
    char **homes; /* By wire: its register. */
    char *folded; /* Room for the wires of any fold, side by side. */
    /* If it is compiled: */
    char *code; /* For x86_unload. */
    size_t code_length;
    char *rows, *pool; /* See X86Loop. The rows are the registers. */
    X86Loop *carry;    /* Gives the inputs that have no `spare` their next values. */
    int lanes;
} CircuitPlan;

bool circuit_plan(CircuitPlan *plan, const Circuit *circuit, const KernelSet *kernels, Arena *arena, Error *err);
/* The same with machine code, which gives the same bits. False if this CPU, the system or its memory does not allow. */
bool circuit_compile(CircuitPlan *plan, const Circuit *circuit, const KernelSet *kernels, Arena *arena);

/* What those two share. The last two need the homes. */
const Wire *wires_into(const Circuit *circuit, const Gate *gate, int *count);
bool gate_is_always_needed(const Gate *gate);
Cell gate_constant(const Gate *gate);
void cells_fill(char *to, Cell cell, DType dtype, int count);
char *registers_new(Arena *arena, int count, Error *err);
Step kernel_step(const CircuitPlan *plan, const Circuit *circuit, const KernelSet *kernels, Wire wire);
bool circuit_plan_finish(CircuitPlan *plan, const Circuit *circuit, Arena *arena, Error *err);
