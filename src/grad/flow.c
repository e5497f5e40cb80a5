/* Runs one derivative, and adds what it gives to the gradients further back. */
#include <stdio.h>

#include "grad/crossing.h"
#include "grad/history.h"
#include "grad/rules.h"
#include "grad/saved.h"

static void store_gradient(Tape *tape, Visit *visit, Value value, bool owned)
{
    Cohort *active = tape->ctx->active;
    Piece whole = piece_overlay(tape, visit->grad, (Piece){active, value});
    set_store(&visit->owners, (owned ? set_either : set_without)(tape, visit->owners, active));
    value_store(&visit->grad.value, whole.value);
    set_store(&visit->grad.cohort, whole.cohort);
}

static bool fits(const Tensor *share, const Tensor *outline, int lead, int example)
{
    if (share->components || outline->components) return false;
    if (share->rank != outline->rank + lead || share->dtype != outline->dtype || share->device != outline->device)
        return false;
    return memcmp(tensor_sizes(share, example) + lead, tensor_sizes(outline, example),
                  outline->rank * sizeof(int64_t)) == 0;
}

static bool has_one_shape(Value value)
{
    return value.kind == VALUE_TENSOR && !value.tensor->shape_step && !value.tensor->replaced;
}

static Value conform(Walk *walk, Value share, Value outline)
{
    const Cohort *active = walk->tape->ctx->active;
    int count = has_one_shape(share) && has_one_shape(outline) ? 1 : active->count;
    for (int lane = 0; lane < count; lane++) {
        int example = active->examples[lane];
        if (!fits(value_for(share, example).tensor, value_for(outline, example).tensor, walk->stacked, example))
            return tape_call(walk->tape, "_conformed_gradient", (Value[]){share, outline, value_int(walk->stacked)});
    }
    return share;
}

static Value add_into(Tape *tape, Value total, Value share)
{
    return tape_op(tape, tape->add_into, (Value[]){total, share, tape->no_indices}, 3);
}

void flow_into(Walk *walk, Visit *visit, Value share)
{
    Tape *tape = walk->tape;
    if (!tape->ctx->active) return;
    share = conform(walk, share, visit->step->outline);
    Cohort *cohort = tape_active(tape);
    Cohort *first = set_without(tape, cohort, visit->grad.cohort);
    Cohort *owners = tape->ctx->tape ? NULL : set_both(tape, cohort, visit->owners);
    Cohort *others = set_without(tape, set_without(tape, cohort, first), owners);
    if (tape_activate(tape, owners)) add_into(tape, visit->grad.value, share);
    if (tape_activate(tape, others)) {
        Value sum = tape_op(tape, tape->pointwise[POINTWISE_add], (Value[]){visit->grad.value, share}, 2);
        store_gradient(tape, visit, sum, true);
    }
    if (tape_activate(tape, first)) store_gradient(tape, visit, share, false);
}

/* Gives each of the examples a gradient that may be added to in place. */
static void own_gradient(Tape *tape, Visit *visit, Cohort *cohort)
{
    Cohort *borrowers = set_without(tape, set_both(tape, cohort, visit->grad.cohort), visit->owners);
    if (tape_activate(tape, borrowers))
        store_gradient(tape, visit, tape_call(tape, "_copy_of_gradient", &visit->grad.value), true);
    if (tape_activate(tape, set_without(tape, cohort, visit->grad.cohort)))
        store_gradient(tape, visit, tape_call(tape, "_zero_gradient", &visit->step->outline), true);
}

typedef struct {
    char text[160];
} Description;

static Description describe(const Step *step)
{
    Description description;
    int length = (int)strcspn(step->schema, "(");
    if (step->site.source) {
        snprintf(description.text, sizeof description.text, "%.*s on line %d", length, step->schema,
                 span_position(step->site).line);
    } else {
        snprintf(description.text, sizeof description.text, "%.*s", length, step->schema);
    }
    return description;
}

static bool sees_nested(const void *outline, int example)
{
    return value_for(*(const Value *)outline, example).tensor->components != NULL;
}

/* Nested gradients have no room for the dimension of a stack. */
static void refuse_nested(Tape *tape, const Edge *edge, Cohort *cohort)
{
    for (const Group *link = edge->to.items; link < edge->to.items + edge->to.count; link++) {
        tape_fail(tape, set_where(tape, set_both(tape, link->cohort, cohort), sees_nested, &link->step->outline),
                  "jacrev and is_grads_batched cannot pass through a nested tensor; ask for one gradient at a time");
    }
}

static void check_edge(Tape *tape, const Step *step, const Edge *edge, Cohort *cohort)
{
    if (!edge->rule) tape_fail(tape, cohort, "tsi has no derivative for %s", describe(step).text);
    for (int i = 0; i < edge->saved_count; i++) {
        if (!edge->saved[i].has_elements) continue;
        Cohort *spent = set_both(tape, set_both(tape, cohort, step->spent), edge->saved[i].floats);
        Cohort *overwritten = saved_overwritten(tape, &edge->saved[i], cohort);
        if (spent) {
            tape_fail(tape, spent, "an earlier gradient freed what %s saved; give it retain_graph=True",
                      describe(step).text);
        }
        if (overwritten) {
            tape_fail(tape, overwritten,
                      "a tensor that %s saved for the gradient has since been changed in place or freed",
                      describe(step).text);
        }
    }
}

/* While the walk is itself recorded, a saved tensor comes back with its history. */
static Value restored(Tape *tape, Step *step, const Saved *saved, bool is_output)
{
    Cohort *active = tape->ctx->active;
    if (!tape->ctx->tape || !saved->has_elements || (!is_output && saved->history.count == 0)) return saved->value;
    Groups tensors = tensors_in(tape, saved->value, active);
    Value detached =
        piece_overlay(tape, (Piece){active, saved->value}, (Piece){tensors.whole, detached_copies(tape, tensors)})
            .value;
    tensors = tensors_in(tape, detached, active);
    if (is_output) history_set(tape, tensors, step);
    for (int i = 0; i < saved->history.count; i++) {
        const Group *link = &saved->history.items[i];
        history_set(tape, groups_within(tape, tensors, link->cohort), link->step);
    }
    return detached;
}

/* The arguments of the rule, with None for those that the walk gives. */
static Value *saved_arguments(Tape *tape, Step *step, const Edge *edge)
{
    Value *args = hold_zeroed(tape, edge->saved_count, sizeof *args);
    for (int i = 0; args && i < edge->saved_count; i++) {
        bool is_output = i < edge->rule->count && edge->rule->parameters[i].kind == SOURCE_OUTPUT;
        args[i] = restored(tape, step, &edge->saved[i], is_output);
    }
    return args;
}

/* Gives the share, or `total` if the rule adds to that. */
static Value run_rule(Tape *tape, const Edge *edge, Value *args, Value grad, Value total)
{
    const Rule *rule = edge->rule;
    Value in_place = total;
    for (int i = 0; i < rule->count; i++) {
        SourceKind kind = rule->parameters[i].kind;
        if (kind == SOURCE_GRAD) args[i] = grad;
        if (kind == SOURCE_TOTAL) args[i] = total;
        if (kind == SOURCE_COPY) args[i] = in_place = tape_call(tape, "_copy_of_gradient", &grad);
        if (kind == SOURCE_ZERO) args[i] = value_int(0);
    }
    Value share = rule->op ? tape_op(tape, rule->op, args, edge->saved_count) : tape_formula(tape, rule->formula, args);
    return in_place.kind == VALUE_NONE ? share : in_place;
}

static Value heights_of(Tape *tape, Value stacks)
{
    Lanes *lanes = lanes_new(tape->ctx->active, &tape->error);
    for (int lane = 0; lanes && lane < lanes->cohort->count; lane++) {
        int example = lanes->cohort->examples[lane];
        lanes->values[lane] = value_int(tensor_sizes(value_for(stacks, example).tensor, example)[0]);
    }
    return value_of_lanes(tape, lanes);
}

/* Each gradient of the stack is a row, for which the rule runs as it would for one alone. */
static Value run_rule_on_rows(Tape *tape, const Edge *edge, const Value *args, Value grad, Value outline)
{
    Value heights = heights_of(tape, grad), share = value_none();
    Value *shared = hold_zeroed(tape, edge->saved_count, sizeof *shared);
    Rows *rows = tape->halted ? NULL : rows_new(tape->ctx, heights, &tape->error);
    if (shared && tape_check(tape, rows) && tape_enter_rows(tape, rows)) {
        for (int i = 0; i < edge->saved_count; i++)
            shared[i] = tape_carry(tape, rows, args[i], CROSSING_SHARE);
        Value total = value_none();
        if (edge->rule->accumulates)
            total = tape_call(tape, "_zero_gradient", (Value[]){tape_carry(tape, rows, outline, CROSSING_SHARE)});
        share = run_rule(tape, edge, shared, tape_carry(tape, rows, grad, CROSSING_SPREAD), total);
        tape_leave_rows(tape, rows);
        share = tape_carry(tape, rows, share, CROSSING_STACK);
    }
    rows_release(rows);
    return share;
}

/* All of the walk's examples can see the list, whichever of them come first. */
static void make_factor_list(Walk *walk, Visit *visit)
{
    Tape *tape = walk->tape;
    if (visit->factors.value.kind != VALUE_NONE || !tape_activate(tape, walk->cohort)) return;
    Value list;
    if (tape_check(tape, list_new(tape->ctx, VALUE_LIST, 0, &list, &tape->error))) visit->factors.value = list;
}

static void run_rule_with_factors(Walk *walk, const Edge *edge, Value *args, Value grad, Visit *target)
{
    Tape *tape = walk->tape;
    Cohort *cohort = tape_active(tape);
    make_factor_list(walk, target);
    if (!tape_activate(tape, cohort)) return;
    for (int i = 0; i < edge->rule->count; i++) {
        if (edge->rule->parameters[i].kind == SOURCE_FACTORS) args[i] = target->factors.value;
    }
    Value share = run_rule(tape, edge, args, grad, value_none());
    Cohort *sharers = tensors_in(tape, share, tape_active(tape)).whole;
    set_store(&target->factors.cohort, set_either(tape, target->factors.cohort, set_without(tape, cohort, sharers)));
    if (tape_activate(tape, sharers)) flow_into(walk, target, share);
}

/* A loop may transpose its weight afresh in every turn. Gives those whose factors have moved on. */
static Cohort *pass_factors_on(Walk *walk, const Visit *from)
{
    Tape *tape = walk->tape;
    Step *step = from->step;
    const Rule *rule = step->edge_count == 1 && !step->crossed ? rule_for_factors(tape, step) : NULL;
    if (!rule) return NULL;
    Cohort *passers = set_without(tape, from->factors.cohort, from->wanted);
    Value *args = tape_activate(tape, passers) ? saved_arguments(tape, step, step->edges) : NULL;
    if (!args) return NULL;
    args[0] = from->factors.value;
    Value passed = tape_formula(tape, rule->formula, args);
    for (int i = 0; i < step->edges->to.count; i++) {
        Visit *target = walk_visit(walk, step->edges->to.items[i].step);
        Cohort *own = target ? set_both(tape, step->edges->to.items[i].cohort, passers) : NULL;
        if (!own) continue;
        make_factor_list(walk, target);
        if (tape_activate(tape, own)) tape_call(tape, "_add_factors", (Value[]){target->factors.value, passed});
        set_store(&target->factors.cohort, set_either(tape, target->factors.cohort, own));
    }
    return passers;
}

void flow_from_factors(Walk *walk, Visit *visit)
{
    Tape *tape = walk->tape;
    size_t held_count = tape->held_count;
    if (tape_activate(tape, set_without(tape, visit->factors.cohort, pass_factors_on(walk, visit))))
        flow_into(walk, visit, tape_call(tape, "_product_of_factors", &visit->factors.value));
    value_store(&visit->factors.value, value_none());
    tape_rewind(tape, held_count);
}

void flow_along(Walk *walk, const Visit *from, const Edge *edge, Cohort *cohort)
{
    Tape *tape = walk->tape;
    check_edge(tape, from->step, edge, cohort);
    if (walk->stacked && tape->ctx->has_nested) refuse_nested(tape, edge, cohort);
    if (!tape_activate(tape, cohort)) return;
    Value *args = saved_arguments(tape, from->step, edge), share = value_none();
    if (!args) return;
    Value grad = from->grad.value;
    bool accumulates = edge->rule->accumulates;
    bool defers = edge->rule->defers && !tape->ctx->tape && from->step->level == walk->home;
    if (!accumulates && !defers && !walk->stacked) share = run_rule(tape, edge, args, grad, value_none());
    for (int i = 0; i < edge->to.count; i++) {
        Visit *target = walk_visit(walk, edge->to.items[i].step);
        Cohort *own = target ? set_both(tape, edge->to.items[i].cohort, cohort) : NULL;
        if (own && accumulates && !walk->stacked) own_gradient(tape, target, own);
        if (!target || !tape_activate(tape, own)) continue;
        if (walk->stacked) {
            flow_into(walk, target, run_rule_on_rows(tape, edge, args, grad, target->step->outline));
        } else if (defers) {
            run_rule_with_factors(walk, edge, args, grad, target);
        } else if (accumulates) {
            run_rule(tape, edge, args, grad, target->grad.value);
        } else {
            flow_into(walk, target, share);
        }
    }
}
