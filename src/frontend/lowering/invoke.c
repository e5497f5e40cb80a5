/* invoke.c: emits a call once its arguments are evaluated. The in-place, `out=` and `inplace=` forms of a tensor
 * operator are derived from the plain one, unless the library defines them. */
#include <assert.h>
#include <string.h>

#include "frontend/dialect.h"
#include "frontend/lowering/modules.h"

static bool push_packed(Lowering *fn, const Match *match, const Arguments *args, Vars *inputs)
{
    const Definition *definition = match->definition;
    const Type *type = match_type(fn, match, match->packed);
    bool spread = definition->op && definition->signature->formals[match->packed].variadic;
    Vars items = {0};
    for (int i = match->packed; i < match->positional; i++) {
        assert(i < args->count);
        if (!vars_push(fn, spread ? inputs : &items, convert(fn, args->items[i].value, type, definition->rules)))
            return false;
    }
    if (spread) return type;
    return vars_push(fn, inputs,
                     emit_primitive(fn, "prim.list", type_list(fn->arena, type, fn->err), items.items, items.count));
}

static Var *emit_default(Lowering *fn, const Definition *definition, int formal)
{
    return emit_call(fn, formal_default(fn->compiler, definition, &definition->signature->formals[formal]), NULL, 0);
}

static Var *emit_repeated(Lowering *fn, Var *number, int count)
{
    Vars copies = {0};
    for (int i = 0; i < count; i++) {
        if (!vars_push(fn, &copies, number)) return NULL;
    }
    return emit_tuple(fn, copies.items, copies.count);
}

bool push_input(Lowering *fn, const Match *match, const Arguments *args, int formal, Vars *inputs)
{
    if (formal == match->packed) return push_packed(fn, match, args, inputs);
    const Definition *definition = match->definition;
    int index = match_argument(match, args, formal);
    assert(index < args->count);
    Var *value = index >= 0 ? args->items[index].value : emit_default(fn, definition, formal);
    const Formal *declared = &definition->signature->formals[formal];
    if (value && declared->repeats > 0 && type_is_number(value->type))
        value = emit_repeated(fn, value, declared->repeats);
    return value && vars_push(fn, inputs, convert(fn, value, match_type(fn, match, formal), definition->rules));
}

static void note_caller(Lowering *fn)
{
    Error *err = fn->err;
    if (err->span.source && err->caller_count < ERROR_MAX_CALLERS) err->callers[err->caller_count++] = fn->span;
}

/* See Dialect.followed. Leaves NULL if no input is. */
static bool find_followed(Lowering *fn, const Definition *callee, const Vars *inputs, const Member ***followed)
{
    const Dialect *dialect = dialect_of(fn->compiler, callee->scope);
    *followed = NULL;
    for (int i = 0; dialect && dialect->followed && i < inputs->count; i++) {
        const Member *held = dialect->followed(fn->compiler, inputs->items[i]);
        if (!held) continue;
        if (!*followed) *followed = arena_alloc(fn->arena, inputs->count, sizeof **followed, fn->err);
        if (!*followed) return false;
        (*followed)[i] = held;
    }
    return true;
}

static Var *invoke_function(Lowering *fn, const Match *match, const Vars *inputs)
{
    const Member **followed;
    if (!find_followed(fn, match->definition, inputs, &followed)) return NULL;
    const Instance *callee = compile_instance(fn->compiler, match->definition, &match->bindings, followed);
    if (!callee) {
        note_caller(fn);
        return NULL;
    }
    Var *result = emit_call(fn, callee->function, inputs->items, inputs->count);
    if (!result || !callee->followed_result) return result;
    return emit_cast(fn, emit_held(fn, callee->followed_result), result->type);
}

static Var *invoke_plainly(Lowering *fn, const Match *match, const Arguments *args)
{
    Definition *definition = match->definition;
    const Signature *signature = definition->signature;
    Vars inputs = {0};
    for (int i = 0; i < signature->count; i++) {
        if (!push_input(fn, match, args, i, &inputs)) return NULL;
    }
    if (definition->op) {
        const Type *type = signature->result ? signature->result : type_simple(TYPE_NONE);
        return emit_op(fn, definition->op, type_substitute(fn->arena, type, &match->bindings, fn->err), inputs.items,
                       inputs.count);
    }
    if (definition->builds_record) {
        const char *maker = signature->result->kind == TYPE_TUPLE ? "prim.tuple" : "prim.object";
        return emit_primitive(fn, maker, signature->result, inputs.items, inputs.count);
    }
    return invoke_function(fn, match, &inputs);
}

/* The `requires_grad=` given to an operator that makes a tensor, unless it is plainly False. Operators ignore it. */
static Var *gradient_request(const Match *match, const Arguments *args)
{
    const Signature *signature = match->definition->signature;
    for (int i = 0; match->definition->rules == RULES_TENSOR && i < signature->count; i++) {
        if (!signature->formals[i].keyword_only || !names_equal(signature->formals[i].name, "requires_grad")) continue;
        int index = match_argument(match, args, i);
        if (index < 0 || !args->items) return NULL;
        const Value *constant = constant_of(args->items[index].value);
        return constant && !constant->i ? NULL : args->items[index].value;
    }
    return NULL;
}

static Var *invoke(Lowering *fn, const Match *match, const Arguments *args)
{
    Var *result = invoke_plainly(fn, match, args), *request = result ? gradient_request(match, args) : NULL;
    return request ? CALL(fn, "Tensor.requires_grad_", result, request) : result;
}

Var *invoke_definition(Lowering *fn, Definition *definition, const Arguments *args)
{
    const Dialect *dialect = dialect_of(fn->compiler, definition->scope);
    if (dialect) definition = dialect->variant(fn->compiler, definition, args);
    if (!definition) return NULL;
    Overloads only = {.items = &definition, .count = 1};
    Match match;
    if (!overload_select(fn, &only, args, &match)) return NULL;
    if (match.misfit == MISFIT_NONE) return invoke(fn, &match, args);
    overload_report(fn, definition->name, &only, args, &match);
    return NULL;
}

static bool is_tensor_operator(const char *name)
{
    return names_after(name, "Tensor.") || names_after(name, "torch.") || names_after(name, "F.") ||
           names_after(name, "linalg.");
}

/* The `foo` of `foo_`, or NULL. */
static const char *out_of_place_name(Lowering *fn, const char *name)
{
    size_t length = strlen(name);
    if (!is_tensor_operator(name) || name[length - 1] != '_' || name[length - 2] == '_') return NULL;
    const char *plain = arena_string(fn->arena, name, length - 1, fn->err);
    return plain && library_find(fn->compiler, plain) ? plain : NULL;
}

bool operator_exists(Lowering *fn, const char *name)
{
    return name && (library_find(fn->compiler, name) || out_of_place_name(fn, name));
}

static int find_keyword(const Arguments *args, const char *keyword)
{
    for (int i = 0; i < args->count; i++) {
        if (names_equal(args->items[i].keyword, keyword)) return i;
    }
    return -1;
}

static Var *invoke_without(Lowering *fn, const char *name, const Arguments *args, int omitted)
{
    Arguments rest = {0};
    for (int i = 0; i < args->count; i++) {
        if (i != omitted && !arguments_push(fn, &rest, args->items[i])) return NULL;
    }
    return invoke_operator(fn, name, &rest);
}

Var *assign_out(Lowering *fn, Var *out, Var *result)
{
    if (!out || !result) return NULL;
    if (out->type->kind == TYPE_NONE) return result;
    if (result->type->kind != TYPE_TUPLE) return CALL(fn, "prim.assign_out", out, result);
    if (out->type->kind != TYPE_TUPLE || out->type->count != result->type->count)
        return refuse(fn, fn->span, "'out' must be a tuple of %d tensors", result->type->count);
    Vars fields = {0};
    for (int i = 0; i < out->type->count; i++) {
        Var *field = emit_field(fn, out, i);
        if (!vars_push(fn, &fields, assign_out(fn, field, emit_field(fn, result, i)))) return NULL;
    }
    return emit_primitive(fn, "prim.tuple", result->type, fields.items, fields.count);
}

Var *assign_result(Lowering *fn, const char *name, const Arguments *args, Var *result)
{
    if (!result) return NULL;
    if (args->count == 0 || args->items[0].value->type->kind != TYPE_TENSOR || result->type->kind != TYPE_TENSOR)
        return refuse(fn, fn->span, "%s() has no in-place form for these arguments", name);
    return CALL(fn, "prim.assign_result", args->items[0].value, result);
}

static Var *invoke_with_flag(Lowering *fn, const char *name, const Arguments *args, int flag)
{
    const Argument *inplace = &args->items[flag];
    Var *truth = require(fn, inplace->value, type_simple(TYPE_BOOL), inplace->span, "'inplace'");
    Var *result = truth ? invoke_without(fn, name, args, flag) : NULL;
    Join join;
    if (!result || !join_open(fn, &join, NODE_IF, &truth, 1)) return NULL;
    Var *assigned = assign_result(fn, name, args, result);
    if (!assigned || !join_exit(fn, &join, assigned)) return NULL;
    join_enter_else(fn, &join);
    return join_exit(fn, &join, result) ? join_close_with_value(fn, &join, NULL) : NULL;
}

Var *invoke_operator(Lowering *fn, const char *name, const Arguments *args)
{
    const Overloads *overloads = library_find(fn->compiler, name);
    Match match;
    if (overloads && !overload_select(fn, overloads, args, &match)) return NULL;
    if (overloads && match.misfit == MISFIT_NONE) return invoke(fn, &match, args);
    const char *plain = out_of_place_name(fn, name);
    if (plain) return assign_result(fn, plain, args, invoke_operator(fn, plain, args));
    if (!overloads) {
        external_report_missing(fn->compiler, name, fn->span);
        return NULL;
    }
    int out = is_tensor_operator(name) ? find_keyword(args, "out") : -1;
    if (out >= 0) return assign_out(fn, args->items[out].value, invoke_without(fn, name, args, out));
    int generator = is_tensor_operator(name) || names_after(name, "init.") ? find_keyword(args, "generator") : -1;
    if (generator >= 0 && args->items[generator].value->type->kind == TYPE_NONE)
        return invoke_without(fn, name, args, generator);
    int flag = names_after(name, "F.") ? find_keyword(args, "inplace") : -1;
    if (flag >= 0) return invoke_with_flag(fn, name, args, flag);
    overload_report(fn, name, overloads, args, &match);
    return NULL;
}

static bool positional_arguments(Lowering *fn, Var *const *inputs, int count, Arguments *args)
{
    for (int i = 0; i < count; i++) {
        if (!arguments_push(fn, args, (Argument){.value = inputs[i]})) return false;
    }
    return true;
}

Var *call_operator(Lowering *fn, const char *name, Var *const *inputs, int count)
{
    Arguments args = {0};
    return name && positional_arguments(fn, inputs, count, &args) ? invoke_operator(fn, name, &args) : NULL;
}

bool try_operator(Lowering *fn, const char *name, Var *const *inputs, int count, Var **result)
{
    *result = NULL;
    Arguments args = {0};
    if (!name || !positional_arguments(fn, inputs, count, &args)) return false;
    const Overloads *overloads = library_find(fn->compiler, name);
    Match match;
    if (!overloads) return true;
    if (!overload_select(fn, overloads, &args, &match)) return false;
    if (match.misfit != MISFIT_NONE) return true;
    *result = invoke(fn, &match, &args);
    return *result;
}

bool try_method(Lowering *fn, const char *name, Var *const *inputs, int count, Var **result)
{
    *result = NULL;
    if (!name || !inputs[0]) return false;
    Definition *method = class_method(inputs[0]->type, name);
    if (!method) return true;
    Arguments args = {0};
    if (positional_arguments(fn, inputs, count, &args)) *result = invoke_definition(fn, method, &args);
    return *result;
}
