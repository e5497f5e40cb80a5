/* trees.c: code that visits each tensor in tuples, lists and dicts, and builds the same containers again. */
#include "frontend/lowering/transforms.h"

Var *emit_empty_list(Lowering *fn, TypeKind item)
{
    Var *list = emit_primitive(fn, "prim.list", type_list(fn->arena, type_simple(item), fn->err), NULL, 0);
    if (list) list->name = "items"; /* It is not a bare display, whose type a use may change. */
    return list;
}

static Var *map_tuple(Lowering *fn, Var *tuple, Var *option, const TreeMap *map)
{
    const Type *type = tuple->type;
    bool has_parts = option && option->type->kind == TYPE_TUPLE, keeps_type = true;
    Vars items = {0};
    for (int i = 0; i < type->count; i++) {
        Var *field = emit_field(fn, tuple, i), *part = has_parts ? emit_field(fn, option, i) : option;
        if ((has_parts && !part) || !vars_push(fn, &items, tree_map(fn, field, part, map))) return NULL;
        keeps_type &= type_equal(items.items[i]->type, type->items[i]);
    }
    if (keeps_type) return emit_primitive(fn, "prim.tuple", type, items.items, items.count);
    return emit_tuple(fn, items.items, items.count);
}

typedef struct {
    Var *source, *copy, *option;
    const TreeMap *map;
} Copying;

/* The copy gets its type from its one item. */
static bool map_item(Lowering *fn, Var *item, void *data)
{
    const Copying *copying = data;
    const Type *type = copying->source->type;
    bool is_list = type->kind == TYPE_LIST;
    Var *value = is_list ? item : CALL(fn, "operator.getitem", copying->source, item);
    Var *mapped = tree_map(fn, value, copying->option, copying->map);
    if (!mapped) return false;
    const Type *items[] = {is_list ? mapped->type : type->items[0], mapped->type};
    copying->copy->type = type_build(fn->arena, type->kind, items, type->count, fn->err);
    if (!copying->copy->type) return false;
    return is_list ? CALL(fn, "list.append", copying->copy, mapped)
                   : CALL(fn, "operator.setitem", copying->copy, item, mapped);
}

static Var *map_items(Lowering *fn, Var *source, Var *option, const TreeMap *map)
{
    const char *maker = source->type->kind == TYPE_LIST ? "prim.list" : "prim.dict";
    Copying copying = {source, emit_primitive(fn, maker, source->type, NULL, 0), option, map};
    Sequence sequence;
    if (!copying.copy) return NULL;
    copying.copy->name = "items";
    return sequence_of(fn, source, &sequence) && emit_for_each(fn, &sequence, map_item, &copying) ? copying.copy : NULL;
}

Var *tree_map(Lowering *fn, Var *tree, Var *option, const TreeMap *map)
{
    if (!tree) return NULL;
    const Type *type = tree->type;
    if (option && option->type->kind == TYPE_TUPLE && (type->kind != TYPE_TUPLE || type->count != option->type->count))
        return refuse(fn, fn->span, "%d dimensions do not match %s, which is %s", option->type->count, map->what,
                      spell(fn, type));
    if (type->kind == TYPE_TENSOR) return map->leaf(fn, tree, option, map->data);
    if (!map->what && !type_holds(type, TYPE_TENSOR)) return tree;
    if (type->kind == TYPE_TUPLE) return map_tuple(fn, tree, option, map);
    if (type->kind == TYPE_LIST || type->kind == TYPE_DICT) return map_items(fn, tree, option, map);
    if (!map->what) return tree;
    return refuse(fn, fn->span, "%s must be a tensor, or tuples, lists and dicts of them, not %s", map->what,
                  spell(fn, type));
}

typedef struct {
    const char *function;
    Var *const *more;
} Helper;

static Var *call_helper(Lowering *fn, Var *tensor, Var *option, const void *data)
{
    const Helper *helper = data;
    Vars inputs = {0};
    if (!vars_push(fn, &inputs, tensor) || (option && !vars_push(fn, &inputs, option))) return NULL;
    for (Var *const *more = helper->more; *more; more++) {
        if (!vars_push(fn, &inputs, *more)) return NULL;
    }
    return call_operator(fn, helper->function, inputs.items, inputs.count);
}

Var *tree_call(Lowering *fn, Var *tree, Var *option, const char *what, const char *function, Var *const *more)
{
    return tree_map(fn, tree, option, &(TreeMap){call_helper, &(Helper){function, more}, what});
}

static Var *append_leaf(Lowering *fn, Var *tensor, Var *option, const void *list)
{
    (void)option;
    return CALL(fn, "list.append", (Var *)list, tensor) ? tensor : NULL;
}

Var *tree_flatten(Lowering *fn, Var *tree, const char *what)
{
    Var *list = tree ? emit_empty_list(fn, TYPE_TENSOR) : NULL;
    return list && tree_map(fn, tree, NULL, &(TreeMap){append_leaf, list, what}) ? list : NULL;
}

static Var *take_leaf(Lowering *fn, Var *tensor, Var *option, const void *list)
{
    (void)tensor, (void)option;
    return CALL(fn, "list.pop", (Var *)list, emit_int(fn, 0));
}

Var *tree_refill(Lowering *fn, Var *tree, Var *tensors)
{
    return tensors ? tree_map(fn, tree, NULL, &(TreeMap){take_leaf, tensors, NULL}) : NULL;
}
