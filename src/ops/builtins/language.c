/* What the compiler emits for literals, attributes, unpacking, loops, `raise` and `isinstance`. */
#include <string.h>

#include "ops/builtins/builtin.h"

/* The variant is the ValueKind. */
static bool construct(Call *call, Value *result, Error *err)
{
    if (!container_of(call->ctx, call->op->variant, call->args, call->count, result, err)) return false;
    if (result->kind != VALUE_LIST && call->type && call->type->name) result->list->type = call->type;
    return true;
}

static bool get_field(Call *call, Value *result, Error *err)
{
    const List *fields = call->args[0].list;
    size_t index;
    if (!wrap_index(call->args[1].i, fields->count, "tuple", &index, err)) return false;
    return give(result, value_retain(item_at(call->ctx, fields, index)));
}

static bool set_field(Call *call, Value *result, Error *err)
{
    List *fields = call->args[0].list;
    size_t index;
    if (!wrap_index(call->args[1].i, fields->count, "attribute", &index, err)) return false;
    Value old = fields->items[index];
    fields->items[index] = value_retain(call->args[2]);
    value_release(old);
    return give(result, value_none());
}

static bool check_unpack(Call *call, Value *result, Error *err)
{
    long long length = (long long)call->args[0].list->count, wanted = call->args[1].i;
    bool starred = call->args[2].i;
    if (length == wanted || (starred && length > wanted)) return give(result, value_none());
    return error_set(err, "%s values to unpack: expected %s%lld, got %lld", length < wanted ? "not enough" : "too many",
                     starred ? "at least " : "", wanted, length);
}

static bool raise_error(Call *call, Value *result UNUSED, Error *err)
{
    const String *kind = call->args[0].string, *message = call->args[1].string;
    return error_set(err, "%s%s%s", kind->bytes, message->length > 0 ? ": " : "", message->bytes);
}

static bool range_length(Call *call, Value *result, Error *err)
{
    if (call->args[2].i == 0) return error_set(err, "the step of a range cannot be zero");
    uint64_t count = range_count(call->args[0].i, call->args[1].i, call->args[2].i);
    return give(result, value_int(count > INT64_MAX ? INT64_MAX : (int64_t)count));
}

static bool has_type(const Context *ctx, Value value, const Type *type);

/* Item i is tested against the type's item i modulo their number, which suits lists, dicts and tuples alike. */
static bool items_have_types(const Context *ctx, const List *list, const Type *type)
{
    bool takes_anything = true;
    for (int i = 0; i < type->count; i++)
        takes_anything &= type->items[i]->kind == TYPE_ANY;
    for (size_t i = 0; !takes_anything && i < list->count; i++) {
        if (!has_type(ctx, item_at(ctx, list, i), type->items[i % type->count])) return false;
    }
    return true;
}

/* Recurs only as deeply as the type is nested. */
static bool has_type(const Context *ctx, Value value, const Type *type)
{
    switch (type->kind) {
    case TYPE_NONE:
        return value.kind == VALUE_NONE;
    case TYPE_BOOL:
        return value.kind == VALUE_BOOL;
    case TYPE_INT:
    case TYPE_DTYPE:
        return value.kind == VALUE_INT || value.kind == VALUE_DTYPE;
    case TYPE_FLOAT:
        return value.kind == VALUE_FLOAT;
    case TYPE_COMPLEX:
        return value.kind == VALUE_COMPLEX;
    case TYPE_SCALAR:
        return is_number(value) || value.kind == VALUE_COMPLEX;
    case TYPE_STR:
        return value.kind == VALUE_STRING;
    case TYPE_TENSOR:
        return value.kind == VALUE_TENSOR;
    case TYPE_DEVICE:
        return value.kind == VALUE_DEVICE;
    case TYPE_LIST:
        return value.kind == VALUE_LIST && items_have_types(ctx, value.list, type);
    case TYPE_DICT:
        return value.kind == VALUE_DICT && items_have_types(ctx, value.list, type);
    case TYPE_TUPLE:
        if (value.kind != VALUE_TUPLE || value.list->count != (size_t)type->count) return false;
        if (type->name) return value.list->type && type_equal(value.list->type, type);
        return items_have_types(ctx, value.list, type);
    case TYPE_CLASS:
        return value.kind == VALUE_OBJECT && value.list->type && type_equal(value.list->type, type);
    case TYPE_ENUM:
        return value.kind == VALUE_ENUM && type_equal(value.type, type);
    case TYPE_UNION:
        for (int i = 0; i < type->count; i++) {
            if (has_type(ctx, value, type->items[i])) return true;
        }
        return false;
    default:
        return true;
    }
}

/* For a list or dict type whose items need no look. */
static bool has_kind(Call *call, Value *result, Error *err UNUSED)
{
    const Type *type = call->data;
    return give(result, value_bool(call->args[0].kind == (type->kind == TYPE_LIST ? VALUE_LIST : VALUE_DICT)));
}

static bool is_instance(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(has_type(call->ctx, call->args[0], call->data)));
}

/* The code for a number that is neither an int nor a float is left out, as it is seldom meant for a complex one. */
static bool check_real(Call *call, Value *result, Error *err)
{
    if (call->args[0].kind != VALUE_COMPLEX) return give(result, value_none());
    return error_set(err, "isinstance() cannot test a complex item for int and float together; test for complex first");
}

static bool enum_name(Call *call, Value *result, Error *err)
{
    const char *name = call->args[0].type->fields[call->args[0].member];
    return string_new(name, strlen(name), result, err);
}

static bool enum_value(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_retain(call->args[0].type->members[call->args[0].member]));
}

static const Op ops[] = {
    {"prim.tuple(*items: Any) -> Any", .builtin = construct, .flags = OP_MOVES | OP_TOTAL, .ragged = ALL_ARGS,
     .variant = VALUE_TUPLE, .id = ID_TUPLE},
    {"prim.list(*items: Any) -> Any", .builtin = construct, .flags = OP_MOVES | OP_TOTAL | OP_NEW_LIST,
     .ragged = ALL_ARGS, .variant = VALUE_LIST, .id = ID_LIST},
    {"prim.object(*attributes: Any) -> Any", .builtin = construct, .flags = OP_MOVES | OP_TOTAL, .ragged = ALL_ARGS,
     .variant = VALUE_OBJECT, .id = ID_OBJECT},
    /* The compiler checks the index, so this cannot fail. */
    {"prim.field(self: Any, index: int) -> Any", .builtin = get_field, .flags = OP_MOVES | OP_TOTAL, .id = ID_FIELD},
    {"prim.set_field(self: Any, index: int, value: Any) -> None", .builtin = set_field, .flags = OP_EDITS,
     .ragged = ARG(2)},
    /* `count` leaves out the starred target. */
    {"prim.check_unpack(self: List[T], count: int, starred: bool) -> None", .builtin = check_unpack,
     .flags = OP_STRUCTURAL},
    {"prim.raise(kind: str, message: str) -> None", .builtin = raise_error, .id = ID_RAISE},
    {"prim.range_length(start: int, stop: int, step: int) -> int", .builtin = range_length},
    {"prim.isinstance(value: Any) -> bool", .builtin = is_instance, .flags = OP_TOTAL | OP_STOPS_EARLY,
     .id = ID_ISINSTANCE},
    {"prim.has_kind(value: Any) -> bool", .builtin = has_kind, .flags = OP_STRUCTURAL | OP_TOTAL, .id = ID_HAS_KIND},
    {"prim.check_real(number: Any) -> None", .builtin = check_real},
    {"prim.enum_name(self: Any) -> str", .builtin = enum_name, .flags = OP_TOTAL},
    {"prim.enum_value(self: Any) -> Any", .builtin = enum_value, .flags = OP_TOTAL},
};
OP_FAMILY(builtin_language, ops);
