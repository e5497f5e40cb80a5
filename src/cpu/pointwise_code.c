/* A program becomes a circuit with one result, and is compiled as any circuit is. */
#include "cpu/pointwise_code.h"

#include "base/meter.h"
#include "cpu/circuit_code.h"

enum { MAX_PROGRAMS = 256 };

/* Returns how many of its bytes count. */
static size_t describe(ProgramKey *key, const PointwiseProgram *program, uint32_t repeated)
{
    size_t bytes = offsetof(ProgramKey, steps) + program->count * sizeof *key->steps;
    memset(key, 0, bytes);
    key->repeated = repeated;
    key->dtype = program->steps[0].dtype;
    key->count = program->count;
    for (int s = 0; s < program->count; s++) {
        const PointwiseStep *step = &program->steps[s];
        key->steps[s].op = step->op;
        int arity = step->op < POINTWISE_FORMULAS ? pointwise_arity(step->op) : step->op == POINTWISE_LOAD;
        for (int i = 0; i < arity; i++)
            key->steps[s].inputs[i] = step->inputs[i];
    }
    return bytes;
}

/* An operand that repeats is a constant to the code, and is put in the pool for each row. */
static Gate gate_of(const ProgramKey *key, int index)
{
    int op = key->steps[index].op;
    const uint8_t *inputs = key->steps[index].inputs;
    if (op == POINTWISE_LOAD && (key->repeated >> inputs[0] & 1)) op = POINTWISE_CONSTANT;
    int arity = op < POINTWISE_FORMULAS ? pointwise_arity(op) : 0;
    return (Gate){op, key->dtype, arity, .inputs = {inputs[0], inputs[1], inputs[2]}};
}

static CompiledStep link_step(const CompiledProgram *compiled, const CircuitCode *code, const CodeStep *step,
                              const RealKernels *real)
{
    if (!step->kernel) return (CompiledStep){.loop = (X86RowLoop *)((char *)compiled->code + step->start)};
    const Gate *gate = step->kernel->gate;
    CompiledStep linked = {.formula = real->formulas[gate->op]};
    linked.out = code->loops.places[step->kernel - code->lowered.items].row;
    for (int i = 0; i < 3; i++) {
        Place place = circuit_place(code, gate->inputs[i < gate->arity ? i : 0]);
        linked.inputs[i] = place.row;
        linked.is_vector[i] = place.slot != NOWHERE && place.slot < code->loops.constant_slots;
    }
    return linked;
}

static bool link_program(CompiledProgram *compiled, const CircuitCode *code, const RealKernels *real, Error *err)
{
    const Lowered *lowered = &code->lowered;
    compiled->steps = mem_alloc(code->step_count, sizeof *compiled->steps, err);
    compiled->constants = mem_alloc(code->loops.constant_slots, sizeof *compiled->constants, err);
    compiled->code_length = code->loops.writer.code.length;
    if (compiled->code_length > 0) compiled->code = x86_load(&code->loops.writer);
    if (!compiled->steps || !compiled->constants || (compiled->code_length > 0 && !compiled->code)) return false;
    for (; compiled->step_count < code->step_count; compiled->step_count++)
        compiled->steps[compiled->step_count] = link_step(compiled, code, &code->steps[compiled->step_count], real);
    for (size_t i = 0; i < lowered->count; i++) {
        if (lowered->items[i].kind != ITEM_CONSTANT || lowered->items[i].gate) continue;
        compiled->constants[compiled->constant_count++] =
            (PoolConstant){code->loops.places[i].slot, lowered->items[i].constant};
    }
    for (int s = 0; s < compiled->key.count; s++)
        compiled->places[s] = circuit_place(code, s);
    compiled->row_count = code->row_count;
    compiled->slot_count = code->loops.slot_count;
    return !code->loops.writer.code.failed;
}

static bool compile(CompiledProgram *compiled, const KernelSet *kernels, Error *err)
{
    Gate gates[COMPILED_MAX_STEPS];
    for (int s = 0; s < compiled->key.count; s++)
        gates[s] = gate_of(&compiled->key, s);
    Circuit circuit = {gates, compiled->key.count, .completes = compiled->key.count - 1};
    CircuitCode code = {.loops.writer = {.lanes = kernels->float64->width}};
    Arena arena = {0};
    bool ok = circuit_write_code(&code, &circuit, kernels, &arena, err) &&
              link_program(compiled, &code, real_kernels(kernels, compiled->key.dtype), err);
    text_free(&code.loops.writer.code);
    arena_free(&arena);
    return ok;
}

/* Like scratch memory, code is not metered. */
static CompiledProgram *add_program(Worker *worker, const ProgramKey *key, size_t key_bytes)
{
    Error ignored;
    Meter *meter = meter_swap(NULL);
    CompiledProgram *compiled = mem_zeroed(1, sizeof *compiled, &ignored);
    if (compiled) {
        memcpy(&compiled->key, key, key_bytes);
        compiled->is_usable = compile(compiled, worker->kernels, &ignored);
        worker->compiled_count++;
    }
    meter_swap(meter);
    return compiled;
}

const CompiledProgram *compiled_program_find(Worker *worker, const PointwiseProgram *program, uint32_t repeated,
                                             bool may_compile)
{
    ProgramKey key;
    size_t bytes = describe(&key, program, repeated);
    CompiledProgram **link = &worker->compiled;
    while (*link && memcmp(&(*link)->key, &key, bytes) != 0)
        link = &(*link)->next;
    CompiledProgram *found = *link;
    if (found) {
        *link = found->next;
    } else if (may_compile && worker->compiled_count < MAX_PROGRAMS) {
        found = add_program(worker, &key, bytes);
    }
    if (!found) return NULL;
    /* The next plane is likely to want the same. */
    found->next = worker->compiled;
    worker->compiled = found;
    return found->is_usable ? found : NULL;
}

void compiled_programs_free(Worker *worker)
{
    Meter *meter = meter_swap(NULL);
    for (CompiledProgram *compiled = worker->compiled, *next; compiled; compiled = next) {
        next = compiled->next;
        x86_unload(compiled->code, compiled->code_length);
        mem_free(compiled->steps);
        mem_free(compiled->constants);
        mem_free(compiled);
    }
    meter_swap(meter);
    worker->compiled = NULL;
    worker->compiled_count = 0;
}
