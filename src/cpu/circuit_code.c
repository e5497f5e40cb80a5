/* Items are sorted so that kernels break the loops seldom. */
#include "cpu/circuit_code.h"

#include "base/memory.h"
#include "cpu/circuit_plan.h"

enum { FOREVER = INT32_MAX };

typedef struct {
    int phase;     /* Even for instructions, and odd for kernels. No input has a later one. */
    int step;      /* The one that computes it; NOWHERE for an input or a constant. */
    int last_step; /* That needs it in a row; NOWHERE if none does. */
} Life;

typedef struct {
    CircuitCode *code;
    const Circuit *circuit;
    Life *lives;
    int *order;  /* The items that steps compute. */
    int *starts; /* By step, and one more: its first position in `order`. */
    int *unused, unused_count;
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
    return compiler->code->lowered.item_of[wires_into(compiler->circuit, item->gate, &count)[i]];
}

/* Gives each item the earliest phase that it can have, and sorts them by it. Returns how many there are to compute. */
static int sort_by_phase(Compiler *compiler, int *counts)
{
    const Item *items = compiler->code->lowered.items;
    int count = (int)compiler->code->lowered.count, last_phase = 0;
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
    return &compiler->code->lowered.items[compiler->order[position]];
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
    compiler->code->step_count = steps;
}

static void keep_forever(Compiler *compiler, Wire wire)
{
    compiler->lives[compiler->code->lowered.item_of[wire]].last_step = FOREVER;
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
    LoopWriter *loops = &compiler->code->loops;
    for (size_t number = 0; number < compiler->code->lowered.count; number++) {
        ItemKind kind = compiler->code->lowered.items[number].kind;
        Place *place = &loops->places[number];
        *place = (Place){NOWHERE, kind == ITEM_CONSTANT ? loops->constant_slots++ : NOWHERE};
        if (kind == ITEM_INPUT || (kind == ITEM_CONSTANT && compiler->lives[number].last_step == FOREVER))
            place->row = compiler->code->row_count++;
        loops->next_uses[number] = NOWHERE;
    }
    loops->slot_count = loops->constant_slots;
}

static void free_row_after(Compiler *compiler, int number, int step)
{
    if (compiler->lives[number].last_step != step) return;
    compiler->lives[number].last_step = FOREVER;
    compiler->unused[compiler->unused_count++] = compiler->code->loops.places[number].row;
}

static void write_step(Compiler *compiler, int step)
{
    const int *first = compiler->order + compiler->starts[step], *end = compiler->order + compiler->starts[step + 1];
    for (const int *number = first; number < end; number++) {
        int last_step = compiler->lives[*number].last_step;
        if (last_step == NOWHERE) continue;
        /* A result's row in a table is an output, which may be an input too, and so can hold nothing else first. */
        bool is_output = last_step == FOREVER && compiler->code->loops.writer.row_bytes == 0;
        compiler->code->loops.places[*number].row = compiler->unused_count > 0 && !is_output
                                                        ? compiler->unused[--compiler->unused_count]
                                                        : compiler->code->row_count++;
    }
    const Item *opening = &compiler->code->lowered.items[*first];
    CodeStep *written = &compiler->code->steps[step];
    *written = (CodeStep){.kernel = opening->kind == ITEM_KERNEL ? opening : NULL};
    if (!written->kernel) written->start = circuit_write_loop(&compiler->code->loops, first, (int)(end - first));
    for (const int *number = first; number < end; number++) {
        const Item *item = &compiler->code->lowered.items[*number];
        free_row_after(compiler, *number, step);
        for (int i = 0; i < input_count(compiler, item); i++)
            free_row_after(compiler, input_of(compiler, item, i), step);
    }
}

bool circuit_write_code(CircuitCode *code, const Circuit *circuit, const KernelSet *kernels, Arena *arena, Error *err)
{
    LoopWriter *loops = &code->loops;
    if (!circuit_lower(&code->lowered, circuit, kernels, &loops->writer, arena, err)) return false;
    size_t count = code->lowered.count;
    Compiler compiler = {code, circuit, .lives = arena_raw(arena, count, sizeof(Life), err)};
    int *counts = arena_alloc(arena, count + 2, sizeof *counts, err);
    compiler.order = arena_raw(arena, count, sizeof *compiler.order, err);
    compiler.starts = arena_raw(arena, count + 1, sizeof *compiler.starts, err);
    compiler.unused = arena_raw(arena, count, sizeof *compiler.unused, err);
    code->steps = arena_raw(arena, count, sizeof *code->steps, err);
    loops->places = arena_raw(arena, count, sizeof *loops->places, err);
    loops->next_uses = arena_raw(arena, count, sizeof *loops->next_uses, err);
    loops->items = code->lowered.items;
    if (!counts || !compiler.lives || !compiler.order || !compiler.starts || !compiler.unused) return false;
    if (!code->steps || !loops->places || !loops->next_uses) return false;

    int computed = sort_by_phase(&compiler, counts);
    cut_into_steps(&compiler, computed);
    find_last_steps(&compiler, computed);
    place_sources(&compiler);
    for (int step = 0; step < code->step_count; step++)
        write_step(&compiler, step);
    return true;
}
