/* Saved models as the arguments of an entry. Each is an instance of the class in _saved.py, which comes here with the
 * model's parameter and a dotted path within it. */
#include <string.h>

#include "import/python/evaluator.h"
#include "import/tree_builder.h"

static bool is_module_annotation(const Ast *annotation)
{
    if (!annotation) return false;
    if (annotation->kind == AST_SUBSCRIPT)
        return names_equal(annotation->value->text, "Optional") && is_module_annotation(annotation->right);
    if (annotation->kind == AST_BINARY) return is_module_annotation(annotation->left);
    if (annotation->kind != AST_NAME && annotation->kind != AST_ATTRIBUTE && annotation->kind != AST_STRING)
        return false;
    const char *dot = strrchr(annotation->text, '.'), *name = dot ? dot + 1 : annotation->text;
    return names_equal(name, "Module") || names_equal(name, "ScriptModule");
}

static ModuleTree *find_tree(Evaluator *e, const char *parameter)
{
    ModuleTree *tree = NULL;
    if (!parameter || !e->saved.find(e->saved.data, parameter, &tree, e->err)) return NULL;
    return tree ? tree : unsupported(e, "no saved model was given for '%s'", parameter);
}

bool find_saved_argument(Evaluator *e, const Ast *parameter, Object **argument)
{
    *argument = NULL;
    if (parameter->integer > 0 || !is_module_annotation(parameter->annotation)) return true;
    ModuleTree *tree = NULL;
    const char *name = parameter->text;
    bool ok = e->saved.find(e->saved.data, name, &tree, e->err);
    if (ok && !tree && parameter->value) return true;
    e->has_saved_arguments = true;
    if (!ok) return false;
    if (!tree)
        return refuse(e, parameter->span,
                      "'%s' takes an archive or a .pt2 file; give one as %s=FILE (the option models, in C or Python)",
                      name, name);
    Object *class = get_attribute(e, import_module(e, "_saved"), "SavedModule");
    return (*argument = call_with(e, class, OBJECTS(object_string(e, name), object_string(e, ""))));
}

Object *saved_kind(Evaluator *e, Object **args, int count)
{
    static const char *const names[] = {
        [MEMBER_ABSENT] = "absent", [MEMBER_VALUE] = "value", [MEMBER_MODULE] = "module", [MEMBER_METHOD] = "method"};
    (void)count;
    ModuleTree *tree = find_tree(e, object_text(e, args[0]));
    const char *path = tree ? object_text(e, args[1]) : NULL;
    MemberKind kind;
    return path && module_tree_classify(tree, path, &kind, e->err) ? object_string(e, names[kind]) : NULL;
}

Object *saved_trains(Evaluator *e, Object **args, int count)
{
    (void)count;
    const ModuleTree *tree = find_tree(e, object_text(e, args[0]));
    return tree ? object_bool(e, module_tree_training_note(tree) != NULL) : NULL;
}

/* With a third argument, it assigns that. */
Object *saved_attribute(Evaluator *e, Object **args, int count)
{
    ModuleTree *tree = find_tree(e, object_text(e, args[0]));
    const char *path = tree ? object_text(e, args[1]) : NULL;
    if (!path) return NULL;
    if (count == 2) return object_of_var(e, module_tree_emit_get(tree, &e->fn, path));
    Var *value = var_of(e, args[2]);
    return value && module_tree_emit_set(tree, &e->fn, path, value) ? object_none(e) : NULL;
}

/* The last two arguments are a tuple and a dict of the method's. */
Object *saved_call(Evaluator *e, Object **args, int count)
{
    (void)count;
    ModuleTree *tree = find_tree(e, object_text(e, args[0]));
    const char *path = tree ? object_text(e, args[1]) : NULL;
    if (!path) return NULL;
    if (args[2]->kind != OBJECT_TUPLE) return unsupported(e, "the count of these arguments depends on the data");
    CallArguments given = {0};
    for (int i = 0; i < args[2]->count; i++) {
        if (!call_arguments_push(e, &given, NULL, item_of(args[2], i))) return NULL;
    }
    Arguments lowered = {0};
    if (!push_keywords(e, &given, args[3]) || !lower_objects(e, &given, &lowered)) return NULL;
    Var *result = module_tree_emit_call(tree, &e->fn, path, &lowered);
    if (!result) used_as_tensors(e, given.values, given.count);
    return object_of_var(e, result);
}
