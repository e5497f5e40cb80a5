#include "fuse/circuit/builder.h"

#include <string.h>

enum { KNOWN_SLOTS = 2 * MAX_GATES };

void *builder_allocate(CircuitBuilder *builder, size_t count, size_t size)
{
    Error ignored;
    void *memory = arena_alloc(&builder->arena, count, size, &ignored);
    builder->spent |= !memory;
    return memory;
}

bool builder_init(CircuitBuilder *builder)
{
    *builder = (CircuitBuilder){.when = WIRE_TRUE};
    builder->known = builder_allocate(builder, KNOWN_SLOTS, sizeof *builder->known);
    wire_real(builder, DTYPE_FLOAT64, 0);
    wire_real(builder, DTYPE_FLOAT64, 1);
    return !builder->spent;
}

void builder_free(CircuitBuilder *builder)
{
    arena_free(&builder->arena);
}

DType wire_dtype_for(DType dtype)
{
    if (dtype == DTYPE_BOOL) return DTYPE_INT64;
    return dtype == DTYPE_INT64 || dtype == DTYPE_FLOAT32 || dtype == DTYPE_FLOAT64 ? dtype : DTYPE_LIMIT;
}

static bool same_gate(const Gate *a, const Gate *b)
{
    return a->op == b->op && a->dtype == b->dtype && a->integer == b->integer &&
           memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0;
}

/* Holds one more than the wire of an equal gate, or else 0. */
static uint16_t *known_slot(const CircuitBuilder *builder, const Gate *gate)
{
    const uint64_t odd = 0x9E3779B97F4A7C15u;
    uint64_t hash = ((uint64_t)gate->integer ^ (uint64_t)gate->integer >> 32 ^ (uint64_t)gate->op << 40) * odd;
    for (int i = 0; i < gate->arity; i++)
        hash = (hash + (uint64_t)gate->inputs[i]) * odd;
    size_t slot = (hash >> 40) % KNOWN_SLOTS;
    while (builder->known[slot] && !same_gate(&builder->gates[builder->known[slot] - 1], gate))
        slot = (slot + 1) % KNOWN_SLOTS;
    return &builder->known[slot];
}

Wire wire_gate(CircuitBuilder *builder, Gate gate)
{
    if (builder->spent) return WIRE_FALSE;
    uint16_t *known = gate.op <= GATE_MULTIPLY_ADD ? known_slot(builder, &gate) : NULL;
    if (known && *known) return *known - 1;
    Error ignored;
    size_t count = builder->gate_count + 1;
    builder->spent =
        count > MAX_GATES || !ARENA_RESERVE(&builder->arena, builder->gates, builder->gate_capacity, count, &ignored);
    if (builder->spent) return WIRE_FALSE;
    if (known) *known = (uint16_t)count;
    builder->gates[builder->gate_count] = gate;
    return (Wire)builder->gate_count++;
}

Wire wire_real(CircuitBuilder *builder, DType dtype, double real)
{
    return wire_gate(builder, (Gate){.op = POINTWISE_CONSTANT, .dtype = dtype, .real = real});
}

Wire wire_integer(CircuitBuilder *builder, int64_t integer)
{
    return wire_gate(builder, (Gate){.op = POINTWISE_CONSTANT, .dtype = DTYPE_INT64, .integer = integer});
}

Wire wire_cast(CircuitBuilder *builder, Wire wire, DType dtype)
{
    if (builder->gates[wire].dtype == dtype) return wire;
    return wire_gate(builder, (Gate){.op = POINTWISE_CAST, .dtype = dtype, .arity = 1, .inputs = {wire}});
}

Wire wire_formula(CircuitBuilder *builder, int op, DType dtype, const Wire *inputs, int arity)
{
    Gate gate = {.op = op, .dtype = dtype, .arity = arity};
    for (int i = 0; i < arity; i++)
        gate.inputs[i] = wire_cast(builder, inputs[i], dtype);
    return wire_gate(builder, gate);
}

Wire wire_binary(CircuitBuilder *builder, int op, DType dtype, Wire a, Wire b)
{
    return wire_formula(builder, op, dtype, (Wire[]){a, b}, 2);
}

Wire wire_fold(CircuitBuilder *builder, Combine combine, const Wire *wires, int count)
{
    Error ignored;
    size_t first = builder->list_count, end = first + count;
    builder->spent |=
        end > MAX_GATES || !ARENA_RESERVE(&builder->arena, builder->lists, builder->list_capacity, end, &ignored);
    if (builder->spent) return WIRE_FALSE;
    memcpy(builder->lists + first, wires, count * sizeof *wires);
    builder->list_count = end;
    DType dtype = builder->gates[wires[0]].dtype;
    return wire_gate(builder, (Gate){.op = GATE_FOLD, .dtype = dtype, .fold = {(int)first, count, combine}});
}

Wire wire_nonzero(CircuitBuilder *builder, Wire wire)
{
    const Gate *gate = &builder->gates[wire];
    if (gate->op >= POINTWISE_eq && gate->op <= POINTWISE_ge) return wire;
    DType dtype = gate->dtype;
    Wire zero = dtype == DTYPE_INT64 ? wire_integer(builder, 0) : wire_real(builder, dtype, 0);
    return wire_binary(builder, POINTWISE_ne, dtype, wire, zero);
}

Wire wire_select(CircuitBuilder *builder, DType dtype, Wire truth, Wire then, Wire otherwise)
{
    if (then == otherwise) return then;
    return wire_formula(builder, POINTWISE__where, dtype, (Wire[]){truth, then, otherwise}, 3);
}

Wire wire_and(CircuitBuilder *builder, Wire a, Wire b)
{
    if (a == WIRE_TRUE) return wire_cast(builder, b, DTYPE_FLOAT64);
    return wire_binary(builder, POINTWISE_mul, DTYPE_FLOAT64, a, b);
}

Wire wire_or(CircuitBuilder *builder, Wire a, Wire b)
{
    return wire_binary(builder, POINTWISE_maximum, DTYPE_FLOAT64, a, b);
}

Wire wire_not(CircuitBuilder *builder, Wire a)
{
    return wire_binary(builder, POINTWISE_sub, DTYPE_FLOAT64, WIRE_TRUE, a);
}
