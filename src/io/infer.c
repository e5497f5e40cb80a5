/* The walk widens the type of what it has seen so far, and allocates only when that changes. */
#include "io/infer.h"

enum {
    MAX_DEPTH = MAX_RANK, /* What lies deeper is Any. */
    MAX_TUPLE_ITEMS = 16, /* A longer tuple is taken for a list, lest each length need a program. */
};

/* The type before any value has been seen. */
static const Type nothing = {.kind = TYPE_ANY, .name = "Any"};

typedef struct {
    const Conformer *walk;
    Arena *arena;
    int depth;
} Inference;

static const Type *widen(Inference *inference, const Type *type, const Datum *datum);

/* A union has one member of each family, in this order. */
static TypeKind family_of(TypeKind kind)
{
    if (kind == TYPE_BOOL || kind == TYPE_FLOAT || kind == TYPE_SCALAR) return TYPE_INT;
    return kind == TYPE_TUPLE ? TYPE_LIST : kind;
}

static int members_of(const Type *const *type, const Type *const **members)
{
    bool is_union = (*type)->kind == TYPE_UNION;
    *members = is_union ? (*type)->items : type;
    return is_union ? (*type)->count : *type != &nothing;
}

static const Type *member_like(const Type *type, TypeKind kind)
{
    const Type *const *members;
    for (int i = members_of(&type, &members) - 1; i >= 0; i--) {
        if (family_of(members[i]->kind) == family_of(kind)) return members[i];
    }
    return NULL;
}

static const Type *with_member(Inference *inference, const Type *type, const Type *member)
{
    if (!member || member->kind == TYPE_ANY) return member;
    if (member_like(type, member->kind) == member) return type;
    const Type *members[TYPE_UNION];
    int count = 0;
    for (TypeKind kind = TYPE_NONE; kind < TYPE_UNION; kind++) {
        const Type *next = kind == family_of(member->kind) ? member : member_like(type, kind);
        if (next && family_of(kind) == kind) members[count++] = next;
    }
    return count == 1 ? member : type_compound(inference->arena, TYPE_UNION, members, count, inference->walk->err);
}

static const Type *with_simple(Inference *inference, const Type *type, TypeKind kind)
{
    if (!type || (type->kind == TYPE_ANY && type != &nothing)) return type;
    const Type *old = member_like(type, kind);
    return with_member(inference, type, type_simple(old && old->kind != kind ? TYPE_SCALAR : kind));
}

/* `old` may be NULL, and so may the items, after a failure. */
static const Type *container(Inference *inference, const Type *old, TypeKind kind, const Type *const *items, int count)
{
    bool is_same = old != NULL;
    for (int i = 0; i < count; i++) {
        if (!items[i]) return NULL;
        is_same = is_same && old->items[i] == items[i];
    }
    return is_same ? old : type_compound(inference->arena, kind, items, count, inference->walk->err);
}

/* JSON writes NaN and the infinities as strings, which among numbers are numbers. */
static const Type *widen_list(Inference *inference, const Type *old, const Datum *list)
{
    const Type *type = old ? old->items[0] : &nothing;
    bool has_quoted_float = false;
    for (size_t i = 0; type && i < list->count; i++) {
        Datum item;
        inference->walk->notation->item(list, i, &item);
        if (item.kind == DATUM_STRING && item.also == DATUM_FLOAT) {
            has_quoted_float = true;
        } else {
            type = widen(inference, type, &item);
        }
    }
    if (type && has_quoted_float)
        type = with_simple(inference, type, member_like(type, TYPE_FLOAT) ? TYPE_FLOAT : TYPE_STR);
    return container(inference, old, TYPE_LIST, &type, 1);
}

static const Type *widen_sequence(Inference *inference, const Type *old, const Datum *sequence)
{
    bool is_tuple = sequence->kind == DATUM_TUPLE && sequence->count <= MAX_TUPLE_ITEMS;
    int count = is_tuple ? (int)sequence->count : 1;
    if (old && (old->count != count || (old->kind == TYPE_TUPLE) != is_tuple)) return type_simple(TYPE_ANY);
    if (!is_tuple) return widen_list(inference, old, sequence);
    const Type *items[MAX_TUPLE_ITEMS];
    for (int i = 0; i < count; i++) {
        Datum item;
        inference->walk->notation->item(sequence, i, &item);
        items[i] = widen(inference, old ? old->items[i] : &nothing, &item);
    }
    return container(inference, old, TYPE_TUPLE, items, count);
}

/* `dict` is NULL for a file of tensors. */
static const Type *widen_dict(Inference *inference, const Type *old, const Datum *dict)
{
    static const Type no_key = {.kind = TYPE_STR, .name = "str"};
    const Type *items[] = {old && old->items[0] != &no_key ? old->items[0] : &nothing, old ? old->items[1] : &nothing};
    Datum key = {.kind = DATUM_STRING}, item = {.kind = DATUM_TENSOR};
    for (size_t i = 0; items[0] && items[1] && i < (dict ? dict->count : 1); i++) {
        if (dict) inference->walk->notation->entry(dict, i, &key, &item);
        items[0] =
            key.kind == DATUM_STRING ? with_simple(inference, items[0], TYPE_STR) : widen(inference, items[0], &key);
        items[1] = widen(inference, items[1], &item);
    }
    if (items[0] == &nothing) items[0] = &no_key;
    return container(inference, old, TYPE_DICT, items, 2);
}

static bool starts_with_number(const Conformer *walk, const Datum *datum)
{
    if (!datum_is_sequence(datum)) return datum_is_number(datum);
    if (datum->count == 0) return true;
    Datum first;
    walk->notation->item(datum, 0, &first);
    return starts_with_number(walk, &first);
}

/* What the datum stands for. */
static DatumKind kind_meant(const Inference *inference, const Datum *datum)
{
    const Conformer *walk = inference->walk;
    bool is_path = datum->kind == DATUM_STRING && walk->notation->file_kind;
    DatumKind kind = is_path ? walk->notation->file_kind(datum) : datum->kind;
    if (!walk->options->has_dtype) return kind;
    return starts_with_number(walk, datum) || (kind == DATUM_STRING && inference->depth == 0) ? DATUM_TENSOR : kind;
}

static const Type *widen(Inference *inference, const Type *type, const Datum *datum)
{
    static const TypeKind simple[] = {
        [DATUM_OTHER] = TYPE_ANY,   [DATUM_NONE] = TYPE_NONE,  [DATUM_BOOL] = TYPE_BOOL,    [DATUM_INT] = TYPE_INT,
        [DATUM_FLOAT] = TYPE_FLOAT, [DATUM_STRING] = TYPE_STR, [DATUM_TENSOR] = TYPE_TENSOR};
    if (type->kind == TYPE_ANY && type != &nothing) return type;
    DatumKind kind = kind_meant(inference, datum);
    if (kind <= DATUM_TENSOR) return type->kind == simple[kind] ? type : with_simple(inference, type, simple[kind]);
    if (inference->depth == MAX_DEPTH) return type_simple(TYPE_ANY);
    inference->depth++;
    const Type *member = kind == DATUM_DICT
                             ? widen_dict(inference, member_like(type, TYPE_DICT), datum->kind == kind ? datum : NULL)
                             : widen_sequence(inference, member_like(type, TYPE_LIST), datum);
    inference->depth--;
    return with_member(inference, type, member);
}

const Type *infer_type(const Conformer *walk, const Datum *datum, Arena *arena)
{
    return widen(&(Inference){walk, arena, 0}, &nothing, datum);
}

bool type_covers(const Type *wider, const Type *type)
{
    if (wider->kind == TYPE_ANY || (wider->kind == TYPE_SCALAR && type_is_plain_number(type))) return true;
    for (int i = 0; type->kind != TYPE_UNION && wider->kind == TYPE_UNION && i < wider->count; i++) {
        if (type_covers(wider->items[i], type)) return true;
    }
    bool covers = type->kind == TYPE_UNION || (wider->kind == type->kind && wider->count == type->count);
    for (int i = 0; covers && i < type->count; i++)
        covers = type_covers(type->kind == TYPE_UNION ? wider : wider->items[i], type->items[i]);
    return covers;
}
