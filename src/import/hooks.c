/* hooks.c: the top module's hooks. Those of its submodules are calls in its code. */
#include "import/tree_builder.h"

/* inputs[0] is the module. The hook gets the others as a tuple, then `output` if there is one. */
static Var *call_hook(Lowering *fn, const Ast *name, const Vars *inputs, Var *output)
{
    Var *module = inputs->items[0];
    Var *arguments[] = {module, emit_tuple(fn, inputs->items + 1, inputs->count - 1), output}, *result;
    if (name->kind != AST_STRING) return refuse(fn, name->span, "a hook is listed by its name");
    if (!try_method(fn, name->text, arguments, output ? 3 : 2, &result)) return NULL;
    return result ? result : refuse(fn, name->span, "%s has no hook '%s'", module->type->name, name->text);
}

static bool run_pre_hook(Lowering *fn, const Ast *name, Vars *inputs)
{
    Var *result = call_hook(fn, name, inputs, NULL);
    if (!result || result->type->kind == TYPE_NONE) return result;
    inputs->count = 1;
    return result->type->kind == TYPE_TUPLE ? vars_push_fields(fn, inputs, result) : vars_push(fn, inputs, result);
}

/* A hook that returns None leaves the output as it was. */
static Var *run_hook(Lowering *fn, const Ast *name, const Vars *inputs, Var *output)
{
    Var *result = call_hook(fn, name, inputs, output);
    if (!result) return NULL;
    if (result->type->kind == TYPE_NONE) return output;
    return type_is_optional(result->type) ? CALL(fn, "_value_or", result, output) : result;
}

Var *emit_hooked_call(Lowering *fn, Vars *inputs)
{
    const ModuleClass *module = module_class_of(inputs->items[0]->type);
    const Ast *before = module->pre_hooks, *after = module->hooks;
    for (int i = 0; before && i < before->count; i++) {
        if (!run_pre_hook(fn, before->items[i], inputs)) return NULL;
    }
    Var *output;
    if (!try_method(fn, "forward", inputs->items, inputs->count, &output)) return NULL;
    for (int i = 0; after && output && i < after->count; i++)
        output = run_hook(fn, after->items[i], inputs, output);
    return output;
}

bool is_hook(const Class *class, const char *method)
{
    return ast_lists_string(class->module->pre_hooks, method) || ast_lists_string(class->module->hooks, method);
}
