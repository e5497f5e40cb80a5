/* locals.c: variables in SSA form. An arm's assignments are undone before the next arm, and merged at the join. */
#include <assert.h>

#include "base/memory.h"
#include "frontend/lowering/lowering.h"

Local *local_find(const Lowering *fn, const char *name)
{
    Local *local = names_find(&fn->locals, name);
    return local && (local->state.var || local->state.problem) ? local : NULL;
}

Local *local_declare(Lowering *fn, const char *name)
{
    Local *local = names_find(&fn->locals, name);
    if (local) return local;
    local = arena_alloc(fn->arena, 1, sizeof *local, fn->err);
    if (!local || !names_put(fn->arena, &fn->locals, name, local, fn->err)) return NULL;
    local->name = name;
    return local;
}

bool local_set(Lowering *fn, Local *local, LocalState state)
{
    if (!local || (!state.var && !state.problem)) return false;
    state.saved_at = local->state.saved_at;
    if (state.saved_at <= fn->mark) {
        if (!ARENA_RESERVE(fn->arena, fn->trail, fn->trail_capacity, fn->trail_count + 1, fn->err)) return false;
        fn->trail[fn->trail_count++] = (Change){local, local->state};
        state.saved_at = fn->trail_count;
    }
    if (state.var && !state.var->name) state.var->name = local->name;
    local->state = state;
    return true;
}

bool local_assign(Lowering *fn, const Ast *name, Var *value, const Type *declared)
{
    Local *local = value ? local_declare(fn, name->text) : NULL;
    if (!local) return false;
    if (!declared) declared = local->state.declared;
    /* `xs = []` takes its item type from what the variable was. */
    const Type *expected = declared;
    if (!expected && local->state.var && is_empty_display(value)) expected = local->state.var->type;
    bool is_display = fresh_from(value, ID_LIST) || fresh_from(value, ID_DICT) || fresh_from(value, ID_TOLIST);
    if (expected && is_display && conversion_rank(value, expected, RULES_SCRIPT) == RANK_EXACT)
        value = convert(fn, value, expected, RULES_SCRIPT);
    if (value && !strip_casts(value)->name) strip_casts(value)->name = local->name;
    return local_set(fn, local, (LocalState){.var = value, .declared = declared, .span = name->span});
}

const Var *local_outside(const Lowering *fn, const Local *local)
{
    if (fn->block == fn->function->body) return NULL;
    return local->state.saved_at > fn->mark ? fn->trail[local->state.saved_at - 1].state.var : local->state.var;
}

Var *local_read(Lowering *fn, const Local *local, Span span)
{
    const LocalState *state = &local->state;
    if (state->var) return state->var;
    return refuse(fn, state->span.source ? state->span : span, "'%s' %s", local->name, state->problem);
}

bool local_unify(Lowering *fn, const Local *local, const Type *a, const Type *b, const Type **result)
{
    const Type *bound = local->state.declared;
    if (!bound && local->state.var) bound = strip_casts(local->state.var)->type;
    return type_unify(fn->arena, a, b, bound, result, fn->err);
}

LocalState local_conflict(Lowering *fn, const Type *before, LocalState after)
{
    const char *problem = names_format(fn->arena, fn->err,
                                       "becomes %s here, but is %s on another path; a variable needs one type "
                                       "wherever it is read",
                                       spell(fn, after.var->type), spell(fn, before));
    return (LocalState){.problem = problem, .span = after.span};
}

static void undo(Lowering *fn, size_t mark)
{
    while (fn->trail_count > mark) {
        const Change *change = &fn->trail[--fn->trail_count];
        change->local->state = change->state;
    }
}

size_t locals_save(Lowering *fn)
{
    size_t outer_mark = fn->mark;
    fn->mark = fn->trail_count;
    return outer_mark;
}

void locals_restore(Lowering *fn, size_t outer_mark)
{
    undo(fn, fn->mark);
    fn->mark = outer_mark;
}

bool join_open(Lowering *fn, Join *join, NodeKind kind, Var *const *inputs, int count)
{
    Node *node = emit_node(fn, kind, inputs, count);
    if (!node) return false;
    *join = (Join){.node = node, .mark = fn->trail_count, .outer_mark = locals_save(fn)};
    fn->block = node->blocks[0];
    return true;
}

void join_enter_else(Lowering *fn, Join *join)
{
    undo(fn, join->mark);
    fn->block = join->node->blocks[1];
}

bool join_exit(Lowering *fn, Join *join, Var *value)
{
    Block *block = fn->block;
    if (!block) return true;
    size_t most = fn->trail_count - join->mark;
    Edge edge = {.value = value, .changes = arena_raw(fn->arena, most, sizeof *edge.changes, fn->err)};
    if (!edge.changes || !compiler_spend(fn->compiler, most / 2, fn->span) ||
        !ARENA_RESERVE(fn->arena, join->edges, join->capacity, join->count + 1, fn->err) ||
        !emit_terminator(fn, NODE_EXIT, join->node, NULL, 0))
        return false;
    edge.jump = block->last;
    for (size_t i = join->mark; i < fn->trail_count; i++) {
        const Change *change = &fn->trail[i];
        if (change->state.saved_at <= join->mark)
            edge.changes[edge.count++] = (Change){change->local, change->local->state};
    }
    join->edges[join->count++] = edge;
    return true;
}

static Var *add_output(Lowering *fn, const Join *join, const LocalState *states, const Type *type)
{
    for (size_t i = 0; i < join->count; i++) {
        if (!node_add_input(fn->function, join->edges[i].jump, states[i].var, fn->err)) return NULL;
    }
    return node_add_output(fn->function, join->node, type, fn->err);
}

static bool merge_unreadable(Lowering *fn, const Join *join, Local *local, const LocalState *states, LocalState state)
{
    if (!state.problem) state.problem = "is not assigned on every path to here";
    for (size_t i = 0; i < join->count; i++) {
        if (states[i].symbol != state.symbol) state.symbol = NULL;
    }
    return local_set(fn, local, state);
}

/* `states` has one for each edge. A variable that was only refined keeps its value, and needs no output. */
static bool merge_local(Lowering *fn, const Join *join, Local *local, const LocalState *states)
{
    if (!states[0].var) return merge_unreadable(fn, join, local, states, states[0]);
    LocalState merged = local->state;
    Var *origin = merged.var ? strip_casts(merged.var) : NULL;
    const Type *type = states[0].var->type;
    for (size_t i = 0; i < join->count; i++) {
        const LocalState *state = &states[i];
        if (!state->var) return merge_unreadable(fn, join, local, states, *state);
        const Type *earlier = type;
        if (!local_unify(fn, local, earlier, state->var->type, &type)) return false;
        /* The later assignment is the one to blame. */
        bool later = i == 0 || state->span.start >= merged.span.start;
        if (!type && later) return local_set(fn, local, local_conflict(fn, earlier, *state));
        if (!type) return local_set(fn, local, local_conflict(fn, state->var->type, states[i - 1]));
        if (later) merged.span = state->span;
        if (!merged.declared) merged.declared = state->declared;
        if (strip_casts(state->var) != origin) origin = NULL;
    }
    merged.var = origin ? emit_cast(fn, merged.var, type) : add_output(fn, join, states, type);
    return merged.var && (merged.var == local->state.var || local_set(fn, local, merged));
}

/* Gives each variable that any edge changed a column, and returns how many there are. */
static size_t number_changed(Lowering *fn, const Join *join)
{
    size_t count = 0;
    fn->visit++;
    for (size_t i = 0; i < join->count; i++) {
        for (size_t j = 0; j < join->edges[i].count; j++) {
            Local *local = join->edges[i].changes[j].local;
            if (local->visit != fn->visit) local->column = count++;
            local->visit = fn->visit;
        }
    }
    return count;
}

static void tabulate(const Join *join, Local **locals, LocalState *states)
{
    for (size_t i = 0; i < join->count; i++) {
        for (size_t j = 0; j < join->edges[i].count; j++) {
            const Change *change = &join->edges[i].changes[j];
            size_t column = change->local->column;
            for (size_t edge = 0; !locals[column] && edge < join->count; edge++)
                states[column * join->count + edge] = change->local->state;
            locals[column] = change->local;
            states[column * join->count + i] = change->state;
        }
    }
}

static bool merge_locals(Lowering *fn, const Join *join)
{
    size_t count = number_changed(fn, join);
    if (count == 0) return true;
    if (!compiler_spend(fn->compiler, count * join->count / 2, fn->span)) return false;
    Local **locals = mem_zeroed(count, sizeof *locals, fn->err);
    LocalState *states = mem_zeroed(count * join->count, sizeof *states, fn->err);
    bool ok = locals && states;
    if (ok) tabulate(join, locals, states);
    for (size_t i = 0; ok && i < count; i++)
        ok = locals[i] && merge_local(fn, join, locals[i], &states[i * join->count]);
    mem_free(locals);
    mem_free(states);
    return ok;
}

static Var *merge_values(Lowering *fn, const Join *join, const Type *hint)
{
    LocalState arms[] = {{.var = join->edges[0].value}, {.var = join->edges[1].value}};
    for (int i = 0; i < 2; i++) {
        const Type *other = type_member(arms[!i].var->type, arms[i].var->type->kind);
        if (other && is_empty_display(arms[i].var)) arms[i].var->type = other;
    }
    const Type *type;
    if (!type_unify(fn->arena, arms[0].var->type, arms[1].var->type, hint, &type, fn->err)) return NULL;
    assert(join->count == COUNT_OF(arms));
    if (type) return add_output(fn, join, arms, type);
    return refuse(fn, fn->span, "this is %s if the condition holds, but %s if not; it needs one type",
                  spell(fn, arms[0].var->type), spell(fn, arms[1].var->type));
}

static void leave_join(Lowering *fn, const Join *join)
{
    locals_restore(fn, join->outer_mark);
    fn->block = join->node->parent;
}

bool join_close(Lowering *fn, Join *join)
{
    leave_join(fn, join);
    return join->count > 0 ? merge_locals(fn, join) : emit_terminator(fn, NODE_UNREACHABLE, NULL, NULL, 0);
}

Var *join_close_with_value(Lowering *fn, Join *join, const Type *hint)
{
    leave_join(fn, join);
    return merge_values(fn, join, hint);
}

void join_discard(Lowering *fn, Join *join)
{
    leave_join(fn, join);
    node_unlink(join->node);
}
