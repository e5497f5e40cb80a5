#include "grad/tape.h"

#include "base/memory.h"
#include "grad/answer.h"
#include "grad/history.h"
#include "grad/nested.h"
#include "grad/record.h"

Tape *tape_new(Context *ctx, Formulas *formulas, Error *err)
{
    Tape *tape = mem_zeroed(1, sizeof *tape, err);
    if (!tape) return NULL;
    tape->ctx = ctx;
    tape->formulas = formulas;
    tape->add_into = op_find(ID_ADD_SUBSCRIPT);
    for (size_t i = 0; i < op_count(); i++) {
        const Op *op = op_at(i);
        if (op->flags & OP_POINTWISE) tape->pointwise[op->variant] = op;
    }
    if (string_constant(&tape->arena, "", 0, &tape->no_indices, err)) return tape;
    tape_free(tape);
    return NULL;
}

void tape_free(Tape *tape)
{
    if (!tape) return;
    table_free(&tape->rules);
    arena_free(&tape->arena);
    mem_free(tape->recent);
    mem_free(tape->held);
    mem_free(tape);
}

void tape_begin(Tape *tape, TapeUse use)
{
    tape->saves = use == TAPE_RECORDS;
    tape->batch = tape->ctx->batch;
    tape->clock = 0;
    tape->halted = false;
    tape->site = (Span){0};
    tape->ctx->tape = tape;
    tape->ctx->taped_route = &taped_route;
}

void tape_end(Tape *tape)
{
    tape_forget_recent(tape);
    history_forget_all(tape);
    table_free(&tape->writes);
    table_free(&tape->emptied);
    tape->ctx->tape = NULL;
}

void tape_enter_site(Tape *tape, Span site)
{
    if (!site.source ||
        (site.source == tape->site.source && site.start == tape->site.start && site.end == tape->site.end))
        return;
    tape->site = site;
    tape_forget_recent(tape);
}

static Value answer(Tape *tape, const Call *call)
{
    if (!(call->op->flags & OP_AUTOGRAD)) return record_primitive(tape, call);
    AutogradOp which = call->op->variant;
    if (which == AUTOGRAD_DERIVED) return record_derived(tape, call);
    if (which == AUTOGRAD_MOMENT) return value_int(tape->clock);
    return which >= AUTOGRAD_PREDATES ? answer_by_walking(tape, call) : answer_about_flags(tape, call);
}

/* Formulas run in a machine of their own, which takes failures off the list though it has no place to give them. */
static void list_failures(Context *ctx, const Cohort *entered, int listed_before)
{
    ctx->failed_count = (int)min_i64(listed_before, ctx->failed_count);
    for (int lane = 0; lane < entered->count; lane++) {
        if (ctx->examples[entered->examples[lane]].failure) ctx->failed[ctx->failed_count++] = entered->examples[lane];
    }
}

bool tape_apply(Tape *tape, const Call *call, Span site, Value *result, Error *err)
{
    Context *ctx = tape->ctx;
    tape_enter_site(tape, site);
    if (call->op->builtin) return op_apply(ctx, call->op, call->type, call->data, call->args, call->count, result, err);
    size_t held_count = tape->held_count;
    int listed_before = ctx->failed_count;
    Cohort *entered = cohort_retain(ctx->active);
    Value answered = answer(tape, call);
    tape_activate(tape, entered);
    if (ctx->active != entered) list_failures(ctx, entered, listed_before);
    *result = ctx->active ? value_retain(answered) : value_none();
    cohort_release(entered);
    tape_rewind(tape, held_count);
    if (tape->halted) *err = tape->error;
    return !tape->halted;
}
