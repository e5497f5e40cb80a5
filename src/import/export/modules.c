/* modules.c: the modules that the tensors' dotted names imply. Each has a class of its own, and only the top one has a
 * method. */
#include "import/export/importer.h"

/* A module, or a tensor within one. */
struct Holder {
    const char *name;
    Value value; /* Borrowed. None for a module until it is finished. */
    bool is_parameter;
    Holder *parent, **children;
    size_t count, capacity;
    NameTable by_name;
};

Holder *holders_new(Importer *im)
{
    return arena_alloc(im->arena, 1, sizeof(Holder), im->err);
}

static Holder *find_child(Importer *im, Holder *parent, const char *name)
{
    Holder *child = names_find(&parent->by_name, name);
    if (child) return child;
    child = holders_new(im);
    if (!child || !ARENA_RESERVE(im->arena, parent->children, parent->capacity, parent->count + 1, im->err) ||
        !names_put(im->arena, &parent->by_name, name, child, im->err))
        return NULL;
    *child = (Holder){.name = name, .parent = parent};
    return parent->children[parent->count++] = child;
}

Holder *holder_add(Importer *im, Holder *root, const char *path, Value tensor, bool is_parameter)
{
    Holder *holder = root;
    const char *rest = path;
    for (int depth = 0; depth == 0 || *rest++ == '.'; depth++) {
        if (depth == MAX_MODULE_DEPTH)
            return refuse(im, (Span){0}, "its modules are nested more than %d deep", MAX_MODULE_DEPTH);
        if (holder->value.kind == VALUE_TENSOR) return damaged(im, "'%s' lies within a tensor", path);
        size_t length = strcspn(rest, ".");
        const char *name = arena_string(im->arena, rest, length, im->err);
        if (!name || !compiler_spend(im->fn.compiler, 1, (Span){0})) return NULL;
        if (!(holder = find_child(im, holder, name))) return NULL;
        rest += length;
    }
    if (holder->count > 0) return damaged(im, "'%s' is both a tensor and a module", path);
    holder->value = tensor;
    holder->is_parameter = is_parameter;
    return holder;
}

static Class *class_new(Importer *im, const char *name, size_t member_count)
{
    static Ast no_methods = {.kind = AST_BLOCK}; /* Never written. */
    static const Ast syntax = {.kind = AST_CLASS, .body = &no_methods};
    ModuleTree *tree = &im->exported->tree;
    Class *class = arena_alloc(im->arena, 1, sizeof *class, im->err);
    ModuleClass *module = arena_alloc(im->arena, 1, sizeof *module, im->err);
    Member *members = arena_alloc(im->arena, member_count, sizeof *members, im->err);
    const Type **values = arena_alloc(im->arena, 1, sizeof *values, im->err);
    if (!class || !module || !members || !values ||
        !ARENA_RESERVE(im->arena, tree->classes, tree->class_capacity, tree->class_count + 1, im->err))
        return NULL;
    values[0] = type_simple(TYPE_INT);
    *module = (ModuleClass){.members = members, .count = (int)member_count};
    *class = (Class){.type = {.kind = TYPE_ENUM, .items = values, .name = name},
                     .syntax = &syntax,
                     .members.module = &class->members,
                     .state = CLASS_COMPLETE,
                     .module = module};
    return tree->classes[tree->class_count++] = class;
}

static bool finish_module(Importer *im, Holder *holder, const char *class_name)
{
    ModuleTree *tree = &im->exported->tree;
    Class *class = class_new(im, class_name, holder->count);
    Value *values = arena_raw(im->arena, holder->count, sizeof *values, im->err);
    if (!class || !values) return false;
    for (size_t i = 0; i < holder->count; i++) {
        Holder *child = holder->children[i];
        bool is_tensor = child->value.kind == VALUE_TENSOR;
        if (!is_tensor && !finish_module(im, child, "Module")) return false;
        Member *member = &class->module->members[i];
        *member = (Member){.attribute = {.name = child->name, .module_slots = &tree->module_slots},
                           .type = is_tensor ? type_simple(TYPE_TENSOR) : child->value.type,
                           .is_parameter = child->is_parameter};
        if (!names_put(im->arena, &class->module->by_name, child->name, member, im->err)) return false;
        values[i] = child->value;
    }
    return module_tree_add(tree, class, values, &holder->value, im->err);
}

bool holders_finish(Importer *im, Holder *root)
{
    ModuleTree *tree = &im->exported->tree;
    if (!finish_module(im, root, "GraphModule")) return false;
    tree->root = root->value;
    tree->root_class = class_of(root->value.type);
    return true;
}

Var *emit_holder(Importer *im, const Holder *holder)
{
    Value owner = holder->parent->value;
    Var *module = emit_constant(&im->fn, owner.type, owner);
    return module ? emit_module_attribute(&im->fn, module, module_member(owner.type, holder->name)) : NULL;
}

static Signature *signature_of(Importer *im, const Function *function)
{
    /* How a message shows a default. */
    static const Source dots = {.name = "", .text = "...", .length = 3, .is_prelude = true};
    static const Ast elided = {.kind = AST_ELLIPSIS, .span = {&dots, 0, 3}};
    Signature *signature = arena_raw(im->arena, 1, sizeof *signature, im->err);
    Formal *formals = arena_raw(im->arena, function->param_count, sizeof *formals, im->err);
    if (!signature || !formals) return NULL;
    for (int i = 0; i < function->param_count; i++) {
        const Parameter *param = &function->params[i];
        formals[i] = (Formal){.name = param->name,
                              .type = param->type,
                              .default_syntax = param->default_value ? &elided : NULL,
                              .default_value = param->default_value};
    }
    *signature = (Signature){formals, function->param_count, function->param_count, function->result, false};
    return signature;
}

/* It is a method like any other, but one that has been compiled already. */
bool define_forward(Importer *im, Function *function)
{
    Class *class = im->exported->tree.root_class;
    Ast *method = ast_new(im->arena, &(Ast){.kind = AST_FUNCTION, .text = "forward", .span = function->span}, im->err);
    Ast *body = ast_new(im->arena, &(Ast){.kind = AST_BLOCK}, im->err);
    if (!method || !body || !ast_append(im->arena, body, method, im->err)) return false;
    class->syntax = ast_new(im->arena, &(Ast){.kind = AST_CLASS, .body = body}, im->err);
    Instance *instance = arena_raw(im->arena, 1, sizeof *instance, im->err);
    Definition *definition = arena_raw(im->arena, 1, sizeof *definition, im->err);
    Signature *signature = signature_of(im, function);
    Symbol *symbol = scope_add(im->fn.compiler, &class->members, SYMBOL_FUNCTION, method->text, function->span);
    if (!class->syntax || !instance || !definition || !signature || !symbol) return false;
    *instance = (Instance){.function = function, .draws = im->fn.compiler->draws};
    *definition = (Definition){.name = method->text,
                               .syntax = method,
                               .scope = &class->members,
                               .owner = class,
                               .is_graph = true,
                               .signature = signature,
                               .instances = instance};
    symbol->definition = definition;
    return true;
}
