/* subscript.c: `object[index]`, to read, write or delete. */
#include "base/memory.h"
#include "frontend/dialect.h"
#include "frontend/lowering/modules.h"

static Var *lower_bound(Lowering *fn, const Ast *bound)
{
    if (!bound) return emit_none(fn);
    Var *value = lower_expression(fn, bound, NULL);
    const Type *type = type_either(fn->arena, type_simple(TYPE_INT), type_simple(TYPE_NONE), fn->err);
    return require(fn, value, type, bound->span, "a slice's bound");
}

static bool push_bounds(Lowering *fn, const Ast *slice, Vars *indices)
{
    return vars_push(fn, indices, lower_bound(fn, slice->left)) &&
           vars_push(fn, indices, lower_bound(fn, slice->right)) &&
           vars_push(fn, indices, lower_bound(fn, slice->value));
}

/* What slice() makes. */
static bool is_slice_object(const Var *var)
{
    return names_equal(var->type->name, "torch.return_types.slice");
}

static Var *index_tensor(Lowering *fn, Var *list)
{
    if (is_empty_display(list))
        list = convert(fn, list, type_list(fn->arena, type_simple(TYPE_INT), fn->err), RULES_SCRIPT);
    if (!list) return NULL;
    if (type_holds(list->type, TYPE_TENSOR)) return CALL(fn, "torch.stack", list);
    /* Without a dtype, an empty list would make floats. */
    DType dtype = type_holds(list->type, TYPE_BOOL) ? DTYPE_BOOL : DTYPE_INT64;
    Argument items[] = {
        {.value = list},
        {.keyword = "dtype",
         .value = emit_constant(fn, type_simple(TYPE_DTYPE), (Value){.kind = VALUE_DTYPE, .i = dtype})}};
    return items[1].value ? invoke_operator(fn, "torch.tensor", &(Arguments){.items = items, .count = 2}) : NULL;
}

bool push_tensor_index(Lowering *fn, Var *index, Span span, Vars *indices, Text *pattern)
{
    if (index && is_slice_object(index)) {
        text_putc(pattern, 's');
        return vars_push_fields(fn, indices, index);
    }
    if (index && index->type->kind == TYPE_TUPLE) index = tuple_as_list(fn, index);
    if (!index) return false;
    const Type *type = index->type;
    if (type->kind == TYPE_NONE) {
        text_putc(pattern, 'n');
        return true;
    }
    bool is_list = type->kind == TYPE_LIST && !type_holds(type, TYPE_FLOAT) && !type_holds(type, TYPE_STR) &&
                   !type_holds(type, TYPE_NONE);
    if (is_list || type->kind == TYPE_BOOL || type->kind == TYPE_TENSOR) {
        text_putc(pattern, 't');
        return vars_push(fn, indices, type->kind == TYPE_TENSOR ? index : index_tensor(fn, index));
    }
    text_putc(pattern, 'i');
    if (type_is_number(type))
        return vars_push(fn, indices, require(fn, index, type_simple(TYPE_INT), span, "an index"));
    return refuse(fn, span, "a tensor cannot be indexed by %s%s", spell(fn, type), conversion_advice(type, NULL));
}

static bool lower_tensor_index(Lowering *fn, const Ast *item, bool alone, Vars *indices, Text *pattern)
{
    if (item->kind == AST_ELLIPSIS || item->kind == AST_SLICE) {
        text_putc(pattern, item->kind == AST_SLICE ? 's' : 'e');
        return item->kind == AST_ELLIPSIS || push_bounds(fn, item, indices);
    }
    Var *index = lower_expression(fn, item, NULL);
    if (!index || !alone || index->type->kind != TYPE_TUPLE || is_slice_object(index))
        return push_tensor_index(fn, index, item->span, indices, pattern);
    for (int i = 0; i < index->type->count; i++) {
        if (!push_tensor_index(fn, emit_field(fn, index, i), item->span, indices, pattern)) return false;
    }
    return true;
}

static bool lower_tensor_indices(Lowering *fn, const Ast *index, Subscript *subscript)
{
    Text pattern = {0};
    bool alone = index->kind != AST_TUPLE, ok = true;
    for (int i = 0; ok && i < (alone ? 1 : index->count); i++)
        ok = lower_tensor_index(fn, alone ? index : index->items[i], alone, &subscript->indices, &pattern);
    if (ok && pattern.failed) ok = error_out_of_memory(fn->err);
    if (ok) subscript->pattern = arena_string(fn->arena, text_string(&pattern), pattern.length, fn->err);
    text_free(&pattern);
    return subscript->pattern;
}

bool subscript_evaluate(Lowering *fn, const Ast *expression, Subscript *subscript)
{
    const Ast *index = expression->right;
    Var *object = gradient_as_tensor(fn, lower_expression(fn, expression->value, NULL));
    *subscript = (Subscript){.object = object, .is_slice = index->kind == AST_SLICE};
    if (!subscript->object) return false;
    if (subscript->object->type->kind == TYPE_TENSOR) return lower_tensor_indices(fn, index, subscript);
    if (subscript->is_slice) return push_bounds(fn, index, &subscript->indices);
    Var *key = lower_expression(fn, index, NULL);
    subscript->is_slice = key && is_slice_object(key);
    return subscript->is_slice ? vars_push_fields(fn, &subscript->indices, key)
                               : vars_push(fn, &subscript->indices, key);
}

static bool push_indices(Lowering *fn, const Subscript *subscript, Vars *inputs)
{
    if (subscript->pattern && !vars_push(fn, inputs, emit_string(fn, subscript->pattern))) return false;
    for (int i = 0; i < subscript->indices.count; i++) {
        if (!vars_push(fn, inputs, subscript->indices.items[i])) return false;
    }
    return true;
}

static Var *access_tensor(Lowering *fn, const Subscript *subscript, Var *value)
{
    Vars inputs = {0};
    if (!vars_push(fn, &inputs, subscript->object) || (value && !vars_push(fn, &inputs, value)) ||
        !push_indices(fn, subscript, &inputs))
        return NULL;
    const Type *type = type_simple(value ? TYPE_NONE : TYPE_TENSOR);
    return emit_primitive(fn, value ? "prim.assign_subscript" : "prim.subscript", type, inputs.items, inputs.count);
}

static Var *report_access(Lowering *fn, const Subscript *subscript, const char *verb, const Var *value)
{
    const Type *type = subscript->object->type, *index = subscript->indices.items[0]->type;
    bool is_container = type->kind == TYPE_LIST || (type->kind == TYPE_DICT && !subscript->is_slice);
    if (!is_container && (type->kind != TYPE_STR || !names_equal(verb, "get"))) {
        const char *action = names_equal(verb, "get") ? "read" : names_equal(verb, "set") ? "assigned" : "deleted";
        return refuse(fn, fn->span, "%s has no %s that can be %s%s", spell(fn, type),
                      subscript->is_slice ? "slices" : "items", action, conversion_advice(type, NULL));
    }
    const Type *key = type->kind == TYPE_DICT ? type->items[0] : type_simple(TYPE_INT);
    if (!value ||
        (!subscript->is_slice && conversion_rank(subscript->indices.items[0], key, RULES_BUILTIN) == RANK_NONE))
        return refuse(fn, fn->span, "%s is indexed by %s, not %s%s", spell(fn, type), spell(fn, key), spell(fn, index),
                      conversion_advice(index, key));
    return refuse(fn, fn->span, "%s cannot hold %s%s", spell(fn, type), spell(fn, value->type),
                  conversion_advice(value->type, NULL));
}

/* `verb` is "get", "set" or "del". */
static Var *access_container(Lowering *fn, const Subscript *subscript, const char *verb, Var *value)
{
    Vars inputs = {0};
    if (!vars_push(fn, &inputs, subscript->object) || !push_indices(fn, subscript, &inputs) ||
        (value && !vars_push(fn, &inputs, value)))
        return NULL;
    const char *part = subscript->is_slice ? "slice" : "item";
    TypeKind kind = subscript->object->type->kind;
    Var *result;
    if (!try_method(fn, names_format(fn->arena, fn->err, "__%s%s__", verb, part), inputs.items, inputs.count, &result))
        return NULL;
    if ((kind == TYPE_LIST || kind == TYPE_DICT || kind == TYPE_STR) &&
        !try_operator(fn, names_format(fn->arena, fn->err, "operator.%s%s", verb, part), inputs.items, inputs.count,
                      &result))
        return NULL;
    return result ? result : report_access(fn, subscript, verb, value);
}

static int64_t clamp_bound(const Value *bound, int64_t fallback, int64_t count, int64_t step)
{
    if (bound->kind == VALUE_NONE) return fallback;
    int64_t index = bound->i < 0 ? bound->i + count : bound->i;
    return step > 0 ? min_i64(max_i64(index, 0), count) : min_i64(max_i64(index, -1), count - 1);
}

static Var *slice_tuple(Lowering *fn, Var *tuple, Var *const *bounds)
{
    const Value *start = constant_of(bounds[0]), *stop = constant_of(bounds[1]), *stride = constant_of(bounds[2]);
    if (!start || !stop || !stride)
        return refuse(fn, fn->span, "the bounds of a tuple's slice must be constants; use a list");
    int64_t count = tuple->type->count;
    int64_t step = stride->kind == VALUE_NONE ? 1 : min_i64(max_i64(stride->i, -count - 1), count + 1);
    if (step == 0) return refuse(fn, fn->span, "a slice's step cannot be zero");
    int64_t end = clamp_bound(stop, step > 0 ? count : -1, count, step);
    Vars items = {0};
    for (int64_t i = clamp_bound(start, step > 0 ? 0 : count - 1, count, step); step > 0 ? i < end : i > end;
         i += step) {
        if (!vars_push(fn, &items, emit_field(fn, tuple, (int)i))) return NULL;
    }
    return emit_tuple(fn, items.items, items.count);
}

static Var *index_tuple(Lowering *fn, Var *tuple, Var *index)
{
    const Type *type = tuple->type;
    index = require(fn, index, type_simple(TYPE_INT), fn->span, "a tuple's index");
    if (!index) return NULL;
    const Value *constant = constant_of(index);
    if (constant && (constant->i < -type->count || constant->i >= type->count))
        return refuse(fn, fn->span, "%s has no item %lld", spell(fn, type), (long long)constant->i);
    if (constant) return emit_field(fn, tuple, (int)(constant->i < 0 ? constant->i + type->count : constant->i));
    const Type *item = type->count > 0 ? type->items[0] : NULL;
    for (int i = 1; item && i < type->count; i++) {
        if (!type_unify(fn->arena, item, type->items[i], NULL, &item, fn->err)) return NULL;
    }
    if (!item)
        return refuse(fn, fn->span, "the items of %s differ in type, so its index must be a constant", spell(fn, type));
    return CALL(fn, "operator.getitem",
                emit_primitive(fn, "prim.tuple_to_list", type_list(fn->arena, item, fn->err), &tuple, 1), index);
}

Var *subscript_read(Lowering *fn, const Subscript *subscript)
{
    if (subscript->pattern) return access_tensor(fn, subscript, NULL);
    if (module_class_of(subscript->object->type) && !subscript->is_slice)
        return emit_submodule(fn, subscript->object, subscript->indices.items[0]);
    if (subscript->object->type->kind == TYPE_STR && !subscript->is_slice && dialect_of(fn->compiler, fn->view.scope))
        return CALL(fn, "prim.byte_at", subscript->object, subscript->indices.items[0]);
    if (subscript->object->type->kind != TYPE_TUPLE) return access_container(fn, subscript, "get", NULL);
    if (subscript->is_slice) return slice_tuple(fn, subscript->object, subscript->indices.items);
    return index_tuple(fn, subscript->object, subscript->indices.items[0]);
}

bool subscript_write(Lowering *fn, const Subscript *subscript, Var *value)
{
    if (!value) return false;
    if (!subscript->pattern) return access_container(fn, subscript, "set", value);
    if (value->type->kind == TYPE_LIST || value->type->kind == TYPE_TUPLE) value = CALL(fn, "torch.tensor", value);
    const Type *operand = type_either(fn->arena, type_simple(TYPE_TENSOR), type_simple(TYPE_SCALAR), fn->err);
    value = require(fn, value, operand, fn->span, "what is written into a tensor");
    return value && access_tensor(fn, subscript, value);
}

bool subscript_delete(Lowering *fn, const Subscript *subscript)
{
    if (subscript->pattern) return refuse(fn, fn->span, "a tensor's elements cannot be deleted");
    return access_container(fn, subscript, "del", NULL);
}
