/* hooks.c: the top module's hooks. Those of its submodules are calls in its code.
 * PyTorch runs these from Python, which converts all that goes into a call or comes out. So the calls share tensors,
 * but no list, dict or object. */
#include "import/tree_builder.h"

static Var *emit_converted(Lowering *fn, Var *value)
{
    if (!value || !type_holds_mutable(value->type) || value->type->kind == TYPE_TENSOR) return value;
    return emit_primitive(fn, "prim.copy_containers", value->type, &value, 1);
}

static Var *call_from_python(Lowering *fn, const char *method, Span span, Var *const *inputs, int count)
{
    Vars converted = {0};
    for (int i = 0; i < count; i++) {
        if (!vars_push(fn, &converted, emit_converted(fn, inputs[i]))) return NULL;
    }
    Var *result;
    if (!try_method(fn, method, converted.items, count, &result)) return NULL;
    return result ? emit_converted(fn, result) : refuse(fn, span, "%s has no hook '%s'", inputs[0]->type->name, method);
}

/* inputs[0] is the module. The hook gets the others as a tuple, then `output` if there is one. */
static Var *call_hook(Lowering *fn, const Ast *name, const Vars *inputs, Var *output)
{
    Var *arguments[] = {inputs->items[0], emit_tuple(fn, inputs->items + 1, inputs->count - 1), output};
    if (name->kind != AST_STRING) return refuse(fn, name->span, "a hook is listed by its name");
    return call_from_python(fn, name->text, name->span, arguments, output ? 3 : 2);
}

/* A hook that returns None, whatever its type, leaves things as they were. */
static Var *unless_none(Lowering *fn, Var *result, Var *before)
{
    const Type *none, *present;
    if (!result || !type_split(fn->arena, result->type, type_simple(TYPE_NONE), &none, &present, fn->err)) return NULL;
    if (!none || !present) return none ? before : result;
    Join join;
    if (!join_open(fn, &join, NODE_IF, VARS(emit_is(fn, result, emit_none(fn)))) || !join_exit(fn, &join, before))
        return NULL;
    join_enter_else(fn, &join);
    Var *given = emit_cast(fn, result, present);
    return given && join_exit(fn, &join, given) ? join_close_with_value(fn, &join, type_simple(TYPE_ANY)) : NULL;
}

/* PyTorch lets it return None, a tuple of all the arguments, or the only argument. */
static bool run_pre_hook(Lowering *fn, const Ast *name, Vars *inputs)
{
    Var *result = call_hook(fn, name, inputs, NULL);
    if (!result || result->type->kind == TYPE_NONE) return result;
    if (result->type->kind != TYPE_TUPLE && inputs->count == 2) result = unless_none(fn, result, inputs->items[1]);
    if (!result) return false;
    inputs->count = 1;
    return result->type->kind == TYPE_TUPLE ? vars_push_fields(fn, inputs, result) : vars_push(fn, inputs, result);
}

Var *emit_hooked_call(Lowering *fn, Vars *inputs)
{
    const ModuleClass *module = module_class_of(inputs->items[0]->type);
    const Ast *before = module->pre_hooks, *after = module->hooks;
    for (int i = 0; before && i < before->count; i++) {
        if (!run_pre_hook(fn, before->items[i], inputs)) return NULL;
    }
    Var *output;
    if (!before && !after) return try_method(fn, "forward", inputs->items, inputs->count, &output) ? output : NULL;
    output = call_from_python(fn, "forward", fn->span, inputs->items, inputs->count);
    for (int i = 0; after && output && i < after->count; i++)
        output = unless_none(fn, call_hook(fn, after->items[i], inputs, output), output);
    return output;
}

bool is_hook(const Class *class, const char *method)
{
    return ast_lists_string(class->module->pre_hooks, method) || ast_lists_string(class->module->hooks, method);
}
