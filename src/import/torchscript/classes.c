/* classes.c: the types of printed classes. A module class is an enum whose members are the archive's modules of
 * that class. An interface is the union of the classes that implement it. A plain class lists its attributes. */
#include "import/torchscript/printed.h"

static const char *base_name(const Class *class)
{
    const Ast *bases = class->syntax->left;
    return bases && bases->count == 1 && bases->items[0]->kind == AST_NAME ? bases->items[0]->text : NULL;
}

/* `name : Type`, or `__annotations__["name"] = Type` where the name is no identifier. Else NULL. */
static const char *declared_name(const Ast *statement, const Ast **annotation)
{
    *annotation = statement->kind == AST_ANNOTATED ? statement->annotation : statement->value;
    if (statement->kind == AST_ANNOTATED)
        return !statement->value && statement->target->kind == AST_NAME ? statement->target->text : NULL;
    const Ast *target = statement->kind == AST_ASSIGN ? statement->items[0] : NULL;
    if (!target || target->kind != AST_SUBSCRIPT || target->right->kind != AST_STRING) return NULL;
    return names_equal(target->value->text, "__annotations__") ? target->right->text : NULL;
}

/* As `__parameters__ = [...]`, or NULL. */
static const Ast *class_list(const Class *class, const char *list)
{
    const Symbol *symbol = class_member(&class->type, list);
    return symbol && symbol->kind == SYMBOL_CONSTANT ? symbol->syntax : NULL;
}

static bool define_module(Compiler *compiler, Class *class)
{
    SavedModel *saved = saved_of(compiler);
    const Ast *body = class->syntax->body;
    ModuleClass *module = arena_alloc(compiler->arena, 1, sizeof *module, compiler->err);
    Member *members = arena_alloc(compiler->arena, body->count, sizeof *members, compiler->err);
    const Type **values = arena_alloc(compiler->arena, 1, sizeof *values, compiler->err);
    if (!module || !members || !values) return false;
    NameTable assigned = {0};
    for (int i = 0; i < body->count; i++) {
        const Ast *method = body->items[i];
        if (method->kind == AST_FUNCTION && !printed_find_assigned(compiler, method, &assigned, NULL)) return false;
    }
    module->members = members;
    module->pre_hooks = class_list(class, "__forward_pre_hooks__");
    module->hooks = class_list(class, "__forward_hooks__");
    const Ast *parameters = class_list(class, "__parameters__");
    for (int i = 0; i < body->count; i++) {
        Member *member = &members[module->count];
        const char *name = declared_name(body->items[i], &member->annotation);
        if (!name || names_find(&module->by_name, name)) continue;
        member->attribute = (Attribute){.name = name, .module_slots = &saved->tree.module_slots};
        member->is_parameter = ast_lists_string(parameters, name);
        member->is_cell = names_find(&assigned, name) || names_find(&saved->assigned, name);
        if (!names_put(compiler->arena, &module->by_name, name, member, compiler->err)) return false;
        module->count++;
    }
    values[0] = type_simple(TYPE_INT);
    class->type.kind = TYPE_ENUM;
    class->type.items = values;
    class->module = module;
    return true;
}

/* The oldest files list no attributes, and leave them to __init__ as source does. */
static bool define_plain(Compiler *compiler, Class *class)
{
    const Ast *body = class->syntax->body, *annotation;
    View view = view_of_module(&class->members);
    for (int i = 0; i < body->count; i++) {
        const char *name = declared_name(body->items[i], &annotation);
        if (!name) continue;
        const Type *type = annotation_type(compiler, &view, annotation);
        if (!type || !class_add_field(compiler, class, name, type, body->items[i]->span)) return false;
    }
    return class->type.count > 0 || class_define(compiler, class);
}

static bool is_within(Compiler *compiler, const Class *class, const Ast *narrow, const Ast *wide)
{
    View view = view_of_module(&class->members);
    const Type *inner = narrow && wide ? annotation_type(compiler, &view, narrow) : NULL;
    const Type *outer = inner ? annotation_type(compiler, &view, wide) : NULL;
    return outer && type_is_subtype(inner, outer);
}

static bool has_method_like(Compiler *compiler, const Class *class, const Ast *wanted)
{
    const Definition *definition = class_method(&class->type, wanted->text);
    const Ast *method = definition ? definition->syntax : NULL;
    if (!method || method->left->count < wanted->left->count) return false;
    for (int i = 1; i < method->left->count; i++) {
        const Ast *parameter = method->left->items[i];
        if (i >= wanted->left->count && !parameter->value) return false;
        if (i < wanted->left->count &&
            !is_within(compiler, class, wanted->left->items[i]->annotation, parameter->annotation))
            return false;
    }
    return is_within(compiler, class, method->annotation, wanted->annotation);
}

/* The top module is left out: nothing can hold it, and it would make every call through the interface recursive. */
static bool implements(Compiler *compiler, const Class *class, const Class *interface)
{
    bool is_module = names_equal(base_name(class), "Module");
    if (class == saved_of(compiler)->tree.root_class || (!is_module && base_name(class))) return false;
    if (!is_module && names_equal(base_name(interface), "ModuleInterface")) return false;
    const Ast *body = interface->syntax->body;
    for (int i = 0; i < body->count; i++) {
        if (body->items[i]->kind == AST_FUNCTION && !has_method_like(compiler, class, body->items[i])) return false;
    }
    return true;
}

static bool define_interface(Compiler *compiler, Class *interface)
{
    const SavedModel *saved = saved_of(compiler);
    const Type **classes = arena_alloc(compiler->arena, saved->tree.class_count, sizeof *classes, compiler->err);
    if (!classes || !compiler_spend(compiler, saved->tree.class_count, interface->syntax->span)) return false;
    interface->stands_for = type_simple(TYPE_ANY); /* Its methods' signatures may name it. */
    int count = 0;
    for (size_t i = 0; i < saved->tree.class_count; i++) {
        if (!implements(compiler, saved->tree.classes[i], interface)) continue;
        classes[count] = class_type(compiler, saved->tree.classes[i]);
        if (!classes[count++]) return false;
    }
    interface->stands_for = union_of_classes(compiler, classes, count);
    return interface->stands_for;
}

static bool define(Compiler *compiler, Class *class)
{
    const char *base = base_name(class);
    if (names_equal(base, "Module")) return define_module(compiler, class);
    if (names_equal(base, "ModuleInterface") || names_equal(base, "Interface"))
        return define_interface(compiler, class);
    bool ok = base ? class_define(compiler, class) : define_plain(compiler, class);
    /* A class has the same limits on depth as any other type. */
    return ok && type_list(compiler->arena, &class->type, compiler->err);
}

const Type *printed_class_type(Compiler *compiler, Class *class)
{
    if (class->state == CLASS_FAULTY)
        return refuse(compiler, class->syntax->span, "the class %s cannot be compiled", class->type.name);
    if (class->state == CLASS_UNSEEN) {
        class->state = CLASS_OPEN;
        class->state = define(compiler, class) ? CLASS_COMPLETE : CLASS_FAULTY;
    }
    if (class->state == CLASS_FAULTY) return NULL;
    return class->stands_for ? class->stands_for : &class->type;
}
