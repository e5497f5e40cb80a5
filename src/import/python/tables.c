/* What an entry holds in its slots: tensors, and long lists and dicts that were made while the model loaded. */
#include "import/python/evaluator.h"

enum { MOST_BUILT_ITEMS = 32 };

Var *held_var(Evaluator *e, Holding *holding, const char *name, const Type *type, Value value)
{
    if (holding->since != e->entry_start) {
        Member *member = arena_alloc(e->arena, 1, sizeof *member, e->err);
        int *slot = member ? arena_raw(e->arena, 1, sizeof *slot, e->err) : NULL;
        if (!slot) return NULL;
        *slot = (int)e->slots->slots.list->count;
        member->attribute = (Attribute){name ? name : "constant", e->slots, slot, 1};
        member->type = type;
        if (!list_push(e->slots->slots.list, value, e->err)) return NULL;
        *holding = (Holding){member, e->entry_start};
    }
    return emit_cast(&e->fn, emit_held(&e->fn, holding->member), type);
}

static bool is_immutable(const Object *object)
{
    for (int i = 0; object->kind == OBJECT_TUPLE && i < object->count; i++) {
        if (!is_immutable(item_of(object, i))) return false;
    }
    return (object->kind == OBJECT_TUPLE && !object->class) ||
           (object->kind == OBJECT_VALUE && !object_is(object, VALUE_TENSOR));
}

bool is_table(const Evaluator *e, const Object *items)
{
    if (e->is_loading || e->is_eager || items->count <= MOST_BUILT_ITEMS || items->born > e->entry_start) return false;
    for (int i = 0; i < items->count; i++) {
        if (!is_immutable(item_of(items, i))) return false;
    }
    return true;
}

static bool value_of(Evaluator *e, const Object *object, const Type *type, Value *result)
{
    *result = object->value;
    if (!has_items(object)) return true;
    const Type *list = type_member(type, TYPE_LIST);
    type = object->is_dict ? type : list ? list : type_member(type, TYPE_TUPLE);
    ValueKind kind = object->is_dict ? VALUE_DICT : list ? VALUE_LIST : VALUE_TUPLE;
    if (!list_new(NULL, kind, 0, result, e->err)) return false;
    bool ok = true;
    for (int i = 0; ok && i < object->count; i++) {
        Value item;
        if (!(ok = value_of(e, item_of(object, i), type->items[kind == VALUE_TUPLE ? i : type->count - 1], &item)))
            break;
        ok = object->is_dict ? dict_set(result->list, object->buffer->keys[i]->value, item, e->err)
                             : list_push(result->list, item, e->err);
        value_release(item);
    }
    if (!ok) value_release(*result);
    return ok;
}

Var *table_var(Evaluator *e, Object *items, const Type *type, bool is_kept)
{
    Value value = value_none();
    if (items->holding.since != e->entry_start && !value_of(e, items, type, &value)) return NULL;
    Var *var = held_var(e, &items->holding, NULL, type, value);
    value_release(value);
    if (!is_kept || type->kind == TYPE_TUPLE) return var;
    Var *copy = CALL(&e->fn, items->is_dict ? "dict.copy" : "list.copy", var);
    if (copy) copy->type = type;
    return copy;
}
