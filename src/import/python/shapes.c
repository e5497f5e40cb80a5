/* Where paths meet, what differs between them travels in variables, and all else stays known. A tuple of the same
 * length on every path stays a tuple, a list whose length differs becomes a variable, and modules become a choice. */
#include "import/python/evaluator.h"

enum { MAX_SHAPE_DEPTH = 24, MAX_ROUNDS = 50 };

struct Shape {
    Object *model;  /* The first object that it covered. */
    bool is_same;   /* Every one was that, and outlives the region. */
    bool has_parts; /* Every one had its structure. */
    bool is_size;   /* Every one was a torch.Size. */
    bool may_be_unset;
    const Type *type; /* NULL if no variable can hold them all. */
    Object *options;  /* A list of them; NULL if one does not outlive the region. */
    Object *unusable;
    Culprit *culprits;
    Shape *parts;
    int part_count;
};

typedef struct {
    Evaluator *e;
    uint64_t start, visit;
    uint64_t parts_start; /* Mutable objects that are older stay whole. */
    bool has_changed;     /* A shape has. */
    bool must_repeat;     /* An object has. */
} Widening;

static bool outlives(const Object *object, uint64_t start)
{
    if (object->born < start || object->kind == OBJECT_VALUE || object->kind == OBJECT_OPERATOR) return true;
    return object->kind == OBJECT_FUNCTION && object->frame->locals->born < start && !object->defaults;
}

static bool is_alike(const Object *a, const Object *b)
{
    bool are_functions = a->kind == OBJECT_FUNCTION && b->kind == OBJECT_FUNCTION && !a->defaults && !b->defaults;
    if (a != b && (is_scalar(a) || is_scalar(b)) && (a->class != b->class || a->attributes != b->attributes))
        return false;
    return objects_same(a, b) || (are_functions && a->syntax == b->syntax && a->frame == b->frame);
}

/* A mutable object can be made again from its parts only if nothing else leads to it. -1 if it has none. */
static int count_parts(const Object *object, uint64_t start)
{
    if (has_items(object)) return object->count;
    if (object->kind == OBJECT_METHOD) return 1;
    if (object->born < start) return -1;
    if (object->kind == OBJECT_INSTANCE) return object->attributes ? (int)object->attributes->count : 0;
    return object->kind == OBJECT_CONTAINER && !object->is_shared && !object->attributes ? 1 : -1;
}

static Object *part_of(const Object *object, int index)
{
    if (has_items(object)) return item_of(object, index);
    if (object->kind == OBJECT_INSTANCE) return object->attributes->slots[index]->value;
    return object->kind == OBJECT_METHOD ? object->self : object->contents.value;
}

static bool has_structure_of(const Shape *shape, const Object *object, uint64_t start)
{
    const Object *model = shape->model;
    if (object->kind != model->kind || object->class != model->class || object->is_dict != model->is_dict ||
        count_parts(object, start) != shape->part_count)
        return false;
    for (int i = 0; i < shape->part_count; i++) {
        if (object->kind == OBJECT_INSTANCE &&
            !names_equal(object->attributes->slots[i]->name, model->attributes->slots[i]->name))
            return false;
        if (object->kind == OBJECT_ITEMS && object->is_dict &&
            !objects_same(object->buffer->keys[i], model->buffer->keys[i]))
            return false;
    }
    return object->kind != OBJECT_METHOD || is_alike(object->function, model->function);
}

static int option_index(const Shape *shape, const Object *object)
{
    const Object *options = shape->options->contents.value;
    for (int i = 0; i < options->count; i++) {
        if (is_alike(item_of(options, i), object)) return i;
    }
    return -1;
}

static void update(Widening *w, bool *flag, bool value)
{
    w->has_changed |= *flag != value;
    *flag = value;
}

/* The list of options is no state of the program, so its growth is not undone. */
static bool add_option(Widening *w, Shape *shape, Object *object)
{
    Evaluator *e = w->e;
    for (int i = 0; object->kind == OBJECT_CHOICE && i < object->count; i++) {
        if (!add_option(w, shape, item_of(object, i))) return false;
    }
    if (!shape->options || object->kind == OBJECT_CHOICE || option_index(shape, object) >= 0) return true;
    w->has_changed = true;
    if (!outlives(object, w->start)) {
        shape->options = NULL;
        return true;
    }
    size_t mark = e->trail_count;
    bool added = list_append(e, shape->options, object);
    e->trail_count = mark;
    return added;
}

static bool start_shape(Widening *w, Shape *shape, Object *object, int depth)
{
    Evaluator *e = w->e;
    int count = depth < MAX_SHAPE_DEPTH ? count_parts(object, w->parts_start) : -1;
    w->has_changed = true;
    shape->model = object;
    shape->is_same = outlives(object, w->start);
    shape->has_parts = count >= 0;
    shape->is_size = class_of_object(e, object) == builtin(e, "tuple");
    shape->part_count = count;
    shape->type = type_of(e, object);
    shape->parts = arena_alloc(e->arena, count > 0 ? count : 0, sizeof *shape->parts, e->err);
    shape->options = container_new(e, false);
    return shape->parts && shape->options;
}

static bool add_culprit(Evaluator *e, Shape *shape, Object *object)
{
    Culprit *culprit = arena_raw(e->arena, 1, sizeof *culprit, e->err);
    if (!culprit) return false;
    *culprit = (Culprit){object, shape->culprits};
    shape->culprits = culprit;
    return true;
}

static bool widen(Widening *w, Shape *shape, Object *object, int depth)
{
    Evaluator *e = w->e;
    if (!object || object->kind == OBJECT_MAYBE) update(w, &shape->may_be_unset, true);
    if (object && object->kind == OBJECT_MAYBE) object = object->self;
    if (!object || shape->unusable) return true;
    if (object->kind == OBJECT_UNUSABLE) {
        w->has_changed = true;
        shape->unusable = object;
        return true;
    }
    bool is_mutable = object->kind == OBJECT_CONTAINER || object->kind == OBJECT_INSTANCE;
    if (is_mutable && object->born > w->start && object->visit == w->visit) {
        w->must_repeat |= !object->is_shared;
        object->is_shared = true;
    }
    object->visit = w->visit;
    if (!shape->model && !start_shape(w, shape, object, depth)) return false;
    update(w, &shape->is_same, shape->is_same && is_alike(shape->model, object));
    update(w, &shape->has_parts, shape->has_parts && has_structure_of(shape, object, w->parts_start));
    update(w, &shape->is_size, shape->is_size && object->is_size);
    const Type *own = type_of(e, object), *type = type_join(e, shape->type, own);
    if (!own && !add_culprit(e, shape, object)) return false;
    w->has_changed |= type && shape->type ? !types_same(type, shape->type) : type != shape->type;
    shape->type = type;
    shape->model->is_shared |= object->is_shared && object->kind == OBJECT_INSTANCE;
    for (int i = 0; shape->has_parts && i < shape->part_count; i++) {
        if (!widen(w, &shape->parts[i], part_of(object, i), depth + 1)) return false;
    }
    return add_option(w, shape, object);
}

typedef enum { FORM_UNSET, FORM_UNUSABLE, FORM_SAME, FORM_PARTS, FORM_VARIABLE, FORM_CHOICE } Form;

static Form form_of(const Shape *shape)
{
    if (shape->unusable) return FORM_UNUSABLE;
    if (!shape->model) return FORM_UNSET;
    if (shape->is_same) return FORM_SAME;
    if (shape->has_parts) return FORM_PARTS;
    if (shape->type) return FORM_VARIABLE;
    bool is_contents = shape->model->kind == OBJECT_ITEMS;
    return shape->options && !is_contents ? FORM_CHOICE : FORM_UNUSABLE;
}

static Var *choice_index(Evaluator *e, const Shape *shape, const Object *object)
{
    if (!object || object->kind != OBJECT_CHOICE) return emit_int(&e->fn, object ? option_index(shape, object) : 0);
    Vars indices = {0};
    for (int i = 0; i < object->count; i++) {
        if (!vars_push(&e->fn, &indices, emit_int(&e->fn, option_index(shape, item_of(object, i))))) return NULL;
    }
    return CALL(&e->fn, "operator.getitem", emit_list(&e->fn, indices.items, indices.count, NULL), object->var);
}

/* With no object, the inputs are placeholders. It gives up quietly on one that an earlier column has just made a
 * variable, since the shapes are then widened again. */
static bool flatten(Evaluator *e, const Shape *shape, Object *object, uint64_t start, Vars *inputs)
{
    Form form = form_of(shape);
    if (form == FORM_UNSET || form == FORM_UNUSABLE) return true;
    bool is_maybe = object && object->kind == OBJECT_MAYBE;
    if (shape->may_be_unset && !vars_push(&e->fn, inputs, is_maybe ? object->var : emit_bool(&e->fn, object)))
        return false;
    if (is_maybe) object = object->self;
    if (form == FORM_CHOICE) return vars_push(&e->fn, inputs, choice_index(e, shape, object));
    if (form == FORM_VARIABLE) {
        Var *var = object ? kept_var_of(e, object, shape->type) : emit_placeholder(&e->fn, shape->type);
        return vars_push(&e->fn, inputs, var);
    }
    if (form == FORM_SAME || (object && !has_structure_of(shape, object, start))) return true;
    for (int i = 0; i < shape->part_count; i++) {
        if (!flatten(e, &shape->parts[i], object ? part_of(object, i) : NULL, start, inputs)) return false;
    }
    return true;
}

static bool add_columns(Widening *w, Columns *columns, const Region *region)
{
    Evaluator *e = w->e;
    uint64_t visit = ++e->clock;
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i].slot) columns->items[i].slot->visit = visit;
    }
    for (const Path *path = e->paths; path != region->earlier; path = path->next) {
        for (size_t i = 0; path->region == region && i < path->write_count; i++) {
            Slot *slot = path->writes[i].slot;
            if (slot->visit == visit || slot->born > region->start) continue;
            slot->visit = visit;
            w->has_changed = true;
            if (!ARENA_RESERVE(e->arena, columns->items, columns->capacity, columns->count + 1, e->err)) return false;
            columns->items[columns->count++] = (Column){.slot = slot};
        }
    }
    return true;
}

static Object *column_value(const Column *column, const Path *path)
{
    return column->slot ? column->slot->value : path->value;
}

static bool widen_path(Widening *w, Columns *columns, Path *path)
{
    w->visit = ++w->e->clock;
    for (Column *column = columns->items; column < columns->items + columns->count; column++) {
        if (!column->shape) column->shape = arena_alloc(w->e->arena, 1, sizeof *column->shape, w->e->err);
        if (!column->shape || !widen(w, column->shape, column_value(column, path), 0)) return false;
    }
    return true;
}

/* A container that becomes a variable on the way is one more write. */
static bool flatten_path(Widening *w, Columns *columns, Path *path)
{
    Evaluator *e = w->e;
    size_t mark = e->trail_count;
    path->inputs = (Vars){0};
    for (const Column *column = columns->items; column < columns->items + columns->count; column++) {
        if (!flatten(e, column->shape, column_value(column, path), w->parts_start, &path->inputs)) return false;
    }
    if (e->trail_count == mark) return true;
    w->must_repeat = true;
    return path_record(e, path);
}

static bool visit_paths(Widening *w, Columns *columns, const Region *region,
                        bool (*visit)(Widening *, Columns *, Path *))
{
    for (Path *path = w->e->paths; path != region->earlier; path = path->next) {
        if (path->region == region && (!path_replay(w->e, path) || !visit(w, columns, path))) return false;
    }
    slots_undo(w->e, region->mark);
    return true;
}

bool columns_settle(Evaluator *e, Columns *columns, const Region *region)
{
    for (int round = 0; round < MAX_ROUNDS; round++) {
        Widening w = {
            .e = e, .start = region->start, .parts_start = columns->keeps_identity ? UINT64_MAX : region->start};
        if (!add_columns(&w, columns, region) || !visit_paths(&w, columns, region, widen_path)) return false;
        columns->has_changed |= w.has_changed;
        if (w.has_changed || w.must_repeat) continue;
        if (!visit_paths(&w, columns, region, flatten_path)) return false;
        if (!w.must_repeat) return true;
    }
    return unsupported(e, "the values that meet here never settle on their types");
}

bool columns_add(Evaluator *e, Columns *columns, Slot *slot)
{
    for (size_t i = 0; i < columns->count; i++) {
        if (columns->items[i].slot == slot) return true;
    }
    if (!ARENA_RESERVE(e->arena, columns->items, columns->capacity, columns->count + 1, e->err)) return false;
    columns->items[columns->count++] = (Column){.slot = slot};
    columns->has_changed = true;
    return true;
}

bool columns_take(Evaluator *e, Columns *columns, uint64_t start, Object *value, Vars *inputs)
{
    Region here;
    region_begin(e, &here);
    here.start = start;
    if (!region_end_part(e, &here, value) || !columns_settle(e, columns, &here)) return false;
    const Path *path = e->paths;
    e->paths = here.earlier;
    *inputs = path->inputs;
    return path_replay(e, path);
}

static Var *new_variable(Evaluator *e, Supply *supply, const Type *type)
{
    if (supply->node) return node_add_output(e->fn.function, supply->node, type, e->err);
    if (!supply->tuple) return block_add_param(e->fn.function, e->fn.block, type, e->err);
    if (!ARENA_RESERVE(e->arena, supply->types, supply->capacity, supply->count + 1, e->err)) return NULL;
    supply->types[supply->count] = type;
    Var *index = emit_int(&e->fn, supply->count++);
    return emit_primitive(&e->fn, "prim.field", type, VARS(supply->tuple, index));
}

static bool rebuild(Evaluator *e, const Shape *shape, Supply *supply, Object **result);

static Object *rebuild_parts(Evaluator *e, const Shape *shape, Supply *supply)
{
    const Object *model = shape->model;
    Object **parts = arena_raw(e->arena, shape->part_count, sizeof *parts, e->err);
    for (int i = 0; parts && i < shape->part_count; i++) {
        if (!rebuild(e, &shape->parts[i], supply, &parts[i])) return NULL;
    }
    if (!parts) return NULL;
    for (int i = 0; model->kind != OBJECT_CONTAINER && model->kind != OBJECT_INSTANCE && i < shape->part_count; i++) {
        if (parts[i]->kind == OBJECT_UNUSABLE) return parts[i];
    }
    if (has_items(model)) {
        Object *items = items_like(e, model, parts);
        if (items) items->is_size = shape->is_size;
        return items;
    }
    if (model->kind == OBJECT_METHOD) return object_method(e, model->function, parts[0]);
    Object *object = object_new(e, model->kind);
    if (!object) return NULL;
    object->class = model->class;
    object->is_dict = model->is_dict;
    object->is_shared = model->is_shared;
    if (model->kind == OBJECT_CONTAINER) object->contents = (Slot){.value = parts[0], .born = object->born};
    for (int i = 0; model->kind == OBJECT_INSTANCE && i < shape->part_count; i++) {
        if (!slot_set(e, namespace_declare(e, object_attributes(e, object), model->attributes->slots[i]->name),
                      parts[i]))
            return NULL;
    }
    return object;
}

static Object *rebuild_set(Evaluator *e, const Shape *shape, Supply *supply)
{
    Form form = form_of(shape);
    if (form == FORM_SAME) return shape->model;
    if (form == FORM_PARTS) return rebuild_parts(e, shape, supply);
    Var *var = new_variable(e, supply, form == FORM_CHOICE ? type_simple(TYPE_INT) : shape->type);
    Object *variable = object_of_var(e, var);
    if (form == FORM_CHOICE) return choice_new(e, shape->options->contents.value, variable);
    Object *tuple = builtin(e, "tuple");
    if (variable && variable->kind == OBJECT_VAR && class_of_object(e, shape->model) == tuple) {
        variable->class = tuple;
        variable->is_size = shape->is_size;
    }
    return variable;
}

static bool rebuild(Evaluator *e, const Shape *shape, Supply *supply, Object **result)
{
    Form form = form_of(shape);
    *result = shape->unusable;
    if (form == FORM_UNSET || *result) return true;
    if (form == FORM_UNUSABLE) {
        *result = object_unusable(e, (Span){0}, "depends on the data, and is a thing that no variable can hold");
        if (*result) (*result)->culprits = shape->culprits;
        return *result;
    }
    if (!shape->may_be_unset) return (*result = rebuild_set(e, shape, supply));
    Object *maybe = object_new(e, OBJECT_MAYBE);
    if (!maybe || !(maybe->var = new_variable(e, supply, type_simple(TYPE_BOOL))) ||
        !(maybe->self = rebuild_set(e, shape, supply)))
        return false;
    *result = maybe->self->kind == OBJECT_UNUSABLE ? maybe->self : maybe;
    return true;
}

bool columns_rebuild(Evaluator *e, const Columns *columns, Supply *supply, Object **value)
{
    for (const Column *column = columns->items; column < columns->items + columns->count; column++) {
        Object *object;
        if (!rebuild(e, column->shape, supply, &object)) return false;
        if (!column->slot) *value = object;
        if (column->slot && !slot_set(e, column->slot, object)) return false;
        if (column->slot && object && object->kind == OBJECT_VAR) object->var->name = column->slot->name;
    }
    return true;
}
