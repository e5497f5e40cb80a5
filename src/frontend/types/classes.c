/* classes.c: the types that `class` defines. A named tuple, dataclass or enum lists its fields; any other class gets
 * its attributes from the assignments in __init__, so its type is complete once that is compiled. */
#include "frontend/dialect.h"

Class *class_of(const Type *type)
{
    bool named = type->kind == TYPE_CLASS || type->kind == TYPE_ENUM || (type->kind == TYPE_TUPLE && type->name);
    return named && !type->origin ? (Class *)type : NULL;
}

Symbol *class_member(const Type *type, const char *name)
{
    const Class *class = class_of(type);
    return class ? names_find(&class->members.symbols, name) : NULL;
}

Definition *class_method(const Type *type, const char *name)
{
    const Symbol *member = class_member(type, name);
    return member ? member->definition : NULL;
}

static bool is_field(const Ast *statement)
{
    return statement->kind == AST_ANNOTATED && statement->target->kind == AST_NAME;
}

const Ast *class_annotation(const Class *class, const char *name)
{
    const Ast *body = class->syntax->body;
    for (int i = 0; i < body->count; i++) {
        if (is_field(body->items[i]) && names_equal(body->items[i]->target->text, name))
            return body->items[i]->annotation;
    }
    return NULL;
}

static bool holds_open_class(const Type *type)
{
    if (class_of(type)) return class_of(type)->state != CLASS_COMPLETE && !class_of(type)->module;
    for (int i = 0; i < type->count; i++) {
        if (holds_open_class(type->items[i])) return true;
    }
    return false;
}

bool class_add_field(Compiler *compiler, Class *class, const char *name, const Type *type, Span span)
{
    int count = class->type.count;
    if (holds_open_class(type))
        return refuse(compiler, span, "'%s' would make the class %s hold itself, which is not supported", name,
                      class->type.name);
    if (!compiler_spend(compiler, count / 16, span)) return false;
    if (type_field_index(&class->type, name) >= 0) return refuse(compiler, span, "'%s' is defined twice", name);
    if (!ARENA_RESERVE(compiler->arena, class->field_types, class->type_capacity, count + 1, compiler->err) ||
        !ARENA_RESERVE(compiler->arena, class->field_names, class->name_capacity, count + 1, compiler->err))
        return false;
    class->field_types[count] = type;
    class->field_names[count] = name;
    class->type.items = class->field_types;
    class->type.fields = class->field_names;
    class->type.count++;
    return true;
}

static bool define_record(Compiler *compiler, Class *class)
{
    const Ast *body = class->syntax->body;
    View view = view_of_module(&class->members);
    Definition *constructor = arena_alloc(compiler->arena, 1, sizeof *constructor, compiler->err);
    Signature *signature = arena_alloc(compiler->arena, 1, sizeof *signature, compiler->err);
    Formal *formals = arena_alloc(compiler->arena, body->count, sizeof *formals, compiler->err);
    if (!constructor || !signature || !formals) return false;
    for (int i = 0; i < body->count; i++) {
        const Ast *field = body->items[i];
        if (!is_field(field)) continue;
        if (class->type.count == MAX_PARAMETERS)
            return refuse(compiler, field->span, "a record may have at most %d fields", MAX_PARAMETERS);
        const Type *type = annotation_type(compiler, &view, field->annotation);
        formals[class->type.count] =
            (Formal){.name = field->target->text, .type = type, .default_syntax = field->value};
        if (!type || !class_add_field(compiler, class, field->target->text, type, field->span)) return false;
    }
    int count = class->type.count;
    *signature = (Signature){.formals = formals, .count = count, .positional_count = count, .result = &class->type};
    *constructor = (Definition){.name = class->syntax->text,
                                .syntax = class->syntax,
                                .scope = view.scope,
                                .owner = class,
                                .builds_record = true,
                                .signature = signature};
    class->constructor = constructor;
    return true;
}

/* `value` holds the previous member's, from which enum.auto() counts on. */
static const Type *member_value(Compiler *compiler, Symbol *member, Value *value)
{
    View view = view_of_constant(member);
    const char *path = NULL;
    if (member->syntax->kind == AST_CALL && !resolve_path(compiler, &view, member->syntax->value, &path)) return NULL;
    if (names_equal(path, "enum.auto")) {
        *value = value_int(value->kind == VALUE_INT && value->i < INT64_MAX ? value->i + 1 : 1);
        return type_simple(TYPE_INT);
    }
    const Function *function = compile_constant(compiler, member);
    if (!function) return NULL;
    const Node *constant = function_as_constant(function);
    TypeKind kind = function->result->kind;
    if (!constant || (kind != TYPE_INT && kind != TYPE_FLOAT && kind != TYPE_STR))
        return refuse(compiler, member->syntax->span, "an enum's value must be a literal int, float or str");
    *value = constant->constant;
    return function->result;
}

static bool define_enum(Compiler *compiler, Class *class)
{
    const Ast *body = class->syntax->body;
    Value *values = arena_alloc(compiler->arena, body->count, sizeof *values, compiler->err);
    if (!values) return false;
    class->type.members = values;
    Value value = value_none();
    for (int i = 0; i < body->count; i++) {
        const Ast *statement = body->items[i];
        if (statement->kind != AST_ASSIGN || statement->items[0]->kind != AST_NAME) continue;
        Symbol *member = names_find(&class->members.symbols, statement->items[0]->text);
        if (member->kind != SYMBOL_CONSTANT) continue;
        const Type *type = member_value(compiler, member, &value);
        if (!type) return false;
        if (class->type.count > 0 && !type_equal(type, class->type.items[0]))
            return refuse(compiler, statement->span, "the values of an enum must all have one type");
        values[class->type.count] = value;
        if (!class_add_field(compiler, class, member->name, type, statement->span)) return false;
    }
    return class->type.count > 0 || refuse(compiler, class->syntax->span, "this enum has no members");
}

static bool read_bases(Compiler *compiler, Class *class)
{
    const Ast *bases = class->syntax->left;
    View view = view_of_module(&class->members);
    for (int i = 0; bases && i < bases->count; i++) {
        const char *path;
        if (!resolve_path(compiler, &view, bases->items[i], &path)) return false;
        bool mixes_into_enum =
            i + 1 < bases->count && (names_equal(path, "builtins.str") || names_equal(path, "builtins.int"));
        if (names_equal(path, "typing.NamedTuple")) {
            class->type.kind = TYPE_TUPLE;
        } else if (names_equal(path, "enum.Enum") || names_equal(path, "enum.IntEnum")) {
            class->type.kind = TYPE_ENUM;
        } else if (names_equal(path, "torch.nn.Module")) {
            compiler->needs_python = true;
            return refuse(compiler, bases->items[i]->span, "a Module that has weights must be the one of --module");
        } else if (!names_equal(path, "builtins.object") && !mixes_into_enum) {
            return refuse(compiler, bases->items[i]->span, "a class may inherit only from NamedTuple or Enum");
        }
    }
    return true;
}

static bool turns_off_equality(const Ast *decorator)
{
    for (int i = 0; decorator->kind == AST_CALL && i < decorator->count; i++) {
        const Ast *option = decorator->items[i];
        if (option->kind == AST_KEYWORD && names_equal(option->text, "eq")) return !option->value->integer;
    }
    return false;
}

static bool read_decorators(Compiler *compiler, Class *class, bool *is_dataclass)
{
    View view = view_of_module(&class->members);
    for (int i = 0; i < class->syntax->count; i++) {
        const Ast *decorator = class->syntax->items[i];
        const char *path;
        if (!resolve_path(compiler, &view, decorator->kind == AST_CALL ? decorator->value : decorator, &path))
            return false;
        if (names_equal(path, "dataclasses.dataclass")) {
            *is_dataclass = true;
            if (!turns_off_equality(decorator)) class->type.equality = EQUAL_BY_FIELDS;
        } else if (!names_equal(path, "torch.jit.script") && !names_equal(path, "enum.unique")) {
            return refuse(compiler, decorator->span, "this decorator is not supported");
        }
    }
    return true;
}

bool class_define(Compiler *compiler, Class *class)
{
    bool is_dataclass = false;
    if (!read_bases(compiler, class) || !read_decorators(compiler, class, &is_dataclass)) return false;
    if (class->type.kind == TYPE_ENUM) return define_enum(compiler, class);
    if (class_method(&class->type, "__eq__")) class->type.equality = EQUAL_BY_METHOD;
    class->constructor = class_method(&class->type, "__init__");
    if (class->type.kind == TYPE_TUPLE || (is_dataclass && !class->constructor)) return define_record(compiler, class);
    return !class->constructor || compile_definition(compiler, class->constructor, NULL);
}

const Type *class_type(Compiler *compiler, Class *class)
{
    if (dialect_of(compiler, &class->members)) return compiler->dialect->class_type(compiler, class);
    if (class->state != CLASS_UNSEEN) return &class->type;
    class->state = CLASS_OPEN;
    if (!class_define(compiler, class)) return NULL;
    /* A class has the same limits on depth as any other type. */
    if (!type_list(compiler->arena, &class->type, compiler->err)) return NULL;
    class->state = CLASS_COMPLETE;
    return &class->type;
}
