/* displays.c: tuples, lists, dicts, comprehensions and f-strings. */
#include "frontend/lowering/lowering.h"

/* The hinted type if it takes all the items, else what they have in common. An empty container holds `fallback`. */
static const Type *item_type(Lowering *fn, Var *const *items, int count, const Type *hint, TypeKind fallback)
{
    for (int i = 0; hint && i < count; i++) {
        if (conversion_rank(items[i], hint, RULES_SCRIPT) == RANK_NONE) hint = NULL;
    }
    if (hint) return hint;
    const Type *type = NULL;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < count; i++) {
            bool empty = is_empty_display(items[i]);
            if (empty != (pass == 1) || (empty && type_member(type, items[i]->type->kind))) continue;
            if (!type_unify(fn->arena, type ? type : items[i]->type, items[i]->type, type_simple(TYPE_ANY), &type,
                            fn->err))
                return NULL;
        }
    }
    return type ? type : type_simple(fallback);
}

static const Type *hinted_item(const Type *hint, TypeKind kind, int index)
{
    const Type *container = type_member(hint, kind);
    return container && index < container->count ? container->items[index] : NULL;
}

Var *emit_list(Lowering *fn, Var *const *items, int count, const Type *hint)
{
    const Type *type = item_type(fn, items, count, hinted_item(hint, TYPE_LIST, 0), TYPE_TENSOR);
    Vars converted = {0};
    for (int i = 0; i < count; i++) {
        if (!vars_push(fn, &converted, convert(fn, items[i], type, RULES_SCRIPT))) return NULL;
    }
    return emit_primitive(fn, "prim.list", type_list(fn->arena, type, fn->err), converted.items, count);
}

static const Type *dict_type(Lowering *fn, const Type *key, const Type *value)
{
    if (!key || !value) return NULL;
    if (!type_can_be_key(key)) return refuse(fn, fn->span, "%s cannot be the key of a dict", spell(fn, key));
    return type_build(fn->arena, TYPE_DICT, (const Type *[]){key, value}, 2, fn->err);
}

Var *emit_dict(Lowering *fn, const Vars *keys, const Vars *values, const Type *hint)
{
    const Type *key = item_type(fn, keys->items, keys->count, hinted_item(hint, TYPE_DICT, 0), TYPE_STR);
    const Type *value = item_type(fn, values->items, values->count, hinted_item(hint, TYPE_DICT, 1), TYPE_TENSOR);
    Vars parts = {0};
    for (int i = 0; i < keys->count; i++) {
        if (!vars_push(fn, &parts, convert(fn, keys->items[i], key, RULES_SCRIPT)) ||
            !vars_push(fn, &parts, convert(fn, values->items[i], value, RULES_SCRIPT)))
            return NULL;
    }
    return emit_primitive(fn, "prim.dict", dict_type(fn, key, value), parts.items, parts.count);
}

Var *tuple_as_list(Lowering *fn, Var *tuple)
{
    Vars items = {0};
    return vars_push_fields(fn, &items, tuple) ? emit_list(fn, items.items, items.count, NULL) : NULL;
}

/* Appends the waiting items, then `more`, to a list that may not exist yet. */
static Var *join_lists(Lowering *fn, Var *list, Vars *waiting, Var *more, const Type *hint)
{
    if (waiting->count > 0) {
        const Var *neighbour = list ? list : more;
        if (!hint && neighbour) hint = neighbour->type;
        Var *part = emit_list(fn, waiting->items, waiting->count, hint);
        list = list ? emit_binary(fn, OPERATOR_ADD, list, part) : part;
        if (!list) return NULL;
    }
    waiting->count = 0;
    return list && more ? emit_binary(fn, OPERATOR_ADD, list, more) : list ? list : more;
}

/* A tuple that unpacks a list has no fixed length, so it becomes a list. */
Var *lower_items(Lowering *fn, const Ast *display, const Type *hint)
{
    bool is_tuple = display->kind == AST_TUPLE;
    Vars items = {0};
    Var *list = NULL;
    for (int i = 0; i < display->count; i++) {
        const Ast *item = display->items[i];
        if (item->kind != AST_STARRED) {
            const Type *wanted =
                is_tuple ? hinted_item(hint, TYPE_TUPLE, items.count) : hinted_item(hint, TYPE_LIST, 0);
            if (!vars_push(fn, &items, lower_expression(fn, item, wanted))) return NULL;
            continue;
        }
        Sequence sequence;
        if (!lower_sequence(fn, item->value, &sequence)) return NULL;
        if (sequence.kind == SEQUENCE_FIELDS) {
            if (!vars_push_fields(fn, &items, sequence.source)) return NULL;
            continue;
        }
        Var *more = sequence_as_list(fn, &sequence);
        list = more ? join_lists(fn, list, &items, more, hint) : NULL;
        if (!list) return NULL;
    }
    if (list) return join_lists(fn, list, &items, NULL, hint);
    return is_tuple ? emit_tuple(fn, items.items, items.count) : emit_list(fn, items.items, items.count, hint);
}

Var *lower_dict(Lowering *fn, const Ast *dict, const Type *hint)
{
    Vars keys = {0}, values = {0};
    for (int i = 0; i < dict->count; i++) {
        const Ast *pair = dict->items[i];
        if (pair->kind != AST_PAIR) return lower_expression(fn, pair, NULL);
        if (!vars_push(fn, &keys, lower_expression(fn, pair->left, NULL)) ||
            !vars_push(fn, &values, lower_expression(fn, pair->right, hinted_item(hint, TYPE_DICT, 1))))
            return NULL;
    }
    return emit_dict(fn, &keys, &values, hint);
}

/* A container is made before the loop that fills it, and gets its type from the first item that is lowered. */
typedef struct {
    Var *container;
    const Type *hint;
    bool typed;
} Collector;

static bool collector_open(Lowering *fn, Collector *collector, TypeKind kind, const Type *hint)
{
    Vars none = {0};
    *collector =
        (Collector){kind == TYPE_LIST ? emit_list(fn, NULL, 0, hint) : emit_dict(fn, &none, &none, hint), hint, false};
    if (collector->container) collector->container->name = "items"; /* It is no longer a bare display. */
    return collector->container;
}

static const Type *collected_type(Lowering *fn, const Collector *collector, Var *part, int index)
{
    const Type *container = collector->container->type;
    const Type *type = item_type(fn, &part, 1, hinted_item(collector->hint, container->kind, index), TYPE_TENSOR);
    if (type && collector->typed &&
        !type_unify(fn->arena, container->items[index], type, type_simple(TYPE_ANY), &type, fn->err))
        return NULL;
    return type;
}

static bool collect_item(Lowering *fn, Var *item, void *data)
{
    Collector *collector = data;
    const Type *type = item ? type_list(fn->arena, collected_type(fn, collector, item, 0), fn->err) : NULL;
    if (!type) return false;
    collector->container->type = type;
    collector->typed = true;
    return CALL(fn, "list.append", collector->container, item);
}

static bool collect_pair(Lowering *fn, const Ast *pair, Collector *collector)
{
    Var *key = lower_expression(fn, pair->left, NULL);
    Var *value = key ? lower_expression(fn, pair->right, hinted_item(collector->hint, TYPE_DICT, 1)) : NULL;
    const Type *type =
        value ? dict_type(fn, collected_type(fn, collector, key, 0), collected_type(fn, collector, value, 1)) : NULL;
    if (!type) return false;
    collector->container->type = type;
    collector->typed = true;
    return CALL(fn, "operator.setitem", collector->container, key, value);
}

Var *sequence_as_list(Lowering *fn, const Sequence *sequence)
{
    if (sequence->kind == SEQUENCE_FIELDS) return tuple_as_list(fn, sequence->source);
    if (sequence->kind == SEQUENCE_ITEMS && sequence->source->type->kind != TYPE_CLASS)
        return CALL(fn, sequence->source->type->kind == TYPE_TENSOR ? "Tensor.unbind" : "builtins.list",
                    sequence->source);
    Collector collector;
    if (!collector_open(fn, &collector, TYPE_LIST, NULL) || !emit_for_each(fn, sequence, collect_item, &collector))
        return NULL;
    return collector.container;
}

typedef struct {
    const Ast *syntax;
    Collector *collector;
    int next; /* The clause or filter to lower. */
} Comprehension;

static bool lower_clauses(Lowering *fn, Comprehension at);

static bool lower_turn(Lowering *fn, Var *item, void *data)
{
    const Comprehension *at = data;
    return assign_target(fn, at->syntax->items[at->next - 1]->target, item) && lower_clauses(fn, *at);
}

static bool lower_for(Lowering *fn, const Ast *clause, Comprehension rest)
{
    Sequence sequence;
    return lower_sequence(fn, clause->value, &sequence) && emit_for_each(fn, &sequence, lower_turn, &rest);
}

static bool lower_filter(Lowering *fn, const Ast *filter, Comprehension rest)
{
    Condition condition;
    Join join;
    if (!lower_condition(fn, filter->condition, &condition)) return false;
    if (condition.known && !condition.known->i) return true;
    if (!join_open(fn, &join, NODE_IF, &condition.var, 1) || !refine(fn, &condition, true) ||
        !lower_clauses(fn, rest) || !join_exit(fn, &join, NULL))
        return false;
    join_enter_else(fn, &join);
    return join_exit(fn, &join, NULL) && join_close(fn, &join);
}

static bool lower_clauses(Lowering *fn, Comprehension at)
{
    const Ast *element = at.syntax->value;
    if (at.next == at.syntax->count && element->kind == AST_PAIR) return collect_pair(fn, element, at.collector);
    if (at.next == at.syntax->count)
        return collect_item(fn, lower_expression(fn, element, hinted_item(at.collector->hint, TYPE_LIST, 0)),
                            at.collector);
    const Ast *clause = at.syntax->items[at.next++];
    if (at.next > MAX_INDENTS)
        return refuse(fn, clause->span, "a comprehension may have at most %d clauses", MAX_INDENTS);
    if (!compiler_enter(fn->compiler, clause->span)) return false;
    bool ok = clause->kind == AST_FILTER ? lower_filter(fn, clause, at) : lower_for(fn, clause, at);
    compiler_leave(fn->compiler, clause->span, ok);
    return ok;
}

Var *lower_comprehension(Lowering *fn, const Ast *comprehension, const Type *hint)
{
    Collector collector;
    if (!collector_open(fn, &collector, comprehension->kind == AST_COMPREHENSION ? TYPE_LIST : TYPE_DICT, hint))
        return NULL;
    return lower_clauses(fn, (Comprehension){comprehension, &collector, 0}) ? collector.container : NULL;
}

static Var *lower_field(Lowering *fn, const Ast *field)
{
    const char *conversion = field->text;
    if (conversion[0] && !names_equal(conversion, "r") && !names_equal(conversion, "s") &&
        !names_equal(conversion, "a"))
        return refuse(fn, field->span, "a field's conversion is !r, !s or !a, not !%s", conversion);
    Var *value = emit_printable(fn, lower_expression(fn, field->value, NULL));
    if (!value) return NULL;
    Var *spec = field->right ? lower_expression(fn, field->right, NULL) : emit_string(fn, "");
    return spec ? CALL(fn, "prim.format_value", value, emit_string(fn, conversion), spec) : NULL;
}

Var *lower_formatted(Lowering *fn, const Ast *string)
{
    Vars parts = {0};
    for (int i = 0; i < string->count; i++) {
        const Ast *part = string->items[i];
        if (part->kind == AST_STRING && part->length == 0) continue;
        if (!vars_push(fn, &parts, part->kind == AST_FIELD ? lower_field(fn, part) : lower_expression(fn, part, NULL)))
            return NULL;
    }
    if (parts.count == 1) return parts.items[0];
    Var *list = emit_list(fn, parts.items, parts.count, NULL);
    return list ? CALL(fn, "str.join", emit_string(fn, ""), list) : NULL;
}
