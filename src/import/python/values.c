/* Objects as variables of the function being built. */
#include "import/python/evaluator.h"

static const Type *member_for(const Type *type, const Type *own)
{
    for (int i = 0; type->kind == TYPE_UNION && i < type->count; i++) {
        if (types_of_a_kind(type->items[i], own)) return type->items[i];
    }
    return types_of_a_kind(type, own) ? type : NULL;
}

static Var *report_misfit(Evaluator *e, const Type *own, const Type *type)
{
    return unsupported(e, "this is %s, but the list or variable that gets it is already %s", spell(&e->fn, own),
                       spell(&e->fn, type));
}

/* A list that is seen under a wider type may get items of that type, so the next round gives it that type everywhere.
 */
static bool widen_containers(Evaluator *e, const Type *own, const Type *wider)
{
    for (int i = 0; own->kind == TYPE_UNION && i < own->count; i++) {
        if (!widen_containers(e, own->items[i], wider)) return false;
    }
    const Type *member = member_for(wider, own);
    bool has_parts = own->kind == TYPE_LIST || own->kind == TYPE_DICT || own->kind == TYPE_TUPLE;
    if (!has_parts || !member || own == &type_nothing || types_same(own, member)) return true;
    for (int i = 0; i < own->count; i++) {
        if (!widen_containers(e, own->items[i], member->items[member->kind == TYPE_LIST ? 0 : i])) return false;
    }
    return own->kind == TYPE_TUPLE || !own->origin || finding_widen(e, own->origin, member);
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

static Var *fit_variable(Evaluator *e, Var *var, const Type *type, bool is_kept)
{
    bool gains_marks = is_kept && (type_holds_scalar(type) || type_holds_scalar(var->type));
    if (type_is_subtype(var->type, type)) return !gains_marks || widen_containers(e, var->type, type) ? var : NULL;
    if (!is_kept) return emit_cast(&e->fn, var, type);
    const Type *member = member_for(type, var->type), *joined = type_join(e, var->type, type);
    if (!joined || !type_equal(joined, type)) return report_misfit(e, var->type, type);
    if (!widen_containers(e, var->type, type)) return NULL;
    return emit_cast(&e->fn, var, member ? member : type);
}

/* It may have to become a list. */
static Var *build_tuple_variable(Evaluator *e, Var *tuple, const Type *type, bool is_kept)
{
    Object **fields = arena_raw(e->arena, tuple->type->count, sizeof *fields, e->err);
    for (int i = 0; fields && i < tuple->type->count; i++)
        fields[i] = object_of_var(e, emit_field(&e->fn, tuple, i));
    const Object *items = fields ? tuple_new(e, fields, tuple->type->count) : NULL;
    return items ? build_items(e, items, type, is_kept) : NULL;
}

static Var *build_choice(Evaluator *e, const Object *choice, const Type *type, bool is_kept)
{
    const Type *list = type_list(e->arena, type, e->err);
    Var *options = list ? build_items(e, choice, list, is_kept) : NULL;
    return options ? CALL(&e->fn, "operator.getitem", options, choice->var) : NULL;
}

static Var *build(Evaluator *e, Object *object, const Type *type, bool is_kept)
{
    const Type *own = type_of(e, object);
    if (!own) return report_not_held(e, object);
    if (!is_kept) own = type_completed(e, own);
    if (!type || type->kind == TYPE_ANY) type = own;
    Object *held = stand_in(object);
    const Type *member = member_for(type, own);
    if (held->kind == OBJECT_VAR && own->kind == TYPE_TUPLE && member && !type_is_subtype(own, member))
        return build_tuple_variable(e, held->var, member, is_kept);
    if (held->kind == OBJECT_VAR) return fit_variable(e, held->var, type, is_kept);
    if (held->kind == OBJECT_CHOICE) return build_choice(e, held, type, is_kept);
    if (!has_items(held) && !type_is_subtype(own, type)) return report_misfit(e, own, type);
    if (object_is(held, VALUE_TENSOR)) return tensor_var(e, held);
    if (held->kind == OBJECT_VALUE) return emit_constant(&e->fn, type_simple(own->kind), held->value);
    if (!has_items(held)) return emit_numbered(e, held, own);
    if (!member) return report_misfit(e, own, type);
    Var *var = is_table(e, held) ? table_var(e, held, member, is_kept) : build_items(e, held, member, is_kept);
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
    return object && contents_of(e, object) ? build(e, object, type, !e->is_eager) : NULL;
}

Var *container_var(Evaluator *e, Object *container, const Type *added)
{
    const Type *type = type_of(e, container);
    if (!type) return report_not_held(e, container);
    Var *var = kept_var_of(e, container, type_join(e, type, added));
    if (!var || type_equal(var->type, type) || type->origin || stand_in(container)->var == var) return var;
    return report_misfit(e, added, type);
}

Var *container_with_room(Evaluator *e, Object *container, Object *key, Object *value)
{
    const Type *parts[] = {key ? type_of(e, key) : &type_nothing, value ? type_of(e, value) : &type_nothing};
    if (!parts[0] || !parts[1]) return report_not_held(e, parts[0] ? value : key);
    if (key && !type_can_be_key(parts[0])) return unsupported(e, "a key that is a tuple cannot depend on the data");
    Type model = {.kind = key ? TYPE_DICT : TYPE_LIST, .count = key ? 2 : 1};
    const Type *added = type_like(e, &model, key ? parts : parts + 1);
    return added ? container_var(e, container, added) : NULL;
}
