/* Branches that depend on the data, also those that find out which of several things an object is. */
#include <string.h>

#include "import/python/evaluator.h"

Object *branch(Evaluator *e, Object *truth, Arm arm, const void *data)
{
    if (!truth) return NULL;
    if (truth->kind == OBJECT_VALUE) return arm(e, truth->value.i, data);
    Region region;
    region_begin(e, &region);
    Node *node = emit_node(&e->fn, NODE_IF, &truth->var, 1);
    bool ok = node != NULL;
    e->branch_depth++;
    for (int i = 0; ok && i < 2; i++) {
        slots_undo(e, region.mark);
        e->fn.block = node->blocks[i];
        ok = region_end_part(e, &region, arm(e, i == 0, data));
    }
    e->branch_depth--;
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
    return object->kind == OBJECT_CHOICE || (object->kind == OBJECT_VAR && object->var->type->kind == TYPE_UNION);
}

typedef struct {
    Object **operands;
    int count, narrowed;
    Visitor visit;
    const void *data;
    int which;      /* The operand being narrowed, */
    int first, end; /* and the options or members that are left. */
} Narrowing;

/* Python would fail only if a run got here, and often none does. */
static Object *visit_one(Evaluator *e, const Narrowing *n)
{
    const Object *wide = n->operands[n->which];
    Object **operands = arena_raw(e->arena, n->count, sizeof *operands, e->err);
    if (!operands) return NULL;
    memcpy(operands, n->operands, n->count * sizeof *operands);
    bool is_choice = wide->kind == OBJECT_CHOICE;
    Object *narrow = is_choice ? item_of(wide, n->first)
                               : object_of_var(e, emit_cast(&e->fn, wide->var, wide->var->type->items[n->first]));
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
                    : emit_member_test(&e->fn, var, var->type->items[n->first]);
    return branch(e, object_of_var(e, test), narrow_half, n);
}

/* What tolist() gives depends on the tensor's rank. Code that looks into it gets a list of numbers, or an error. */
static bool type_listed_numbers(Evaluator *e, const Object *object)
{
    Var *var = object->var;
    if (object->kind != OBJECT_VAR || var->type->kind != TYPE_ANY || !node_is_op(var->node, ID_TOLIST)) return true;
    return (var->type = type_list(e->arena, type_simple(TYPE_SCALAR), e->err));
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
        int options = operand->kind == OBJECT_CHOICE ? operand->count : operand->var->type->count;
        return narrow(e, &(Narrowing){operands, count, narrowed, visit, data, i, 0, options});
    }
    return visit(e, operands, count, data);
}
