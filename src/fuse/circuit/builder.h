/* builder.h: adds gates to a circuit, and shares equal ones.
 * Failure is sticky: past MAX_GATES, or without memory, the builder is `spent` and gives meaningless wires. */
#pragma once

#include "base/arena.h"
#include "runtime/backend/circuit.h"

enum { MAX_GATES = 8192, WIRE_FALSE = 0, WIRE_TRUE = 1 };

typedef struct {
    Arena arena;
    Gate *gates;
    Wire *lists;
    size_t gate_count, gate_capacity, list_count, list_capacity;
    uint16_t *known; /* A hash table of gates. */
    Wire when;       /* A float64 truth: whether an example gets to the place that is being traced. */
    bool spent;
} CircuitBuilder;

bool builder_init(CircuitBuilder *builder);
void builder_free(CircuitBuilder *builder);
void *builder_allocate(CircuitBuilder *builder, size_t count, size_t size); /* Zeroed, or NULL. */

/* What a wire carries for elements of this dtype; DTYPE_LIMIT if they have no place in a circuit. */
DType wire_dtype_for(DType dtype);

Wire wire_gate(CircuitBuilder *builder, Gate gate);
Wire wire_real(CircuitBuilder *builder, DType dtype, double real);
Wire wire_integer(CircuitBuilder *builder, int64_t integer);
Wire wire_cast(CircuitBuilder *builder, Wire wire, DType dtype);
/* Casts the inputs to `dtype` first. */
Wire wire_formula(CircuitBuilder *builder, int op, DType dtype, const Wire *inputs, int arity);
Wire wire_binary(CircuitBuilder *builder, int op, DType dtype, Wire a, Wire b);
Wire wire_fold(CircuitBuilder *builder, Combine combine, const Wire *wires, int count);
Wire wire_nonzero(CircuitBuilder *builder, Wire wire); /* A truth. */
Wire wire_select(CircuitBuilder *builder, DType dtype, Wire truth, Wire then, Wire otherwise);

/* These take any truths, and give float64 ones. */
Wire wire_and(CircuitBuilder *builder, Wire a, Wire b);
Wire wire_or(CircuitBuilder *builder, Wire a, Wire b);
Wire wire_not(CircuitBuilder *builder, Wire a);

/* Examples for which this does not hold go no further. */
static inline void builder_require(CircuitBuilder *builder, Wire truth)
{
    builder->when = wire_and(builder, builder->when, truth);
}
