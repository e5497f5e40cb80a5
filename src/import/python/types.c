/* The types of the variables that hold objects. */
#include "import/python/evaluator.h"

enum { MAX_NESTING = MAX_TYPE_DEPTH - 1 };

const Type type_nothing = {.kind = TYPE_TUPLE, .name = "Nothing", .origin = 1};

const Type *type_like(Evaluator *e, const Type *model, const Type *const *items)
{
    for (int i = 0; i < model->count; i++) {
        if (!items || !items[i]) return NULL;
    }
    Type *type = (Type *)type_build(e->arena, model->kind, items, model->count, e->err);
    if (!type) return NULL;
    type->name = model->name;
    type->fields = model->fields;
    type->origin = model->name && !model->origin ? place_within(0, (uintptr_t)model->fields) : model->origin;
    return type;
}

const Type *type_from(Evaluator *e, const Type *type, Place origin)
{
    Type *copy = type ? arena_raw(e->arena, 1, sizeof *copy, e->err) : NULL;
    if (!copy) return NULL;
    *copy = *type;
    copy->origin = origin;
    return copy;
}

const Type *type_as_found(Evaluator *e, const Type *type, Place origin)
{
    const Finding *finding = finding_at(e, origin);
    return type_from(e, finding && finding->type ? type_join(e, type, finding->type) : type, origin);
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

bool types_of_a_kind(const Type *a, const Type *b)
{
    if (a->kind == TYPE_CLASS || a->kind == TYPE_ENUM) return a == b;
    return a->kind == b->kind || (is_sequence(a) && is_sequence(b)) ||
           (type_is_plain_number(a) && type_is_plain_number(b));
}

/* Tuples of different lengths are lists. */
static const Type *join_of_a_kind(Evaluator *e, const Type *a, const Type *b)
{
    if (type_is_plain_number(a)) return join_numbers(e, a, b);
    if (a->kind <= TYPE_ANY || a == b) return a;
    Type model = *a;
    if (a->kind != b->kind || a->count != b->count) {
        model = (Type){.kind = TYPE_LIST, .count = 1};
        model.origin = a->kind == TYPE_LIST ? a->origin : b->kind == TYPE_LIST ? b->origin : 0;
        return type_like(e, &model, &(const Type *){join_items(e, join_items(e, &type_nothing, a), b)});
    }
    if (a->kind == TYPE_TUPLE && a->origin != b->origin) model = (Type){.kind = TYPE_TUPLE, .count = a->count};
    if (a->kind != TYPE_TUPLE && !a->origin) model.origin = b->origin;
    const Type **items = arena_raw(e->arena, a->count, sizeof *items, e->err);
    for (int i = 0; items && i < a->count; i++)
        items[i] = type_join(e, a->items[i], b->items[i]);
    return type_like(e, &model, items);
}

/* A union has one member of each kind. */
const Type *type_join(Evaluator *e, const Type *a, const Type *b)
{
    if (!a || !b) return NULL;
    if (a == &type_nothing || b == &type_nothing) return a == &type_nothing ? b : a;
    if (a->kind == TYPE_ANY || b->kind == TYPE_ANY) return type_simple(TYPE_ANY);
    if (b->kind == TYPE_UNION) return join_items(e, a, b);
    if (a->kind != TYPE_UNION && types_of_a_kind(a, b)) return join_of_a_kind(e, a, b);
    int count = a->kind == TYPE_UNION ? a->count : 1, found = count;
    const Type **members = arena_raw(e->arena, count + 1, sizeof *members, e->err);
    if (!members) return NULL;
    for (int i = 0; i < count; i++) {
        members[i] = a->kind == TYPE_UNION ? a->items[i] : a;
        if (types_of_a_kind(members[i], b)) found = i;
    }
    members[found] = found < count ? join_of_a_kind(e, members[found], b) : b;
    return type_like(e, &(Type){.kind = TYPE_UNION, .count = count + (found == count)}, members);
}

const Type *type_completed(Evaluator *e, const Type *type)
{
    if (type == &type_nothing) return type_simple(TYPE_INT);
    if (!type || type->kind <= TYPE_ANY || type->kind == TYPE_CLASS || type->kind == TYPE_ENUM) return type;
    const Type **items = arena_raw(e->arena, type->count, sizeof *items, e->err);
    bool has_changed = false;
    for (int i = 0; items && i < type->count; i++) {
        items[i] = type_completed(e, type->items[i]);
        has_changed |= items[i] != type->items[i];
    }
    return !items || has_changed ? type_like(e, type, items) : type;
}

Object *stand_in(Object *object)
{
    return object->kind == OBJECT_CONTAINER ? object->contents.value : object;
}

static const Type *nested_type_of(Evaluator *e, Object *object, int depth);

static const Type *common_type(Evaluator *e, Object *const *objects, int count, int depth)
{
    const Type *type = &type_nothing;
    for (int i = 0; type && i < count; i++)
        type = type_join(e, type, nested_type_of(e, objects[i], depth + 1));
    return type;
}

static const Type *type_of_items(Evaluator *e, const Object *items, int depth)
{
    const Type *values = common_type(e, items->buffer->items, items->count, depth);
    const Type *keys = items->is_dict ? common_type(e, items->buffer->keys, items->count, depth) : values;
    if (items->is_dict && keys && keys != &type_nothing && !type_can_be_key(keys)) return NULL;
    Type model = {.kind = items->is_dict ? TYPE_DICT : TYPE_LIST, .count = 1 + items->is_dict};
    return type_as_found(e, type_like(e, &model, (const Type *[]){keys, values}), items->place);
}

static const Type *type_of_tuple(Evaluator *e, const Object *tuple, int depth)
{
    const Type **items = arena_raw(e->arena, tuple->count, sizeof *items, e->err);
    for (int i = 0; items && i < tuple->count; i++) {
        items[i] = nested_type_of(e, item_of(tuple, i), depth + 1);
        if (!items[i]) return NULL;
    }
    Type model = {.kind = TYPE_TUPLE, .count = tuple->count};
    if (tuple->fields) model = *tuple->fields;
    return !tuple->class || name_tuple_type(e, tuple->class, &model) ? type_like(e, &model, items) : NULL;
}

static const Type *nested_type_of(Evaluator *e, Object *object, int depth)
{
    static const TypeKind kinds[] = {
        [VALUE_NONE] = TYPE_NONE,   [VALUE_BOOL] = TYPE_BOOL,     [VALUE_INT] = TYPE_INT,
        [VALUE_FLOAT] = TYPE_FLOAT, [VALUE_DTYPE] = TYPE_DTYPE,   [VALUE_DEVICE] = TYPE_DEVICE,
        [VALUE_STRING] = TYPE_STR,  [VALUE_TENSOR] = TYPE_TENSOR, [VALUE_COMPLEX] = TYPE_COMPLEX,
    };
    object = stand_in(object);
    e->steps++;
    if (object->kind == OBJECT_VALUE) return type_marked(e, type_simple(kinds[object->value.kind]), object);
    if (object->kind == OBJECT_VAR) return type_marked(e, object->var->type, object);
    if (depth == MAX_NESTING) return NULL;
    if (object->kind == OBJECT_CHOICE) return common_type(e, object->buffer->items, object->count, depth);
    if (!has_items(object)) return type_of_numbered(e, object);
    return (object->kind == OBJECT_ITEMS ? type_of_items : type_of_tuple)(e, object, depth);
}

const Type *type_of(Evaluator *e, Object *object)
{
    return nested_type_of(e, object, 0);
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
