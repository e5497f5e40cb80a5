#include "interp/machine.h"

#include <assert.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/memory.h"
#include "batch/rules/list_prefixes.h"
#include "batch/rules/over_lanes.h"
#include "batch/rules/peek.h"
#include "fuse/circuit/advance.h"
#include "grad/tape.h"
#include "interp/error_place.h"
#include "interp/mapping.h"
#include "runtime/value/dict.h"

enum { MAX_UNCHECKED_STEPS = 1024 };
/* Tracing a turn costs about as much as running it for this many examples. Even for none, a turn costs a share. */
enum { EFFORT_OF_TRACING = 128, EFFORT_OF_A_TURN = 16 };
enum { MAX_STRIDE = 64, FUEL_OF_A_KERNEL = 16 }; /* A kernel may take any time, however quick the last ones were. */
#define STRIDE_SECONDS 2e-4
enum { MIN_WEIGHT_BYTES = 64 << 10 }; /* A smaller one is read in less time than it takes to wait for company. */

static void drop_to(Machine *machine, size_t top)
{
    while (machine->top > top)
        value_release(machine->stack[--machine->top]);
}

/* Names the innermost line of the user's program, then its callers. */
static void place_error(const Machine *machine, const Node *node, Error *failure)
{
    ErrorPlace place = {.failure = failure};
    error_place_add(&place, failure->step ? failure->step : &node->site);
    for (size_t i = machine->frame_count; i-- > 0 && failure->caller_count < ERROR_MAX_CALLERS;) {
        const Node *call = machine->frames[i].call;
        if (!call) break;
        /* A row function's own nodes stand at the place of its call. */
        error_place_add(&place, node_is_mapped(call) ? call->site.caller : &call->site);
    }
    if (!failure->step) error_place_name_operator(&place, node);
    failure->step = NULL;
}

static void place_failures(Machine *machine, const Node *node)
{
    Context *ctx = machine->ctx;
    for (int i = 0; i < ctx->failed_count; i++) {
        Error *failure = context_failure_to_place(ctx, ctx->failed[i]);
        if (failure) place_error(machine, node, failure);
    }
    ctx->failed_count = 0;
}

/* Counts a loop's turn or a call of the user's, and fails the examples that have gone on too long or too deep. */
static bool take_step(Machine *machine, const Node *node, bool too_deep, Error *err)
{
    Context *ctx = machine->ctx;
    if (ctx->usage.refusal != REFUSAL_NONE) return usage_check(ctx, err);
    if (ctx->unchecked_steps > 0 && ++ctx->unchecked_steps > MAX_UNCHECKED_STEPS && !context_check_deferred(ctx, err))
        return false;
    const Source *source = node->site.span.source;
    int64_t limit = source && source->is_prelude ? 0 : ctx->options.max_steps;
    for (int lane = 0; (limit > 0 || too_deep) && lane < ctx->active->count; lane++) {
        int example = ctx->active->examples[lane];
        if (too_deep) {
            error_set(err, "RecursionError: calls are nested more than %d deep", MAX_CALL_DEPTH);
        } else if (++ctx->examples[example].steps > limit) {
            error_set(err, "stopped after %" PRId64 " loop turns and calls; --max-steps raises the limit", limit);
        } else {
            continue;
        }
        context_fail(ctx, example, err);
    }
    if (ctx->failed_count == 0) return true;
    place_failures(machine, node);
    return context_drop_failed(ctx, err);
}

static Region *open_region(Machine *machine, Opcode opener, int again, int end, Error *err)
{
    if (machine->region_count == machine->regions_made) {
        if (!ARRAY_RESERVE(machine->regions, machine->region_capacity, machine->regions_made + 1, err)) return NULL;
        machine->regions[machine->regions_made++] = (Region){0};
    }
    Region *region = &machine->regions[machine->region_count++];
    region->opener = opener;
    region->effort = 0;
    region->exits_since = region->again_since = 0;
    region->again = again;
    region->end = end;
    region->entered = cohort_retain(machine->ctx->active);
    region->other = opener == OPCODE_LOOP ? cohort_retain(machine->ctx->active) : NULL;
    return region;
}

/* Goes on from the end of the innermost region, with the `width` values on top of the stack. */
static void close_region(Machine *machine, int width)
{
    Region *region = &machine->regions[--machine->region_count];
    cohort_release(region->entered);
    cohort_release(region->other);
    machine->pc = region->end;
    if (region->opener != OPCODE_CALL) return;
    Value result = width > 0 ? machine->stack[--machine->top] : value_none();
    drop_to(machine, machine->frames[--machine->frame_count].slots);
    if (width > 0) machine->stack[machine->top++] = result;
}

static void start_turn(Machine *machine, Region *loop)
{
    Cohort *previous = loop->other;
    loop->other = cohort_retain(machine->ctx->active);
    cohort_release(previous);
    loop->again_since = 0;
    machine->pc = loop->again;
}

static bool push_merged(Machine *machine, Arrivals *arrivals, Cohort *whole, Error *err)
{
    if (!arrivals_merge(machine->ctx, arrivals, whole, &machine->stack[machine->top], err)) return false;
    machine->top += arrivals->width;
    return true;
}

/* With no example active, finds the next that can run, if any. */
static bool resume(Machine *machine, Error *err)
{
    while (!machine->ctx->active && machine->region_count > 0) {
        Region *region = &machine->regions[machine->region_count - 1];
        if (region->opener == OPCODE_SPLIT && region->other) {
            context_activate(machine->ctx, region->other);
            cohort_release(region->other);
            region->other = NULL;
            machine->pc = region->again;
        } else if (region->opener == OPCODE_MAP) {
            close_region(machine, 0);
            if (!mapping_leave(machine->ctx, region->rows, err)) return false;
        } else if (region->continues.count > 0) {
            if (!push_merged(machine, &region->continues, region->other, err)) return false;
            start_turn(machine, region);
        } else {
            bool anyone = region->exits.count > 0;
            if (anyone && !push_merged(machine, &region->exits, region->entered, err)) return false;
            close_region(machine, anyone ? region->exits.width : 0);
        }
    }
    return true;
}

/* Whether the active examples are all that the regions from `first` on still have to run. */
static bool nobody_waits(const Machine *machine, size_t first, bool continuing)
{
    for (size_t i = first; i < machine->region_count; i++) {
        const Region *region = &machine->regions[i];
        if (region->continues.count > 0 || (region->opener == OPCODE_SPLIT && region->other)) return false;
        if (region->exits.count > 0 && !(continuing && i == first)) return false;
    }
    return true;
}

/* Examples that wait elsewhere may still need the variable, but not the active ones' part of it. */
static bool take(Machine *machine, const Frame *frame, const Instruction *instruction, Error *err)
{
    Value *slot = &machine->stack[frame->slots + instruction->a], *top = &machine->stack[machine->top];
    if (nobody_waits(machine, frame->first_region + instruction->b + 1, false)) {
        *top = *slot;
        *slot = value_none();
    } else if (slot->kind == VALUE_LANES && slot->lanes->refs == 1) {
        if (!lanes_take(slot->lanes, machine->ctx->active, top, err)) return false;
    } else {
        *top = value_retain(*slot);
    }
    machine->top++;
    return true;
}

static bool leave(Machine *machine, const Instruction *instruction, Error *err)
{
    Context *ctx = machine->ctx;
    int width = instruction->a;
    bool continuing = instruction->opcode == OPCODE_CONTINUE;
    if (continuing && !take_step(machine, instruction->node->target, false, err)) return false;
    if (!ctx->active) {
        drop_to(machine, machine->top - width);
        return true;
    }
    size_t target = machine_frame(machine)->first_region + instruction->b;
    Region *region = &machine->regions[target];
    if (nobody_waits(machine, target, continuing)) {
        while (machine->region_count > target + continuing)
            close_region(machine, width);
        if (continuing) start_turn(machine, region);
        return true;
    }
    Arrivals *arrivals = continuing ? &region->continues : &region->exits;
    if (!arrivals_add(arrivals, ctx->active, &machine->stack[machine->top - width], width, err)) return false;
    machine->top -= width;
    context_activate(ctx, NULL);
    return true;
}

/* Keeps the examples whose condition is true active, and gives the others. Either may be none. */
static bool partition(Context *ctx, const Value *conditions, Cohort **others, Error *err)
{
    const Cohort *active = ctx->active;
    int *examples = arena_raw(&ctx->scratch, active->count, 2 * sizeof *examples, err);
    if (!examples) return false;
    int *rest = examples + active->count, taking = 0, leaving = 0;
    NumberColumn truths = number_column(conditions, active);
    for (int lane = 0, count = active->count; lane < count; lane++) {
        examples[taking] = rest[leaving] = active->examples[lane];
        bool truth = column_bits(truths, active, lane);
        taking += truth;
        leaving += !truth;
    }
    bool ok = true;
    if (taking == 0) {
        *others = cohort_retain(ctx->active);
        context_activate(ctx, NULL);
    } else if (leaving > 0) {
        Cohort *takers = cohort_new(examples, taking, err);
        *others = takers ? cohort_new(rest, leaving, err) : NULL;
        ok = *others != NULL;
        if (ok) context_activate(ctx, takers);
        cohort_release(takers);
    }
    arena_reset(&ctx->scratch);
    return ok;
}

static bool split(Machine *machine, const Instruction *instruction, Error *err)
{
    Region *region = open_region(machine, OPCODE_SPLIT, instruction->a, instruction->b, err);
    if (!region) return false;
    Value condition = machine->stack[--machine->top];
    if (condition.kind != VALUE_LANES) {
        if (!condition.i) machine->pc = instruction->a;
        return true;
    }
    bool ok = partition(machine->ctx, &condition, &region->other, err);
    value_release(condition);
    return ok;
}

static bool jump_unless(Machine *machine, const Instruction *instruction, Error *err)
{
    Value condition = machine->stack[--machine->top];
    if (condition.kind == VALUE_LANES) {
        value_release(condition);
        return error_set(err, "internal error: a condition that should be shared differs between examples");
    }
    if (!condition.i) machine->pc = instruction->a;
    return true;
}

/* The `count` arguments are on top of the stack, and end up above the new frame's slots. */
static bool enter(Machine *machine, const Routine *routine, const Node *call, int count, Error *err)
{
    size_t slots = machine->top - count, slot_count = routine->function->var_count;
    if (!ARRAY_RESERVE(machine->stack, machine->stack_capacity, slots + slot_count + routine->stack_size + 1, err) ||
        !ARRAY_RESERVE(machine->frames, machine->frame_capacity, machine->frame_count + 1, err) ||
        !open_region(machine, OPCODE_CALL, 0, machine->pc, err))
        return false;
    memmove(&machine->stack[slots + slot_count], &machine->stack[slots], count * sizeof(Value));
    memset(&machine->stack[slots], 0, slot_count * sizeof(Value));
    machine->top += slot_count;
    machine->frames[machine->frame_count++] = (Frame){routine, call, slots, machine->region_count - 1};
    machine->pc = 0;
    return true;
}

static bool call(Machine *machine, const Instruction *instruction, Error *err)
{
    const Node *node = instruction->node;
    if (!take_step(machine, node, machine->frame_count > MAX_CALL_DEPTH, err)) return false;
    if (machine->ctx->active)
        return enter(machine, &machine->code->routines[instruction->b], node, instruction->a, err);
    drop_to(machine, machine->top - instruction->a);
    return true;
}

/* Before anything but a variable may come to hold the `count` values on top of the stack. */
static bool settle_top(const Machine *machine, int count, Error *err)
{
    for (size_t i = machine->top - count; i < machine->top; i++) {
        if (!value_settle(machine->ctx, machine->stack[i], err)) return false;
    }
    return true;
}

/* Before the `count` values on top of the stack leave the machine, for code that walks through them. */
static bool prepare_to_leave(const Machine *machine, int count, Error *err)
{
    const Context *ctx = machine->ctx;
    for (int lane = 0; ctx->has_shuffled && lane < ctx->active->count; lane++) {
        for (size_t i = machine->top - count; i < machine->top; i++)
            value_order_dicts(machine->stack[i], ctx->active->examples[lane]);
    }
    return settle_top(machine, count, err);
}

static bool map(Machine *machine, const Instruction *instruction, Error *err)
{
    if (!prepare_to_leave(machine, instruction->a, err)) return false;
    Region *region = open_region(machine, OPCODE_MAP, 0, 0, err);
    if (!region) return false;
    Value *args = &machine->stack[machine->top - instruction->a];
    region->rows = mapping_begin(machine->ctx, instruction->node->data, args, instruction->a, err);
    if (!region->rows) close_region(machine, 0);
    return region->rows != NULL;
}

static bool stack_rows(Machine *machine, const Instruction *instruction, Error *err)
{
    Context *ctx = machine->ctx;
    if (!prepare_to_leave(machine, 1, err)) return false;
    Region *region = &machine->regions[machine->region_count - 1];
    region->end = machine->pc;
    close_region(machine, 0);
    if (!mapping_end(ctx, region->rows, &machine->stack[machine->top - 1], err)) return false;
    place_failures(machine, instruction->node);
    if (!ctx->active) drop_to(machine, machine->top - 1);
    return true;
}

static Span user_span_in(const Site *site)
{
    while (site && (!site->span.source || site->span.source->is_prelude))
        site = site->caller;
    return site ? site->span : (Span){0};
}

static bool apply_on_tape(Machine *machine, const Instruction *instruction, const Value *args, Value *result,
                          Error *err)
{
    Span span = user_span_in(&instruction->node->site);
    for (size_t i = machine->frame_count; !span.source && i-- > 1;)
        span = user_span_in(&machine->frames[i].call->site);
    Call call = {machine->ctx, instruction->op, instruction->type, instruction->data, args, .count = instruction->a};
    return tape_apply(machine->ctx->tape, &call, span, result, err);
}

static bool apply(Machine *machine, const Instruction *instruction, Error *err)
{
    Context *ctx = machine->ctx;
    size_t first = machine->top - instruction->a;
    Value result;
    const Value *args = &machine->stack[first];
    unsigned flags = instruction->op->flags;
    if (!settle_top(machine, instruction->a - (flags & OP_TAKES_PREFIXES ? 1 : 0), err)) return false;
    int64_t kernel_calls = ctx->counters.kernel_calls;
    bool is_taped = ctx->tape && !(flags & OP_APPENDS);
    bool ok = is_taped ? apply_on_tape(machine, instruction, args, &result, err)
                       : op_apply_last(ctx, instruction->op, instruction->type, instruction->data, args, instruction->a,
                                       &result, err);
    if (!ok) return false;
    if (ctx->counters.kernel_calls != kernel_calls) machine->fuel -= FUEL_OF_A_KERNEL;
    if ((flags & OP_NEW_LIST) && result.kind == VALUE_LIST) result.list->may_share_prefixes = !ctx->tape;
    drop_to(machine, first);
    if (ctx->failed_count > 0) place_failures(machine, instruction->node);
    if (ctx->active) machine->stack[machine->top++] = result;
    return true;
}

static bool peek(Machine *machine, const Instruction *instruction, Error *err)
{
    enum { FIRST_INDEX = 2 };
    size_t first = machine->top - instruction->a;
    const Value *args = &machine->stack[first];
    const Op *readout = instruction[1].op;
    Value number;
    if (machine->ctx->tape || !tensor_peek(machine->ctx, args[0], args + FIRST_INDEX, instruction->a - FIRST_INDEX,
                                           readout->variant, &number))
        return apply(machine, instruction, err);
    drop_to(machine, first);
    machine->stack[machine->top++] = number;
    machine->pc++;
    return true;
}

static bool advance(Machine *machine, const Instruction *instruction, Error *err)
{
    Region *loop = &machine->regions[machine->region_count - 1];
    if (machine->in_vain[instruction->b] || machine->ctx->tape) return true; /* A tape must see every operator. */
    if (loop->effort < EFFORT_OF_TRACING) {
        loop->effort += machine->ctx->active->count + EFFORT_OF_A_TURN;
        return true;
    }
    loop->effort = 0;
    const Frame *frame = machine_frame(machine);
    Value *slots = machine->stack + frame->slots, *carried = machine->stack + machine->top - instruction->a;
    bool gained = false;
    bool ok = loop_advance(machine->ctx, frame->routine->function, instruction->node, slots, carried, &gained, err);
    machine->in_vain[instruction->b] = !gained;
    machine->fuel = 0;
    return ok;
}

static bool operate(Machine *machine, const Instruction *instruction, Error *err)
{
    if (instruction->opcode == OPCODE_APPLY) return apply(machine, instruction, err);
    return (instruction->opcode == OPCODE_PEEK ? peek : advance)(machine, instruction, err);
}

static bool run_and_tally(Machine *machine, const Instruction *instruction, Error *err)
{
    const Context *ctx = machine->ctx;
    Tally *tally = &machine->tallies[instruction->b];
    tally->calls++;
    tally->examples += ctx->active->count;
    tally->occupancy += (double)ctx->active->count / (ctx->rows ? ctx->rows->cohort : ctx->batch)->count;
    int64_t fallbacks = ctx->counters.fallback_calls;
    double start = clock_seconds();
    bool ok = operate(machine, instruction, err);
    tally->seconds += clock_seconds() - start;
    tally->fallbacks += ctx->counters.fallback_calls - fallbacks;
    return ok;
}

static void report_tallies(const Machine *machine)
{
    for (size_t r = 0; r < machine->code->count; r++) {
        const Routine *routine = &machine->code->routines[r];
        for (size_t i = 0; i < routine->count; i++) {
            const Instruction *instruction = &routine->instructions[i];
            Opcode opcode = instruction->opcode;
            if (opcode != OPCODE_APPLY && opcode != OPCODE_PEEK && opcode != OPCODE_ADVANCE) continue;
            profile_add(machine->ctx->options.profile, &instruction->node->site, &machine->tallies[instruction->b]);
        }
    }
}

static void replace(Value *slot, Value value)
{
    Value old = *slot;
    *slot = value;
    value_release(old);
}

static inline __attribute__((always_inline)) bool execute(Machine *machine, const Frame *frame,
                                                          const Instruction *instruction, Error *err)
{
    Value *stack = machine->stack, *slots = stack + frame->slots;
    switch (instruction->opcode) {
    case OPCODE_CONSTANT:
        stack[machine->top++] = instruction->constant;
        return true;
    case OPCODE_LOAD:
        stack[machine->top++] = value_retain(slots[instruction->a]);
        return true;
    case OPCODE_MOVE:
        stack[machine->top++] = slots[instruction->a];
        slots[instruction->a] = value_none();
        return true;
    case OPCODE_TAKE:
        return take(machine, frame, instruction, err);
    case OPCODE_STORE:
        replace(&slots[instruction->a], stack[--machine->top]);
        return true;
    case OPCODE_CLEAR:
        replace(&slots[instruction->a], value_none());
        return true;
    case OPCODE_ABANDON:
        value_abandon(slots[instruction->a], machine->ctx->active);
        return true;
    case OPCODE_POP:
        value_release(stack[--machine->top]);
        return true;
    case OPCODE_APPLY:
    case OPCODE_PEEK:
    case OPCODE_ADVANCE:
        return machine->tallies ? run_and_tally(machine, instruction, err) : operate(machine, instruction, err);
    case OPCODE_CALL:
        return call(machine, instruction, err);
    case OPCODE_MAP:
        return map(machine, instruction, err);
    case OPCODE_STACK:
        return stack_rows(machine, instruction, err);
    case OPCODE_JUMP:
        machine->pc = instruction->a;
        return true;
    case OPCODE_JUMP_UNLESS:
        return jump_unless(machine, instruction, err);
    case OPCODE_SPLIT:
        return split(machine, instruction, err);
    case OPCODE_LOOP:
        return open_region(machine, OPCODE_LOOP, machine->pc, instruction->b, err) != NULL;
    case OPCODE_EXIT:
    case OPCODE_CONTINUE:
        return leave(machine, instruction, err);
    case OPCODE_UNREACHABLE:
        break;
    }
    return error_set(err, "internal error: reached a place that the compiler took for unreachable");
}

static inline __attribute__((always_inline)) bool step(Machine *machine, Error *err)
{
    assert(machine->ctx->active);
    const Frame *frame = machine_frame(machine);
    const Instruction *instruction = &frame->routine->instructions[machine->pc++];
    if (execute(machine, frame, instruction, err) && (machine->ctx->active || resume(machine, err))) return true;
    place_error(machine, instruction->node, err);
    return false;
}

bool interp_step(Machine *machine, Error *err)
{
    return step(machine, err);
}

static const void *elements_if_weight(Value value)
{
    const Storage *storage = value.kind == VALUE_TENSOR && !tensor_varies(value.tensor) ? value.tensor->storage : NULL;
    bool is_weight = storage && storage->owner && storage->owner->expired && storage->size >= MIN_WEIGHT_BYTES;
    return is_weight ? tensor_data(value.tensor, ALL_EXAMPLES) : NULL;
}

const void *interp_weight(const Machine *machine)
{
    const Value *args = &machine->stack[machine->top - machine_instruction(machine)->a];
    const void *right = elements_if_weight(args[1]);
    return right ? right : elements_if_weight(args[0]);
}

/* Reading the clock costs as much as a small operator, so it is done less often while operators are quick. */
static bool hears_alarm(Machine *machine, double alarm)
{
    double now = alarm > 0 ? clock_seconds() : 0;
    bool is_quick = now - machine->last_reading < STRIDE_SECONDS;
    machine->fuel = machine->stride = is_quick ? (int)min_i64(2 * machine->stride + 1, MAX_STRIDE) : 1;
    machine->last_reading = now;
    return alarm > 0 && now >= alarm;
}

Stop interp_resume(Machine *machine, Pauses pauses, Error *err)
{
    if (machine->suspended) {
        context_activate(machine->ctx, machine->suspended);
        cohort_release(machine->suspended);
        machine->suspended = NULL;
    }
    if (!resume(machine, err)) return STOP_FAILED;
    const _Atomic bool *cancelled = machine->ctx->options.cancelled;
    unsigned watched = (pauses.at_turn ? PAUSE_TURN : 0) | (pauses.at_weight ? PAUSE_PRODUCT : 0);
    while (machine->frame_count > 0) {
        PausePoint pause = machine_instruction(machine)->pause;
        if (pause != PAUSE_NEVER) {
            if (cancelled && *cancelled) {
                error_set(err, "the call was cancelled");
                return STOP_FAILED;
            }
            if (pause & watched & PAUSE_TURN) return STOP_TURN;
            if (pause & watched && interp_weight(machine)) return STOP_WEIGHT;
            if (--machine->fuel < 0 && hears_alarm(machine, pauses.alarm)) return STOP_ALARM;
        }
        if (!step(machine, err)) return STOP_FAILED;
    }
    return STOP_END;
}

bool interp_drop_failed(Machine *machine, Error *err)
{
    if (machine->ctx->failed_count == 0) return true;
    const Instruction *instruction = machine_instruction(machine);
    place_failures(machine, instruction->opcode == OPCODE_CONTINUE ? instruction->node->target : instruction->node);
    if (!context_drop_failed(machine->ctx, err)) return false;
    if (!machine->ctx->active) drop_to(machine, machine->top - instruction->a);
    return true;
}

bool interp_take_result(Machine *machine, Value *result, Error *err)
{
    Context *ctx = machine->ctx;
    *result = value_none();
    if (!usage_check(ctx, err) || (ctx->active && !prepare_to_leave(machine, 1, err))) return false;
    if (ctx->active) *result = machine->stack[--machine->top];
    return true;
}

void interp_free(Machine *machine)
{
    if (!machine) return;
    if (machine->tallies) report_tallies(machine);
    drop_to(machine, 0);
    Error ignored;
    for (size_t i = machine->region_count; i-- > 0;) {
        if (machine->regions[i].opener == OPCODE_MAP) mapping_leave(machine->ctx, machine->regions[i].rows, &ignored);
    }
    for (size_t i = 0; i < machine->regions_made; i++) {
        Region *region = &machine->regions[i];
        arrivals_free(&region->exits);
        arrivals_free(&region->continues);
        if (i >= machine->region_count) continue;
        cohort_release(region->entered);
        cohort_release(region->other);
    }
    cohort_release(machine->suspended);
    mem_free(machine->tallies);
    mem_free(machine->in_vain);
    mem_free(machine->stack);
    mem_free(machine->frames);
    mem_free(machine->regions);
    mem_free(machine);
}

Machine *machine_new(Context *ctx, const Code *code, size_t stack_capacity, Error *err)
{
    Machine *machine = mem_alloc(1, sizeof *machine, err);
    if (!machine) return NULL;
    *machine = (Machine){.ctx = ctx, .code = code, .stack_capacity = stack_capacity};
    machine->stack = mem_alloc(stack_capacity, sizeof *machine->stack, err);
    if (ctx->options.profile) machine->tallies = mem_zeroed(code->apply_count, sizeof *machine->tallies, err);
    machine->in_vain = mem_zeroed(code->apply_count, sizeof *machine->in_vain, err);
    if (machine->stack && machine->in_vain && (machine->tallies || !ctx->options.profile)) return machine;
    interp_free(machine);
    return NULL;
}

Machine *interp_start(Context *ctx, const Code *code, const Value *args, Error *err)
{
    int count = code->routines[0].function->param_count;
    Machine *machine = machine_new(ctx, code, count + 1, err);
    if (!machine) return NULL;
    for (int i = 0; i < count; i++)
        machine->stack[machine->top++] = value_retain(args[i]);
    if (enter(machine, &code->routines[0], NULL, count, err)) return machine;
    interp_free(machine);
    return NULL;
}
