/* Plans a circuit as loops of machine code, between the gates that need a kernel. Items are sorted so that there are
 * few such breaks. A value that passes from one step to another has a row, which is used again once it is dead. */
#include "base/memory.h"
#include "cpu/circuit_loop.h"
#include "cpu/circuit_plan.h"

enum { FOREVER = INT32_MAX };

typedef struct {
    int phase;     /* Even for instructions, and odd for kernels. No input has a later one. */
    int step;      /* The one that computes it; NOWHERE for an input or a constant. */
    int last_step; /* That needs it in a row; NOWHERE if none does. */
} Life;

typedef struct {
    CircuitPlan *plan;
    const Circuit *circuit;
    Arena *arena;
    Lowered lowered;
    LoopWriter loops;
    Life *lives;
    int *order;   /* The items that steps compute. */
    int *starts;  /* By step, and one more: its first position in `order`. */
    size_t *code; /* By step: where its loop starts. */
    int *unused, unused_count, row_count;
} Compiler;

static int input_count(const Compiler *compiler, const Item *item)
{
    int count = item->arity;
    if (item->kind == ITEM_KERNEL) wires_into(compiler->circuit, item->gate, &count);
    return count;
}

static int input_of(const Compiler *compiler, const Item *item, int i)
{
    int count;
    if (item->kind != ITEM_KERNEL) return item->inputs[i];
    return compiler->lowered.item_of[wires_into(compiler->circuit, item->gate, &count)[i]];
}

/* Gives each item the earliest phase that it can have, and sorts them by it. Returns how many there are to compute. */
static int sort_by_phase(Compiler *compiler, int *counts)
{
    const Item *items = compiler->lowered.items;
    int count = (int)compiler->lowered.count, last_phase = 0;
    for (int number = 0; number < count; number++) {
        int phase = 0;
        for (int i = 0; i < input_count(compiler, &items[number]); i++)
            phase = (int)max_i64(phase, compiler->lives[input_of(compiler, &items[number], i)].phase);
        if (phase % 2 != (items[number].kind == ITEM_KERNEL)) phase++;
        compiler->lives[number] = (Life){phase, NOWHERE, NOWHERE};
        counts[phase + 1] += items[number].kind >= ITEM_KERNEL;
        last_phase = (int)max_i64(last_phase, phase);
    }
    for (int phase = 0; phase < last_phase; phase++)
        counts[phase + 1] += counts[phase];
    for (int number = 0; number < count; number++) {
        if (items[number].kind >= ITEM_KERNEL) compiler->order[counts[compiler->lives[number].phase]++] = number;
    }
    return counts[last_phase];
}

static const Item *item_at(const Compiler *compiler, int position)
{
    return &compiler->lowered.items[compiler->order[position]];
}

/* A kernel is a step by itself, and the instructions between kernels make loops. */
static void cut_into_steps(Compiler *compiler, int count)
{
    int steps = 0;
    for (int position = 0; position < count; position++) {
        bool joins = position > 0 && item_at(compiler, position)->kind != ITEM_KERNEL &&
                     item_at(compiler, position - 1)->kind != ITEM_KERNEL &&
                     position - compiler->starts[steps - 1] < MAX_LOOP_ITEMS;
        if (!joins) compiler->starts[steps++] = position;
        compiler->lives[compiler->order[position]].step = steps - 1;
    }
    compiler->starts[steps] = count;
    compiler->plan->step_count = steps;
}

static void keep_forever(Compiler *compiler, Wire wire)
{
    compiler->lives[compiler->lowered.item_of[wire]].last_step = FOREVER;
}

static void find_last_steps(Compiler *compiler, int count)
{
    for (int position = 0; position < count; position++) {
        const Item *item = item_at(compiler, position);
        Life *own = &compiler->lives[compiler->order[position]];
        if (item->kind == ITEM_KERNEL) own->last_step = own->step;
        for (int i = 0; i < input_count(compiler, item); i++) {
            int input = input_of(compiler, item, i);
            Life *life = &compiler->lives[input];
            if (life->step == NOWHERE && item->kind == ITEM_KERNEL) life->last_step = FOREVER;
            if (life->step != NOWHERE && life->step != own->step) life->last_step = own->step;
        }
    }
    keep_forever(compiler, compiler->circuit->completes);
    for (int i = 0; i < compiler->circuit->input_count; i++)
        keep_forever(compiler, compiler->circuit->next[i]);
}

static void place_sources(Compiler *compiler)
{
    LoopWriter *loops = &compiler->loops;
    for (size_t number = 0; number < compiler->lowered.count; number++) {
        ItemKind kind = compiler->lowered.items[number].kind;
        Place *place = &loops->places[number];
        *place = (Place){NOWHERE, kind == ITEM_CONSTANT ? loops->constant_slots++ : NOWHERE};
        if (kind == ITEM_INPUT || (kind == ITEM_CONSTANT && compiler->lives[number].last_step == FOREVER))
            place->row = compiler->row_count++;
        loops->next_uses[number] = NOWHERE;
    }
    loops->slot_count = loops->constant_slots;
}

static void free_row_after(Compiler *compiler, int number, int step)
{
    if (compiler->lives[number].last_step != step) return;
    compiler->lives[number].last_step = FOREVER;
    compiler->unused[compiler->unused_count++] = compiler->loops.places[number].row;
}

static void write_step(Compiler *compiler, int step)
{
    const int *first = compiler->order + compiler->starts[step], *end = compiler->order + compiler->starts[step + 1];
    for (const int *number = first; number < end; number++) {
        if (compiler->lives[*number].last_step == NOWHERE) continue;
        compiler->loops.places[*number].row =
            compiler->unused_count > 0 ? compiler->unused[--compiler->unused_count] : compiler->row_count++;
    }
    if (compiler->lowered.items[*first].kind != ITEM_KERNEL)
        compiler->code[step] = circuit_write_loop(&compiler->loops, first, (int)(end - first));
    for (const int *number = first; number < end; number++) {
        const Item *item = &compiler->lowered.items[*number];
        free_row_after(compiler, *number, step);
        for (int i = 0; i < input_count(compiler, item); i++)
            free_row_after(compiler, input_of(compiler, item, i), step);
    }
}

static bool make_room(Compiler *compiler, Error *err)
{
    CircuitPlan *plan = compiler->plan;
    const LoopWriter *loops = &compiler->loops;
    /* The pool is addressed from its middle. */
    plan->rows = registers_new(compiler->arena, compiler->row_count, err);
    int slots = (int)max_i64(loops->slot_count, X86_NEAR_VECTORS), vectors_in_row = CHAIN_BLOCK / loops->writer.lanes;
    char *pool = registers_new(compiler->arena, slots / vectors_in_row + 1, err);
    if (!plan->rows || !pool) return false;
    plan->pool = pool - slot_offset(&loops->writer, 0);
    for (size_t number = 0; number < compiler->lowered.count; number++) {
        const Item *item = &compiler->lowered.items[number];
        Place place = loops->places[number];
        if (item->kind != ITEM_CONSTANT) continue;
        cells_fill(plan->pool + slot_offset(&loops->writer, place.slot), item->constant, item->dtype, plan->lanes);
        if (place.row != NOWHERE)
            cells_fill(plan->rows + place.row * REGISTER_BYTES, item->constant, item->dtype, CHAIN_BLOCK);
    }
    for (Wire wire = 0; wire < compiler->circuit->gate_count; wire++) {
        int number = compiler->lowered.item_of[wire], row = number < 0 ? NOWHERE : loops->places[number].row;
        if (row != NOWHERE) plan->homes[wire] = plan->rows + row * REGISTER_BYTES;
    }
    return true;
}

static void connect_steps(const Compiler *compiler, const KernelSet *kernels)
{
    CircuitPlan *plan = compiler->plan;
    for (int step = 0; step < plan->step_count; step++) {
        const Item *item = item_at(compiler, compiler->starts[step]);
        if (item->kind == ITEM_KERNEL) {
            plan->steps[step] =
                kernel_step(plan, compiler->circuit, kernels, (Wire)(item->gate - compiler->circuit->gates));
        } else {
            plan->steps[step] = (Step){.loop = (X86Loop *)(plan->code + compiler->code[step])};
        }
    }
}

static X86Operand row_at(const CircuitPlan *plan, const char *home)
{
    return (X86Operand){X86_ROWS, (int)(home - plan->rows)};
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

static bool compile(Compiler *compiler, const KernelSet *kernels, Error *err)
{
    Arena *arena = compiler->arena;
    CircuitPlan *plan = compiler->plan;
    LoopWriter *loops = &compiler->loops;
    size_t count = compiler->lowered.count;
    int *counts = arena_alloc(arena, count + 2, sizeof *counts, err);
    compiler->lives = arena_raw(arena, count, sizeof *compiler->lives, err);
    compiler->order = arena_raw(arena, count, sizeof *compiler->order, err);
    compiler->starts = arena_raw(arena, count + 1, sizeof *compiler->starts, err);
    compiler->code = arena_raw(arena, count, sizeof *compiler->code, err);
    compiler->unused = arena_raw(arena, count, sizeof *compiler->unused, err);
    loops->places = arena_raw(arena, count, sizeof *loops->places, err);
    loops->next_uses = arena_raw(arena, count, sizeof *loops->next_uses, err);
    loops->items = compiler->lowered.items;
    if (!counts || !compiler->lives || !compiler->order || !compiler->starts || !compiler->code) return false;
    if (!compiler->unused || !loops->places || !loops->next_uses) return false;

    int computed = sort_by_phase(compiler, counts);
    cut_into_steps(compiler, computed);
    find_last_steps(compiler, computed);
    place_sources(compiler);
    for (int step = 0; step < plan->step_count; step++)
        write_step(compiler, step);
    plan->steps = arena_raw(arena, plan->step_count, sizeof *plan->steps, err);
    plan->homes = arena_alloc(arena, compiler->circuit->gate_count, sizeof *plan->homes, err);
    if (!plan->steps || !plan->homes || !make_room(compiler, err)) return false;
    if (!circuit_plan_finish(plan, compiler->circuit, arena, err)) return false;
    size_t carry = write_carry(plan, compiler->circuit->input_count, &loops->writer);
    plan->code = x86_load(&loops->writer);
    plan->code_length = loops->writer.code.length;
    if (!plan->code) return false;
    plan->carry = (X86Loop *)(plan->code + carry);
    connect_steps(compiler, kernels);
    return true;
}

bool circuit_compile(CircuitPlan *plan, const Circuit *circuit, const KernelSet *kernels, Arena *arena)
{
    if (!kernels->is_x86) return false;
    Error ignored;
    *plan = (CircuitPlan){.lanes = kernels->float64->width};
    Compiler compiler = {plan, circuit, arena, .loops = {.writer = {.lanes = plan->lanes}}};
    bool ok = circuit_lower(&compiler.lowered, circuit, kernels, &compiler.loops.writer, arena, &ignored) &&
              compile(&compiler, kernels, &ignored);
    text_free(&compiler.loops.writer.code);
    return ok;
}
