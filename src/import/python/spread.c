/* `f(*items)`, where the count of items depends on the data: a branch for each count that the function can take. */
#include "import/python/evaluator.h"

typedef struct {
    Object *function;
    const CallArguments *args;
    int position; /* Of the list among the arguments. */
    int taken;    /* The items that have become arguments of their own. */
    int room;     /* The parameters that are left for them. */
    bool has_rest;
} Spread;

static Object *items_after(Evaluator *e, Object *list, int skipped)
{
    if (skipped == 0 && list->class == builtin(e, "tuple")) return list;
    Object *slice = call_with(e, builtin(e, "slice"), OBJECTS(object_int(e, skipped), object_none(e)));
    return call_with(e, builtin(e, "tuple"), OBJECTS(get_item(e, list, slice)));
}

static Object *call_taken(Evaluator *e, const Spread *spread, bool with_rest)
{
    CallArguments all = {.is_spread = with_rest};
    for (int i = 0; i < spread->args->count; i++) {
        Object *value = spread->args->values[i];
        for (int j = 0; i == spread->position && j < spread->taken; j++) {
            if (!call_arguments_push(e, &all, NULL, get_item(e, value, object_int(e, j)))) return NULL;
        }
        if (i == spread->position && !with_rest) continue;
        if (i == spread->position) value = items_after(e, value, spread->taken);
        if (!call_arguments_push(e, &all, spread->args->keywords[i], value)) return NULL;
    }
    return call_function(e, spread->function, &all);
}

static Object *call_from(Evaluator *e, const Spread *spread);

static Object *call_or_take(Evaluator *e, bool is_all, const void *data)
{
    Spread spread = *(const Spread *)data;
    if (is_all) return call_taken(e, &spread, false);
    if (spread.taken++ < spread.room) return call_from(e, &spread);
    return raise_error(e, "TypeError", "%s() is given too many positional arguments", spread.function->name);
}

static Object *call_from(Evaluator *e, const Spread *spread)
{
    if (spread->has_rest && spread->taken == spread->room) return call_taken(e, spread, true);
    Object *length = length_of(e, spread->args->values[spread->position]);
    return branch(e, apply_binary(e, OPERATOR_EQUAL, length, object_int(e, spread->taken)), call_or_take, spread);
}

/* The known arguments that go to *args join the list. */
static Object *call_joined(Evaluator *e, Object *function, const CallArguments *args, int named, int position)
{
    CallArguments all = {.is_spread = true};
    Object *list = container_new(e, false);
    for (int i = 0; i < args->count; i++) {
        Object *value = args->values[i];
        bool ok = i < named || i > position ? call_arguments_push(e, &all, args->keywords[i], value)
                  : i < position
                      ? list_append(e, list, value)
                      : list_extend(e, list, value) && call_arguments_push(e, &all, NULL, list_as_tuple(e, list));
        if (!ok) return NULL;
    }
    return call_function(e, function, &all);
}

Object *call_spread(Evaluator *e, Object *function, const CallArguments *args)
{
    const Ast *parameters = function->syntax->left;
    int named = 0, position = count_positional(args) - 1;
    while (named < parameters->count && parameters->items[named]->integer == 0)
        named++;
    const Ast *next = named < parameters->count ? parameters->items[named] : NULL;
    bool has_rest = next && next->integer == 1 && next->text;
    if (has_rest && position > named) return call_joined(e, function, args, named, position);
    return call_from(e, &(Spread){function, args, position, 0, named - position, has_rest});
}
