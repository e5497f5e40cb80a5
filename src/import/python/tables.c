/* What an entry holds in its slots: the tensors, long lists and other constants that loading made. */
#include "import/python/evaluator.h"

enum { MOST_BUILT_ITEMS = 32 };

static const Member *hold_value(Evaluator *e, const char *name, const Type *type, Value value)
{
    Member *member = arena_alloc(e->arena, 1, sizeof *member, e->err);
    int *slot = member ? arena_raw(e->arena, 1, sizeof *slot, e->err) : NULL;
    if (!slot) return NULL;
    *slot = (int)e->slots->slots.list->count;
    member->attribute = (Attribute){name ? name : "constant", e->slots, slot, .count = 1};
    member->type = type;
    return list_push(e->slots->slots.list, value, e->err) ? member : NULL;
}

static bool value_of(Evaluator *e, Object *object, const Type *type, Value *result, int depth);

static bool report_unfit(Evaluator *e, Object *object, const Type *type)
{
    return unsupported(e, "this holds %s where its type says %s", class_name_of(e, object), spell(&e->fn, type));
}

static bool fill_value(Evaluator *e, Object *object, const Type *type, List *list, int depth)
{
    const Object *items = object->kind == OBJECT_INSTANCE ? NULL : stand_in(object);
    bool is_record = type->kind == TYPE_TUPLE || type->kind == TYPE_CLASS;
    if (items && is_record && items->count != type->count) return report_unfit(e, object, type);
    for (int i = 0; i < (items ? items->count : type->count); i++) {
        Object *part = items ? item_of(items, i) : get_attribute(e, object, type->fields[i]);
        Value item, key = value_none();
        if (items && type->kind == TYPE_DICT && !value_of(e, items->buffer->keys[i], type->items[0], &key, depth + 1))
            return false;
        if (!part || !value_of(e, part, type->items[is_record ? i : type->count - 1], &item, depth + 1)) return false;
        if (!(type->kind == TYPE_DICT ? dict_set(list, key, item, e->err) : list_push(list, item, e->err)))
            return false;
    }
    return true;
}

static bool member_value(Evaluator *e, Object *object, const Type *type, Value *result)
{
    const char *name = object_text(e, get_attribute(e, object, "name"));
    int member = name ? type_field_index(type, name) : -1;
    *result = (Value){.kind = VALUE_ENUM, .member = member, .type = type};
    return member >= 0 || (name && report_unfit(e, object, type));
}

static bool fits(Evaluator *e, Object *object, const Type *type)
{
    if (object->kind == OBJECT_INSTANCE) return names_equal(type->name, object->class->name) && type->kind > TYPE_ANY;
    if (object->kind == OBJECT_VALUE) {
        bool widens = value_is_number(object->value) && type->kind == TYPE_FLOAT;
        return widens || type_is_subtype(type_of(e, object), type);
    }
    if (!has_items(stand_in(object))) return false;
    return object->is_dict ? type->kind == TYPE_DICT : type->kind == TYPE_LIST || type->kind == TYPE_TUPLE;
}

/* The result is borrowed. A container has one value for all that lead to it. */
static bool value_of(Evaluator *e, Object *object, const Type *type, Value *result, int depth)
{
    if (type->kind == TYPE_ANY && type_of(e, object)) type = type_of(e, object);
    for (int i = 0; type->kind == TYPE_UNION && i < type->count; i++) {
        if (fits(e, object, type->items[i])) type = type->items[i];
    }
    if (depth > MAX_TYPE_DEPTH || !fits(e, object, type)) return report_unfit(e, object, type);
    if (object_is(object, VALUE_TENSOR) && !tensor_prepare(e, object)) return false;
    if (type->kind == TYPE_ENUM) return member_value(e, object, type, result);
    if (object->kind == OBJECT_VALUE) {
        *result = type->kind == TYPE_FLOAT ? value_float(value_number(object->value)) : object->value;
        return true;
    }
    *result = object->entry_slot.value;
    if (object->entry_slot.since == e->entry_start && object->kind != OBJECT_TUPLE) return true;
    static const ValueKind kinds[] = {
        [TYPE_LIST] = VALUE_LIST, [TYPE_DICT] = VALUE_DICT, [TYPE_TUPLE] = VALUE_TUPLE, [TYPE_CLASS] = VALUE_OBJECT};
    if (!list_new(NULL, kinds[type->kind], 0, result, e->err)) return false;
    if (type->name) result->list->type = type;
    bool is_kept = list_push(e->kept.list, *result, e->err);
    value_release(*result);
    object->entry_slot = (EntrySlot){.value = *result, .since = is_kept ? e->entry_start : 0};
    return is_kept && fill_value(e, object, type, result->list, depth);
}

const Member *hold_object(Evaluator *e, Object *object, const char *name, const Type *type)
{
    EntrySlot *entry_slot = &object->entry_slot;
    if (entry_slot->since == e->entry_start && entry_slot->member && type_equal(entry_slot->member->type, type))
        return entry_slot->member;
    Value value;
    if (!value_of(e, object, type, &value, 0)) return NULL;
    *entry_slot = (EntrySlot){hold_value(e, name, type, value), value, e->entry_start};
    return entry_slot->member;
}

Var *held_var(Evaluator *e, Object *object, const Type *type)
{
    const Member *member = hold_object(e, object, object->name, type);
    return member ? emit_held(&e->fn, member) : NULL;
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

Var *table_var(Evaluator *e, Object *items, const Type *type, bool is_kept)
{
    Var *var = held_var(e, items, type);
    if (!is_kept || type->kind == TYPE_TUPLE) return var;
    Var *copy = CALL(&e->fn, items->is_dict ? "dict.copy" : "list.copy", var);
    if (copy) copy->type = type;
    return copy;
}
