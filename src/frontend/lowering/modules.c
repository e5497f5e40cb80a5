/* modules.c: the attributes of modules, and calls through an interface. */
#include <stdlib.h>

#include "frontend/lowering/modules.h"

const Type *member_type(Compiler *compiler, const Class *class, Member *member)
{
    View view = view_of_module(&class->members);
    if (!member->type) member->type = annotation_type(compiler, &view, member->annotation);
    return member->type;
}

const Type *union_of_classes(Compiler *compiler, const Type *const *classes, int count)
{
    if (count < 2) return count == 1 ? classes[0] : type_simple(TYPE_NONE);
    return type_build(compiler->arena, TYPE_UNION, classes, count, compiler->err);
}

Var *emit_placeholder(Lowering *fn, const Type *type)
{
    if (!type) return NULL;
    if (type_member(type, TYPE_NONE)) return emit_cast(fn, emit_none(fn), type);
    Value value;
    if (!placeholder_new(NULL, type, &value, fn->err)) return NULL;
    if (value.kind < VALUE_STRING && type->kind != TYPE_UNION) return emit_constant(fn, type, value);
    value_release(value);
    return emit_primitive(fn, "prim.placeholder", type, NULL, 0);
}

/* If every module of the class has the same plain value, the code that it rules out need not be compiled at all. */
static const Type *common_constant(const Member *member, Value *value)
{
    const Attribute *attribute = &member->attribute;
    if (attribute->count == 0 || attribute->is_settable) return NULL;
    *value = module_slots_at(attribute->module_slots, attribute->slots[0]);
    const Type *type = module_slots_constant_type(*value);
    for (int i = 1; type && i < attribute->count; i++) {
        if (!value_identical(module_slots_at(attribute->module_slots, attribute->slots[i]), *value)) return NULL;
    }
    return type;
}

static Var *emit_slot(Lowering *fn, Var *module, const Member *member, const Type *type)
{
    Value value;
    const Type *constant_type = common_constant(member, &value);
    if (constant_type) return emit_cast(fn, emit_constant(fn, constant_type, value), type);
    Var *slot = emit_primitive(fn, "prim.attribute", type, &module, 1);
    if (slot) slot->node->data = &member->attribute;
    return slot;
}

/* None is member 0 as far as prim.attribute can tell. */
Var *emit_held(Lowering *fn, const Member *single)
{
    return emit_slot(fn, emit_none(fn), single, single->type);
}

Member *module_member(const Type *type, const char *name)
{
    const ModuleClass *module = module_class_of(type);
    return module ? names_find(&module->by_name, name) : NULL;
}

static Var *emit_cell(Lowering *fn, Var *module, Member *member)
{
    static const char *const fields[] = {"value"};
    if (!member_type(fn->compiler, class_of(module->type), member)) return NULL;
    if (!member->cell_type.name)
        member->cell_type = (Type){TYPE_CLASS, 1, &member->type, .name = "Cell", .fields = fields};
    return emit_slot(fn, module, member, &member->cell_type);
}

Var *emit_module_attribute(Lowering *fn, Var *module, Member *member)
{
    if (member->is_cell) return emit_field(fn, emit_cell(fn, module, member), 0);
    const Type *type = member_type(fn->compiler, class_of(module->type), member);
    return type ? emit_slot(fn, module, member, type) : NULL;
}

bool emit_set_module_attribute(Lowering *fn, Var *module, const char *name, Var *value, Span span)
{
    Member *member = module_member(module->type, name);
    if (!member || !member->is_cell)
        return refuse(fn, span, "%s has no attribute '%s' that can be assigned", module->type->name, name);
    Var *cell = emit_cell(fn, module, member);
    value = cell ? require(fn, value, member->type, span, "the attribute") : NULL;
    if (value && !value->name) value->name = name;
    return value && emit_primitive(fn, "prim.set_field", type_simple(TYPE_NONE), VARS(cell, emit_int(fn, 0), value));
}

static bool is_listed(const Type *const *types, int count, const Type *type)
{
    for (int i = 0; i < count; i++) {
        if (types[i] == type) return true;
    }
    return false;
}

/* The submodules go in a dict, which a batch builds once. */
Var *emit_submodule(Lowering *fn, Var *container, Var *key)
{
    const ModuleClass *module = module_class_of(container->type);
    const Type **classes = arena_alloc(fn->arena, module->count, sizeof *classes, fn->err);
    if (!classes) return NULL;
    int class_count = 0;
    Vars parts = {0};
    for (int i = 0; i < module->count; i++) {
        const char *name = module->members[i].attribute.name;
        Var *child = emit_module_attribute(fn, container, &module->members[i]);
        if (!child) return NULL;
        if (!module_class_of(child->type)) continue;
        if (!is_listed(classes, class_count, child->type)) classes[class_count++] = child->type;
        Var *label = key->type->kind == TYPE_INT ? emit_int(fn, strtoll(name, NULL, 10)) : emit_string(fn, name);
        if (!vars_push(fn, &parts, label) || !vars_push(fn, &parts, child)) return NULL;
    }
    if (class_count == 0) return refuse(fn, fn->span, "%s has no submodules", container->type->name);
    const Type *items[] = {parts.items[0]->type, union_of_classes(fn->compiler, classes, class_count)};
    const Type *type = type_build(fn->arena, TYPE_DICT, items, 2, fn->err);
    return CALL(fn, "operator.getitem", emit_primitive(fn, "prim.dict", type, parts.items, parts.count), key);
}

bool is_interface(const Type *type)
{
    for (int i = 0; type->kind == TYPE_UNION && i < type->count; i++) {
        if (!class_of(type->items[i])) return false;
    }
    return type->kind == TYPE_UNION;
}

static Var *call_as(Lowering *fn, Var *self, const Type *class, const Ast *call, Arguments *args)
{
    Definition *method = class_method(class, call->value->text);
    if (!method) return refuse(fn, call->span, "%s has no method '%s'", class->name, call->value->text);
    args->items[0].value = emit_cast(fn, self, class);
    return args->items[0].value ? invoke_definition(fn, method, args) : NULL;
}

/* Halving the classes keeps the tests few, and the blocks shallow. */
static Var *dispatch(Lowering *fn, Var *self, const Type *const *classes, int count, const Ast *call, Arguments *args)
{
    if (count == 1) return call_as(fn, self, classes[0], call, args);
    int half = count / 2;
    const Type *first_half = union_of_classes(fn->compiler, classes, half);
    Var *test = first_half ? emit_primitive(fn, "prim.isinstance", type_simple(TYPE_BOOL), &self, 1) : NULL;
    Join join;
    if (!join_open(fn, &join, NODE_IF, &test, 1)) return NULL;
    test->node->data = first_half;
    Var *result = dispatch(fn, self, classes, half, call, args);
    if (!result || !join_exit(fn, &join, result)) return NULL;
    join_enter_else(fn, &join);
    result = dispatch(fn, self, classes + half, count - half, call, args);
    return result && join_exit(fn, &join, result) ? join_close_with_value(fn, &join, type_simple(TYPE_ANY)) : NULL;
}

Var *call_interface(Lowering *fn, Var *self, const Ast *call)
{
    Var *origin = strip_casts(self);
    if (type_is_subtype(origin->type, self->type)) self = origin;
    Arguments args = {0};
    if (!arguments_push(fn, &args, (Argument){.value = self}) || !lower_arguments(fn, call, &args)) return NULL;
    if (self->type->kind != TYPE_UNION) return call_as(fn, self, self->type, call, &args);
    return dispatch(fn, self, self->type->items, self->type->count, call, &args);
}
