/* expression.c: literals and names, and the way to each other kind of expression. */
#include "frontend/dialect.h"
#include "frontend/lowering/modules.h"

static bool is_class_parameter(const Lowering *fn, const Ast *name)
{
    const Definition *definition = fn->definition;
    return name->kind == AST_NAME && definition && definition->role == ROLE_CLASS_METHOD &&
           names_equal(name->text, definition->syntax->left->items[0]->text);
}

bool lower_symbol(Lowering *fn, const Ast *expression, Symbol **symbol)
{
    *symbol = NULL;
    if (expression->kind == AST_ATTRIBUTE)
        return lower_symbol(fn, expression->value, symbol) && resolve_member(fn->compiler, *symbol, expression, symbol);
    if (expression->kind != AST_NAME) return true;
    const Local *local = local_find(fn, expression->text);
    if (!local && !is_class_parameter(fn, expression)) return resolve(fn->compiler, &fn->view, expression, symbol);
    *symbol = local ? local->state.symbol : fn->definition->owner->symbol;
    return true;
}

bool lower_path(Lowering *fn, const Ast *expression, const char **path)
{
    Symbol *symbol;
    if (!lower_symbol(fn, expression, &symbol)) return false;
    *path = symbol && symbol->kind == SYMBOL_EXTERNAL ? symbol->path : NULL;
    return true;
}

Var *constant_value(Lowering *fn, Symbol *constant)
{
    const Constants *constants = &constant->scope->module->constants;
    if (constants->find && names_find(&constant->scope->symbols, constant->name) == constant) {
        const Member *held = constants->find(constants->data, fn->compiler, constant);
        return held ? emit_held(fn, held) : NULL;
    }
    if (!constant->syntax)
        return refuse(fn, fn->span, "the value that '%s' has at this point is not kept", constant->name);
    Function *value = compile_constant(fn->compiler, constant);
    if (value && !value->result) return refuse(fn, fn->span, "the value of '%s' depends on itself", constant->name);
    return emit_call(fn, value, NULL, 0);
}

static Var *symbol_value(Lowering *fn, Symbol *symbol, const Ast *expression)
{
    if (symbol->kind == SYMBOL_CONSTANT) return constant_value(fn, symbol);
    const Dialect *dialect = dialect_of(fn->compiler, fn->view.scope);
    Var *special = NULL;
    if (dialect && symbol->kind == SYMBOL_EXTERNAL && !dialect->value(fn, symbol->path, &special)) return NULL;
    if (special) return special;
    const Type *type;
    Value value;
    if (symbol->kind == SYMBOL_EXTERNAL && external_constant(symbol->path, &type, &value))
        return emit_constant(fn, type, value);
    if (symbol->kind == SYMBOL_EXTERNAL && !external_exists(fn->compiler, symbol->path)) {
        external_report_missing(fn->compiler, symbol->path, expression->span);
        return NULL;
    }
    return refuse(fn, expression->span, "'%s' is not a value: it can be called, but not passed or put in a container",
                  expression->text);
}

static Var *lower_reference(Lowering *fn, const Ast *expression)
{
    Symbol *symbol;
    if (!lower_symbol(fn, expression, &symbol)) return NULL;
    if (symbol) return symbol_value(fn, symbol, expression);
    if (expression->kind == AST_NAME) return local_read(fn, local_find(fn, expression->text), expression->span);
    if (!lower_symbol(fn, expression->value, &symbol)) return NULL;
    if (symbol && symbol->kind == SYMBOL_CLASS) return class_attribute(fn, symbol->class, expression);
    return emit_attribute(fn, lower_expression(fn, expression->value, NULL), expression->text,
                          ast_attribute_span(expression));
}

static Var *lower_integer(Lowering *fn, const Ast *literal, bool negated)
{
    if (literal->integer > (uint64_t)INT64_MAX + negated)
        return refuse(fn, literal->span, "this integer does not fit in 64 bits");
    return emit_int(fn, (int64_t)(negated ? 0 - literal->integer : literal->integer));
}

static Var *lower_string(Lowering *fn, const Ast *literal)
{
    Value value;
    if (!string_constant(fn->arena, literal->text, literal->length, &value, fn->err)) return NULL;
    return emit_constant(fn, type_simple(TYPE_STR), value);
}

static Var *lower_unary(Lowering *fn, const Ast *unary)
{
    if (unary->op == OPERATOR_NEGATE && unary->value->kind == AST_INTEGER) return lower_integer(fn, unary->value, true);
    return emit_unary(fn, unary->op, lower_expression(fn, unary->value, NULL));
}

/* The hint serves `[None] * n` and `[] + xs`. */
static Var *lower_binary(Lowering *fn, const Ast *binary, const Type *hint)
{
    const Type *list = type_member(hint, TYPE_LIST);
    Var *left = lower_expression(fn, binary->left, list);
    return left ? emit_binary(fn, binary->op, left, lower_expression(fn, binary->right, list)) : NULL;
}

static Var *lower_kind(Lowering *fn, const Ast *expression, const Type *hint)
{
    Subscript subscript;
    Condition condition;
    switch (expression->kind) {
    case AST_NONE:
        return emit_none(fn);
    case AST_BOOL:
        return emit_bool(fn, expression->integer);
    case AST_INTEGER:
        return lower_integer(fn, expression, false);
    case AST_FLOAT:
        return emit_constant(fn, type_simple(TYPE_FLOAT), value_float(expression->real));
    case AST_IMAGINARY:
        return emit_complex(fn, 0, expression->real);
    case AST_STRING:
        return lower_string(fn, expression);
    case AST_FORMATTED:
        return lower_formatted(fn, expression);
    case AST_NAME:
    case AST_ATTRIBUTE:
        return lower_reference(fn, expression);
    case AST_SUBSCRIPT:
        return subscript_evaluate(fn, expression, &subscript) ? subscript_read(fn, &subscript) : NULL;
    case AST_CALL:
        return lower_call(fn, expression, hint);
    case AST_UNARY:
        return lower_unary(fn, expression);
    case AST_BINARY:
        return lower_binary(fn, expression, hint);
    case AST_COMPARISON:
        return lower_comparison(fn, expression);
    case AST_NOT:
    case AST_AND:
    case AST_OR:
        return lower_condition(fn, expression, &condition) ? condition.var : NULL;
    case AST_CONDITIONAL:
        return lower_conditional(fn, expression, hint);
    case AST_TUPLE:
    case AST_LIST:
        return lower_items(fn, expression, hint);
    case AST_DICT:
        return lower_dict(fn, expression, hint);
    case AST_COMPREHENSION:
    case AST_DICT_COMPREHENSION:
        return lower_comprehension(fn, expression, hint);
    case AST_UNSUPPORTED ... AST_TRY:
        return refuse(fn, expression->span, "%s", expression->text);
    case AST_STARRED:
        return refuse(fn, expression->span, "'*' can unpack only within a tuple, list or call");
    default:
        return refuse(fn, expression->span, "this has a meaning only as the index of a tensor");
    }
}

Var *lower_expression(Lowering *fn, const Ast *expression, const Type *hint)
{
    if (!compiler_enter(fn->compiler, expression->span)) return NULL;
    Span outer = fn->span;
    fn->span = expression->span;
    Var *var = lower_kind(fn, expression, hint);
    fn->span = outer;
    compiler_leave(fn->compiler, expression->span, var);
    return var;
}
