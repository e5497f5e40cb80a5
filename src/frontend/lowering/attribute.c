/* attribute.c: fields, properties, class constants, and the attributes of built-in types. */
#include "frontend/lowering/modules.h"

static const char *namespace_of(const Type *type)
{
    static const char *const namespaces[TYPE_VARIABLE + 1] = {
        [TYPE_INT] = "int",         [TYPE_FLOAT] = "float",    [TYPE_STR] = "str",   [TYPE_TENSOR] = "Tensor",
        [TYPE_DEVICE] = "device",   [TYPE_DTYPE] = "dtype",    [TYPE_LIST] = "list", [TYPE_DICT] = "dict",
        [TYPE_COMPLEX] = "complex", [TYPE_SCALAR] = "complex",
    };
    return namespaces[type->kind] ? namespaces[type->kind] : "object";
}

const char *method_operator(Lowering *fn, const Type *type, const char *name, const char *suffix)
{
    return names_format(fn->arena, fn->err, "%s.%s%s", namespace_of(type), name, suffix);
}

static bool has_getter(Lowering *fn, const Type *type, const char *name)
{
    return operator_exists(fn, method_operator(fn, type, name, ".getter"));
}

static bool has_method(Lowering *fn, const Type *type, const char *name)
{
    return class_method(type, name) || (name[0] != '_' && operator_exists(fn, method_operator(fn, type, name, "")));
}

bool is_method_of(Lowering *fn, const Type *type, const char *name)
{
    const Definition *method = class_method(type, name);
    return method ? method->role != ROLE_PROPERTY : has_method(fn, type, name) && !has_getter(fn, type, name);
}

bool has_attribute(Lowering *fn, const Type *type, const char *name)
{
    return module_member(type, name) || type_field_index(type, name) >= 0 || class_member(type, name) ||
           has_getter(fn, type, name) || has_method(fn, type, name);
}

static Var *report_no_attribute(Lowering *fn, const Type *type, const char *name, Span span)
{
    fn->compiler->needs_python |= type->kind == TYPE_TENSOR;
    Suggestion suggestion = {.wanted = name};
    const char *prefix = method_operator(fn, type, "", "");
    if (!prefix) return NULL;
    suggestion_offer_all(&suggestion, &fn->compiler->operators, prefix);
    if (class_of(type)) suggestion_offer_all(&suggestion, &class_of(type)->members.symbols, "");
    for (int i = 0; type->fields && i < type->count; i++)
        suggestion_offer(&suggestion, type->fields[i]);
    const char *advice = conversion_advice(type, NULL);
    if (type->kind == TYPE_CLASS && class_of(type)->state == CLASS_OPEN) advice = "; __init__ has not assigned it yet";
    if (suggestion.best[0]) advice = suggestion_text(&suggestion);
    advice = advice_for(method_operator(fn, type, name, ""), advice);
    return refuse(fn, span, "%s has no attribute '%s'%s", spell(fn, type), name, advice);
}

static Var *enum_member(Lowering *fn, const Type *type, int index)
{
    /* A repeated value is another name for the first member that has it. */
    int first = 0;
    while (!value_identical(type->members[first], type->members[index]))
        first++;
    return emit_constant(fn, type, (Value){.kind = VALUE_ENUM, .member = first, .type = type});
}

Var *class_attribute(Lowering *fn, Class *class, const Ast *attribute)
{
    const Type *type = class_type(fn->compiler, class);
    if (!type) return NULL;
    int index = type_field_index(type, attribute->text);
    if (type->kind == TYPE_ENUM && index >= 0) return enum_member(fn, type, index);
    Symbol *member = class_member(type, attribute->text);
    if (member && member->kind == SYMBOL_CONSTANT) return constant_value(fn, member);
    if (member || index >= 0)
        return refuse(fn, attribute->span, "'%s' has a value only in an instance of %s", attribute->text, type->name);
    return report_no_attribute(fn, type, attribute->text, ast_attribute_span(attribute));
}

Var *enum_members(Lowering *fn, const Type *type)
{
    Vars members = {0};
    for (int i = 0; i < type->count; i++) {
        Var *member = enum_member(fn, type, i);
        if (!member || (constant_of(member)->member == i && !vars_push(fn, &members, member))) return NULL;
    }
    return emit_tuple(fn, members.items, members.count);
}

Var *emit_attribute(Lowering *fn, Var *object, const char *name, Span span)
{
    object = gradient_as_tensor(fn, object);
    if (!object) return NULL;
    const Type *type = object->type;
    if (module_member(type, name)) return emit_module_attribute(fn, object, module_member(type, name));
    int index = module_class_of(type) ? -1 : type_field_index(type, name);
    if (type->kind == TYPE_ENUM && !module_class_of(type)) {
        if (names_equal(name, "name")) return emit_primitive(fn, "prim.enum_name", type_simple(TYPE_STR), &object, 1);
        if (names_equal(name, "value")) return emit_primitive(fn, "prim.enum_value", type->items[0], &object, 1);
        if (index >= 0) return enum_member(fn, type, index);
    }
    if (index >= 0) return emit_field(fn, object, index);
    Symbol *member = class_member(type, name);
    if (member && member->kind == SYMBOL_CONSTANT) return constant_value(fn, member);
    Var *value;
    if (member && member->definition && member->definition->role == ROLE_PROPERTY)
        return try_method(fn, name, &object, 1, &value) ? value : NULL;
    if (has_getter(fn, type, name)) return CALL(fn, method_operator(fn, type, name, ".getter"), object);
    if (has_method(fn, type, name)) return refuse(fn, span, "'%s' is a method; call it, as in %s()", name, name);
    return report_no_attribute(fn, type, name, span);
}

bool attribute_type(Lowering *fn, const Var *object, const char *name, const Type **type)
{
    Member *member = module_member(object->type, name);
    if (member) return (*type = member_type(fn->compiler, class_of(object->type), member));
    int index = type_field_index(object->type, name);
    const Ast *annotation =
        object->type->kind == TYPE_CLASS && index < 0 ? class_annotation(class_of(object->type), name) : NULL;
    *type = index >= 0 ? object->type->items[index] : NULL;
    return !annotation || (*type = annotation_type(fn->compiler, &fn->view, annotation));
}

/* Every object has every attribute, so one is defined only where __init__ is sure to pass. */
static bool define_attribute(Lowering *fn, Var *object, const char *name, const Type *type, Span span)
{
    Class *class = fn->initialising;
    if (!class || object != fn->function->body->params[0]) {
        report_no_attribute(fn, object->type, name, span);
        return false;
    }
    if (fn->block != fn->function->body || fn->returned)
        return refuse(fn, span, "'%s' must first be assigned outside any branch or loop of __init__", name);
    return class_add_field(fn->compiler, class, name, type, span);
}

bool emit_set_attribute(Lowering *fn, Var *object, const char *name, Var *value, Span span)
{
    if (!object || !value) return false;
    const char *setter = method_operator(fn, object->type, name, ".setter");
    if (operator_exists(fn, setter)) return CALL(fn, setter, object, value);
    const Type *type = object->type, *declared;
    if (module_class_of(type)) return emit_set_module_attribute(fn, object, name, value, span);
    if (type->kind != TYPE_CLASS)
        return refuse(fn, span, "the attributes of %s cannot be assigned%s", spell(fn, type),
                      conversion_advice(type, NULL));
    Var *done;
    if (!try_method(fn, names_format(fn->arena, fn->err, "%s.setter", name), VARS(object, value), &done)) return false;
    if (done) return true;
    if (class_method(type, name))
        return refuse(fn, span, "'%s' is a method or a property with no setter, so it cannot be assigned", name);
    if (!attribute_type(fn, object, name, &declared)) return false;
    if (!declared) declared = value->type;
    if (type_field_index(type, name) < 0 && !define_attribute(fn, object, name, declared, span)) return false;
    value = require(fn, value, declared, span, names_format(fn->arena, fn->err, "the attribute '%s'", name));
    if (value && !value->name) value->name = name;
    return value && emit_primitive(fn, "prim.set_field", type_simple(TYPE_NONE),
                                   VARS(object, emit_int(fn, type_field_index(type, name)), value));
}
