/* Gives a circuit's machine code its registers, and the steps that go between its loops. */
#include "base/memory.h"
#include "cpu/circuit_code.h"
#include "cpu/circuit_plan.h"

static bool make_room(CircuitPlan *plan, const Circuit *circuit, const CircuitCode *code, Arena *arena, Error *err)
{
    const LoopWriter *loops = &code->loops;
    /* The pool is addressed from its middle. */
    plan->rows = registers_new(arena, code->row_count, err);
    int slots = (int)max_i64(loops->slot_count, X86_NEAR_VECTORS), vectors_in_row = CHAIN_BLOCK / loops->writer.lanes;
    char *pool = registers_new(arena, slots / vectors_in_row + 1, err);
    if (!plan->rows || !pool) return false;
    plan->pool = pool - slot_offset(&loops->writer, 0);
    for (size_t number = 0; number < code->lowered.count; number++) {
        const Item *item = &code->lowered.items[number];
        Place place = loops->places[number];
        if (item->kind != ITEM_CONSTANT) continue;
        cells_fill(plan->pool + slot_offset(&loops->writer, place.slot), item->constant, item->dtype, plan->lanes);
        if (place.row != NOWHERE)
            cells_fill(plan->rows + place.row * REGISTER_BYTES, item->constant, item->dtype, CHAIN_BLOCK);
    }
    for (Wire wire = 0; wire < circuit->gate_count; wire++) {
        int row = circuit_place(code, wire).row;
        if (row != NOWHERE) plan->homes[wire] = plan->rows + row * REGISTER_BYTES;
    }
    return true;
}

static void connect_steps(CircuitPlan *plan, const Circuit *circuit, const CircuitCode *code, const KernelSet *kernels)
{
    for (const CodeStep *step = code->steps; step < code->steps + code->step_count; step++) {
        plan->steps[plan->step_count++] =
            step->kernel ? kernel_step(plan, circuit, kernels, (Wire)(step->kernel->gate - circuit->gates))
                         : (Step){.loop = (X86Loop *)(plan->code + step->start)};
    }
}

static X86Operand row_at(const CircuitPlan *plan, const char *home)
{
    return (X86Operand){X86_ROWS, (int)((home - plan->rows) / REGISTER_BYTES)};
}

static size_t write_carry(const CircuitPlan *plan, int input_count, X86Writer *writer)
{
    size_t start = x86_begin_loop(writer);
    for (const CircuitInput *input = plan->inputs; input < plan->inputs + input_count; input++) {
        if (input->spare || input->next == input->home) continue;
        DType dtype = input->width == sizeof(float) ? DTYPE_FLOAT32 : DTYPE_FLOAT64;
        x86_write(writer, X86_LOAD, dtype, 0, 0, row_at(plan, input->next), 0);
        x86_write(writer, X86_STORE, dtype, 0, 0, row_at(plan, input->home), 0);
    }
    x86_end_loop(writer, start);
    return start;
}

static bool link_code(CircuitPlan *plan, const Circuit *circuit, CircuitCode *code, Arena *arena, Error *err)
{
    plan->steps = arena_raw(arena, code->step_count, sizeof *plan->steps, err);
    plan->homes = arena_alloc(arena, circuit->gate_count, sizeof *plan->homes, err);
    if (!plan->steps || !plan->homes || !make_room(plan, circuit, code, arena, err)) return false;
    if (!circuit_plan_finish(plan, circuit, arena, err)) return false;
    size_t carry = write_carry(plan, circuit->input_count, &code->loops.writer);
    plan->code = x86_load(&code->loops.writer);
    plan->code_length = code->loops.writer.code.length;
    if (plan->code) plan->carry = (X86Loop *)(plan->code + carry);
    return plan->code != NULL;
}

bool circuit_compile(CircuitPlan *plan, const Circuit *circuit, const KernelSet *kernels, Arena *arena)
{
    if (!kernels->is_x86) return false;
    Error ignored;
    *plan = (CircuitPlan){.lanes = kernels->float64->width};
    CircuitCode code = {.loops.writer = {.lanes = plan->lanes, .row_bytes = REGISTER_BYTES}};
    bool ok = circuit_write_code(&code, circuit, kernels, arena, &ignored) &&
              link_code(plan, circuit, &code, arena, &ignored);
    if (ok) connect_steps(plan, circuit, &code, kernels);
    text_free(&code.loops.writer.code);
    return ok;
}
