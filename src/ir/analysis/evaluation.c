/* Runs a builtin on facts, so that no builtin needs a second definition.
 * One that only moves items gets, in place of each, a handle that points at its fact. Any other needs constants. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/meter.h"
#include "ir/analysis/analyzer.h"

enum {
    MAX_ARGS = 64,
    MAX_ITEMS = 256,
    MAX_HANDLES = 2 * MAX_ITEMS,
    MAX_DEPTH = 3,
    MAX_TEXT = 256,
    MAX_BYTES = 1 << 16
};

static const Type handle_type = {.kind = TYPE_ENUM, .name = "handle"};

typedef struct {
    Analyzer *analyzer;
    Context ctx;
    const Fact *handled[MAX_HANDLES]; /* By a handle's member. */
    size_t handle_count;
} Evaluation;

static bool make_handle(Evaluation *evaluation, const Fact *fact, Value *value)
{
    if (evaluation->handle_count == MAX_HANDLES) return false;
    evaluation->handled[evaluation->handle_count] = fact;
    *value = (Value){.kind = VALUE_ENUM, .member = (int)evaluation->handle_count++, .type = &handle_type};
    return true;
}

/* The caller releases `value`, even after a failure. */
static bool make_value(Evaluation *evaluation, const Fact *fact, bool moves_items, int depth, Value *value)
{
    Error ignored;
    *value = fact->kind == FACT_CONSTANT ? fact->constant : value_none();
    if (fact->kind != FACT_CONTAINER) return fact->kind == FACT_CONSTANT;
    const ContainerFact *container = fact->container;
    /* What looks into an object may compare it by identity, which a copy does not have. */
    bool is_plain = container->kind != VALUE_DICT && (moves_items || container->kind != VALUE_OBJECT);
    if (!is_plain || fact->may_be_none || container->count == UNKNOWN || container->count > MAX_ITEMS ||
        depth == MAX_DEPTH || !list_new(NULL, container->kind, container->count, value, &ignored))
        return false;
    List *list = value->list;
    list->is_size = container->is_size;
    list->type = container->type;
    evaluation->analyzer->work += container->count / 8;
    for (int i = 0; i < container->count; i++) {
        Value *item = &list->items[list->count++];
        *item = value_none();
        bool is_known = moves_items ? make_handle(evaluation, &container->items[i], item)
                                    : make_value(evaluation, &container->items[i], false, depth + 1, item);
        if (!is_known) return false;
    }
    return true;
}

/* For a result that is not followed, and may hold anything that was moved. */
static Fact lose_track(const Evaluation *evaluation)
{
    for (size_t i = 0; i < evaluation->handle_count; i++)
        fact_escape(evaluation->analyzer, *evaluation->handled[i]);
    return fact_any();
}

static Fact read_item(const Evaluation *evaluation, Value value)
{
    Analyzer *analyzer = evaluation->analyzer;
    if (value.kind == VALUE_ENUM && value.type == &handle_type) return *evaluation->handled[value.member];
    if (value.kind <= VALUE_DTYPE || value.kind == VALUE_ENUM) return fact_constant(value);
    if (value.kind >= VALUE_TUPLE) return lose_track(evaluation);
    if (value.kind != VALUE_STRING || value.string->length > MAX_TEXT) return fact_any();
    Value text;
    if (string_constant(analyzer->arena, value.string->bytes, value.string->length, &text, analyzer->err))
        return fact_constant(text);
    analyzer_run_out(analyzer);
    return fact_any();
}

static ContainerFact *read_container(const Evaluation *evaluation, Value value)
{
    Analyzer *analyzer = evaluation->analyzer;
    const List *list = value.list;
    ContainerFact *container = container_fact_new(analyzer->arena, value.kind, (int)list->count, analyzer->err);
    if (!container) {
        analyzer_run_out(analyzer);
        return NULL;
    }
    container->is_size = list->is_size;
    container->type = list->type;
    analyzer->work += (int64_t)list->count / 8;
    for (size_t i = 0; i < list->count; i++)
        container->items[i] = read_item(evaluation, list->items[i]);
    return container;
}

static Fact read_result(const Evaluation *evaluation, const Node *node, const Fact *args, const Value *values,
                        Value result)
{
    if (result.kind < VALUE_TUPLE) return read_item(evaluation, result);
    for (int i = 0; i < node->input_count; i++) {
        if (value_identical(result, values[i])) return args[i];
    }
    ContainerFact *container = result.kind != VALUE_DICT ? read_container(evaluation, result) : NULL;
    if (!container) return lose_track(evaluation);
    container_adopt(evaluation->analyzer, container, node->outputs[0]);
    return fact_container(container);
}

/* A write that may not happen leaves each item as either. */
static void record_write(const Evaluation *evaluation, ContainerFact *target, Value written)
{
    Analyzer *analyzer = evaluation->analyzer;
    const ContainerFact *after = read_container(evaluation, written);
    if (after && target->born >= analyzer->certain_since) {
        target->count = after->count;
        target->items = after->items;
        return;
    }
    if (after && after->count != target->count)
        container_widen(analyzer, target, UNKNOWN, (Fact){.kind = FACT_UNREACHED});
    for (int i = 0; after && i < after->count; i++)
        container_widen(analyzer, target, i, after->items[i]);
}

static bool holds_inner_container(const Fact *fact)
{
    for (int i = 0; fact->kind == FACT_CONTAINER && i < fact->container->count; i++) {
        if (fact->container->items[i].kind == FACT_CONTAINER) return true;
    }
    return false;
}

static bool make_argument(Evaluation *evaluation, const Node *node, int position, const Fact *fact, Value *value)
{
    *value = value_none();
    const Op *op = node->op;
    bool moves_items = op->flags & OP_STRUCTURAL;
    if (moves_items && (op->ragged >> min_i64(position, 31) & 1)) return make_handle(evaluation, fact, value);
    /* A copy of an inner container must not come back as a result. */
    bool may_give_copy = (op->flags & OP_WRITES) || !type_is_plain_number(node->outputs[0]->type);
    if (!moves_items && may_give_copy && holds_inner_container(fact)) return false;
    /* Two copies of one list would not see each other's changes. */
    if (position > 0 && fact->kind == FACT_CONTAINER && (op->flags & OP_WRITES) &&
        fact->container == evaluation->analyzer->facts[node->inputs[0]->id].container)
        return false;
    return make_value(evaluation, fact, moves_items, 0, value);
}

static bool refuse(Meter *meter, size_t bytes, Error *err)
{
    (void)meter, (void)bytes;
    return error_out_of_memory(err);
}

/* The program may never get here, so a large result is not worth making. */
static bool run_in_little_memory(Call *call, Value *result)
{
    Error ignored;
    Meter meter = {.credit = MAX_BYTES, .admit = refuse};
    Meter *outer = meter_swap(&meter);
    bool ok = call->op->builtin(call, result, &ignored);
    meter_swap(outer);
    if (outer) outer->bytes += meter.bytes;
    return ok;
}

bool evaluate_on_facts(Analyzer *analyzer, const Node *node, const Fact *args, Fact *result)
{
    if (node->input_count > MAX_ARGS) return false;
    Evaluation evaluation; /* Large, and filled as far as it is used. */
    evaluation.analyzer = analyzer;
    evaluation.ctx = (Context){.example = ALL_EXAMPLES};
    evaluation.handle_count = 0;
    Value values[MAX_ARGS], given = value_none();
    int made = 0;
    bool ok = true;
    for (; ok && made < node->input_count; made++)
        ok = make_argument(&evaluation, node, made, &args[made], &values[made]);

    Call call = {&evaluation.ctx, node->op, node->outputs[0]->type, node->data, values, .count = node->input_count};
    ok = ok && run_in_little_memory(&call, &given);
    if (ok) {
        *result = read_result(&evaluation, node, args, values, given);
        if (made > 0 && (node->op->flags & OP_WRITES)) record_write(&evaluation, args[0].container, values[0]);
        value_release(given);
    }
    while (made > 0)
        value_release(values[--made]);
    arena_free(&evaluation.ctx.scratch);
    return ok;
}
