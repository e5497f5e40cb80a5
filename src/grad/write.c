/* Records operators that change a tensor in place. Each gives its target a new step, as if it had made a new tensor;
 * where the target is a view, its base gets one too. */
#include "grad/history.h"
#include "grad/record.h"
#include "grad/saved.h"

static Cohort *tracked_in(Tape *tape, Value value, Cohort *cohort)
{
    return links_of(tape, tensors_in(tape, value, cohort)).whole;
}

static void refuse_leaves(Tape *tape, Cohort *leaves)
{
    tape_fail(tape, leaves,
              "a leaf that requires a gradient, or a view of one, can be changed in place only under torch.no_grad()");
}

static bool keeps_shape(const void *data, int example)
{
    const Value *args = data;
    const Tensor *old = value_for(args[0], example).tensor, *new = value_for(args[1], example).tensor;
    return old->rank == new->rank && old->dtype == new->dtype &&
           old->device ==
               new->device &&memcmp(tensor_sizes(old, example), tensor_sizes(new, example),
                                    old->rank * sizeof(int64_t)) == 0;
}

/* The target stands for another tensor from now on. If that has no history, as under no_grad, it takes the target's. */
static Value record_replacement(Tape *tape, const Call *call)
{
    Cohort *cohort = tape_active(tape), *recorded = tracked_in(tape, call->args[1], cohort);
    Groups links = links_of(tape, tensors_in(tape, call->args[0], cohort));
    Cohort *unrecorded = set_without(tape, links.whole, recorded), *leaves = leaves_among(tape, links);
    Cohort *heirs = set_where(tape, unrecorded, keeps_shape, call->args),
           *reshaped = set_without(tape, unrecorded, heirs);
    Cohort *views = bases_of(tape, tensors_in(tape, call->args[1], heirs)).whole;
    refuse_leaves(tape, set_both(tape, leaves, recorded));
    if (tape->saves) {
        tape_fail(tape, set_without(tape, set_either(tape, reshaped, views), leaves),
                  "no gradient can follow a tensor that is rearranged in place, unrecorded; detach() it first");
    }
    for (int i = 0; i < links.count; i++)
        hold_step(tape, step_retain(links.items[i].step));
    Value result = tape_op_unrecorded(tape, call);
    Groups replacements = tensors_in(tape, call->args[0], tape->ctx->active);
    for (int i = 0; i < links.count; i++)
        history_set(tape, groups_within(tape, replacements, set_both(tape, links.items[i].cohort, heirs)),
                    links.items[i].step);
    history_start(tape, differentiable_among(tape, groups_within(tape, replacements, reshaped)));
    return result;
}

static void refuse_what_has_no_derivative(Tape *tape, const Call *call, Groups targets)
{
    Cohort *leaves = set_either(tape, leaves_among(tape, links_of(tape, targets)),
                                leaves_among(tape, links_of(tape, bases_of(tape, targets))));
    refuse_leaves(tape, leaves);
    if (call->op->id != ID_ASSIGN_OUT) return;
    Cohort *tracked = set_either(tape, links_of(tape, targets).whole, tracked_in(tape, call->args[1], targets.whole));
    tape_fail(tape, tracked, "an operator with out= has no derivative, but an argument requires a gradient");
}

static void overwrite_bases(Tape *tape, Groups views, Groups bases, Step *written)
{
    Groups before = links_of(tape, bases);
    Step *step = step_new(tape, "overwrite(base, view)", bases.whole);
    if (!step) return;
    Group after = {.step = written, .cohort = bases.whole};
    record_layout_edge(tape, step, 0, before, bases, views);
    record_layout_edge(tape, step, 1, (Groups){&after, 1, bases.whole}, bases, views);
    history_set(tape, bases, step);
}

static bool is_alias(const void *target, int example)
{
    return tensor_storage(value_for(*(const Value *)target, example).tensor, example)->alias != NULL;
}

/* The caller's tensor would change behind its history. */
static void refuse_writes_to_aliases(Tape *tape, Value target, const Step *step)
{
    if (!step || !tape->saves || !tape->ctx->rows) return;
    tape_fail(tape, set_where(tape, step->cohort, is_alias, &target),
              "vmap: no gradient can pass through a write to the function's argument; clone() it first");
}

static void commit(Tape *tape, Groups targets, Step *step)
{
    if (!step) return;
    targets = groups_within(tape, targets, set_both(tape, step->cohort, tape->ctx->active));
    Groups bases = bases_of(tape, targets);
    history_set(tape, targets, step);
    if (bases.count > 0) overwrite_bases(tape, groups_within(tape, targets, bases.whole), bases, step);
}

Value record_write(Tape *tape, const Call *call)
{
    if (call->op->id == ID_BECOME) return record_replacement(tape, call);
    Cohort *cohort = tape_active(tape);
    Value target = call->args[0];
    Groups targets = differentiable_among(tape, tensors_in(tape, target, with_grad_enabled(tape, cohort)));
    refuse_what_has_no_derivative(tape, call, targets);

    /* What an in-place operator computed from its target leads back to it already. */
    Cohort *through_result = call->op->id == ID_ASSIGN_RESULT ? tracked_in(tape, call->args[1], targets.whole) : NULL;
    Occasion occasion = {call->op->schema, call->op->derivative, call->args, call->count, .output = target};
    Step *whole_step = record_step(tape, &occasion, set_without(tape, targets.whole, through_result));
    occasion.ignored = ARG(0);
    Step *result_step = record_step(tape, &occasion, through_result);
    refuse_writes_to_aliases(tape, target, whole_step);
    refuse_writes_to_aliases(tape, target, result_step);

    saved_protect(tape, target, cohort);
    if (!tape_activate(tape, cohort)) return value_none();
    Value result = tape_op_unrecorded(tape, call);
    if (tape->saves) saved_note_write(tape, tensors_in(tape, target, tape->ctx->active));
    commit(tape, targets, whole_step);
    commit(tape, targets, result_step);
    return result;
}
