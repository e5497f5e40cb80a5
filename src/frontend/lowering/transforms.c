/* transforms.c: reads `transform(function, options)` into a Callable. */
#include "frontend/lowering/transforms.h"

#include "base/memory.h"

typedef struct {
    const char *path;
    Applier apply;
    int positional; /* How many of the options may be. */
    const char *options[MAX_OPTIONS];
} Transform;

static const Transform transforms[] = {
    {"torch.vmap", apply_vmap, 3, {"in_dims", "out_dims", "randomness", "chunk_size"}},
    {"torch.func.vmap", apply_vmap, 3, {"in_dims", "out_dims", "randomness", "chunk_size"}},
    {"torch.func.grad", apply_grad, 2, {"argnums", "has_aux"}},
    {"torch.func.grad_and_value", apply_grad_and_value, 2, {"argnums", "has_aux"}},
    {"torch.func.jacrev", apply_jacobian, 1, {"argnums", "has_aux", "chunk_size"}},
    {"torch.func.jacfwd", apply_jacobian, 2, {"argnums", "has_aux"}},
    {"torch.func.hessian", apply_hessian, 1, {"argnums"}},
    {"torch.func.jvp", apply_jvp, 0, {"strict", "has_aux"}},
};

static const Transform *find_transform(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(transforms); i++) {
        if (names_equal(transforms[i].path, path)) return &transforms[i];
    }
    return NULL;
}

bool is_transform(const char *path)
{
    return find_transform(path) != NULL;
}

static Callable *callable_new(Lowering *fn, Callable fields)
{
    Callable *callable = arena_raw(fn->arena, 1, sizeof *callable, fn->err);
    if (callable) *callable = fields;
    return callable;
}

static Var *apply_function(Lowering *fn, const Callable *callable, const Arguments *args)
{
    Arguments all = {0};
    if (callable->options[0] && !arguments_push(fn, &all, (Argument){.value = callable->options[0]})) return NULL;
    for (int i = 0; i < args->count; i++) {
        if (!arguments_push(fn, &all, args->items[i])) return NULL;
    }
    if (callable->definition) return invoke_definition(fn, callable->definition, &all);
    Var *result;
    if (!apply_intrinsic(fn, callable->name, &all, &result)) return NULL;
    return result ? result : invoke_operator(fn, callable->name, &all);
}

/* `object.method`, or an object that can be called. */
static const Callable *lower_method(Lowering *fn, const Ast *expression)
{
    bool is_attribute = expression->kind == AST_ATTRIBUTE;
    Var *object = lower_expression(fn, is_attribute ? expression->value : expression, NULL);
    Definition *method = object && is_attribute ? class_method(object->type, expression->text) : NULL;
    if (object && is_attribute && (!method || method->role == ROLE_PROPERTY)) {
        object = emit_attribute(fn, object, expression->text, ast_attribute_span(expression));
        method = NULL;
    }
    if (!object) return NULL;
    if (!method) method = class_method(object->type, "__call__");
    if (!method) return refuse(fn, expression->span, "a transform needs a function, not %s", spell(fn, object->type));
    return callable_new(
        fn, (Callable){apply_function, .definition = method, .options = {method->role == ROLE_PLAIN ? object : NULL}});
}

static const Callable *lower_callable(Lowering *fn, const Ast *expression)
{
    const Callable *transformed;
    Symbol *symbol;
    fn->compiler->needs_python |= expression->kind == AST_LAMBDA;
    if (!lower_transformed(fn, expression, &transformed)) return NULL;
    if (transformed) return transformed;
    if (!lower_symbol(fn, expression, &symbol)) return NULL;
    if (symbol && symbol->kind == SYMBOL_FUNCTION)
        return callable_new(fn, (Callable){apply_function, .definition = symbol->definition});
    if (!symbol || symbol->kind != SYMBOL_EXTERNAL)
        return lower_method(fn, symbol && symbol->kind == SYMBOL_METHOD ? symbol->syntax : expression);
    bool is_visible = fn->view.scope->module->is_prelude || !library_is_private(symbol->path);
    if (is_visible && operator_exists(fn, symbol->path))
        return callable_new(fn, (Callable){apply_function, .name = symbol->path});
    external_report_missing(fn->compiler, symbol->path, expression->span);
    return NULL;
}

static bool take_option(Lowering *fn, const Transform *transform, const Argument *option, int index, Var **options)
{
    if (option->keyword) {
        index = 0;
        while (index < MAX_OPTIONS && !names_equal(transform->options[index], option->keyword))
            index++;
        if (index == MAX_OPTIONS)
            return refuse(fn, option->span, "%s() has no option '%s'", transform->path, option->keyword);
    } else if (index >= transform->positional) {
        return refuse(fn, option->span, "%s() takes at most %d arguments by position", transform->path,
                      transform->positional + 1);
    }
    if (options[index]) return refuse(fn, option->span, "'%s' is given twice", transform->options[index]);
    options[index] = option->value;
    return true;
}

const Callable *transform_of(Lowering *fn, const char *path, const Callable *inner, const Arguments *options)
{
    const Transform *transform = find_transform(path);
    if (!transform) return refuse(fn, fn->span, "%s is no transform", path);
    Callable callable = {transform->apply, transform->path, .inner = inner};
    for (int i = 0; i < options->count; i++) {
        if (!take_option(fn, transform, &options->items[i], i, callable.options)) return NULL;
    }
    return callable_new(fn, callable);
}

/* The function that a transform is given, and in `others` its remaining arguments. */
static const Callable *read_call(Lowering *fn, const char *path, const Ast *call, Arguments *others)
{
    if (call->count == 0 || call->items[0]->kind == AST_KEYWORD)
        return refuse(fn, call->span, "%s() needs a function as its first argument", path);
    const Callable *inner = lower_callable(fn, call->items[0]);
    Ast rest = *call;
    rest.items++;
    rest.count--;
    return inner && lower_arguments(fn, &rest, others) ? inner : NULL;
}

static const Callable *read_transform(Lowering *fn, const Transform *transform, const Ast *call)
{
    Arguments options = {0};
    const Callable *inner = read_call(fn, transform->path, call, &options);
    return inner ? transform_of(fn, transform->path, inner, &options) : NULL;
}

static bool gives_function(const Transform *transform)
{
    return transform->apply != apply_jvp;
}

Var *lower_transform_call(Lowering *fn, const char *path, const Ast *call)
{
    if (gives_function(find_transform(path)))
        return refuse(fn, call->span, "%s() gives a function: call it, or assign it to a variable", path);
    Arguments given = {0}, args = {0}, options = {0};
    const Callable *inner = read_call(fn, path, call, &given);
    if (!inner) return NULL;
    for (int i = 0; i < given.count; i++) {
        const char *keyword = given.items[i].keyword;
        bool is_option = keyword && !names_equal(keyword, args.count == 0 ? "primals" : "tangents");
        if (!arguments_push(fn, is_option ? &options : &args, given.items[i])) return NULL;
    }
    const Callable *callable = transform_of(fn, path, inner, &options);
    return callable ? callable->apply(fn, callable, &args) : NULL;
}

/* The module's own statement sees none of this function's variables. */
static bool lower_constant(Lowering *fn, const Symbol *constant, const Callable **callable)
{
    Lowering outer = *fn;
    fn->view = view_of_constant(constant);
    fn->locals = (NameTable){0};
    fn->definition = NULL;
    bool ok = lower_transformed(fn, constant->syntax, callable);
    fn->view = outer.view;
    fn->locals = outer.locals;
    fn->definition = outer.definition;
    return ok;
}

static bool is_literal(const Var *var)
{
    if (!node_is_op(var->node, ID_TUPLE)) return constant_of(var) != NULL;
    for (int i = 0; i < var->node->input_count; i++) {
        if (!is_literal(var->node->inputs[i])) return false;
    }
    return true;
}

static Var *repeat_literal(Lowering *fn, const Var *literal)
{
    if (constant_of(literal)) return emit_constant(fn, literal->type, *constant_of(literal));
    Vars items = {0};
    for (int i = 0; i < literal->node->input_count; i++) {
        if (!vars_push(fn, &items, repeat_literal(fn, literal->node->inputs[i]))) return NULL;
    }
    return emit_tuple(fn, items.items, items.count);
}

/* Its options that are not literals. */
static bool callable_capture(Lowering *fn, const Callable *callable, Vars *captured)
{
    for (; callable; callable = callable->inner) {
        for (int i = 0; i < MAX_OPTIONS; i++) {
            Var *option = callable->options[i];
            if (option && !is_literal(option) && !vars_push(fn, captured, option)) return false;
        }
    }
    return true;
}

/* A copy for use elsewhere, which takes those options from `*values`. */
static const Callable *callable_rebind(Lowering *fn, const Callable *callable, Var *const **values)
{
    const Callable *outermost = NULL;
    for (const Callable **link = &outermost; callable; callable = callable->inner) {
        Callable *copy = callable_new(fn, *callable);
        if (!copy) return NULL;
        for (int i = 0; i < MAX_OPTIONS; i++) {
            const Var *option = callable->options[i];
            if (!option) continue;
            copy->options[i] = is_literal(option) ? repeat_literal(fn, option) : *(*values)++;
            if (!copy->options[i]) return NULL;
        }
        *link = copy;
        link = &copy->inner;
    }
    return outermost;
}

static const Callable *read_variable(Lowering *fn, const Symbol *symbol)
{
    Var *tuple = lower_expression(fn, symbol->syntax, NULL);
    Vars captured = {0};
    if (!tuple || !vars_push_fields(fn, &captured, tuple)) return NULL;
    Var *const *values = captured.items;
    return callable_rebind(fn, symbol->callable, &values);
}

static bool lower_kind(Lowering *fn, const Ast *expression, const Callable **callable)
{
    Symbol *symbol;
    if (!lower_symbol(fn, expression->kind == AST_CALL ? expression->value : expression, &symbol)) return false;
    if (symbol && expression->kind == AST_CALL) {
        const Transform *transform = symbol->kind == SYMBOL_EXTERNAL ? find_transform(symbol->path) : NULL;
        return !transform || !gives_function(transform) || (*callable = read_transform(fn, transform, expression));
    }
    if (symbol && symbol->kind == SYMBOL_CONSTANT && symbol->syntax) return lower_constant(fn, symbol, callable);
    return !symbol || symbol->kind != SYMBOL_TRANSFORMED || (*callable = read_variable(fn, symbol));
}

bool lower_transformed(Lowering *fn, const Ast *expression, const Callable **callable)
{
    *callable = NULL;
    if (expression->kind != AST_CALL && expression->kind != AST_NAME) return true;
    if (!compiler_enter(fn->compiler, expression->span)) return false;
    bool ok = lower_kind(fn, expression, callable);
    compiler_leave(fn->compiler, expression->span, ok);
    return ok;
}

/* The options go in a hidden variable, which takes them through branches and loops. */
Symbol *transformed_symbol(Lowering *fn, const Ast *name, const Callable *callable)
{
    Ast hidden = {.kind = AST_NAME, .span = name->span};
    hidden.text = names_format(fn->arena, fn->err, "%s.%u", name->text, name->span.start);
    Symbol *symbol = hidden.text ? arena_raw(fn->arena, 1, sizeof *symbol, fn->err) : NULL;
    Vars captured = {0};
    if (!symbol || !callable_capture(fn, callable, &captured)) return NULL;
    *symbol = (Symbol){.kind = SYMBOL_TRANSFORMED, .name = name->text, .callable = callable};
    symbol->syntax = ast_new(fn->arena, &hidden, fn->err);
    Var *tuple = symbol->syntax ? emit_tuple(fn, captured.items, captured.count) : NULL;
    return tuple && local_assign(fn, &hidden, tuple, NULL) ? symbol : NULL;
}
