/* pointwise.h: running an element-wise program on a plane. Kernels that have an epilogue do so too. */
#pragma once

#include "cpu/walk.h"

typedef struct {
    Formula *formula; /* NULL for a load, a constant or a cast. */
    int arity;
    int buffer;     /* For the result, unless it can be left in an operand. */
    bool is_native; /* Its dtype is a working dtype, so that nothing is rounded or wrapped. */
    bool may_fault;
    bool may_repeat; /* A float load that only formulas read. If it is one element, that is kept as one vector. */
    bool is_vector;  /* A constant that only float formulas read, kept as one vector. */
} Instruction;

typedef struct {
    const PointwiseProgram *program;
    int buffer_count, formula_count;
    int64_t element_size; /* The widest. */
    bool may_fault;
    bool is_uniform; /* It is all float32 or all float64, and ends with a formula. */
    Instruction instructions[POINTWISE_MAX_STEPS];
} Schedule;

void pointwise_plan(Schedule *schedule, const KernelSet *kernels, const PointwiseProgram *program);
/* Needs only the plane's sizes and grids, unless the program may fault. Uses SCRATCH_POINTWISE. */
bool pointwise_compute(const Schedule *schedule, const Plane *plane, Worker *worker);

/* Computes the plane's whole vectors with machine code, if the program is uniform and that pays. `done` gets how many
 * columns that was. */
bool pointwise_run_compiled(const Schedule *schedule, const Plane *plane, Worker *worker, int64_t *done);
