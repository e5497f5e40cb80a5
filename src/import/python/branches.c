/* Branches that depend on the data, also those that find out which of several things an object is. */
#include <string.h>

#include "base/memory.h"
#include "import/python/evaluator.h"

static bool asks_device(const Var *var, int depth)
{
    enum { MAX_DEPTH = 4 };
    static const char *const questions[] = {"Tensor.is_cuda.getter", "Tensor.is_cpu.getter", "cuda.is_available"};
    const Node *node = var->node;
    if (var->type->kind == TYPE_DEVICE) return true;
    if (!node || depth == MAX_DEPTH || (var->type->kind != TYPE_BOOL && var->type->kind != TYPE_STR)) return false;
    for (size_t i = 0; node->callee && i < COUNT_OF(questions); i++) {
        if (names_equal(node->callee->name, questions[i])) return true;
    }
    for (int i = 0; i < node->input_count; i++) {
        if (asks_device(node->inputs[i], depth + 1)) return true;
    }
    return false;
}

/* The arm for another device often calls a compiled extension. What is refused there fails only a run that gets there,
 * unless another round may do better. */
static Object *run_device_arm(Evaluator *e, Arm arm, bool taken, const void *data)
{
    Region region;
    region_begin(e, &region);
    Object *result = arm(e, taken, data);
    bool is_refused = !result && !e->has_left && !e->raised && e->err->kind == ERROR_INPUT;
    bool may_retry = e->is_stale || (e->has_rolled && !e->must_unroll);
    if (!is_refused || may_retry || e->is_hopeless) return result;
    region_discard(e, &region);
    Span outer = e->fn.span;
    e->fn.span = e->err->span;
    Var *message = emit_string(&e->fn, arena_string(e->arena, e->err->message, strlen(e->err->message), e->err));
    e->has_left = emit_raise(&e->fn, "NotImplementedError", message);
    e->fn.span = outer;
    return NULL;
}

Object *branch(Evaluator *e, Object *truth, Arm arm, const void *data)
{
    if (!truth) return NULL;
    if (truth->kind == OBJECT_VALUE) return arm(e, truth->value.i, data);
    Region region;
    region_begin(e, &region);
    Node *node = emit_node(&e->fn, NODE_IF, &truth->var, 1);
    bool ok = node != NULL;
    bool is_of_device = asks_device(truth->var, 0);
    e->branches++;
    for (int i = 0; ok && i < 2; i++) {
        slots_undo(e, region.mark);
        e->fn.block = node->blocks[i];
        ok = region_end_part(e, &region, is_of_device ? run_device_arm(e, arm, i == 0, data) : arm(e, i == 0, data));
    }
    return ok ? region_merge(e, &region, node) : NULL;
}

Object *choice_new(Evaluator *e, const Object *items, Object *index)
{
    if (!index) return NULL;
    if (index->kind == OBJECT_VALUE) return item_of(items, (int)index->value.i);
    Object *choice = object_new(e, OBJECT_CHOICE);
    if (!choice) return NULL;
    choice->buffer = items->buffer;
    choice->count = items->count;
    choice->var = index->var;
    return choice;
}

bool needs_narrowing(const Object *object)
{
    if (object->kind != OBJECT_VAR) return object->kind == OBJECT_CHOICE;
    return object->var->type->kind == TYPE_UNION || object->var->type->kind == TYPE_ANY;
}

typedef struct {
    Object **operands;
    int count, narrowed;
    Visitor visit;
    const void *data;
    int which;      /* The operand being narrowed, */
    int first, end; /* and the options or members that are left. */
    const Type *const *members;
} Narrowing;

/* Python would fail only if a run got here, and often none does. */
static Object *visit_one(Evaluator *e, const Narrowing *n)
{
    const Object *wide = n->operands[n->which];
    Object **operands = arena_raw(&e->heap.arena, n->count, sizeof *operands, e->err);
    if (!operands) return NULL;
    memcpy(operands, n->operands, n->count * sizeof *operands);
    bool is_choice = wide->kind == OBJECT_CHOICE;
    if (!is_choice && n->members[n->first]->kind == TYPE_ANY)
        return raise_error(e, "TypeError", "this cannot be done with a value of that type");
    Object *narrow =
        is_choice ? item_of(wide, n->first) : object_of_var(e, emit_cast(&e->fn, wide->var, n->members[n->first]));
    if (!narrow) return NULL;
    if (!is_choice && narrow->kind == OBJECT_VAR && narrow->var->type->kind == TYPE_LIST) narrow->class = wide->class;
    operands[n->which] = narrow;
    Block *block = e->fn.block;
    const Path *paths = e->paths;
    Object *result = with_narrowed(e, operands, n->count, n->narrowed, n->visit, n->data);
    bool is_refused = !result && !e->has_left && !e->raised && e->err->kind == ERROR_INPUT;
    if (is_refused && !is_choice && e->fn.block == block && e->paths == paths) note_raised(e, "TypeError");
    return result;
}

static Object *narrow(Evaluator *e, const Narrowing *n);

static int middle_of(const Narrowing *n)
{
    return n->operands[n->which]->kind == OBJECT_CHOICE ? (n->first + n->end) / 2 : n->first + 1;
}

static Object *narrow_half(Evaluator *e, bool taken, const void *data)
{
    Narrowing half = *(const Narrowing *)data;
    *(taken ? &half.end : &half.first) = middle_of(data);
    return narrow(e, &half);
}

static Var *emit_member_test(Lowering *fn, Var *var, const Type *member)
{
    if (member->kind == TYPE_NONE) return emit_is(fn, var, emit_none(fn));
    Var *test = emit_primitive(fn, "prim.isinstance", type_simple(TYPE_BOOL), &var, 1);
    if (test) test->node->data = member;
    return test;
}

static Object *narrow(Evaluator *e, const Narrowing *n)
{
    if (n->end - n->first == 1) return visit_one(e, n);
    Var *var = n->operands[n->which]->var;
    Var *test = n->operands[n->which]->kind == OBJECT_CHOICE
                    ? emit_binary(&e->fn, OPERATOR_LESS, var, emit_int(&e->fn, middle_of(n)))
                    : emit_member_test(&e->fn, var, n->members[n->first]);
    return branch(e, object_of_var(e, test), narrow_half, n);
}

/* What tolist() gives depends on the tensor's rank. Code that looks into it says how many levels it expects. */
static bool type_listed_numbers(Evaluator *e, const Object *object)
{
    Var *var = object->var;
    if (object->kind != OBJECT_VAR || var->type->kind != TYPE_ANY || !node_is_op(var->node, ID_TOLIST)) return true;
    return (var->type = type_from(e, guess_listed_numbers(e, object->place), place_within(object->place, 1)));
}

/* Any stands for what JSON can hold, and last for all else. */
static bool list_members(Evaluator *e, const Type *type, Narrowing *n)
{
    static const TypeKind kinds[] = {TYPE_NONE,   TYPE_BOOL, TYPE_INT,  TYPE_FLOAT, TYPE_STR,
                                     TYPE_TENSOR, TYPE_LIST, TYPE_DICT, TYPE_ANY};
    n->members = type->items;
    n->end = type->count;
    if (type->kind == TYPE_UNION) return true;
    const Type **members = arena_raw(e->arena, COUNT_OF(kinds), sizeof *members, e->err);
    for (size_t i = 0; members && i < COUNT_OF(kinds); i++) {
        const Type *items[] = {kinds[i] == TYPE_DICT ? type_simple(TYPE_STR) : type, type};
        members[i] = kinds[i] <= TYPE_ANY ? type_simple(kinds[i])
                                          : type_build(e->arena, kinds[i], items, 1 + (kinds[i] == TYPE_DICT), e->err);
        if (!members[i]) return false;
    }
    n->members = members;
    n->end = COUNT_OF(kinds);
    return members;
}

Object *with_narrowed(Evaluator *e, Object **operands, int count, int narrowed, Visitor visit, const void *data)
{
    for (int i = 0; i < count; i++) {
        if (!operands[i]) return NULL;
    }
    for (int i = 0; i < narrowed; i++) {
        const Object *operand = operands[i];
        if (!type_listed_numbers(e, operand)) return NULL;
        if (!needs_narrowing(operand)) continue;
        Narrowing n = {operands, count, narrowed, visit, data, i, 0, operand->count, NULL};
        return operand->kind == OBJECT_CHOICE || list_members(e, operand->var->type, &n) ? narrow(e, &n) : NULL;
    }
    return visit(e, operands, count, data);
}
