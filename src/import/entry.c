/* entry.c: a method of a module as a function of its own. */
#include <string.h>

#include "frontend/dialect.h"
#include "frontend/types/tensor_objects.h"
#include "import/tree_builder.h"

bool module_tree_begin(ModuleTree *tree, const char *name, const Parameter *params, int count, Lowering *fn, Error *err)
{
    Compiler *compiler = tree->compiler;
    if (compiler->is_broken) return error_set(err, "the model must be loaded again after that failure to compile");
    compiler->err = err;
    compiler->steps = 0;
    Function *function = function_new(&tree->arena, name, params, count, err);
    if (!function) return false;
    function->module_slots = &tree->module_slots;
    *fn = lowering_new(compiler, function, view_of_module(&tree->root_class->members));
    return true;
}

Function *module_tree_finish(Lowering *fn, Var *result)
{
    if (result) fn->function->result = result->type;
    if (result && emit_terminator(fn, NODE_RETURN, NULL, &result, 1)) return fn->function;
    fn->compiler->is_broken |= fn->err->kind == ERROR_MEMORY;
    return NULL;
}

/* Those that a caller might mean, so not hooks or the like of __len__. */
static const char *method_name(const Class *class, int index)
{
    const Ast *body = class->syntax->body;
    for (int i = 0; i < body->count; i++) {
        const char *name = body->items[i]->text;
        if (body->items[i]->kind != AST_FUNCTION || names_after(name, "__") || is_hook(class, name)) continue;
        if (index-- == 0) return name;
    }
    return NULL;
}

const char *module_tree_method_name(const ModuleTree *tree, int index)
{
    return method_name(tree->root_class, index);
}

static bool report_no_method(Value module, const char *problem, const char *name, Error *err)
{
    enum { MOST_LISTED = 20 };
    const Class *class = class_of(module.type);
    Text choices = {0};
    int listed = 0;
    bool is_of_methods = names_equal(problem, "method");
    for (; is_of_methods && listed < MOST_LISTED && method_name(class, listed); listed++)
        text_printf(&choices, "%s%s", listed > 0 ? ", " : "; choose with --entry among: ", method_name(class, listed));
    for (int i = 0, shown = 0; i < class->module->count && shown < MOST_LISTED; i++) {
        const Member *member = &class->module->members[i];
        if (value_is_module(member_value(member, module)))
            text_printf(&choices, "%s%s", shown++ > 0 ? ", " : "; its submodules are: ", member->attribute.name);
    }
    error_set(err, "the module %s has no %s '%s'%s", class->type.name, problem, name, text_string(&choices));
    text_free(&choices);
    return false;
}

bool module_tree_find_owner(ModuleTree *tree, const char **name, Value *module, Error *err)
{
    *module = tree->root;
    for (const char *dot; (dot = strchr(*name, '.')); *name = dot + 1) {
        const char *word = arena_string(&tree->arena, *name, dot - *name, err);
        if (!word) return false;
        const Member *member = module_member(module->type, word);
        if (!member || !value_is_module(member_value(member, *module)))
            return report_no_method(*module, "submodule", word, err);
        *module = member_value(member, *module);
    }
    return true;
}

static Parameter *entry_parameters(Compiler *compiler, Definition *method, const Function *compiled)
{
    Parameter *params = arena_alloc(compiler->arena, compiled->param_count, sizeof *params, compiler->err);
    for (int i = 0; params && i < compiled->param_count; i++) {
        Formal *formal = &method->signature->formals[i];
        params[i] = compiled->params[i];
        if (formal->default_syntax && !(params[i].default_value = formal_default(compiler, method, formal)))
            return NULL;
    }
    return params;
}

/* PyTorch fails to hand over a string that slicing has left with part of a character. */
static Var *check_text(Lowering *fn, Var *result)
{
    if (!result || (!type_holds(result->type, TYPE_STR) && !type_holds(result->type, TYPE_ANY))) return result;
    return CALL(fn, "prim.check_utf8", result) ? result : NULL;
}

static Function *bind_method(ModuleTree *tree, const char *name, Value module, Definition *method, bool runs_hooks,
                             Error *err)
{
    Lowering fn;
    if (!module_tree_begin(tree, name, NULL, 0, &fn, err)) return NULL;
    Function *compiled = compile_definition(tree->compiler, method, NULL);
    if (!compiled) return NULL;
    if (method->role != ROLE_PLAIN) return refuse(&fn, compiled->span, "the entry must be a plain method");
    const Parameter *params = entry_parameters(tree->compiler, method, compiled);
    if (!params || !module_tree_begin(tree, name, params + 1, compiled->param_count - 1, &fn, err)) return NULL;
    fn.span = fn.function->span = compiled->span;
    Vars inputs = {0};
    if (!vars_push(&fn, &inputs, emit_constant(&fn, module.type, module))) return NULL;
    for (int i = 0; i < fn.function->param_count; i++) {
        if (!vars_push(&fn, &inputs, fn.function->body->params[i])) return NULL;
    }
    Var *result = runs_hooks ? emit_hooked_call(&fn, &inputs) : emit_call(&fn, compiled, inputs.items, inputs.count);
    const TensorObject *object = result ? tensor_object_in(result->type) : NULL;
    /* This fails only when it runs, so that `tsi check` can still list the method. */
    if (object) result = call_operator(&fn, object->refusal, NULL, 0);
    return module_tree_finish(&fn, check_text(&fn, result));
}

Function *module_tree_entry(ModuleTree *tree, const char *name, Error *err)
{
    bool has_one = module_tree_method_name(tree, 0) && !module_tree_method_name(tree, 1);
    bool is_default = !name;
    if (is_default) name = has_one ? module_tree_method_name(tree, 0) : "forward";
    const char *full = arena_string(&tree->arena, name, strlen(name), err);
    Value module;
    if (!full || !module_tree_find_owner(tree, &name, &module, err)) return NULL;
    Definition *method = class_method(module.type, name);
    if (method) return bind_method(tree, full, module, method, is_default && names_equal(name, "forward"), err);
    report_no_method(module, "method", name, err);
    return NULL;
}
