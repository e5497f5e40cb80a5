/* loop.c: `while`, `for`, `break` and `continue`.
 * A loop carries the variables that it assigns and that have a value before it. If a turn ends with one of them in a
 * wider type, as when None becomes a tensor, the loop is lowered again with that type from the start. */
#include "frontend/lowering/lowering.h"

typedef struct {
    Local *local;
    const Type *type;
    LocalState lost; /* Has a problem if a turn may leave the variable unusable. Then it is not carried. */
} Carried;

/* What is known of a loop across the attempts to lower it. */
typedef struct {
    Lowering *fn;
    const Ast *statement;     /* NULL if `body` gives the turns. */
    const Sequence *sequence; /* NULL for `while`. */
    LoopBody body;
    void *data;
    Carried *carried;
    size_t count, capacity;
    bool revised;
} LoopInfo;

struct Loop {
    LoopInfo *info; /* NULL if the loop is unrolled. */
    Join *exits;
    Join *turn; /* Of an unrolled loop: where `continue` goes. */
    Var *next;  /* The counter's value in the next turn. */
    const Manager *manager;
};

static bool note_carried(void *data, const Ast *target)
{
    LoopInfo *info = data;
    Lowering *fn = info->fn;
    Local *local = target->kind == AST_NAME ? local_find(fn, target->text) : NULL;
    if (local && local->state.symbol) return local_set(fn, local, (LocalState){.problem = local->state.problem});
    if (!local || !local->state.var || local->visit == fn->visit) return true;
    local->visit = fn->visit;
    if (!ARENA_RESERVE(fn->arena, info->carried, info->capacity, info->count + 1, fn->err)) return false;
    info->carried[info->count++] = (Carried){.local = local, .type = local->state.var->type};
    return true;
}

/* Revises the info unless the variable, as it is now, fits the type that it is carried in. */
static bool check_carried(Lowering *fn, LoopInfo *info, Carried *carried)
{
    const LocalState *state = &carried->local->state;
    const Type *wider = NULL;
    if (state->var && !type_unify(fn->arena, carried->type, state->var->type, state->declared, &wider, fn->err))
        return false;
    if (wider && type_equal(wider, carried->type)) return true;
    info->revised = true;
    if (wider) {
        carried->type = wider;
        return true;
    }
    carried->lost = state->var ? local_conflict(fn, carried->type, *state) : *state;
    carried->lost.symbol = NULL;
    return carried->lost.problem;
}

static bool emit_continue(Lowering *fn, const Loop *loop)
{
    if (!fn->block) return true;
    if (!loop->info) return join_exit(fn, loop->turn, NULL);
    Vars inputs = {0};
    if (loop->next && !vars_push(fn, &inputs, loop->next)) return false;
    for (size_t i = 0; i < loop->info->count; i++) {
        Carried *carried = &loop->info->carried[i];
        if (!carried->lost.problem && !check_carried(fn, loop->info, carried)) return false;
        if (!carried->lost.problem && !vars_push(fn, &inputs, carried->local->state.var)) return false;
    }
    return emit_terminator(fn, NODE_CONTINUE, loop->exits->node, inputs.items, inputs.count);
}

bool lower_jump(Lowering *fn, const Ast *statement)
{
    bool breaks = statement->kind == AST_BREAK;
    if (!fn->loop) return refuse(fn, statement->span, "'%s' is not inside a loop", breaks ? "break" : "continue");
    if (!leave_managers(fn, fn->loop->manager)) return false;
    return breaks ? join_exit(fn, fn->loop->exits, NULL) : emit_continue(fn, fn->loop);
}

static bool open_loop(Lowering *fn, const LoopInfo *info, Join *exits, Var **counter)
{
    Vars inputs = {0};
    if (info->sequence && !vars_push(fn, &inputs, emit_int(fn, 0))) return false;
    for (size_t i = 0; i < info->count; i++) {
        if (!info->carried[i].lost.problem && !vars_push(fn, &inputs, info->carried[i].local->state.var)) return false;
    }
    if (!join_open(fn, exits, NODE_LOOP, inputs.items, inputs.count)) return false;
    if (info->sequence && !(*counter = block_add_param(fn->function, fn->block, type_simple(TYPE_INT), fn->err)))
        return false;
    for (size_t i = 0; i < info->count; i++) {
        const Carried *carried = &info->carried[i];
        LocalState state = carried->lost.problem ? carried->lost : carried->local->state;
        if (state.var) state.var = block_add_param(fn->function, fn->block, carried->type, fn->err);
        if (!local_set(fn, carried->local, state)) return false;
    }
    return true;
}

/* The loop's `else`, then the way out. */
static bool lower_ending(Lowering *fn, const LoopInfo *info, Join *exits)
{
    return lower_statement(fn, info->statement ? info->statement->otherwise : NULL) && join_exit(fn, exits, NULL);
}

static bool lower_test(Lowering *fn, const LoopInfo *info, Join *exits, Var *counter)
{
    Condition condition = {0};
    if (info->sequence) {
        condition.var = emit_binary(fn, OPERATOR_LESS, counter, info->sequence->length);
    } else if (!lower_condition(fn, info->statement->condition, &condition)) {
        return false;
    }
    if (condition.known) return condition.known->i || lower_ending(fn, info, exits);
    Join test;
    if (!join_open(fn, &test, NODE_IF, &condition.var, 1) || !refine(fn, &condition, true) ||
        !join_exit(fn, &test, NULL))
        return false;
    join_enter_else(fn, &test);
    return refine(fn, &condition, false) && lower_ending(fn, info, exits) && join_close(fn, &test);
}

static bool lower_turn(Lowering *fn, const LoopInfo *info, Loop *loop, Var *index)
{
    Var *item = info->sequence ? sequence_item(fn, info->sequence, index) : NULL;
    if (info->sequence && !item) return false;
    if (!info->statement) {
        size_t saved = locals_save(fn);
        if (!info->body(fn, item, info->data)) return false;
        locals_restore(fn, saved);
        return true;
    }
    Loop *outer = fn->loop;
    fn->loop = loop;
    bool ok = (!item || assign_target(fn, info->statement->target, item)) && lower_statement(fn, info->statement->body);
    fn->loop = outer;
    return ok;
}

static bool attempt_loop(Lowering *fn, LoopInfo *info, Join *exits)
{
    Loop loop = {.info = info, .exits = exits, .manager = fn->manager};
    Var *counter = NULL;
    if (!open_loop(fn, info, exits, &counter) || !lower_test(fn, info, exits, counter)) return false;
    if (!fn->block) return true;
    /* Counting here makes every `continue` pass the same value, which keeps the counter shared in a batch. */
    if (counter && !(loop.next = emit_binary(fn, OPERATOR_ADD, counter, emit_int(fn, 1)))) return false;
    return lower_turn(fn, info, &loop, counter) && emit_continue(fn, &loop);
}

static bool lower_rolled(Lowering *fn, LoopInfo *info)
{
    fn->visit++;
    if (!ast_visit_targets(info->statement, note_carried, info)) return false;
    for (;;) {
        Join exits;
        info->revised = false;
        if (!attempt_loop(fn, info, &exits)) return false;
        if (!info->revised) return join_close(fn, &exits);
        join_discard(fn, &exits);
    }
}

/* A jump needs something to leave, so a loop that runs once stands around the whole, or around each turn. */
static bool lower_unrolled(Lowering *fn, const LoopInfo *info)
{
    const Ast *body = info->statement ? info->statement->body : NULL;
    bool breaks = ast_has_jump(body, AST_BREAK), continues = ast_has_jump(body, AST_CONTINUE);
    Join exits, turn;
    Loop loop = {.exits = &exits, .turn = &turn, .manager = fn->manager};
    if (breaks && !join_open(fn, &exits, NODE_LOOP, NULL, 0)) return false;
    for (int64_t i = 0; fn->block && i < constant_of(info->sequence->length)->i; i++) {
        if (continues && !join_open(fn, &turn, NODE_LOOP, NULL, 0)) return false;
        if (!lower_turn(fn, info, &loop, emit_int(fn, i))) return false;
        if (continues && (!join_exit(fn, &turn, NULL) || !join_close(fn, &turn))) return false;
    }
    if (breaks) return lower_ending(fn, info, &exits) && join_close(fn, &exits);
    return lower_statement(fn, info->statement ? info->statement->otherwise : NULL);
}

static bool lower_plan(Lowering *fn, LoopInfo *info)
{
    return info->sequence && info->sequence->unrolled ? lower_unrolled(fn, info) : lower_rolled(fn, info);
}

bool emit_for_each(Lowering *fn, const Sequence *sequence, LoopBody body, void *data)
{
    return lower_plan(fn, &(LoopInfo){.fn = fn, .sequence = sequence, .body = body, .data = data});
}

bool lower_loop(Lowering *fn, const Ast *statement)
{
    Sequence sequence;
    if (statement->kind == AST_FOR && !lower_sequence(fn, statement->value, &sequence)) return false;
    return lower_plan(
        fn, &(LoopInfo){.fn = fn, .statement = statement, .sequence = statement->kind == AST_FOR ? &sequence : NULL});
}
