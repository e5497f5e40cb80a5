/* intrinsics.c: functions whose meaning depends on types or syntax, so that no schema can describe them. */
#include "base/memory.h"
#include "frontend/lowering/lowering.h"

static bool check_arity(Lowering *fn, const Ast *call, int least, int most)
{
    for (int i = 0; i < call->count; i++) {
        if (call->items[i]->kind == AST_KEYWORD || call->items[i]->kind == AST_STARRED)
            return refuse(fn, call->items[i]->span, "%s() takes only plain positional arguments", call->value->text);
    }
    if (call->count >= least && call->count <= most) return true;
    return refuse(fn, call->span, "%s() takes %d argument%s, but is given %d", call->value->text, most,
                  most == 1 ? "" : "s", call->count);
}

static Var *lower_annotate(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    const Type *type = check_arity(fn, call, 2, 2) ? annotation_type(fn->compiler, &fn->view, call->items[0]) : NULL;
    Var *value = type ? lower_expression(fn, call->items[1], type) : NULL;
    return value ? emit_cast(fn, require(fn, value, type, call->items[1]->span, "the value"), type) : NULL;
}

static Var *lower_test(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    Condition condition;
    return lower_condition(fn, call, &condition) ? condition.var : NULL;
}

static Var *lower_true(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    return check_arity(fn, call, 0, 0) ? emit_bool(fn, true) : NULL;
}

static Var *lower_false(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    return check_arity(fn, call, 0, 0) ? emit_bool(fn, false) : NULL;
}

/* hasattr and getattr. */
static Var *lower_reflection(Lowering *fn, const Ast *call, bool reads)
{
    Var *object = check_arity(fn, call, 2, reads ? 3 : 2) ? lower_expression(fn, call->items[0], NULL) : NULL;
    Var *name = object ? lower_expression(fn, call->items[1], NULL) : NULL;
    if (!name) return NULL;
    const Value *constant = constant_of(name);
    if (!constant || constant->kind != VALUE_STRING)
        return refuse(fn, call->items[1]->span, "the attribute's name must be a constant string");
    bool exists = has_attribute(fn, object->type, constant->string->bytes);
    if (!reads) return emit_bool(fn, exists);
    if (!exists && call->count == 3) return lower_expression(fn, call->items[2], NULL);
    return emit_attribute(fn, object, constant->string->bytes, call->items[1]->span);
}

static Var *lower_hasattr(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    return lower_reflection(fn, call, false);
}

static Var *lower_getattr(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    return lower_reflection(fn, call, true);
}

static Var *lower_as_list(Lowering *fn, const Ast *iterable, const Type *hint)
{
    (void)hint;
    Sequence sequence;
    return lower_sequence(fn, iterable, &sequence) ? sequence_as_list(fn, &sequence) : NULL;
}

static Var *lower_list_call(Lowering *fn, const Ast *call, const Type *hint)
{
    if (!check_arity(fn, call, 0, 1)) return NULL;
    return call->count == 0 ? emit_list(fn, NULL, 0, hint) : lower_as_list(fn, call->items[0], hint);
}

static Var *lower_tuple_call(Lowering *fn, const Ast *call, const Type *hint)
{
    if (!check_arity(fn, call, 0, 1)) return NULL;
    if (call->count == 0) return emit_tuple(fn, NULL, 0);
    Var *value = lower_expression(fn, call->items[0], hint);
    if (!value || value->type->kind == TYPE_TUPLE) return value;
    return refuse(fn, call->span, "a tuple's length is part of its type, so one cannot be made from %s; use list()",
                  spell(fn, value->type));
}

/* dict(a=1) is {"a": 1}. */
static Var *lower_dict_call(Lowering *fn, const Ast *call, const Type *hint)
{
    Arguments args = {0};
    if (!lower_arguments(fn, call, &args)) return NULL;
    if (args.count > 0 && !args.items[0].keyword) return invoke_operator(fn, "builtins.dict", &args);
    Vars keys = {0}, values = {0};
    for (int i = 0; i < args.count; i++) {
        if (!vars_push(fn, &keys, emit_string(fn, args.items[i].keyword)) ||
            !vars_push(fn, &values, args.items[i].value))
            return NULL;
    }
    return emit_dict(fn, &keys, &values, hint);
}

/* A forked function runs at once, and its future is its result. */
static Var *lower_fork(Lowering *fn, const Ast *call, const Type *hint)
{
    if (call->count == 0) return refuse(fn, call->span, "fork() needs a function to call");
    Ast direct = {.kind = AST_CALL,
                  .span = call->span,
                  .value = call->items[0],
                  .items = call->items + 1,
                  .count = call->count - 1};
    return lower_call(fn, &direct, hint);
}

static Var *lower_wait(Lowering *fn, const Ast *call, const Type *hint)
{
    return check_arity(fn, call, 1, 1) ? lower_expression(fn, call->items[0], hint) : NULL;
}

/* Only the message is evaluated, since the category is a class. */
static Var *lower_warning(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    if (call->count == 0) return refuse(fn, call->span, "warn() needs a message");
    const Ast *message = call->items[0]->kind == AST_KEYWORD ? call->items[0]->value : call->items[0];
    return lower_expression(fn, message, NULL) ? emit_none(fn) : NULL;
}

static Var *lower_unwrap(Lowering *fn, const Ast *call, const Type *hint)
{
    if (!check_arity(fn, call, 1, 1)) return NULL;
    return CALL(fn, "_unwrap_optional", lower_expression(fn, call->items[0], hint));
}

static Var *lower_assertion(Lowering *fn, const Ast *call, const Type *hint)
{
    (void)hint;
    Var *truth = check_arity(fn, call, 2, 2) ? emit_truth(fn, lower_expression(fn, call->items[0], NULL)) : NULL;
    return truth ? CALL(fn, "_assert", truth, lower_expression(fn, call->items[1], NULL)) : NULL;
}

static const struct {
    const char *path;
    Var *(*lower)(Lowering *fn, const Ast *call, const Type *hint);
} syntactic[] = {
    {"torch.jit.annotate", lower_annotate},
    {"torch.jit.is_scripting", lower_true},
    {"torch.jit.is_tracing", lower_false},
    {"torch.onnx.is_in_onnx_export", lower_false},
    {"torch.compiler.is_compiling", lower_false},
    {"builtins.hasattr", lower_hasattr},
    {"builtins.getattr", lower_getattr},
    {"builtins.list", lower_list_call},
    {"builtins.tuple", lower_tuple_call},
    {"builtins.dict", lower_dict_call},
    {"collections.OrderedDict", lower_dict_call},
    {"torch.jit.fork", lower_fork},
    {"torch.jit.wait", lower_wait},
    {"warnings.warn", lower_warning},
    {"torch._assert", lower_assertion},
    {"torch.jit._unwrap_optional", lower_unwrap},
};

bool lower_intrinsic(Lowering *fn, const char *path, const Ast *call, const Type *hint, Var **result)
{
    Var *(*lower)(Lowering *, const Ast *, const Type *) = NULL;
    for (size_t i = 0; i < COUNT_OF(syntactic); i++) {
        if (names_equal(syntactic[i].path, path)) lower = syntactic[i].lower;
    }
    if (is_type_test(path)) lower = lower_test;
    if (is_sequence_maker(path)) lower = lower_as_list;
    *result = lower ? lower(fn, call, hint) : NULL;
    return !lower || *result;
}

Var *emit_length(Lowering *fn, Var *var)
{
    Var *length;
    if (!try_method(fn, "__len__", &var, 1, &length)) return NULL;
    if (length) return require(fn, length, type_simple(TYPE_INT), fn->span, "the result of __len__");
    if (var->type->kind == TYPE_TUPLE) return emit_int(fn, var->type->count);
    if (var->type->kind == TYPE_ANY && fresh_from(var, ID_TOLIST)) var = var->node->inputs[0];
    if (!try_operator(fn, "builtins.len", &var, 1, &length)) return NULL;
    if (length) return length;
    return refuse(fn, fn->span, "%s has no length%s", spell(fn, var->type), conversion_advice(var->type, NULL));
}

Var *emit_printable(Lowering *fn, Var *var)
{
    Var *text;
    if (!try_method(fn, "__str__", &var, 1, &text)) return NULL;
    if (!text && !try_method(fn, "__repr__", &var, 1, &text)) return NULL;
    return text ? text : var;
}

/* max(a, b, c) is max(max(a, b), c). */
static Var *fold_extreme(Lowering *fn, const char *path, const Arguments *args)
{
    Var *best = args->items[0].value;
    for (int i = 1; i < args->count; i++)
        best = CALL(fn, path, best, args->items[i].value);
    return best;
}

/* The operator table cannot call __lt__, so the prelude orders objects. */
static const char *object_sorter(const char *path, const Type *type)
{
    if (type->kind != TYPE_LIST || !class_method(type->items[0], "__lt__")) return NULL;
    if (names_equal(path, "list.sort")) return "_sort_objects";
    return names_equal(path, "builtins.sorted") ? "_sorted_objects" : NULL;
}

static bool apply_to_one(Lowering *fn, const char *path, Var *var, Var **result)
{
    static const char *const methods[][2] = {{"builtins.int", "__int__"},
                                             {"builtins.float", "__float__"},
                                             {"builtins.abs", "__abs__"},
                                             {"builtins.repr", "__repr__"},
                                             {"builtins.hash", "__hash__"}};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        if (names_equal(path, methods[i][0])) return try_method(fn, methods[i][1], &var, 1, result);
    }
    if (names_equal(path, "builtins.len")) return (*result = emit_length(fn, var));
    if (names_equal(path, "builtins.bool")) return (*result = emit_truth(fn, var));

    return true;
}

static bool takes_iterable(const char *path)
{
    static const char *const paths[] = {"builtins.sorted", "builtins.sum", "builtins.min",
                                        "builtins.max",    "builtins.any", "builtins.all"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (names_equal(paths[i], path)) return true;
    }
    return false;
}

/* As in TorchScript, sum(x) and math.sqrt(x) of a tensor are torch.sum(x) and torch.sqrt(x). Else NULL. */
static const char *tensor_counterpart(Lowering *fn, const char *path, const Arguments *args)
{
    static const char *const names[] = {"abs", "all", "any", "pow", "round", "sum"};
    const char *name = names_after(path, "math.");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (names_equal(names_after(path, "builtins."), names[i])) name = names[i];
    }
    bool has_tensor = args->items[0].value->type->kind == TYPE_TENSOR;
    if (args->count == 2)
        has_tensor = names_equal(name, "pow") && (has_tensor || args->items[1].value->type->kind == TYPE_TENSOR);
    const char *counterpart = name && has_tensor ? names_format(fn->arena, fn->err, "torch.%s", name) : NULL;
    return operator_exists(fn, counterpart) ? counterpart : NULL;
}

static bool make_list(Lowering *fn, Var **iterable)
{
    *iterable = as_list(fn, *iterable);
    return *iterable;
}

/* The keywords' names go in a list, and their values after the others. */
static Var *format_with_keywords(Lowering *fn, const Arguments *args)
{
    Vars names = {0}, inputs = {0};
    for (int i = 1; i < args->count; i++) {
        if (args->items[i].keyword && !vars_push(fn, &names, emit_string(fn, args->items[i].keyword))) return NULL;
    }
    for (int i = 0; i < args->count; i++) {
        if (!vars_push(fn, &inputs, args->items[i].value)) return NULL;
        if (i == 0 && !vars_push(fn, &inputs, emit_list(fn, names.items, names.count, NULL))) return NULL;
    }
    return call_operator(fn, "prim.format_named", inputs.items, inputs.count);
}

bool apply_intrinsic(Lowering *fn, const char *path, Arguments *args, Var **result)
{
    *result = NULL;
    if (args->count == 0 || args->items[0].keyword) return true;
    bool prints =
        names_equal(path, "builtins.print") || names_equal(path, "builtins.str") || names_equal(path, "str.format");
    for (int i = 0; prints && i < args->count; i++) {
        args->items[i].value = emit_printable(fn, args->items[i].value);
        if (!args->items[i].value) return false;
    }
    if (names_equal(path, "str.format") && args->items[args->count - 1].keyword)
        return (*result = format_with_keywords(fn, args));
    const char *counterpart = tensor_counterpart(fn, path, args);
    if (counterpart) return (*result = invoke_operator(fn, counterpart, args));
    Var **first = &args->items[0].value;
    bool alone = args->count == 1 || args->items[1].keyword;
    if (alone && takes_iterable(path) && !make_list(fn, first)) return false;
    if (args->count == 2 && names_equal(path, "str.join") && !make_list(fn, &args->items[1].value)) return false;
    const char *sorter = object_sorter(path, (*first)->type);
    if (sorter) return (*result = invoke_operator(fn, sorter, args));
    bool is_extreme = names_equal(path, "builtins.min") || names_equal(path, "builtins.max");
    if (is_extreme && args->count > 2 && !args->items[args->count - 1].keyword)
        return (*result = fold_extreme(fn, path, args));
    return args->count > 1 || apply_to_one(fn, path, *first, result);
}
