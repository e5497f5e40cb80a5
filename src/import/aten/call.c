/* call.c: chooses the row that a call means, and emits it. */
#include <string.h>

#include "import/aten/aten.h"

/* The `add` of `add_`, or NULL. */
static const char *out_of_place_name(Lowering *fn, const char *name)
{
    size_t length = strlen(name);
    if (length < 2 || name[length - 1] != '_' || name[length - 2] == '_') return NULL;
    const char *plain = arena_string(fn->arena, name, length - 1, fn->err);
    return plain && names_find(&fn->compiler->aten, plain) ? plain : NULL;
}

/* The path of the operator that the host has registered under this name, or NULL. */
static const char *registered_path(Lowering *fn, const char *name)
{
    const char *colons = strstr(name, "::");
    if (!colons) return NULL;
    const char *path =
        names_format(fn->arena, fn->err, "torch.ops.%.*s.%s", (int)(colons - name), name, colons + strlen("::"));
    return path && library_find(fn->compiler, path) ? path : NULL;
}

bool aten_exists(Lowering *fn, const char *name)
{
    return names_find(&fn->compiler->aten, name) || registered_path(fn, name) || out_of_place_name(fn, name);
}

static bool is_dotted_name(const Ast *expression)
{
    return expression->kind == AST_NAME || (expression->kind == AST_ATTRIBUTE && is_dotted_name(expression->value));
}

/* The operator to which the row passes its arguments. Leaves NULL if the row is an expression. */
static bool find_target(Lowering *fn, const AtenRow *row, const char **target)
{
    *target = NULL;
    if (!row->body) return (*target = external_member(fn->compiler, "torch", row->definition.name));
    if (!is_dotted_name(row->body)) return true;
    const Signature *signature = row->definition.signature;
    for (int i = 0; i < signature->count; i++) {
        if (names_equal(signature->formals[i].name, ast_root(row->body)->text)) return true;
    }
    View view = view_of_module(&fn->compiler->prelude);
    return resolve_path(fn->compiler, &view, row->body, target);
}

static bool pass_argument(Lowering *fn, const Formal *formal, Var *value, Arguments *passed)
{
    if (formal->literal || formal->type->kind == TYPE_NONE || names_equal(formal->name, "pin_memory")) return true;
    if (names_equal(formal->name, "layout")) {
        const Value *layout = constant_of(strip_casts(value));
        return (layout && layout->i == 0) || CALL(fn, "_check_strided", value);
    }
    return arguments_push(fn, passed,
                          (Argument){.keyword = formal->keyword_only ? formal->name : NULL, .value = value});
}

static bool pass_arguments(Lowering *fn, const Match *match, const Arguments *args, Arguments *passed)
{
    const Signature *signature = match->definition->signature;
    for (int i = 0; i < signature->count; i++) {
        const Formal *formal = &signature->formals[i];
        for (int j = i; formal->variadic && j < match->positional; j++) {
            if (!arguments_push(fn, passed, args->items[j])) return false;
        }
        Vars input = {0};
        if (formal->variadic) continue;
        if (!push_input(fn, match, args, i, &input) || !pass_argument(fn, formal, input.items[0], passed)) return false;
    }
    return true;
}

/* Errors and profiles name the call, not the table. */
static void place_nodes(Node *first, Span span)
{
    for (Node *node = first; node; node = node->next) {
        node->site.span = span;
        for (int i = 0; i < node->block_count; i++)
            place_nodes(node->blocks[i]->first, span);
    }
}

static Var *emit_rest(Lowering *fn, const Arguments *args, int first)
{
    Vars rest = {0};
    for (int i = first; i < args->count; i++) {
        if (!vars_push(fn, &rest, args->items[i].value)) return NULL;
    }
    return emit_tuple(fn, rest.items, rest.count);
}

/* Unlike a call, this keeps what is known of each argument, such as that it is a constant or not None. */
static Var *expand_expression(Lowering *fn, const Match *match, const Arguments *args)
{
    const AtenRow *row = (const AtenRow *)match->definition;
    const Signature *signature = row->definition.signature;
    Lowering inner = lowering_new(fn->compiler, fn->function, view_of_module(&fn->compiler->prelude));
    inner.block = fn->block;
    inner.view.bindings = &match->bindings;
    for (int i = 0; i < signature->count; i++) {
        Vars input = {0};
        Local *local = local_declare(&inner, signature->formals[i].name);
        if (!local) return NULL;
        if (signature->formals[i].variadic) {
            local->state.var = emit_rest(fn, args, i);
        } else if (push_input(fn, match, args, i, &input)) {
            local->state.var = input.items[0];
        }
        if (!local->state.var) return NULL;
    }
    Node *last = fn->block->last;
    Var *result = lower_expression(&inner, row->body, NULL);
    place_nodes(last ? last->next : fn->block->first, fn->span);
    if (!result) fn->err->span = fn->span;
    return result;
}

static Var *emit_row(Lowering *fn, const Match *match, const Arguments *args, bool in_place)
{
    const char *name = match->definition->name, *target;
    Arguments passed = {0};
    if (!find_target(fn, (const AtenRow *)match->definition, &target)) return NULL;
    if (target && !pass_arguments(fn, match, args, &passed)) return NULL;
    if (target && in_place) {
        const char *own_form = names_format(fn->arena, fn->err, "%s_", target);
        if (operator_exists(fn, own_form)) return invoke_operator(fn, own_form, &passed);
    }
    Var *result = target ? invoke_operator(fn, target, &passed) : expand_expression(fn, match, args);
    if (in_place) return assign_result(fn, name, args, result);
    /* ATen's dtypes are ints. */
    return result && result->type->kind == TYPE_DTYPE ? CALL(fn, "builtins.int", result) : result;
}

static bool has_parameter(const Overloads *rows, const char *name)
{
    for (size_t i = 0; i < rows->count; i++) {
        const Signature *signature = rows->items[i]->signature;
        for (int j = 0; j < signature->count; j++) {
            if (names_equal(signature->formals[j].name, name)) return true;
        }
    }
    return false;
}

/* An `out=` form ends with a tensor for each result, under a keyword that the plain form lacks. */
static int count_outputs(const Overloads *rows, const Arguments *args)
{
    int count = 0;
    for (; count < args->count; count++) {
        const Argument *argument = &args->items[args->count - 1 - count];
        if (!argument->keyword || argument->value->type->kind != TYPE_TENSOR) break;
        if (has_parameter(rows, argument->keyword)) break;
    }
    return count;
}

static Var *assign_outputs(Lowering *fn, const Argument *outputs, int count, Var *result)
{
    if (count == 0) return result;
    Vars tensors = {0};
    for (int i = 0; i < count; i++) {
        if (!vars_push(fn, &tensors, outputs[i].value)) return NULL;
    }
    return assign_out(fn, count == 1 ? tensors.items[0] : emit_tuple(fn, tensors.items, count), result);
}

static Var *report_misfit(Lowering *fn, const char *name, const Overloads *rows, const Arguments *args,
                          const Match *miss)
{
    bool is_aten = !strchr(name, ':');
    const char *spelling = names_format(fn->arena, fn->err, "%s%s", is_aten ? "torch." : "", name);
    if (spelling) overload_report(fn, spelling, rows, args, miss);
    return NULL;
}

Var *aten_call(Lowering *fn, const char *name, const Arguments *args)
{
    const char *registered = registered_path(fn, name);
    if (registered) return invoke_operator(fn, registered, args);
    const Overloads *rows;
    Arguments inputs = *args;
    Match match = {.misfit = MISFIT_COUNT};
    if (!aten_rows(fn->compiler, name, &rows)) return NULL;
    if (rows) inputs.count -= count_outputs(rows, args);
    if (rows && !overload_select(fn, rows, &inputs, &match)) return NULL;
    const char *plain = match.misfit == MISFIT_NONE ? NULL : out_of_place_name(fn, name);
    if (plain && (!aten_rows(fn->compiler, plain, &rows) || !overload_select(fn, rows, &inputs, &match))) return NULL;
    if (!rows) return refuse(fn, fn->span, "the operator %s is not supported", name);
    if (match.misfit != MISFIT_NONE) return report_misfit(fn, name, rows, &inputs, &match);
    Var *result = emit_row(fn, &match, &inputs, plain != NULL);
    return assign_outputs(fn, args->items + inputs.count, args->count - inputs.count, result);
}
