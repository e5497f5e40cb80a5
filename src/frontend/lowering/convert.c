/* convert.c: implicit conversions. A display such as `[1, 2]` has no aliases yet, so it converts item by item. */
#include "frontend/lowering/lowering.h"

static Rank rank_of(const Var *var, const Type *from, const Type *to, Rules rules);

static Rank worse(Rank a, Rank b)
{
    return a > b ? a : b;
}

static const Node *display_of(const Var *var, TypeKind kind)
{
    return fresh_from(var, kind == TYPE_LIST ? ID_LIST : kind == TYPE_DICT ? ID_DICT : ID_TUPLE);
}

bool is_empty_display(const Var *var)
{
    return (display_of(var, TYPE_LIST) || display_of(var, TYPE_DICT)) && var->node->input_count == 0;
}

/* The type of a container's part, where a dict's parts are key, value, key, ... */
static const Type *part_type(const Type *container, int index)
{
    return container->items[index % container->count];
}

static const Type *without_none(const Type *type)
{
    return type_is_optional(type) && type->count == 2 ? type->items[type->items[0]->kind == TYPE_NONE] : NULL;
}

/* tolist() makes whatever the type of its result asks for. An operator's overloads do not choose a number for it. */
static bool takes_type(const Var *var, const Type *to, Rules rules)
{
    if (to->kind != TYPE_LIST && rules != RULES_SCRIPT) return false;
    while (to->kind == TYPE_LIST)
        to = to->items[0];
    return var && fresh_from(var, ID_TOLIST) && var->type->kind == TYPE_ANY && to->kind != TYPE_UNION &&
           type_is_number(to);
}

static Rank rank_number(const Type *from, TypeKind to)
{
    if (from->kind == TYPE_TENSOR) {
        if (to == TYPE_SCALAR) return RANK_TENSOR_TO_SCALAR;
        if (to == TYPE_FLOAT) return RANK_TENSOR_TO_FLOAT;
        return to == TYPE_INT ? RANK_TENSOR_TO_INT : RANK_NONE;
    }
    if (from->kind == TYPE_DTYPE) return to == TYPE_INT ? RANK_WIDENING : RANK_NONE;
    if (!type_is_number(from)) return RANK_NONE;
    if (from->kind == TYPE_BOOL || from->kind == TYPE_INT) return to == TYPE_BOOL ? RANK_NONE : RANK_WIDENING;
    if (from->kind == TYPE_FLOAT || from->kind == TYPE_COMPLEX) return RANK_NONE;
    return to == TYPE_FLOAT ? RANK_SCALAR_TO_FLOAT : RANK_SCALAR_TO_INT;
}

static Rank rank_parts(const Var *var, const Type *from, const Type *to, Rules rules)
{
    const Node *display = display_of(var, from->kind);
    Rank rank = RANK_EXACT;
    for (int i = 0; i < (display ? display->input_count : from->count) && rank != RANK_NONE; i++) {
        const Var *part = display ? display->inputs[i] : NULL;
        rank = worse(rank, rank_of(part, part ? part->type : from->items[i], part_type(to, i), rules));
    }
    return rank;
}

static Rank rank_list(const Var *var, const Type *from, const Type *to, Rules rules)
{
    const Type *item = to->items[0];

    if (from->kind == TYPE_TUPLE) return worse(RANK_WIDENING, rank_parts(var, from, to, rules));
    if (display_of(var, TYPE_LIST)) return rank_parts(var, from, to, rules);
    if (from->kind == TYPE_LIST && from->items[0] == type_gradient() && item->kind == TYPE_TENSOR) return RANK_WIDENING;
    if (from->kind == TYPE_LIST)
        return rules != RULES_SCRIPT && type_is_subtype(from->items[0], item) ? RANK_WIDENING : RANK_NONE;
    if (rules != RULES_TENSOR || !type_is_number(from) || from->kind == TYPE_BOOL || !type_is_number(item))
        return RANK_NONE;
    return worse(RANK_WIDENING, rank_of(var, from, item, rules));
}

static const Type *best_member(const Var *var, const Type *from, const Type *to, Rules rules, Rank *rank)
{
    const Type *best = to->items[0];
    *rank = RANK_NONE;
    for (int i = 0; i < to->count; i++) {
        Rank member_rank = rank_of(var, from, to->items[i], rules);
        if (member_rank >= *rank) continue;
        best = to->items[i];
        *rank = member_rank;
    }
    return best;
}

static Rank rank_of(const Var *var, const Type *from, const Type *to, Rules rules)
{
    if (type_is_subtype(from, to))
        return to->kind == TYPE_SCALAR && from->kind != TYPE_SCALAR ? RANK_WIDENING : RANK_EXACT;
    if (takes_type(var, to, rules)) return RANK_EXACT;
    if (from == type_gradient() && !type_is_optional(to))
        return worse(RANK_WIDENING, rank_of(NULL, type_simple(TYPE_TENSOR), to, rules));
    Rank rank;
    switch (to->kind) {
    case TYPE_BOOL:
    case TYPE_INT:
    case TYPE_FLOAT:
    case TYPE_SCALAR:
        if (rules == RULES_EXPORTED && from->kind == TYPE_TENSOR) return RANK_NONE;
        return rules == RULES_EXACT && from->kind != TYPE_DTYPE ? RANK_NONE : rank_number(from, to->kind);
    case TYPE_DTYPE:
        return from->kind == TYPE_INT ? RANK_WIDENING : RANK_NONE;
    case TYPE_DEVICE:
        return from->kind == TYPE_STR ? RANK_WIDENING : RANK_NONE;
    case TYPE_LIST:
        return rank_list(var, from, to, rules);
    case TYPE_DICT:
        return display_of(var, TYPE_DICT) ? rank_parts(var, from, to, rules) : RANK_NONE;
    case TYPE_TUPLE:
        if (from->kind != TYPE_TUPLE || from->count != to->count || (from->name && to->name)) return RANK_NONE;
        return worse(RANK_WIDENING, rank_parts(var, from, to, rules));
    case TYPE_UNION:
        if (without_none(from) && type_is_optional(to)) return rank_of(NULL, without_none(from), to, rules);
        best_member(var, from, to, rules, &rank);
        return rank;
    default:
        return RANK_NONE;
    }
}

Rank conversion_rank(const Var *var, const Type *to, Rules rules)
{
    return rank_of(var, var->type, to, rules);
}

static Var *convert_number(Lowering *fn, Var *var, const Type *to)
{
    const Value *constant = constant_of(var);
    if (var->type->kind == TYPE_DTYPE) return emit_cast(fn, var, to);
    if (constant && to->kind == TYPE_FLOAT) return emit_constant(fn, to, value_float(value_number(*constant)));
    if (to->kind == TYPE_SCALAR) return CALL(fn, "Tensor.item", var);
    if (to->kind == TYPE_INT && var->type->kind == TYPE_TENSOR) return CALL(fn, "_implicit_int", var);
    if (to->kind == TYPE_BOOL) return CALL(fn, "builtins.bool", var);
    return CALL(fn, to->kind == TYPE_FLOAT ? "builtins.float" : "builtins.int", var);
}

static Var *convert_parts(Lowering *fn, Var *var, const Type *to, Rules rules)
{
    const Node *display = display_of(var, var->type->kind);
    Vars parts = {0};
    for (int i = 0; i < (display ? display->input_count : var->type->count); i++) {
        Var *part = display ? display->inputs[i] : emit_field(fn, var, i);
        if (!vars_push(fn, &parts, convert(fn, part, part_type(to, i), rules))) return NULL;
    }
    const char *maker = to->kind == TYPE_LIST ? "prim.list" : to->kind == TYPE_DICT ? "prim.dict" : "prim.tuple";
    return emit_primitive(fn, maker, to, parts.items, parts.count);
}

static Var *convert_list(Lowering *fn, Var *var, const Type *to, Rules rules)
{

    if (var->type->kind == TYPE_TUPLE || display_of(var, TYPE_LIST)) return convert_parts(fn, var, to, rules);
    if (var->type->kind == TYPE_LIST && var->type->items[0] == type_gradient() && to->items[0]->kind == TYPE_TENSOR)
        return CALL(fn, "_present_gradients", var);
    if (var->type->kind == TYPE_LIST) return emit_cast(fn, var, to);
    return emit_primitive(fn, "prim.list", to, VARS(convert(fn, var, to->items[0], rules)));
}

static Var *convert_optional(Lowering *fn, Var *var, const Type *to, Rules rules)
{
    Join join;
    if (!join_open(fn, &join, NODE_IF, VARS(emit_is(fn, var, emit_none(fn))))) return NULL;
    Var *none = emit_none(fn);
    if (!none || !join_exit(fn, &join, none)) return NULL;
    join_enter_else(fn, &join);
    Var *converted = convert(fn, emit_cast(fn, var, without_none(var->type)), to, rules);
    return converted && join_exit(fn, &join, converted) ? join_close_with_value(fn, &join, to) : NULL;
}

Var *gradient_as_tensor(Lowering *fn, Var *var)
{
    return var && var->type == type_gradient() ? CALL(fn, "_present_gradient", var) : var;
}

Var *convert(Lowering *fn, Var *var, const Type *to, Rules rules)
{
    if (!var || !to) return NULL;
    if (takes_type(var, to, rules)) var->type = to;
    /* To TorchScript a bool is no Scalar, and becomes an int on its way to one. */
    if (rules == RULES_EXACT && var->type->kind == TYPE_BOOL && type_member(to, TYPE_SCALAR))
        return CALL(fn, "builtins.int", var);
    if (type_is_subtype(var->type, to)) return var;
    if (var->type == type_gradient() && !type_is_optional(to))
        return convert(fn, gradient_as_tensor(fn, var), to, rules);
    Rank rank;
    switch (to->kind) {
    case TYPE_DTYPE:
        return emit_cast(fn, var, to);
    case TYPE_DEVICE:
        return CALL(fn, "torch.device", var);
    case TYPE_LIST:
        return convert_list(fn, var, to, rules);
    case TYPE_DICT:
    case TYPE_TUPLE:
        return convert_parts(fn, var, to, rules);
    case TYPE_UNION:
        if (without_none(var->type) && type_is_optional(to)) return convert_optional(fn, var, to, rules);
        return convert(fn, var, best_member(var, var->type, to, rules, &rank), rules);
    default:
        return convert_number(fn, var, to);
    }
}

const char *conversion_advice(const Type *from, const Type *to)
{
    if (type_is_optional(from) && !(to && type_member(to, TYPE_NONE)))
        return "; put it in a variable, and test that with 'is not None' first";
    if (from->kind == TYPE_UNION) return "; narrow it with isinstance() first";
    if (from->kind == TYPE_ANY) return "; narrow it with isinstance(), or annotate the result of tolist()";
    if (to && from->kind == TYPE_FLOAT && to->kind == TYPE_INT) return "; use int(), or // for a division";
    return "";
}

Var *require(Lowering *fn, Var *var, const Type *to, Span span, const char *what)
{
    if (!var || !to || !what) return NULL;
    if (conversion_rank(var, to, RULES_SCRIPT) != RANK_NONE) return convert(fn, var, to, RULES_SCRIPT);
    return refuse(fn, span, "%s must be %s, not %s%s", what, spell(fn, to), spell(fn, var->type),
                  conversion_advice(var->type, to));
}
