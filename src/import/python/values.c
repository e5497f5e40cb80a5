/* Objects as variables of the function being built. */
#include "import/python/evaluator.h"

enum { MAX_NESTING = MAX_TYPE_DEPTH - 1 };

/* What an empty list or dict holds. It joins with any type. */
static const Type no_items = {.kind = TYPE_NONE, .name = "nothing"};

static const Type *compound(Evaluator *e, TypeKind kind, const Type *const *items, int count)
{
    for (int i = 0; i < count; i++) {
        if (!items[i]) return NULL;
    }
    return type_build(e->arena, kind, items, count, e->err);
}

static const Type *join_items(Evaluator *e, const Type *type, const Type *sequence)
{
    for (int i = 0; i < sequence->count; i++)
        type = type_join(e, type, sequence->items[i]);
    return type;
}

static bool is_sequence(const Type *type)
{
    return type->kind == TYPE_LIST || type->kind == TYPE_TUPLE;
}

static bool are_of_a_kind(const Type *a, const Type *b)
{
    return a->kind == b->kind || (is_sequence(a) && is_sequence(b)) ||
           (type_is_plain_number(a) && type_is_plain_number(b));
}

/* Tuples of different lengths are lists. */
static const Type *join_of_a_kind(Evaluator *e, const Type *a, const Type *b)
{
    if (type_is_plain_number(a)) return a->kind == b->kind ? a : type_simple(TYPE_SCALAR);
    if (a->kind <= TYPE_ANY) return a;
    if (a->kind != b->kind || a->count != b->count)
        return compound(e, TYPE_LIST, &(const Type *){join_items(e, join_items(e, &no_items, a), b)}, 1);
    if (a->name && a == b) return a;
    const Type **items = arena_raw(e->arena, a->count, sizeof *items, e->err);
    for (int i = 0; items && i < a->count; i++)
        items[i] = type_join(e, a->items[i], b->items[i]);
    return items ? compound(e, a->kind, items, a->count) : NULL;
}

/* A union has one member of each kind. */
const Type *type_join(Evaluator *e, const Type *a, const Type *b)
{
    if (!a || !b) return NULL;
    if (a == &no_items || b == &no_items) return a == &no_items ? b : a;
    if (a->kind == TYPE_ANY || b->kind == TYPE_ANY) return type_simple(TYPE_ANY);
    if (b->kind == TYPE_UNION) return join_items(e, a, b);
    if (a->kind != TYPE_UNION)
        return are_of_a_kind(a, b) ? join_of_a_kind(e, a, b) : compound(e, TYPE_UNION, (const Type *[]){a, b}, 2);
    const Type **members = arena_raw(e->arena, a->count + 1, sizeof *members, e->err);
    if (!members) return NULL;
    int count = a->count + 1;
    members[a->count] = b;
    for (int i = 0; i < a->count; i++) {
        members[i] = a->items[i];
        if (!are_of_a_kind(a->items[i], b)) continue;
        members[i] = join_of_a_kind(e, a->items[i], b);
        count = a->count;
    }
    return compound(e, TYPE_UNION, members, count);
}

const Type *type_completed(Evaluator *e, const Type *type)
{
    if (type == &no_items) return type_simple(TYPE_INT);
    if (!type || type->kind <= TYPE_ANY || type->name) return type;
    const Type **items = arena_raw(e->arena, type->count, sizeof *items, e->err);
    for (int i = 0; items && i < type->count; i++)
        items[i] = type_completed(e, type->items[i]);
    return items ? compound(e, type->kind, items, type->count) : NULL;
}

/* A container goes to an operator as its contents, and an array of NumPy as its tensor. */
static Object *stand_in(Object *object)
{
    const Slot *slot = object->kind == OBJECT_INSTANCE ? namespace_find(object->attributes, "_tensor") : NULL;
    return slot ? slot->value : object->kind == OBJECT_CONTAINER ? object->contents.value : object;
}

static const Type *nested_type_of(Evaluator *e, Object *object, int depth);

static const Type *common_type(Evaluator *e, Object *const *objects, int count, int depth)
{
    const Type *type = &no_items;
    for (int i = 0; type && i < count; i++)
        type = type_join(e, type, nested_type_of(e, objects[i], depth + 1));
    return type;
}

static const Type *nested_type_of(Evaluator *e, Object *object, int depth)
{
    static const TypeKind kinds[] = {
        [VALUE_NONE] = TYPE_NONE,   [VALUE_BOOL] = TYPE_BOOL,     [VALUE_INT] = TYPE_INT,
        [VALUE_FLOAT] = TYPE_FLOAT, [VALUE_DTYPE] = TYPE_DTYPE,   [VALUE_DEVICE] = TYPE_DEVICE,
        [VALUE_STRING] = TYPE_STR,  [VALUE_TENSOR] = TYPE_TENSOR,
    };
    object = stand_in(object);
    e->steps++;
    if (object->kind == OBJECT_VALUE) return type_simple(kinds[object->value.kind]);
    if (object->kind == OBJECT_VAR) return object->var->type;
    if (!has_items(object) || depth == MAX_NESTING) return NULL;
    if (object->kind == OBJECT_ITEMS) {
        const Type *items = common_type(e, object->buffer->items, object->count, depth);
        if (!object->is_dict) return compound(e, TYPE_LIST, &items, 1);
        const Type *keys = common_type(e, object->buffer->keys, object->count, depth);
        return keys && type_can_be_key(keys) ? compound(e, TYPE_DICT, (const Type *[]){keys, items}, 2) : NULL;
    }
    const Type **items = arena_raw(e->arena, object->count, sizeof *items, e->err);
    for (int i = 0; items && i < object->count; i++) {
        items[i] = nested_type_of(e, item_of(object, i), depth + 1);
        if (!items[i]) return NULL;
    }
    return items ? compound(e, TYPE_TUPLE, items, object->count) : NULL;
}

const Type *type_of(Evaluator *e, Object *object)
{
    return nested_type_of(e, object, 0);
}

static const Type *member_for(const Type *type, const Type *own)
{
    for (int i = 0; type->kind == TYPE_UNION && i < type->count; i++) {
        if (are_of_a_kind(type->items[i], own)) return type->items[i];
    }
    return are_of_a_kind(type, own) ? type : NULL;
}

static Var *report_misfit(Evaluator *e, const Type *own, const Type *type)
{
    return unsupported(e, "this is %s, but the list or variable that gets it is already %s", spell(&e->fn, own),
                       spell(&e->fn, type));
}

static Var *build(Evaluator *e, Object *object, const Type *type, bool is_kept);

static Var *build_items(Evaluator *e, const Object *items, const Type *type, bool is_kept)
{
    if (type->kind == TYPE_TUPLE && type->count != items->count) return report_misfit(e, type, type);
    Vars parts = {0};
    for (int i = 0; i < items->count; i++) {
        if (items->is_dict && !vars_push(&e->fn, &parts, build(e, items->buffer->keys[i], type->items[0], is_kept)))
            return NULL;
        const Type *item = type->items[type->kind == TYPE_TUPLE ? i : type->count - 1];
        if (!vars_push(&e->fn, &parts, build(e, item_of(items, i), item, is_kept))) return NULL;
    }
    const char *maker = type->kind == TYPE_LIST ? "prim.list" : type->kind == TYPE_DICT ? "prim.dict" : "prim.tuple";
    return emit_primitive(&e->fn, maker, type, parts.items, parts.count);
}

static Var *fit_variable(Evaluator *e, Var *var, const Type *type)
{
    if (type_is_subtype(var->type, type)) return var;
    const Type *member = member_for(type, var->type), *joined = type_join(e, var->type, type);
    if (!joined || !type_equal(joined, type)) return report_misfit(e, var->type, type);
    if (var->type->kind == TYPE_TUPLE && member) return convert(&e->fn, var, member, RULES_BUILTIN);
    /* A list whose items are of a narrower type. */
    return emit_cast(&e->fn, var, type);
}

static Var *build(Evaluator *e, Object *object, const Type *type, bool is_kept)
{
    const Type *own = type_completed(e, type_of(e, object));
    if (!own) return unsupported(e, "this needs a value that a program can hold, not %s", class_name_of(e, object));
    if (!type || type->kind == TYPE_ANY) type = own;
    Object *held = stand_in(object);
    if (held->kind == OBJECT_VAR) return fit_variable(e, held->var, type);
    if (held->kind == OBJECT_VALUE && !type_is_subtype(own, type)) return report_misfit(e, own, type);
    if (object_is(held, VALUE_TENSOR)) return tensor_var(e, held);
    if (held->kind == OBJECT_VALUE) return emit_constant(&e->fn, own, held->value);
    const Type *member = member_for(type, own);
    Var *var = member ? build_items(e, held, member, is_kept) : report_misfit(e, own, type);
    if (!var || !is_kept || object->kind != OBJECT_CONTAINER) return var;
    var->name = "items"; /* So that no conversion takes it for a display. */
    Object *contents = object_of_var(e, var);
    return contents && slot_set(e, &object->contents, contents) ? var : NULL;
}

Var *var_of(Evaluator *e, Object *object)
{
    return object && contents_of(e, object) ? build(e, object, NULL, false) : NULL;
}

Var *kept_var_of(Evaluator *e, Object *object, const Type *type)
{
    return object && contents_of(e, object) ? build(e, object, type_completed(e, type), !e->is_eager) : NULL;
}

static bool is_known_within(Object *object, bool with_tensors, int depth)
{
    object = stand_in(object);
    if (object->kind == OBJECT_VAR || object->kind == OBJECT_CHOICE || depth == MAX_NESTING) return false;
    for (int i = 0; has_items(object) && i < object->count; i++) {
        if (!is_known_within(item_of(object, i), with_tensors, depth + 1)) return false;
    }
    return with_tensors || !object_is(object, VALUE_TENSOR);
}

bool is_known(Evaluator *e, Object *object, bool with_tensors)
{
    return (e->is_loading && with_tensors) || is_known_within(object, with_tensors, 0);
}
