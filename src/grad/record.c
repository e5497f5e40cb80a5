#include "grad/record.h"

#include "base/memory.h"
#include "grad/history.h"
#include "grad/rules.h"
#include "grad/saved.h"

static bool has_grad_enabled(const void *ctx, int example)
{
    return !((const Context *)ctx)->examples[example].no_grad;
}

Cohort *with_grad_enabled(Tape *tape, Cohort *cohort)
{
    return set_where(tape, cohort, has_grad_enabled, tape->ctx);
}

Groups differentiable_among(Tape *tape, Groups tensors)
{
    Cohort *others = NULL;
    for (int i = 0; i < tensors.count; i++) {
        if (dtype_category(tensors.items[i].tensor->dtype) < CATEGORY_FLOAT)
            others = set_either(tape, others, tensors.items[i].cohort);
    }
    return others ? groups_within(tape, tensors, set_without(tape, tensors.whole, others)) : tensors;
}

static bool make_room_to_save(Tape *tape, Edge *edge, int count)
{
    edge->saved = mem_zeroed(count, sizeof *edge->saved, &tape->error);
    if (edge->saved) edge->saved_count = count;
    return tape_check(tape, edge->saved);
}

/* `item` stands for the operand where that is a list. */
static void save_parameter(Tape *tape, const Occasion *occasion, int operand, Value item, Edge *edge, int index)
{
    const Rule *rule = edge->rule;
    RuleParameter rest = {.kind = SOURCE_ARGUMENT, .argument = rule->rest + index - rule->count};
    const RuleParameter *parameter = index < rule->count ? &rule->parameters[index] : &rest;
    Value value;
    switch (parameter->kind) {
    case SOURCE_POSITION:
        value = occasion->position;
        break;
    case SOURCE_START:
        value = occasion->start;
        break;
    case SOURCE_OUTPUT:
        value = occasion->output;
        break;
    case SOURCE_INDICES:
        value = occasion->indices;
        break;
    case SOURCE_ARGUMENT:
        value = parameter->argument == operand ? item : occasion->args[parameter->argument];
        break;
    default:
        return;
    }
    if (parameter->outline) {
        saved_keep_outlines(tape, &edge->saved[index], tensors_in(tape, value, edge->to.whole));
    } else {
        saved_keep(tape, &edge->saved[index], value, edge->to.whole, parameter->kind != SOURCE_OUTPUT);
    }
}

typedef struct {
    int argument;
    Value item, position, start;
    Groups links;
} TrackedOperand;

typedef struct {
    TrackedOperand *items;
    size_t count, capacity;
    Cohort *whole;
} Operands;

static void add_edge(Tape *tape, Step *step, Occasion occasion, const TrackedOperand *operand, const Group *alike)
{
    Edge *edge = step_add_edge(tape, step, groups_within(tape, operand->links, alike->cohort));
    if (edge) edge->rule = rule_find(tape, step, operand->argument, alike->key);
    const Rule *rule = edge ? edge->rule : NULL;
    if (!rule || !make_room_to_save(tape, edge, rule->count + (rule->op ? occasion.count - rule->rest : 0))) return;
    if (operand->position.kind != VALUE_NONE) {
        occasion.position = operand->position;
        occasion.start = operand->start;
    }
    for (int i = 0; i < edge->saved_count; i++)
        save_parameter(tape, &occasion, operand->argument, operand->item, edge, i);
}

static void *combine_key(const void *name, int example)
{
    return (void *)rule_combine(value_for(*(const Value *)name, example));
}

/* One for each way of combining, since examples may differ in that. */
static void add_edges(Tape *tape, Step *step, const Occasion *occasion, const TrackedOperand *operand)
{
    int argument = strstr(occasion->schema, "combine") ? schema_parameter(occasion->schema, "combine") : -1;
    Value name = argument < 0 ? value_none() : occasion->args[argument];
    Groups alike = groups_by(tape, operand->links.whole, combine_key, &name, name.kind != VALUE_LANES);
    for (int i = 0; i < alike.count; i++)
        add_edge(tape, step, *occasion, operand, &alike.items[i]);
}

static void note_operand(Tape *tape, Operands *operands, TrackedOperand operand, Cohort *cohort)
{
    operand.links = links_of(tape, tensors_in(tape, operand.item, cohort));
    if (operand.links.count == 0) return;
    if (!tape_check(tape, ARRAY_RESERVE(operands->items, operands->capacity, operands->count + 1, &tape->error)))
        return;
    operands->items[operands->count++] = operand;
    operands->whole = set_either(tape, operands->whole, operand.links.whole);
}

/* Where the item after this one begins along the operator's `dim`. `cat` skips a tensor of shape [0]. */
static Value next_start(Tape *tape, const Occasion *occasion, Piece item, Value start)
{
    int dim_argument = schema_parameter(occasion->schema, "dim");
    if (dim_argument < 0 || !tape->saves) return start;
    Lanes *lanes = lanes_new(item.cohort, &tape->error);
    for (int lane = 0; lanes && lane < item.cohort->count; lane++) {
        int example = item.cohort->examples[lane];
        Value own = value_for(item.value, example);
        int rank = own.kind == VALUE_TENSOR ? own.tensor->rank : 0;
        int64_t dim = value_for(occasion->args[dim_argument], example).i;
        if (dim < 0) dim += rank;
        int64_t size = dim >= 0 && dim < rank ? tensor_sizes(own.tensor, example)[dim] : 0;
        lanes->values[lane] = value_int(value_for(start, example).i + size);
    }
    return value_of_lanes(tape, lanes);
}

static bool may_be_list_of_tensors(Value value, int example)
{
    if (value.kind == VALUE_LANES) return value.lanes->number_kind == VALUE_NONE;
    if (value.kind < VALUE_TUPLE) return false;
    return value.list->copies || (value.list->count > 0 && !value_is_number(value_for(value.list->items[0], example)));
}

static void note_operands(Tape *tape, const Occasion *occasion, Cohort *cohort, Operands *operands)
{
    for (int argument = 0; argument < occasion->count; argument++) {
        Value value = occasion->args[argument], start = value_int(0);
        if (value.kind < VALUE_TENSOR || (argument < 32 && occasion->ignored >> argument & 1)) continue;
        note_operand(tape, operands, (TrackedOperand){.argument = argument, .item = value}, cohort);
        if (!may_be_list_of_tensors(value, cohort->examples[0])) continue;
        Piece item = {.cohort = cohort};
        for (int64_t index = 0; (item = piece_of_item(tape, item.cohort, value, index)).cohort; index++) {
            note_operand(tape, operands, (TrackedOperand){argument, item.value, value_int(index), start, {0}},
                         item.cohort);
            start = next_start(tape, occasion, item, start);
        }
    }
}

Step *record_step(Tape *tape, const Occasion *occasion, Cohort *cohort)
{
    if (!cohort) return NULL;
    Operands operands = {0};
    note_operands(tape, occasion, cohort, &operands);
    Step *step = step_new(tape, occasion->schema, operands.whole);
    if (step) step->derivative = occasion->derivative;
    for (size_t i = 0; step && tape->saves && i < operands.count; i++)
        add_edges(tape, step, occasion, &operands.items[i]);
    mem_free(operands.items);
    return step;
}

void record_layout_edge(Tape *tape, Step *step, int operand, Groups to, Groups bases, Groups views)
{
    Edge *edge = tape->saves && to.count > 0 ? step_add_edge(tape, step, to) : NULL;
    if (edge) edge->rule = rule_find(tape, step, operand, NULL);
    if (!edge || !edge->rule || !make_room_to_save(tape, edge, edge->rule->count)) return;
    for (int i = 0; i < edge->saved_count; i++) {
        const RuleParameter *parameter = &edge->rule->parameters[i];
        if (parameter->outline) saved_keep_outlines(tape, &edge->saved[i], parameter->argument == 0 ? bases : views);
    }
}

void record_view_again(Tape *tape, Groups views, Groups bases)
{
    Groups to = links_of(tape, bases);
    Step *step = step_new(tape, "view_again(base, view)", views.whole);
    if (!step) return;
    record_layout_edge(tape, step, 0, to, bases, views);
    history_set(tape, views, step);
}

static void record_output(Tape *tape, const Occasion *occasion, Groups outputs)
{
    Step *step = record_step(tape, occasion, with_grad_enabled(tape, outputs.whole));
    if (step) history_set(tape, groups_within(tape, outputs, step->cohort), step);
}

static bool is_new(const void *data, int example)
{
    const Occasion *occasion = data;
    return !value_identical(value_for(occasion->output, example), value_for(occasion->args[0], example));
}

static bool is_dense(const void *value, int example)
{
    return !value_for(*(const Value *)value, example).tensor->components;
}

static void record_result(Tape *tape, const Op *op, const Occasion *occasion, Cohort *cohort)
{
    size_t held_count = tape->held_count;
    bool aliases = op->flags & OP_ALIASES;
    if (aliases) cohort = set_where(tape, cohort, is_new, occasion);
    Groups outputs = differentiable_among(tape, tensors_in(tape, occasion->output, cohort));
    Groups unrecorded = outputs;
    /* Any other nested result was recorded on its components: see nested.h. */
    if (tape->ctx->has_nested && !(op->flags & OP_MAKES_NESTED))
        unrecorded = groups_within(tape, outputs, set_where(tape, outputs.whole, is_dense, &occasion->output));
    record_output(tape, occasion, unrecorded);
    if (aliases) history_note_views(tape, outputs, occasion->args[0]);
    tape_rewind(tape, held_count);
}

Value record_plain(Tape *tape, const Call *call)
{
    Value result = tape_op_unrecorded(tape, call);
    Cohort *cohort = tape->ctx->active;
    if (!cohort || call->count == 0 || !type_holds(call->type, TYPE_TENSOR) || (call->op->flags & OP_DETACHES))
        return result;
    Occasion occasion = {call->op->schema, call->op->derivative, call->args,
                         call->count,      .output = result,     .start = value_int(0)};
    if (call->type->kind != TYPE_TUPLE && call->type->kind != TYPE_LIST) {
        record_result(tape, call->op, &occasion, cohort);
        return result;
    }
    if (call->type->kind == TYPE_TUPLE) occasion.indices = piece_of_item(tape, cohort, result, 1).value;
    Piece item = {.cohort = cohort};
    for (int64_t index = 0; (item = piece_of_item(tape, item.cohort, result, index)).cohort; index++) {
        occasion.output = item.value;
        occasion.position = value_int(index);
        record_result(tape, call->op, &occasion, item.cohort);
        if (call->type->kind == TYPE_LIST) occasion.start = next_start(tape, &occasion, item, occasion.start);
    }
    return result;
}

Value record_derived(Tape *tape, const Call *call)
{
    Cohort *cohort = tape->ctx->active;
    const char *schema = call->args[1].string->bytes;
    Occasion occasion = {schema, schema, call->args + 2, call->count - 2, .output = value_none()};
    occasion.output = detached_copies(tape, tensors_in(tape, call->args[0], cohort));
    record_output(tape, &occasion, differentiable_among(tape, tensors_in(tape, occasion.output, cohort)));
    return occasion.output;
}

static bool is_zero(const void *number, int example)
{
    return value_for(*(const Value *)number, example).i == 0;
}

static Value apply_to_storage(Tape *tape, const Call *call)
{
    Value result = tape_op_unrecorded(tape, call);
    if (!tape->saves || call->op->id != ID_RESIZE_STORAGE) return result;
    saved_note_emptied(tape,
                       tensors_in(tape, call->args[0], set_where(tape, tape->ctx->active, is_zero, &call->args[1])));
    return result;
}

Value record_primitive(Tape *tape, const Call *call)
{
    if ((call->op->flags & OP_SHOWS_STORAGE) && !(call->op->flags & OP_MAKES_NESTED))
        return apply_to_storage(tape, call);
    if (call->op->flags & OP_WRITES) return record_write(tape, call);
    return call->op->id == ID_FUSED ? record_fused(tape, call) : record_plain(tape, call);
}
