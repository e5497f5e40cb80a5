#include "import/python/evaluator.h"

bool enter_syntax(Evaluator *e, const Ast *syntax, Cursor *outer)
{
    *outer = (Cursor){e->fn.span, e->place};
    Span span = syntax->span.source->is_prelude ? e->fn.span : syntax->span;
    if (!take_step(e, span) || !compiler_enter(e->fn.compiler, span)) return false;
    e->fn.span = span;
    e->place = place_within(e->place, (uintptr_t)syntax);
    return true;
}

/* An error within the operators' own code names the user's line instead. */
void leave_syntax(Evaluator *e, Cursor outer, bool ok)
{
    const Source *source = e->err->span.source;
    if (!ok && !e->has_left && (!source || source->is_prelude)) e->err->span = e->fn.span;
    compiler_leave(e->fn.compiler, e->fn.span, true);
    e->fn.span = outer.span;
    e->place = outer.place;
}

/* A function does not see the names of a class body around it. */
static Object *evaluate_name(Evaluator *e, const char *name)
{
    bool is_in_function = false;
    for (const Frame *frame = e->frame; frame; frame = frame->enclosing) {
        const Slot *slot = frame->is_class_body && is_in_function ? NULL : namespace_find(frame->locals, name);
        if (slot) return slot_read(e, slot);
        is_in_function |= frame->function != NULL;
    }
    Object *found = builtin(e, name);
    if (found) return found;
    const Slot *starred = namespace_find(e->frame->module->attributes, "*");
    if (starred && starred->value->kind == OBJECT_UNUSABLE) return slot_read(e, starred);
    if (starred && !find_attribute(e, starred->value, name, &found)) return NULL;
    return found ? found : raise_error(e, "NameError", "name '%s' is not defined", name);
}

static Object *evaluate_items(Evaluator *e, Ast *const *items, int count)
{
    Object *list = container_new(e, false);
    for (int i = 0; list && i < count; i++) {
        bool ok = items[i]->kind == AST_STARRED ? list_extend(e, list, evaluate(e, items[i]->value))
                                                : list_append(e, list, evaluate(e, items[i]));
        if (!ok) return NULL;
    }
    return list;
}

static bool add_pair(Evaluator *e, Object *dict, const Ast *pair)
{
    if (pair->kind == AST_DOUBLE_STARRED) {
        Object *other = evaluate(e, pair->value);
        return other && call_with(e, get_attribute(e, dict, "update"), &other, 1);
    }
    Object *key = evaluate(e, pair->left), *value = key ? evaluate(e, pair->right) : NULL;
    return value && set_item(e, dict, key, value);
}

static Object *evaluate_dict(Evaluator *e, const Ast *display)
{
    Object *dict = container_new(e, true);
    for (int i = 0; dict && i < display->count; i++) {
        if (!add_pair(e, dict, display->items[i])) return NULL;
    }
    return dict;
}

static bool is_literal(const Ast *expression)
{
    for (int i = 0; expression->kind == AST_TUPLE && i < expression->count; i++) {
        if (!is_literal(expression->items[i])) return false;
    }
    if (expression->kind == AST_UNARY) return is_literal(expression->value);
    if (expression->kind == AST_BINARY) return is_literal(expression->left) && is_literal(expression->right);
    return expression->kind <= AST_STRING || expression->kind == AST_TUPLE;
}

/* Python keeps a set of literals as a constant, which a loop reads and other code copies. Its order shows that. */
static Object *evaluate_set(Evaluator *e, const Ast *display, bool is_iterated)
{
    Object *items = evaluate(e, display->value);
    if (is_literal(display->value) && (is_iterated || display->value->count > 2)) {
        items = call_with(e, builtin(e, "_constant_set"), &items, 1);
        if (is_iterated) return items;
    }
    return call_with(e, builtin(e, "set"), &items, 1);
}

Object *evaluate_iterable(Evaluator *e, const Ast *expression)
{
    return expression->kind == AST_SET ? evaluate_set(e, expression, true) : evaluate(e, expression);
}

typedef struct {
    const Ast *comprehension;
    int clause;
    Object *result;
} Comprehension;

static bool run_clauses(Evaluator *e, Comprehension c);

static bool take_item(Evaluator *e, Object *item, const void *data)
{
    const Comprehension *c = data;
    return assign(e, c->comprehension->items[c->clause - 1]->target, item) && run_clauses(e, *c);
}

static Object *run_if_taken(Evaluator *e, bool taken, const void *data)
{
    return !taken || run_clauses(e, *(const Comprehension *)data) ? object_none(e) : NULL;
}

static bool run_clauses(Evaluator *e, Comprehension c)
{
    const Ast *value = c.comprehension->value;
    if (c.clause == c.comprehension->count)
        return c.result->is_dict ? add_pair(e, c.result, value) : list_append(e, c.result, evaluate(e, value));
    const Ast *clause = c.comprehension->items[c.clause++];
    if (clause->kind == AST_FILTER) return branch(e, truth_of(e, evaluate(e, clause->condition)), run_if_taken, &c);
    return for_each(e, evaluate_iterable(e, clause->value), take_item, &c);
}

static Object *evaluate_comprehension(Evaluator *e, const Ast *comprehension)
{
    Object *result = container_new(e, comprehension->kind == AST_DICT_COMPREHENSION);
    Frame *frame = result ? frame_new(e, e->frame) : NULL;
    if (!frame) return NULL;
    frame->is_comprehension = true;
    e->frame = frame;
    bool ok = run_clauses(e, (Comprehension){comprehension, 0, result});
    e->frame = frame->caller;
    return ok ? result : NULL;
}

static Object *evaluate_field(Evaluator *e, const Ast *field)
{
    Object *value = evaluate(e, field->value);
    Object *spec = !value ? NULL : field->right ? evaluate(e, field->right) : object_string(e, "");
    return call_with(e, builtin(e, "_format_field"), OBJECTS(value, object_string(e, field->text), spec));
}

static Object *evaluate_formatted(Evaluator *e, const Ast *string)
{
    Object *parts = evaluate_items(e, string->items, string->count);
    return call_library_with(e, "str.join", OBJECTS(object_string(e, ""), parts));
}

bool push_keywords(Evaluator *e, CallArguments *args, Object *mapping)
{
    if (mapping && !mapping->is_dict) mapping = call_with(e, builtin(e, "dict"), &mapping, 1);
    Object *items = contents_of(e, mapping);
    if (!items) return false;
    if (!has_items(items)) return unsupported(e, "the names of these arguments depend on the data");
    for (int i = 0; i < items->count; i++) {
        const char *keyword = object_text(e, items->buffer->keys[i]);
        if (!keyword || !call_arguments_push(e, args, keyword, item_of(items, i))) return false;
    }
    return true;
}

static bool is_keyword(const Ast *argument)
{
    return argument->kind == AST_KEYWORD || argument->kind == AST_DOUBLE_STARRED;
}

static bool push_positional(Evaluator *e, const Ast *list, CallArguments *args)
{
    int count = 0;
    bool has_star = false;
    for (; count < list->count && !is_keyword(list->items[count]); count++)
        has_star |= list->items[count]->kind == AST_STARRED;
    for (int i = 0; !has_star && i < count; i++) {
        if (!call_arguments_push(e, args, NULL, evaluate(e, list->items[i]))) return false;
    }
    if (!has_star) return true;
    /* Those before a last star stay apart, since they may be of other types than its items. */
    int first = 0;
    for (; list->items[first]->kind != AST_STARRED; first++) {
        if (!call_arguments_push(e, args, NULL, evaluate(e, list->items[first]))) return false;
    }
    Object *items = contents_of(e, evaluate_items(e, list->items + first, count - first));
    if (!items) return false;
    args->is_spread = !has_items(items);
    for (int i = 0; i < (args->is_spread ? 1 : items->count); i++) {
        if (!call_arguments_push(e, args, NULL, args->is_spread ? items : item_of(items, i))) return false;
    }
    return true;
}

bool evaluate_arguments(Evaluator *e, const Ast *list, CallArguments *args)
{
    if (!push_positional(e, list, args)) return false;
    for (int i = 0; i < list->count; i++) {
        const Ast *item = list->items[i];
        if (i > 0 && !is_keyword(item) && is_keyword(list->items[i - 1]))
            return refuse(e, item->span, "a positional argument cannot follow a keyword argument");
        if (item->kind == AST_KEYWORD && !call_arguments_push(e, args, item->text, evaluate(e, item->value)))
            return false;
        if (item->kind == AST_DOUBLE_STARRED && !push_keywords(e, args, evaluate(e, item->value))) return false;
    }
    return true;
}

/* The method is looked up and called within one branch, since it may differ between the receiver's options. */
static Object *call_method(Evaluator *e, Object **receiver, int count, const void *data)
{
    (void)count;
    const Ast *call = data;
    Object *method = get_attribute(e, *receiver, call->value->text);
    CallArguments args = {0};
    return method && evaluate_arguments(e, call, &args) ? call_object(e, method, &args) : NULL;
}

static Object *evaluate_call(Evaluator *e, const Ast *call)
{
    if (call->value->kind == AST_ATTRIBUTE)
        return with_narrowed(e, OBJECTS(evaluate(e, call->value->value)), 1, call_method, call);
    Object *callee = evaluate(e, call->value);
    CallArguments args = {0};
    return callee && evaluate_arguments(e, call, &args) ? call_object(e, callee, &args) : NULL;
}

static Object *evaluate_slice(Evaluator *e, const Ast *slice)
{
    const Ast *parts[] = {slice->left, slice->right, slice->value};
    Object *bounds[3];
    for (int i = 0; i < 3; i++) {
        bounds[i] = parts[i] ? evaluate(e, parts[i]) : object_none(e);
        if (!bounds[i]) return NULL;
    }
    return call_with(e, builtin(e, "slice"), bounds, 3);
}

static Object *evaluate_arm(Evaluator *e, bool taken, const void *data)
{
    const Ast *conditional = data;
    return evaluate(e, taken ? conditional->left : conditional->right);
}

typedef struct {
    const Ast *expression;
    Object *left;
    int link; /* Of a comparison. */
    Object *outcome;
} Chain;

static Object *evaluate_short_circuit(Evaluator *e, bool taken, const void *data)
{
    const Chain *chain = data;
    if (taken == (chain->expression->kind == AST_AND)) {
        Object *right = evaluate(e, chain->expression->right);
        return e->frame->is_script ? truth_of(e, right) : right;
    }
    bool is_bool = chain->left->kind == OBJECT_VAR && chain->left->var->type->kind == TYPE_BOOL;
    return is_bool || e->frame->is_script ? object_bool(e, taken) : chain->left;
}

static Object *evaluate_links(Evaluator *e, bool holds, const void *data)
{
    Chain chain = *(const Chain *)data;
    if (!holds) return chain.outcome;
    const Ast *link = chain.expression->items[chain.link++];
    Object *right = chain.left ? evaluate(e, link->value) : NULL;
    chain.outcome = apply_binary(e, link->op, chain.left, right);
    chain.left = right;
    if (chain.link == chain.expression->count) return chain.outcome;
    return branch(e, truth_of(e, chain.outcome), evaluate_links, &chain);
}

static Object *evaluate_literal(Evaluator *e, const Ast *literal)
{
    Value value;
    if (literal->kind == AST_STRING)
        return string_constant(e->arena, literal->text, literal->length, &value, e->err) ? object_of_value(e, value)
                                                                                         : NULL;
    if (literal->kind == AST_FLOAT) return object_of_value(e, value_float(literal->real));
    if (literal->kind == AST_IMAGINARY)
        return complex_constant(e->arena, 0, literal->real, &value, e->err) ? object_of_value(e, value) : NULL;
    if (literal->kind == AST_BOOL) return object_bool(e, literal->integer);
    if (literal->integer > INT64_MAX) return unsupported(e, "this number does not fit in 64 bits");
    return object_int(e, (int64_t)literal->integer);
}

static Object *evaluate_two(Evaluator *e, const Ast *expression)
{
    bool is_subscript = expression->kind == AST_SUBSCRIPT;
    Object *left = evaluate(e, is_subscript ? expression->value : expression->left);
    if (!left) return NULL;
    if (expression->kind == AST_AND || expression->kind == AST_OR)
        return branch(e, truth_of(e, left), evaluate_short_circuit, &(Chain){.expression = expression, .left = left});
    Object *right = evaluate(e, expression->right);
    return is_subscript ? get_item(e, left, right) : apply_binary(e, expression->op, left, right);
}

/* `:=` binds its name outside any comprehension. */
static Object *evaluate_named(Evaluator *e, const Ast *expression)
{
    Object *value = evaluate(e, expression->value);
    Frame *frame = e->frame;
    while (e->frame->is_comprehension)
        e->frame = e->frame->enclosing;
    bool ok = assign(e, expression->left, value);
    e->frame = frame;
    return ok ? value : NULL;
}

static Object *evaluate_kind(Evaluator *e, const Ast *expression)
{
    switch (expression->kind) {
    case AST_NONE:
        return object_none(e);
    case AST_ELLIPSIS:
        return builtin(e, "Ellipsis");
    case AST_BOOL ... AST_STRING:
        return evaluate_literal(e, expression);
    case AST_FORMATTED:
        return evaluate_formatted(e, expression);
    case AST_FIELD:
        return evaluate_field(e, expression);
    case AST_NAME:
        return evaluate_name(e, expression->text);
    case AST_ATTRIBUTE:
        return get_attribute(e, evaluate(e, expression->value), expression->text);
    case AST_SUBSCRIPT:
    case AST_BINARY:
    case AST_AND:
    case AST_OR:
        return evaluate_two(e, expression);
    case AST_SLICE:
        return evaluate_slice(e, expression);
    case AST_CALL:
        return evaluate_call(e, expression);
    case AST_UNARY:
        return apply_unary(e, expression->op, evaluate(e, expression->value));
    case AST_COMPARISON:
        return evaluate_links(e, true, &(Chain){.expression = expression, .left = evaluate(e, expression->left)});
    case AST_NOT:
        return negation_of(e, evaluate(e, expression->value));
    case AST_CONDITIONAL:
        return branch(e, truth_of(e, evaluate(e, expression->condition)), evaluate_arm, expression);
    case AST_TUPLE:
        return list_as_tuple(e, evaluate_items(e, expression->items, expression->count));
    case AST_LIST:
        return evaluate_items(e, expression->items, expression->count);
    case AST_DICT:
        return evaluate_dict(e, expression);
    case AST_SET:
        return evaluate_set(e, expression, false);
    case AST_COMPREHENSION:
    case AST_DICT_COMPREHENSION:
        return (expression->integer ? evaluate_generator : evaluate_comprehension)(e, expression);
    case AST_LAMBDA:
        return function_object(e, expression);
    case AST_NAMED:
        return evaluate_named(e, expression);
    case AST_YIELD:
        return unsupported(e, "'yield' must be a statement of its own");
    default:
        return unsupported(e, "%s", expression->kind >= AST_UNSUPPORTED ? expression->text : "this cannot stand here");
    }
}

Object *evaluate(Evaluator *e, const Ast *expression)
{
    Cursor outer;
    if (!enter_syntax(e, expression, &outer)) return NULL;
    Object *object = evaluate_kind(e, expression);
    leave_syntax(e, outer, object);
    return object;
}
