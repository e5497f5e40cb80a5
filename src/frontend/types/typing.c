#include "frontend/types/typing.h"

#include "frontend/symbols/names.h"

static const Type variables[TYPE_VARIABLE_COUNT] = {
    {.kind = TYPE_VARIABLE, .name = "T"},
    {.kind = TYPE_VARIABLE, .name = "K"},
    {.kind = TYPE_VARIABLE, .name = "V"},
};

const Type *type_variable(const char *name)
{
    for (int i = 0; i < TYPE_VARIABLE_COUNT; i++) {
        if (names_equal(name, variables[i].name)) return &variables[i];
    }
    return NULL;
}

const Type *type_gradient(void)
{
    static const Type tensor = {.kind = TYPE_TENSOR, .name = "Tensor"}, none = {.kind = TYPE_NONE, .name = "None"};
    static const Type *const members[] = {&tensor, &none};
    static const Type gradient = {.kind = TYPE_UNION, .count = 2, .items = members};
    return &gradient;
}

/* Types share their parts, so a few lines can describe one that would take for ever to walk. */
static bool fits_limits(const Type *type, int depth, int *parts)
{
    if (depth > MAX_TYPE_DEPTH || ++*parts > MAX_TYPE_PARTS) return false;
    for (int i = 0; i < type->count && type->kind != TYPE_ENUM && !(type->kind == TYPE_CLASS && type->origin); i++) {
        if (!fits_limits(type->items[i], depth + 1, parts)) return false;
    }
    return true;
}

const Type *type_build(Arena *arena, TypeKind kind, const Type *const *items, int count, Error *err)
{
    for (int i = 0; i < count; i++) {
        if (!items[i]) return NULL;
    }
    const Type *type = type_compound(arena, kind, items, count, err);
    int parts = 0;
    if (!type || fits_limits(type, 0, &parts)) return type;
    error_set(err, "this type is nested more than %d deep, or has more than %d parts", MAX_TYPE_DEPTH, MAX_TYPE_PARTS);
    return NULL;
}

const Type *type_list(Arena *arena, const Type *item, Error *err)
{
    return type_build(arena, TYPE_LIST, &item, 1, err);
}

static int member_count(const Type *type)
{
    return type->kind == TYPE_UNION ? type->count : 1;
}

static const Type *member_at(const Type *type, int index)
{
    return type->kind == TYPE_UNION ? type->items[index] : type;
}

const Type *type_either(Arena *arena, const Type *a, const Type *b, Error *err)
{
    if (!a || !b) return NULL;
    if (type_is_subtype(b, a)) return a;
    if (type_is_subtype(a, b)) return b;
    const Type **members = arena_raw(arena, member_count(a) + member_count(b), sizeof *members, err);
    if (!members) return NULL;
    int count = 0;
    for (int i = 0; i < member_count(a); i++) {
        const Type *member = member_at(a, i);
        if (!type_is_subtype(member, b)) members[count++] = member;
    }
    const Type kept = {.kind = TYPE_UNION, .count = count, .items = members};
    for (int i = 0; i < member_count(b); i++) {
        if (!type_is_subtype(member_at(b, i), &kept)) members[count++] = member_at(b, i);
    }
    return type_build(arena, TYPE_UNION, members, count, err);
}

bool type_is_subtype(const Type *type, const Type *wider)
{
    if (wider->kind == TYPE_ANY || type_equal(type, wider)) return true;
    if (type->kind == TYPE_UNION) {
        for (int i = 0; i < type->count; i++) {
            if (!type_is_subtype(type->items[i], wider)) return false;
        }
        return true;
    }
    if (wider->kind == TYPE_UNION) {
        for (int i = 0; i < wider->count; i++) {
            if (type_is_subtype(type, wider->items[i])) return true;
        }
        return type->kind == TYPE_SCALAR && type_member(wider, TYPE_INT) && type_member(wider, TYPE_FLOAT);
    }
    if (wider->kind == TYPE_SCALAR)
        return (type->kind >= TYPE_BOOL && type->kind <= TYPE_FLOAT) || type->kind == TYPE_COMPLEX;
    if (type->kind != TYPE_TUPLE || wider->kind != TYPE_TUPLE || wider->name || type->count != wider->count)
        return false;
    for (int i = 0; i < type->count; i++) {
        if (!type_is_subtype(type->items[i], wider->items[i])) return false;
    }
    return true;
}

bool type_is_number(const Type *type)
{
    return type_is_subtype(type, type_simple(TYPE_SCALAR));
}

bool type_can_be_key(const Type *type)
{
    for (int i = 0; i < member_count(type); i++) {
        TypeKind kind = member_at(type, i)->kind;
        if (kind == TYPE_LIST || kind == TYPE_DICT || kind == TYPE_TUPLE || kind == TYPE_CLASS) return false;
    }
    return true;
}

bool type_is_optional(const Type *type)
{
    return type->kind == TYPE_UNION && type_member(type, TYPE_NONE);
}

const Type *type_member(const Type *type, TypeKind kind)
{
    for (int i = 0; type && i < member_count(type); i++) {
        if (member_at(type, i)->kind == kind) return member_at(type, i);
    }
    return NULL;
}

int type_field_index(const Type *type, const char *name)
{
    for (int i = 0; type->fields && i < type->count; i++) {
        if (names_equal(type->fields[i], name)) return i;
    }
    return -1;
}

static bool unify_tuples(Arena *arena, const Type *a, const Type *b, const Type **result, Error *err)
{
    const Type **items = arena_raw(arena, a->count, sizeof *items, err);
    if (!items) return false;
    for (int i = 0; i < a->count; i++) {
        if (!type_unify(arena, a->items[i], b->items[i], NULL, &items[i], err)) return false;
        if (!items[i]) return true;
    }
    *result = type_build(arena, TYPE_TUPLE, items, a->count, err);
    return *result;
}

static bool unify_optionals(Arena *arena, const Type *a, const Type *b, const Type **result, Error *err)
{
    const Type *none = type_simple(TYPE_NONE), *ignored, *common;
    if (!type_split(arena, a, none, &ignored, &a, err) || !type_split(arena, b, none, &ignored, &b, err)) return false;
    common = a ? a : b;
    if (a && b && !type_unify(arena, a, b, NULL, &common, err)) return false;
    if (!common) return true;
    *result = type_either(arena, common, none, err);
    return *result;
}

static bool is_integral(const Type *type)
{
    return type->kind == TYPE_INT || type->kind == TYPE_DTYPE;
}

bool type_unify(Arena *arena, const Type *a, const Type *b, const Type *bound, const Type **result, Error *err)
{
    *result = NULL;
    if (type_is_subtype(b, a) || type_is_subtype(a, b)) {
        *result = type_is_subtype(b, a) ? a : b;
    } else if (type_member(a, TYPE_NONE) || type_member(b, TYPE_NONE)) {
        if (!unify_optionals(arena, a, b, result, err)) return false;
    } else if (a->kind == TYPE_TUPLE && b->kind == TYPE_TUPLE && a->count == b->count) {
        if (!unify_tuples(arena, a, b, result, err)) return false;
    } else if (type_is_number(a) && type_is_number(b)) {
        *result = type_simple(TYPE_SCALAR);
    } else if (is_integral(a) && is_integral(b)) {
        *result = type_simple(TYPE_INT);
    }
    if (!bound || !type_is_subtype(a, bound) || !type_is_subtype(b, bound)) return true;
    if (*result && type_is_subtype(*result, bound)) return true;
    *result = type_either(arena, a, b, err);
    return *result;
}

static bool passes(const Type *type, const Type *test)
{
    if (test->kind == TYPE_UNION && type->kind != TYPE_UNION) {
        for (int i = 0; i < test->count; i++) {
            if (passes(type, test->items[i])) return true;
        }
        return false;
    }
    if (type->kind == TYPE_TUPLE && test->kind == TYPE_TUPLE && test->count == 0) return true;
    if (type->kind != test->kind || (type->kind != TYPE_LIST && type->kind != TYPE_DICT))
        return type_is_subtype(type, test);
    for (int i = 0; i < type->count; i++) {
        if (test->items[i]->kind != TYPE_ANY && !type_equal(type->items[i], test->items[i])) return false;
    }
    return true;
}

static bool add_member(Arena *arena, const Type **part, const Type *member, Error *err)
{
    *part = *part ? type_either(arena, *part, member, err) : member;
    return *part;
}

static bool split_member(Arena *arena, const Type *member, const Type *test, const Type **passing, const Type **failing,
                         Error *err)
{
    if (member->kind == TYPE_SCALAR) {
        int passed = 0;
        for (TypeKind kind = TYPE_BOOL; kind <= TYPE_FLOAT; kind++)
            passed += passes(type_simple(kind), test);
        /* It is split by its real kinds. A complex one shows only to a test that names it. */
        const Type *named = passed < 3 ? type_member(test, TYPE_COMPLEX) : NULL;
        if (named && !add_member(arena, passing, named, err)) return false;
        if (passed == 0 || passed == 3) return add_member(arena, passed ? passing : failing, member, err);
        for (TypeKind kind = TYPE_BOOL; kind <= TYPE_FLOAT; kind++) {
            if (!split_member(arena, type_simple(kind), test, passing, failing, err)) return false;
        }
        return true;
    }
    if (passes(member, test)) return add_member(arena, passing, member, err);
    if (member->kind == TYPE_ANY && !add_member(arena, passing, test, err)) return false;
    return add_member(arena, failing, member, err);
}

bool type_split(Arena *arena, const Type *type, const Type *test, const Type **passing, const Type **failing,
                Error *err)
{
    *passing = *failing = NULL;
    for (int i = 0; i < member_count(type); i++) {
        if (!split_member(arena, member_at(type, i), test, passing, failing, err)) return false;
    }
    return true;
}

bool type_is_generic(const Type *type)
{
    for (int i = 0; !type->name && i < type->count; i++) {
        if (type_is_generic(type->items[i])) return true;
    }
    return type->kind == TYPE_VARIABLE;
}

static bool bind_variable(Arena *arena, int index, const Type *actual, bool loose, Bindings *bindings, Error *err)
{
    const Type *known = bindings->types[index];
    if (known && !bindings->loose[index]) return true;
    if (known && loose && !type_unify(arena, known, actual, NULL, &actual, err)) return false;
    if (actual) bindings->types[index] = actual;
    bindings->loose[index] = loose;
    return true;
}

static bool bind(Arena *arena, const Type *pattern, const Type *actual, bool loose, Bindings *bindings, Error *err)
{
    if (pattern->kind == TYPE_VARIABLE)
        return bind_variable(arena, (int)(pattern - variables), actual, loose, bindings, err);
    if (pattern->kind == TYPE_UNION) {
        const Type *none;
        if (!type_split(arena, actual, type_simple(TYPE_NONE), &none, &actual, err)) return false;
        for (int i = 0; actual && i < pattern->count; i++) {
            if (!bind(arena, pattern->items[i], actual, loose, bindings, err)) return false;
        }
        return true;
    }
    bool as_list = pattern->kind == TYPE_LIST && actual->kind == TYPE_TUPLE;
    if (pattern->name || (!as_list && (pattern->kind != actual->kind || pattern->count != actual->count))) return true;
    for (int i = 0; i < actual->count; i++) {
        const Type *item = pattern->items[as_list ? 0 : i];
        if (!bind(arena, item, actual->items[i], loose && actual->kind == TYPE_TUPLE, bindings, err)) return false;
    }
    return true;
}

bool type_bind(Arena *arena, const Type *pattern, const Type *actual, Bindings *bindings, Error *err)
{
    return bind(arena, pattern, actual, true, bindings, err);
}

const Type *type_substitute(Arena *arena, const Type *pattern, const Bindings *bindings, Error *err)
{
    if (!type_is_generic(pattern)) return pattern;
    if (pattern->kind == TYPE_VARIABLE) {
        const Type *bound = bindings->types[pattern - variables];
        return bound ? bound : type_simple(TYPE_ANY);
    }
    const Type **items = arena_raw(arena, pattern->count, sizeof *items, err);
    if (!items) return NULL;
    for (int i = 0; i < pattern->count; i++) {
        items[i] = type_substitute(arena, pattern->items[i], bindings, err);
        if (!items[i]) return NULL;
    }
    if (pattern->kind != TYPE_UNION) return type_build(arena, pattern->kind, items, pattern->count, err);
    const Type *result = items[0];
    for (int i = 1; i < pattern->count; i++)
        result = type_either(arena, result, items[i], err);
    return result;
}

const char *type_spelling(Arena *arena, const Type *type)
{
    Text text = {0};
    Error ignored;
    type_write(type, &text);
    const char *spelling = text.failed ? NULL : arena_string(arena, text.data, text.length, &ignored);
    text_free(&text);
    return spelling ? spelling : "?";
}
