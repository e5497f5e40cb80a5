/* From a caller's value to a host value of a parameter's type, by the rules that JSON follows. */
#include "api/weight_cache.h"
#include "io/json_read.h"

typedef struct {
    Fit level;
    WeightCache *weights;
    Error *err;
} Fitting;

static bool fit(Fitting *fitting, const tsi_value *value, const Type *type, Value *result);

static bool mismatch(Fitting *fitting, const tsi_value *value, const Type *type)
{
    Text wanted = {0};
    type_write(type, &wanted);
    bool may_be_path = value->kind == TSI_STRING && (type->kind == TYPE_TENSOR || type_is_tensor_dict(type) ||
                                                     (type->kind == TYPE_LIST && type->items[0]->kind == TYPE_STR));
    error_set(fitting->err, "expected %s, got %s%s", text_string(&wanted), api_kind_name(value),
              may_be_path ? "; a file is given as a pathlib.Path in Python, and by tsi_read in C" : "");
    if (wanted.failed) error_out_of_memory(fitting->err);
    text_free(&wanted);
    return false;
}

static bool give(Value *result, Value value)
{
    *result = value;
    return true;
}

static bool fit_int(Fitting *fitting, const tsi_value *value, Value *result)
{
    int64_t integer = value->integer;
    if (value->kind == TSI_INT || float_as_int(value->real, &integer)) return give(result, value_int(integer));
    return mismatch(fitting, value, type_simple(TYPE_INT));
}

static bool fit_float(Fitting *fitting, const tsi_value *value, Value *result)
{
    if (value->kind == TSI_INT && !integer_check_exact(value->integer, DTYPE_FLOAT64, fitting->err)) return false;
    return give(result, value_float(value->real));
}

/* A string that holds a NUL names nothing. */
static const char *name_in(const tsi_value *value)
{
    const char *text = text_string(&value->text);
    return value->kind == TSI_STRING && strlen(text) == value->text.length ? text : "";
}

static bool fit_dtype(Fitting *fitting, const tsi_value *value, Value *result)
{
    bool numbered = value->kind == TSI_INT && dtype_is_valid(value->integer);
    DType dtype = numbered ? (DType)value->integer : DTYPE_FLOAT32;
    if (numbered || dtype_from_name(name_in(value), &dtype)) return give(result, (Value){VALUE_DTYPE, .i = dtype});
    return error_set(fitting->err, "expected a dtype such as \"float32\"");
}

static bool fit_device(Fitting *fitting, const tsi_value *value, Value *result)
{
    Device device;
    if (device_from_name(name_in(value), &device)) return give(result, (Value){VALUE_DEVICE, .i = device});
    return error_set(fitting->err, "expected a device such as \"cpu\" or \"cuda:0\"");
}

static bool fit_tensor(Fitting *fitting, const tsi_value *value, Value *result)
{
    Tensor *tensor = value->kind == TSI_TENSOR ? tensor_borrow(weight_cache_find(fitting->weights, value), fitting->err)
                                               : tensor_stack(value, fitting->err);
    return tensor && give(result, value_tensor(tensor));
}

static bool fit_enum(Fitting *fitting, const tsi_value *value, const Type *type, Value *result)
{
    Value plain;
    if (!fit(fitting, value, type->items[0], &plain)) return false;
    int member = 0;
    while (member < type->count && !value_identical(type->members[member], plain))
        member++;
    value_release(plain);
    if (member < type->count) return give(result, (Value){.kind = VALUE_ENUM, .member = member, .type = type});
    return error_set(fitting->err, "expected the value of a member of %s", type->name);
}

static bool push_item(Fitting *fitting, const tsi_value *value, const Type *type, List *list)
{
    Value item;
    bool ok = fit(fitting, value, type, &item) && list_push(list, item, fitting->err);
    value_release(item);
    return ok;
}

static bool fit_sequence(Fitting *fitting, const tsi_value *value, const Type *type, Value *result)
{
    bool tuple = type->kind == TYPE_TUPLE;
    if (tuple && value->count != (size_t)type->count)
        return error_set(fitting->err, "expected a tuple of %d items, got %zu", type->count, value->count);
    if (!list_new(NULL, tuple ? VALUE_TUPLE : VALUE_LIST, value->count, result, fitting->err)) return false;
    if (tuple && type->fields) result->list->type = type;
    for (size_t i = 0; i < value->count; i++) {
        if (push_item(fitting, value->items[i], type->items[tuple ? i : 0], result->list)) continue;
        error_prefix(fitting->err, "item %zu", i);
        return false;
    }
    return true;
}

/* An instance of a class, or a named tuple, from a dict. */
static bool fit_fields(Fitting *fitting, const tsi_value *dict, const Type *type, Value *result)
{
    if (tsi_count(dict) > (size_t)type->count)
        return error_set(fitting->err, "%s has %d fields, got %zu", type->name, type->count, tsi_count(dict));
    ValueKind kind = type->kind == TYPE_CLASS ? VALUE_OBJECT : VALUE_TUPLE;
    if (!list_new(NULL, kind, type->count, result, fitting->err)) return false;
    result->list->type = type;
    for (int i = 0; i < type->count; i++) {
        const tsi_value *field = api_lookup(dict, type->fields[i]);
        if (!field) return error_set(fitting->err, "%s needs its field '%s'", type->name, type->fields[i]);
        if (push_item(fitting, field, type->items[i], result->list)) continue;
        error_prefix(fitting->err, "field '%s'", type->fields[i]);
        return false;
    }
    return true;
}

static bool fit_dict(Fitting *fitting, const tsi_value *dict, const Type *type, Value *result)
{
    if (!list_new(NULL, VALUE_DICT, dict->count, result, fitting->err)) return false;
    for (size_t i = 0; i < tsi_count(dict); i++) {
        const tsi_value *name = tsi_key(dict, i);
        Value key, item = value_none();
        bool ok = fit(fitting, name, type->items[0], &key) && fit(fitting, tsi_item(dict, i), type->items[1], &item) &&
                  dict_set(result->list, key, item, fitting->err);
        value_release(key);
        value_release(item);
        if (ok) continue;
        if (name->kind == TSI_STRING) {
            error_prefix(fitting->err, "key '%s'", text_string(&name->text));
        } else {
            error_prefix(fitting->err, "entry %zu", i);
        }
        return false;
    }
    return true;
}

static bool fit_union(Fitting *fitting, const tsi_value *value, const Type *type, Value *result)
{
    /* The one real member of an Optional says best what is wrong. */
    for (int i = 0; type->count == 2 && i < 2 && value->kind != TSI_NONE; i++) {
        if (type->items[i]->kind == TYPE_NONE) return fit(fitting, value, type->items[1 - i], result);
    }
    for (Fit level = FIT_EXACT; level <= fitting->level; level++) {
        Fitting attempt = {level, fitting->weights, fitting->err};
        for (int i = 0; i < type->count; i++) {
            if (fit(&attempt, value, type->items[i], result)) return true;
            if (fitting->err->kind == ERROR_MEMORY) return false;
        }
    }
    return mismatch(fitting, value, type);
}

static bool fit_any(Fitting *fitting, const tsi_value *value, const Type *any, Value *result)
{
    static const TypeKind simple[] = {[TSI_NONE] = TYPE_NONE,   [TSI_BOOL] = TYPE_BOOL,  [TSI_INT] = TYPE_INT,
                                      [TSI_FLOAT] = TYPE_FLOAT, [TSI_STRING] = TYPE_STR, [TSI_TENSOR] = TYPE_TENSOR};
    if (value->kind <= TSI_TENSOR) return fit(fitting, value, type_simple(simple[value->kind]), result);
    Type container = {.kind = TYPE_LIST, .count = 2, .items = (const Type *[]){any, any}};
    if (value->kind == TSI_DICT) return fit_dict(fitting, value, &container, result);
    if (!fit_sequence(fitting, value, &container, result)) return false;
    if (value->kind == TSI_TUPLE) result->kind = VALUE_TUPLE;
    return true;
}

/* Columns of numbers arrive as arrays, whatever the parameter's type. */
static bool fit_unpacked(Fitting *fitting, const tsi_value *tensor, const Type *type, Value *result)
{
    bool is_sequence = type->kind == TYPE_LIST || type->kind == TYPE_TUPLE;
    bool is_real = tensor->elements->dtype != DTYPE_COMPLEX64;
    if (!is_real || is_sequence != (tensor->elements->view.ndim > 0)) return mismatch(fitting, tensor, type);
    tsi_value *numbers = tensor_unpack(tensor->elements);
    bool ok = false;
    if (!api_is_error(numbers)) {
        ok = fit(fitting, numbers, type, result);
    } else if (numbers->integer == TSI_OUT_OF_MEMORY) {
        error_out_of_memory(fitting->err);
    } else {
        error_set(fitting->err, "%s", text_string(&numbers->text));
    }
    tsi_release(numbers);
    return ok;
}

/* Whether a value of this kind is worth trying as this type. */
static bool is_candidate(tsi_kind kind, const Type *type, Fit level)
{
    bool exact = level == FIT_EXACT;
    bool is_number = kind == TSI_BOOL || kind == TSI_INT || kind == TSI_FLOAT;
    bool is_sequence = kind == TSI_LIST || kind == TSI_TUPLE;
    switch (type->kind) {
    case TYPE_NONE:
        return kind == TSI_NONE;
    case TYPE_BOOL:
        return kind == TSI_BOOL;
    case TYPE_INT:
        return kind == TSI_INT || (level == FIT_ANY && kind == TSI_FLOAT);
    case TYPE_FLOAT:
        return kind == TSI_FLOAT || (!exact && kind == TSI_INT);
    case TYPE_SCALAR:
        return is_number;
    case TYPE_STR:
        return kind == TSI_STRING;
    case TYPE_TENSOR:
        return kind == TSI_TENSOR || (!exact && (is_number || is_sequence));
    case TYPE_LIST:
        return kind == TSI_LIST || (!exact && is_sequence);
    case TYPE_TUPLE:
        return kind == TSI_TUPLE || (!exact && (is_sequence || (kind == TSI_DICT && type->fields)));
    case TYPE_DICT:
    case TYPE_CLASS:
        return kind == TSI_DICT;
    default:
        return true;
    }
}

/* A list of tensors is never made from the rows of one, but an empty tensor is as good as an empty list. */
static bool may_unpack(const tsi_value *value, const Type *type, Fit level)
{
    const tsi_view *view = tsi_as_tensor(value);
    if (!view || level == FIT_EXACT) return false;
    return !type_holds(type, TYPE_TENSOR) || (view->ndim > 0 && view->shape[0] == 0);
}

/* May leave a partial value in `result` when it fails. */
static bool fit_by_kind(Fitting *fitting, const tsi_value *value, const Type *type, Value *result)
{
    if (value->kind == TSI_ERROR) return mismatch(fitting, value, type); /* From the results of a batch. */
    if (!is_candidate(value->kind, type, fitting->level)) {
        if (may_unpack(value, type, fitting->level)) return fit_unpacked(fitting, value, type, result);
        return mismatch(fitting, value, type);
    }
    switch (type->kind) {
    case TYPE_NONE:
        return true;
    case TYPE_BOOL:
        return give(result, value_bool(value->integer));
    case TYPE_INT:
        return fit_int(fitting, value, result);
    case TYPE_FLOAT:
        return fit_float(fitting, value, result);
    case TYPE_STR:
        return string_new(value->text.data, value->text.length, result, fitting->err);
    case TYPE_TENSOR:
        return fit_tensor(fitting, value, result);
    case TYPE_DEVICE:
        return fit_device(fitting, value, result);
    case TYPE_DTYPE:
        return fit_dtype(fitting, value, result);
    case TYPE_ENUM:
        return fit_enum(fitting, value, type, result);
    case TYPE_LIST:
    case TYPE_TUPLE:
    case TYPE_CLASS:
        return (value->kind == TSI_DICT ? fit_fields : fit_sequence)(fitting, value, type, result);
    case TYPE_DICT:
        return fit_dict(fitting, value, type, result);
    case TYPE_UNION:
        return fit_union(fitting, value, type, result);
    default:
        return fit_any(fitting, value, type, result);
    }
}

static bool fit(Fitting *fitting, const tsi_value *value, const Type *type, Value *result)
{
    Value fitted = value_none();
    bool ok = fit_by_kind(fitting, value, type, &fitted);
    if (!ok) value_release(fitted);
    *result = ok ? fitted : value_none();
    return ok;
}

bool value_conform(const tsi_value *value, const Type *type, WeightCache *weights, Value *result, Error *err)
{
    return fit(&(Fitting){FIT_ANY, weights, err}, value, type, result);
}
