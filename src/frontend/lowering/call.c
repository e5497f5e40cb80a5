/* call.c: finds what a call expression calls, and evaluates its arguments. */
#include "frontend/dialect.h"
#include "frontend/lowering/modules.h"
#include "frontend/lowering/transforms.h"

static bool push_starred(Lowering *fn, Arguments *args, const Ast *starred)
{
    Var *value = lower_expression(fn, starred->value, NULL);
    if (!value) return false;
    if (value->type->kind != TYPE_TUPLE)
        return refuse(fn, starred->span, "only a tuple can be unpacked into arguments, not %s", spell(fn, value->type));
    for (int i = 0; i < value->type->count; i++) {
        if (!arguments_push(fn, args, (Argument){.value = emit_field(fn, value, i), .span = starred->span}))
            return false;
    }
    return true;
}

static bool push_arguments(Lowering *fn, const Ast *call, int first, Arguments *args)
{
    int keywords = 0;
    for (int i = first; i < call->count; i++) {
        const Ast *item = call->items[i];
        bool named = item->kind == AST_KEYWORD;
        if (!named && keywords > 0 && item->kind < AST_UNSUPPORTED)
            return refuse(fn, item->span, "a positional argument cannot follow a keyword argument");
        if (named && ++keywords > MAX_PARAMETERS)
            return refuse(fn, item->span, "a call may have at most %d keyword arguments", MAX_PARAMETERS);
        if (item->kind == AST_STARRED) {
            if (!push_starred(fn, args, item)) return false;
            continue;
        }
        Argument argument = {named ? item->text : NULL, lower_expression(fn, named ? item->value : item, NULL),
                             item->span};
        if (!arguments_push(fn, args, argument)) return false;
    }
    return true;
}

bool lower_arguments(Lowering *fn, const Ast *call, Arguments *args)
{
    return push_arguments(fn, call, 0, args);
}

/* In `x.view(*sizes, -1)` the positional arguments are sizes, however many, so they become one list. */
static bool lower_tensor_arguments(Lowering *fn, const Ast *call, Arguments *args)
{
    Ast sizes = {.kind = AST_LIST, .span = call->span, .items = call->items};
    bool has_list = false;
    for (; sizes.count < call->count && call->items[sizes.count]->kind != AST_KEYWORD; sizes.count++) {
        const Ast *item = call->items[sizes.count];
        if (item->kind != AST_STARRED) continue;
        const Local *local = item->value->kind == AST_NAME ? local_find(fn, item->value->text) : NULL;
        if (local && local->state.var) {
            has_list |= local->state.var->type->kind == TYPE_LIST;
        } else {
            has_list |= item->value->kind != AST_TUPLE && item->value->kind != AST_NAME;
        }
    }
    if (!has_list) return lower_arguments(fn, call, args);
    return arguments_push(fn, args, (Argument){.value = lower_items(fn, &sizes, NULL), .span = call->items[0]->span}) &&
           push_arguments(fn, call, sizes.count, args);
}

static Var *call_library(Lowering *fn, const char *name, const Ast *call, Arguments *args)
{
    bool takes_sizes = names_after(name, "Tensor.") || names_after(name, "torch.");
    Var *result;
    if (!(takes_sizes ? lower_tensor_arguments(fn, call, args) : lower_arguments(fn, call, args)) ||
        !apply_intrinsic(fn, name, args, &result))
        return NULL;
    return result ? result : invoke_operator(fn, name, args);
}

static Var *call_definition(Lowering *fn, Definition *definition, Var *self, const Ast *call)
{
    Arguments args = {0};
    if (self && definition->role == ROLE_PLAIN && !arguments_push(fn, &args, (Argument){.value = self})) return NULL;
    return lower_arguments(fn, call, &args) ? invoke_definition(fn, definition, &args) : NULL;
}

static Var *construct(Lowering *fn, Class *class, const Ast *call)
{
    const Type *type = class_type(fn->compiler, class);
    if (!type) return NULL;
    if (type->kind == TYPE_ENUM)
        return refuse(fn, call->span, "an enum cannot be called; name a member, as in %s.%s", type->name,
                      type->fields[0]);
    if (class->state != CLASS_COMPLETE)
        return refuse(fn, call->span, "%s cannot be constructed within its own __init__", type->name);
    Definition *constructor = class->constructor;
    if (constructor && constructor->builds_record) {
        Var *record = call_definition(fn, constructor, NULL, call), *ignored;
        return try_method(fn, "__post_init__", &record, 1, &ignored) ? record : NULL;
    }
    if (!constructor && call->count > 0) return refuse(fn, call->span, "%s() takes no arguments", type->name);
    Var *none = emit_none(fn);
    Vars blanks = {0};
    for (int i = 0; i < type->count; i++) {
        if (!vars_push(fn, &blanks, none)) return NULL;
    }
    Var *object = none ? emit_primitive(fn, "prim.object", type, blanks.items, blanks.count) : NULL;
    return object && (!constructor || call_definition(fn, constructor, object, call)) ? object : NULL;
}

static Var *call_value(Lowering *fn, Var *callee, const Ast *call)
{
    if (!callee) return NULL;
    Definition *method = class_method(callee->type, "__call__");
    if (method) return call_definition(fn, method, callee, call);
    return refuse(fn, call->value->span, "this is %s, which cannot be called", spell(fn, callee->type));
}

/* A named tuple's _replace(). */
static Var *replace_fields(Lowering *fn, Var *tuple, const Ast *call)
{
    const Type *type = tuple->type;
    Vars fields = {0};
    if (!vars_push_fields(fn, &fields, tuple)) return NULL;
    for (int i = 0; i < call->count; i++) {
        const Ast *item = call->items[i];
        int index = item->kind == AST_KEYWORD ? type_field_index(type, item->text) : -1;
        if (index < 0) return refuse(fn, item->span, "_replace() takes only fields of %s, by keyword", type->name);
        Var *value = lower_expression(fn, item->value, type->items[index]);
        fields.items[index] = require(fn, value, type->items[index], item->span, "the field");
        if (!fields.items[index]) return NULL;
    }
    return emit_primitive(fn, "prim.tuple", type, fields.items, fields.count);
}

static bool is_visible(const Lowering *fn, const char *name)
{
    if (fn->view.scope->module->is_prelude || !library_is_private(name)) return true;
    /* Archives call operators such as torch._convolution, which no list shows. Private formulas are tsi's own. */
    const Overloads *overloads = names_after(name, "torch._") ? library_find(fn->compiler, name) : NULL;
    const Op *op = overloads ? overloads->items[0]->op : NULL;
    return overloads && !(op && (op->flags & OP_POINTWISE));
}

static Var *call_method(Lowering *fn, const Ast *call)
{
    const Ast *attribute = call->value;
    Var *self = gradient_as_tensor(fn, lower_expression(fn, attribute->value, NULL));
    if (!self) return NULL;
    if (fn->compiler->dialect && is_interface(self->type)) return call_interface(fn, self, call);
    Definition *method = class_method(self->type, attribute->text);
    if (method && method->role != ROLE_PROPERTY) return call_definition(fn, method, self, call);
    if (self->type->kind == TYPE_TUPLE && self->type->name && names_equal(attribute->text, "_replace"))
        return replace_fields(fn, self, call);
    Var *special = NULL;
    if (!class_of(self->type) && !lower_special_method(fn, self, call, &special)) return NULL;
    if (special) return special;
    /* A future is its result: see fork. */
    if (names_equal(attribute->text, "wait") && call->count == 0) return self;
    bool searches_tuple = self->type->kind == TYPE_TUPLE &&
                          (names_equal(attribute->text, "index") || names_equal(attribute->text, "count"));
    if (searches_tuple) self = tuple_as_list(fn, self);
    const char *name = self ? method_operator(fn, self->type, attribute->text, "") : NULL;
    if (!name) return NULL;
    if (!operator_exists(fn, name) || !is_visible(fn, name))
        return call_value(fn, emit_attribute(fn, self, attribute->text, ast_attribute_span(attribute)), call);
    Arguments args = {0};
    if (!arguments_push(fn, &args, (Argument){.value = self, .span = attribute->value->span})) return NULL;
    return call_library(fn, name, call, &args);
}

static Var *call_external(Lowering *fn, const char *path, const Ast *call, const Type *hint)
{
    Var *result = NULL;
    const Dialect *dialect = dialect_of(fn->compiler, fn->view.scope);
    if (dialect && !dialect->call(fn, path, call, &result)) return NULL;
    if (!result && !lower_intrinsic(fn, path, call, hint, &result)) return NULL;
    if (result) return result;
    if (is_transform(path)) return lower_transform_call(fn, path, call);
    if (!is_visible(fn, path) || !operator_exists(fn, path)) {
        external_report_missing(fn->compiler, path, call->value->span);
        return NULL;
    }
    Arguments args = {0};
    return call_library(fn, path, call, &args);
}

Var *lower_call(Lowering *fn, const Ast *call, const Type *hint)
{
    const Ast *callee = call->value;
    Symbol *symbol, *owner = NULL;
    if (!lower_symbol(fn, callee, &symbol)) return NULL;
    if (symbol && symbol->kind == SYMBOL_EXTERNAL) return call_external(fn, symbol->path, call, hint);
    if (symbol && symbol->kind == SYMBOL_FUNCTION) return call_definition(fn, symbol->definition, NULL, call);
    if (symbol && symbol->kind == SYMBOL_CLASS) return construct(fn, symbol->class, call);
    if (symbol && symbol->kind == SYMBOL_METHOD) {
        Ast direct = *call;
        direct.value = (Ast *)symbol->syntax;
        return call_method(fn, &direct);
    }
    const Callable *transformed;
    Arguments args = {0};
    if (!lower_transformed(fn, callee, &transformed)) return NULL;
    if (transformed) return lower_arguments(fn, call, &args) ? transformed->apply(fn, transformed, &args) : NULL;
    if (callee->kind != AST_ATTRIBUTE) return call_value(fn, lower_expression(fn, callee, NULL), call);
    if (!lower_symbol(fn, callee->value, &owner)) return NULL;
    if (!owner || owner->kind != SYMBOL_CLASS) return call_method(fn, call);
    const Type *type = class_type(fn->compiler, owner->class);
    if (!type) return NULL;
    if (fn->compiler->dialect && names_equal(callee->text, "__new__")) return emit_placeholder(fn, type);
    Definition *function = class_method(type, callee->text);
    if (function) return call_definition(fn, function, NULL, call);
    return call_value(fn, lower_expression(fn, callee, NULL), call);
}
