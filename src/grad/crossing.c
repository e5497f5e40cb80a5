#include "grad/crossing.h"

#include "grad/history.h"
#include "grad/record.h"
#include "grad/rules.h"
#include "ops/nested/nested.h"

Cohort *parents_of(Tape *tape, const Rows *rows, const Cohort *cohort)
{
    int *parents = cohort ? hold_zeroed(tape, cohort->count, sizeof *parents) : NULL;
    if (!parents) return NULL;
    int count = 0;
    for (int lane = 0; lane < cohort->count; lane++) {
        int parent = rows_parent(rows, cohort->examples[lane]);
        if (count == 0 || parents[count - 1] != parent) parents[count++] = parent;
    }
    return count == rows->parents->count ? rows->parents : hold_cohort(tape, cohort_new(parents, count, &tape->error));
}

typedef struct {
    const Rows *rows;
    const Cohort *parents;
} Family;

static bool has_parent(const void *data, int row)
{
    const Family *family = data;
    return cohort_has(family->parents, rows_parent(family->rows, row));
}

Cohort *rows_among(Tape *tape, const Rows *rows, Cohort *cohort, Cohort *parents)
{
    return parents ? set_where(tape, cohort, has_parent, &(Family){rows, parents}) : NULL;
}

/* The sources are looked at as the level that they belong to. */
static Groups links_at(Tape *tape, Rows *level, Value sources, Cohort *cohort)
{
    Rows *current = tape->ctx->rows;
    tape->ctx->rows = level;
    Groups links = links_of(tape, tensors_in(tape, sources, cohort));
    tape->ctx->rows = current;
    return links;
}

static void record_crossing(Tape *tape, Rows *rows, Crossing crossing, Value sources, Value result)
{
    Cohort *cohort = with_grad_enabled(tape, tape->ctx->active);
    bool outward = crossing_is_outward(crossing);
    Cohort *others = outward ? rows_among(tape, rows, rows->cohort, cohort) : parents_of(tape, rows, cohort);
    Groups links = links_at(tape, outward ? rows : rows->outer, sources, others);
    cohort = outward ? parents_of(tape, rows, links.whole) : rows_among(tape, rows, cohort, links.whole);
    Step *step = step_new(tape, "vmap(self)", cohort);
    if (!step) return;
    step->crossing = crossing;
    step->crossed = rows_retain(rows);
    if (tape->saves) step_add_edge(tape, step, links);
    history_set(tape, tensors_in(tape, result, cohort), step);
}

bool tape_cross(Context *ctx, Rows *rows, Crossing crossing, Value tensors, Value *result, Error *err)
{
    static const RowsCarrier carriers[] = {[CROSSING_SHARE] = rows_share,
                                           [CROSSING_SPREAD] = rows_spread,
                                           [CROSSING_STACK] = rows_stack,
                                           [CROSSING_UNNEST] = nested_to_rows,
                                           [CROSSING_NEST] = nested_from_rows};
    if (!carriers[crossing](ctx, rows, tensors, result, err)) return false;
    Tape *tape = ctx->tape;
    if (!tape || !ctx->active) return true;
    size_t held_count = tape->held_count;
    record_crossing(tape, rows, crossing, tensors, *result);
    tape_rewind(tape, held_count);
    if (!tape->halted) return true;
    value_release(*result);
    *result = value_none();
    *err = tape->error;
    return false;
}

bool tape_share(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    return tape_cross(ctx, rows, CROSSING_SHARE, tensors, result, err);
}

bool tape_spread(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    return tape_cross(ctx, rows, CROSSING_SPREAD, tensors, result, err);
}

bool tape_stack(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err)
{
    return tape_cross(ctx, rows, CROSSING_STACK, tensors, result, err);
}

Value tape_carry(Tape *tape, Rows *rows, Value value, Crossing crossing)
{
    Context *ctx = tape->ctx;
    if (!ctx->active) return value_none();
    Value result;
    Error err;
    bool ok = crossing == CROSSING_SHARE ? rows_carry_in(ctx, rows, value, tape_share, &result, &err)
                                         : tape_cross(ctx, rows, crossing, value, &result, &err);
    arena_reset(&ctx->scratch);
    if (!ok) tape->error = err;
    return tape_check(tape, ok) ? hold_value(tape, result) : value_none();
}

bool tape_enter_rows(Tape *tape, Rows *rows)
{
    return tape->ctx->active && tape_check(tape, rows_enter(tape->ctx, rows, &tape->error));
}

void tape_leave_rows(Tape *tape, Rows *rows)
{
    Error err;
    if (!rows_leave(tape->ctx, rows, &err)) {
        tape->error = err;
        tape->halted = true;
    }
    tape_check(tape, !tape->halted);
}

Rows *walk_enter(Walk *walk, Rows *level)
{
    Tape *tape = walk->tape;
    if (level == walk->home) {
        tape_activate(tape, walk->cohort);
        return level;
    }
    Rows *outer = walk_enter(walk, level->outer);
    bool entered =
        tape_activate(tape, set_both(tape, tape->ctx->active, level->parents)) && tape_enter_rows(tape, level);
    return entered ? level : outer;
}

void walk_leave(Walk *walk, Rows *level)
{
    for (; level != walk->home; level = level->outer)
        tape_leave_rows(walk->tape, level);
}

static void flow_to_links(Walk *walk, Groups links, Value share)
{
    Tape *tape = walk->tape;
    Cohort *cohort = tape_active(tape);
    for (int i = 0; i < links.count; i++) {
        Visit *target = walk_visit(walk, links.items[i].step);
        Cohort *own = set_both(tape, cohort, links.items[i].cohort);
        if (target && tape_activate(tape, set_both(tape, own, target->needed))) flow_into(walk, target, share);
    }
}

/* Stacked gradients keep their own dimension in front of that of the rows. */
static Value with_fronts_swapped(Walk *walk, Value grad)
{
    return walk->stacked ? tape_call(walk->tape, "_with_fronts_swapped", &grad) : grad;
}

static void flow_to_rows(Walk *walk, const Visit *from, Cohort *parents)
{
    Tape *tape = walk->tape;
    Rows *rows = from->step->crossed;
    if (!tape_activate(tape, parents)) return;
    Value grad = with_fronts_swapped(walk, from->grad.value);
    if (!tape_enter_rows(tape, rows)) return;
    Crossing back = from->step->crossing == CROSSING_NEST ? CROSSING_UNNEST : CROSSING_SPREAD;
    flow_to_links(walk, from->step->edges->to, tape_carry(tape, rows, grad, back));
    tape_leave_rows(tape, rows);
}

/* How many gradients each active row has stacked. */
static Value stack_heights(Walk *walk, const Rows *level)
{
    Tape *tape = walk->tape;
    Lanes *lanes = lanes_new(tape->ctx->active, &tape->error);
    for (int lane = 0; lanes && lane < lanes->cohort->count; lane++) {
        int example = lanes->cohort->examples[lane];
        for (const Rows *rows = level; rows != walk->home; rows = rows->outer)
            example = rows_parent(rows, example);
        lanes->values[lane] = value_int(tensor_sizes(value_for(walk->first_seeds, example).tensor, example)[0]);
    }
    return value_of_lanes(tape, lanes);
}

static Value with_zeros_for_the_rest(Walk *walk, const Visit *from)
{
    Tape *tape = walk->tape;
    Rows *rows = from->step->crossed;
    if (!tape_enter_rows(tape, rows)) return value_none();
    Piece grad = from->grad;
    if (tape_activate(tape, set_without(tape, tape->ctx->active, grad.cohort))) {
        Value args[] = {from->step->outline, walk->stacked ? stack_heights(walk, rows) : value_none()};
        Value zeros = tape_call(tape, walk->stacked ? "_stacked_zero_gradient" : "_zero_gradient", args);
        grad = piece_overlay(tape, grad, (Piece){tape_active(tape), zeros});
    }
    tape_leave_rows(tape, rows);
    return grad.value;
}

static void flow_to_parents(Walk *walk, const Visit *from, Cohort *parents)
{
    Tape *tape = walk->tape;
    const Step *step = from->step;
    if (!tape_activate(tape, parents)) return;
    Crossing back = step->crossing == CROSSING_UNNEST ? CROSSING_NEST : CROSSING_STACK;
    Value grad = tape_carry(tape, step->crossed, with_zeros_for_the_rest(walk, from), back);
    grad = step->crossing == CROSSING_SHARE ? tape_call(tape, "_summed_over_rows", &grad)
                                            : with_fronts_swapped(walk, grad);
    flow_to_links(walk, step->edges->to, grad);
}

void flow_across(Walk *walk, const Visit *from, Cohort *cohort)
{
    Tape *tape = walk->tape;
    Rows *rows = from->step->crossed, *level = walk_enter(walk, rows->outer);
    if (crossing_is_outward(from->step->crossing)) {
        flow_to_rows(walk, from, set_both(tape, cohort, tape_active(tape)));
    } else {
        flow_to_parents(walk, from, set_both(tape, parents_of(tape, rows, cohort), tape_active(tape)));
    }
    walk_leave(walk, level);
}
