/* A loop whose turns are known is unrolled. Any other is emitted again and again, until the slots that its turns write
 * and their shapes are all found. */
#include "import/python/evaluator.h"

enum {
    MOST_UNROLLED_RANGE = 8, /* A longer range is unrolled only if its body needs to know the index. */
    MOST_UNROLLED_WHILE = 256,
    MAX_ATTEMPTS = 20,
};

typedef struct {
    const Ast *statement; /* NULL if `visit` gives the turns. */
    Object *sequence;     /* NULL for `while`. */
    ItemVisitor visit;
    const void *data;
} Iteration;

static Object *find_sequence(Evaluator *e, Object **operands, int count, const void *data)
{
    (void)data;
    Object *iterable = operands[0], *inner;
    if (object_is(iterable, VALUE_NONE)) return raise_error(e, "TypeError", "None is not iterable");
    if (iterable->kind == OBJECT_CLASS) return get_attribute(e, iterable, "_members");
    used_as_sequence(e, iterable);
    if (!call_special(e, "__iter__", operands, count, &inner)) return NULL;
    return inner && inner != iterable ? sequence_behind(e, inner) : iterable;
}

Object *sequence_behind(Evaluator *e, Object *iterable)
{
    return with_narrowed(e, &iterable, 1, 1, find_sequence, NULL);
}

Object *sequence_item_at(Evaluator *e, Object *sequence, Object *index)
{
    Object *method = class_find(sequence->class, NULL, "_item");
    return method ? call_with(e, method, OBJECTS(sequence, index)) : get_item(e, sequence, index);
}

/* As in Python, a list's length is taken before each turn. */
static Object *goes_on(Evaluator *e, const Iteration *it, Object *index)
{
    if (!it->sequence) return truth_of(e, evaluate(e, it->statement->condition));
    return apply_binary(e, OPERATOR_LESS, index, length_of(e, it->sequence));
}

static Object *run_turn(Evaluator *e, const Iteration *it, Object *index, const Region *breaks, const Region *continues)
{
    Object *item = it->sequence ? sequence_item_at(e, it->sequence, index) : index;
    if (!item) return NULL;
    if (!it->statement) return it->visit(e, item, it->data) ? item : NULL;
    Frame *frame = e->frame;
    const Region *outer_breaks = frame->breaks, *outer_continues = frame->continues;
    frame->breaks = breaks;
    frame->continues = continues;
    bool ok = (!it->sequence || assign(e, it->statement->target, item)) && execute(e, it->statement->body);
    frame->breaks = outer_breaks;
    frame->continues = outer_continues;
    return ok ? object_none(e) : NULL;
}

static Object *run_ending(Evaluator *e, const Iteration *it)
{
    return !it->statement || execute(e, it->statement->otherwise) ? object_none(e) : NULL;
}

/* Gives up if the count of turns proves to depend on the data. */
static bool unroll(Evaluator *e, const Iteration *it, bool *gave_up)
{
    Region exits, turn;
    region_begin(e, &exits);
    Object *outcome;
    bool is_open = !e->is_loading && (!it->sequence || class_find(it->sequence->class, NULL, "_is_endless"));
    for (int64_t i = 0;; i++) {
        Object *index = object_int(e, i), *test = outcome = goes_on(e, it, index);
        bool may_be_endless = is_open && (i > MOST_UNROLLED_WHILE || e->paths != exits.earlier);
        *gave_up = test && (test->kind != OBJECT_VALUE || may_be_endless);
        if (*gave_up) {
            region_discard(e, &exits);
            return true;
        }
        if (test && !test->value.i) outcome = run_ending(e, it);
        if (!test || !test->value.i) break;
        region_begin(e, &turn);
        outcome = region_end(e, &turn, run_turn(e, it, index, &exits, &turn));
        if (!outcome) break;
    }
    return region_end(e, &exits, outcome);
}

typedef struct {
    const Iteration *it;
    const Region *exits;
} Test;

static Object *leave_unless(Evaluator *e, bool taken, const void *data)
{
    const Test *test = data;
    if (taken) return object_none(e);
    region_leave(e, test->exits, run_ending(e, test->it));
    return NULL;
}

/* Leaves the slots as the first turn finds them. */
static Node *open_loop(Evaluator *e, Columns *carried, uint64_t start, Region *exits)
{
    Vars inputs;
    if (!columns_take(e, carried, start, object_none(e), &inputs)) return NULL;
    region_begin(e, exits);
    Node *loop = emit_node(&e->fn, NODE_LOOP, inputs.items, inputs.count);
    if (!loop) return NULL;
    e->fn.block = loop->blocks[0];
    return columns_rebuild(e, carried, &(Supply){0}, NULL) ? loop : NULL;
}

static Object *run_rolled_turn(Evaluator *e, const Iteration *it, Slot *counter, const Region *exits,
                               const Region *turns)
{
    Object *index = counter->value;
    if (!branch(e, goes_on(e, it, index), leave_unless, &(Test){it, exits})) return NULL;
    /* Counting here makes every `continue` pass the same value, which keeps the counter shared in a batch. */
    Object *next = it->sequence ? apply_binary(e, OPERATOR_ADD, index, object_int(e, 1)) : index;
    return next && slot_set(e, counter, next) ? run_turn(e, it, index, exits, turns) : NULL;
}

static bool roll(Evaluator *e, const Iteration *it)
{
    Slot *counter = arena_alloc(e->arena, 1, sizeof *counter, e->err);
    if (!counter || !(counter->value = object_int(e, 0))) return false;
    counter->born = counter->value->born;
    Columns carried = {0};
    Region whole, exits, turns;
    region_begin(e, &whole);
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        Node *loop = open_loop(e, &carried, whole.start, &exits);
        if (!loop) return false;
        turns = exits;
        carried.has_changed = false;
        bool ok = region_end_part(e, &turns, run_rolled_turn(e, it, counter, &exits, &turns));
        if (!ok || !columns_settle(e, &carried, &turns)) return false;
        if (!carried.has_changed)
            return paths_terminate(e, &turns, NODE_CONTINUE, loop) && region_merge(e, &exits, loop);
        region_discard(e, &whole);
    }
    return unsupported(e, "the values that this loop changes never settle on their types");
}

static bool is_long(Evaluator *e, Object *sequence)
{
    if (e->is_loading || e->must_unroll || !sequence) return false;
    if (has_items(stand_in(sequence))) return is_table(e, stand_in(sequence));
    if (sequence->kind != OBJECT_INSTANCE || sequence->class != builtin(e, "range")) return false;
    const Object *length = namespace_find(sequence->attributes, "_length")->value;
    return length->kind == OBJECT_VALUE && length->value.i > MOST_UNROLLED_RANGE;
}

/* Whether the loop could be rolled without choosing among modules or the like. If not, nothing is left of it. */
static bool try_to_roll(Evaluator *e, const Iteration *it, bool *outcome)
{
    Region before;
    region_begin(e, &before);
    bool had_chosen = e->has_chosen;
    e->has_chosen = false;
    *outcome = roll(e, it);
    bool is_rolled = (*outcome || e->has_left) && !e->has_chosen;
    e->has_chosen = had_chosen;
    e->has_rolled |= is_rolled;
    if (!is_rolled) region_discard(e, &before);
    return is_rolled;
}

static bool iterate(Evaluator *e, const Iteration *it)
{
    bool outcome, gave_up;
    if (is_long(e, it->sequence) && try_to_roll(e, it, &outcome)) return outcome;
    return unroll(e, it, &gave_up) && (!gave_up || roll(e, it));
}

bool for_each(Evaluator *e, Object *iterable, ItemVisitor visit, const void *data)
{
    Object *sequence = sequence_behind(e, iterable);
    return sequence && iterate(e, &(Iteration){.sequence = sequence, .visit = visit, .data = data});
}

bool execute_loop(Evaluator *e, const Ast *statement)
{
    Object *sequence = statement->kind == AST_FOR ? sequence_behind(e, evaluate(e, statement->value)) : NULL;
    return (sequence || statement->kind == AST_WHILE) && iterate(e, &(Iteration){statement, sequence, NULL, NULL});
}
