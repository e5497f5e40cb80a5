/* pointwise_code.h: element-wise programs as machine code, which each thread makes and keeps for itself.
 * The code works on rows, which it finds through a table, and on a pool of vectors. */
#pragma once

#include "cpu/circuit_loop.h"
#include "cpu/machine.h"

enum { COMPILED_MAX_STEPS = 64 };

/* A program without the values of its constants. It is compared as bytes. */
typedef struct {
    uint32_t repeated; /* The operands that are one element for a whole row, one bit each. */
    uint8_t dtype, count, unused[2];
    struct {
        uint8_t op, inputs[3];
    } steps[COMPILED_MAX_STEPS];
} ProgramKey;

typedef struct {
    X86RowLoop *loop;
    Formula *formula;   /* If there is no loop. */
    int out, inputs[3]; /* Rows. */
    bool is_vector[3];
} CompiledStep;

typedef struct {
    int slot;
    Cell value;
} PoolConstant;

typedef struct CompiledProgram {
    struct CompiledProgram *next;
    ProgramKey key;
    bool is_usable; /* False if the system refused the code. */
    void *code;
    size_t code_length;
    CompiledStep *steps;
    PoolConstant *constants;
    int step_count, constant_count, row_count, slot_count;
    Place places[COMPILED_MAX_STEPS]; /* Of the program's loads, its constants and its result. */
} CompiledProgram;

/* NULL if it has none, and may not or cannot make one. */
const CompiledProgram *compiled_program_find(Worker *worker, const PointwiseProgram *program, uint32_t repeated,
                                             bool may_compile);
void compiled_programs_free(Worker *worker);
