/* torch.vmap and the transforms of torch.func, of any object that can be called. */
#include "frontend/lowering/transforms.h"

#include "import/python/evaluator.h"

typedef struct {
    Callable callable;
    Evaluator *e;
    Object *function;
} Transformed;

static Var *call_for_variable(Evaluator *e, Object *function, const Arguments *args)
{
    CallArguments objects = {0};
    for (int i = 0; i < args->count; i++) {
        if (!call_arguments_push(e, &objects, args->items[i].keyword, object_of_var(e, args->items[i].value)))
            return NULL;
    }
    Object *result = call_object(e, function, &objects);
    if (result || !e->has_left) return var_of(e, result);
    e->has_left = false;
    return unsupported(e, "the function that is transformed here never returns");
}

/* A slot's first entry in the trail has what it held before. */
static bool has_written_outside(Evaluator *e, const Region *region)
{
    uint64_t visit = ++e->clock;
    for (const Write *write = e->trail + region->mark; write < e->trail + e->trail_count; write++) {
        Slot *slot = write->slot;
        if (slot->born > region->start || slot->visit == visit) continue;
        slot->visit = visit;
        if (slot->value != write->value) return true;
    }
    return false;
}

/* Under vmap, `fn` is that of another function. */
static Var *apply_object(Lowering *fn, const Callable *callable, const Arguments *args)
{
    const Transformed *transformed = (const Transformed *)callable;
    Evaluator *e = transformed->e;
    if (fn == &e->fn) return call_for_variable(e, transformed->function, args);
    Region outer;
    region_begin(e, &outer);
    Function *caller = e->fn.function;
    e->fn.function = fn->function;
    e->fn.block = fn->block;
    Var *result = call_for_variable(e, transformed->function, args);
    fn->block = e->fn.block;
    e->fn.function = caller;
    e->fn.block = outer.block;
    if (!result || !has_written_outside(e, &outer)) return result;
    return unsupported(e, "a function under vmap cannot change an attribute, a variable or a container outside it");
}

Object *call_transformed(Evaluator *e, const char *path, Object *function, const CallArguments *options,
                         const CallArguments *args)
{
    if (e->is_loading) return unsupported(e, "%s is not supported while a model loads", path);
    Arguments lowered_options = {0}, lowered = {0};
    Transformed inner = {{.apply = apply_object}, e, function};
    if (!lower_objects(e, options, &lowered_options) || !lower_objects(e, args, &lowered)) return NULL;
    const Callable *outer = transform_of(&e->fn, path, &inner.callable, &lowered_options);
    Var *result = outer ? outer->apply(&e->fn, outer, &lowered) : NULL;
    if (!result && !e->raised) used_as_tensors(e, args->values, args->count);
    return object_of_var(e, result);
}
