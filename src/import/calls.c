/* calls.c: code of another compiler that uses a tree's modules, as Python uses what torch.jit.load gives it. */
#include "import/tree_builder.h"

typedef struct {
    Value owner;
    const char *name;
    Lowering fn; /* The caller's place, under the tree's own compiler. */
} Access;

static bool begin(ModuleTree *tree, const Lowering *caller, const char *path, Access *access)
{
    Compiler *compiler = tree->compiler;
    if (compiler->is_broken)
        return error_set(caller->err, "the model must be loaded again after that failure to compile");
    compiler->err = caller->err;
    compiler->steps = 0;
    access->fn = lowering_new(compiler, caller->function, view_of_module(&tree->root_class->members));
    access->fn.block = caller->block;
    access->fn.span = caller->span;
    access->name = path;
    return module_tree_find_owner(tree, &access->name, &access->owner, caller->err);
}

static Var *emit_owner(Access *access)
{
    return emit_constant(&access->fn, access->owner.type, access->owner);
}

/* Python converts all that goes in or comes out, so the two sides share tensors, but no list or dict. */
static Var *cross(Lowering *fn, Var *var)
{
    if (!var) return NULL;
    if (type_holds(var->type, TYPE_CLASS) || type_holds(var->type, TYPE_ENUM))
        return refuse(fn, fn->span, "%s cannot pass between a saved model and its caller", spell(fn, var->type));
    bool is_display = fresh_from(var, ID_LIST) || fresh_from(var, ID_DICT) || fresh_from(var, ID_TUPLE);
    for (int i = 0; is_display && i < var->node->input_count; i++) {
        const Var *part = var->node->inputs[i];
        is_display = !type_holds(part->type, TYPE_LIST) && !type_holds(part->type, TYPE_DICT);
    }
    if (is_display || (!type_holds(var->type, TYPE_LIST) && !type_holds(var->type, TYPE_DICT))) return var;
    return emit_primitive(fn, "prim.copy_containers", var->type, &var, 1);
}

bool module_tree_classify(ModuleTree *tree, const char *path, MemberKind *kind, Error *err)
{
    Value owner;
    if (!module_tree_find_owner(tree, &path, &owner, err)) return false;
    const Member *member = module_member(owner.type, path);
    *kind = class_method(owner.type, path) ? MEMBER_METHOD : MEMBER_ABSENT;
    if (member) *kind = !member->is_cell && value_is_module(member_value(member, owner)) ? MEMBER_MODULE : MEMBER_VALUE;
    return true;
}

Var *module_tree_emit_get(ModuleTree *tree, const Lowering *caller, const char *path)
{
    Access access;
    if (!begin(tree, caller, path, &access)) return NULL;
    Member *member = module_member(access.owner.type, access.name);
    if (!member) return refuse(caller, caller->span, "the saved model has no attribute '%s'", path);
    Var *owner = emit_owner(&access);
    return owner ? cross(&access.fn, emit_module_attribute(&access.fn, owner, member)) : NULL;
}

bool module_tree_emit_set(ModuleTree *tree, const Lowering *caller, const char *path, Var *value)
{
    Access access;
    if (!begin(tree, caller, path, &access)) return false;
    const Member *member = module_member(access.owner.type, access.name);
    if (!member || !member->is_cell)
        return refuse(caller, caller->span, "'%s' cannot be assigned, since the saved model's own code never does",
                      path);
    Var *owner = emit_owner(&access);
    return owner && (value = cross(&access.fn, value)) &&
           emit_set_module_attribute(&access.fn, owner, member->attribute.name, value, caller->span);
}

static Var *call_with_hooks(Lowering *fn, const Arguments *args)
{
    Vars inputs = {0};
    for (int i = 0; i < args->count; i++) {
        if (args->items[i].keyword) return refuse(fn, fn->span, "a saved module with hooks takes no keywords");
        if (!vars_push(fn, &inputs, args->items[i].value)) return NULL;
    }
    return emit_hooked_call(fn, &inputs);
}

Var *module_tree_emit_call(ModuleTree *tree, const Lowering *caller, const char *path, const Arguments *args)
{
    Access access;
    Arguments all = {0};
    Lowering *fn = &access.fn;
    if (!begin(tree, caller, path, &access)) return NULL;
    bool is_of_module = names_equal(access.name, "__call__");
    Definition *method = class_method(access.owner.type, is_of_module ? "forward" : access.name);
    if (!method || method->role != ROLE_PLAIN)
        return refuse(fn, fn->span, "%s was saved with no such method", access.owner.type->name);
    if (!arguments_push(fn, &all, (Argument){.value = emit_owner(&access)})) return NULL;
    for (int i = 0; i < args->count; i++) {
        Argument argument = {.keyword = args->items[i].keyword, .value = cross(fn, args->items[i].value)};
        if (!arguments_push(fn, &all, argument)) return NULL;
    }
    const ModuleClass *module = module_class_of(access.owner.type);
    bool has_hooks = is_of_module && (module->pre_hooks || module->hooks);
    return cross(fn, has_hooks ? call_with_hooks(fn, &all) : invoke_definition(fn, method, &all));
}
