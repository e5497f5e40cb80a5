/* conditions.c: expressions on sizes. Guards are Python, in which L['x'] is an argument, and the sizes of inputs are
 * SymPy's calls, which parse as Python too. Only arithmetic is taken, so a file can call nothing else through them. */
#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "import/export/importer.h"

/* What a guard has read of the inputs, for its message. */
typedef struct {
    Importer *im;
    Vars labels, values;
    NameTable seen;
} Reading;

static Var *lower(Reading *reading, const Ast *expression);

const Ast *parse_condition(Importer *im, const char *text)
{
    Span span = place_of_text(im, im->path, 1, text);
    if (!span.source || !parse_check_source(span.source, im->err)) return NULL;
    return parse(im->arena, span, GOAL_EXPRESSION, NULL, im->err);
}

static Var *emit_folded(Lowering *fn, Operator op, const Vars *operands)
{
    Var *result = operands->items[0];
    for (int i = 1; i < operands->count; i++)
        result = emit_binary(fn, op, result, operands->items[i]);
    return result;
}

static bool find_python_operator(const char *name, Operator *op)
{
    static const char *const names[] = {
#define OPERATOR(id, symbol, name, tensor_name, method) name,
#include "frontend/syntax/operators.def"
    };
    for (*op = 0; *op < OPERATOR_IN; ++*op) {
        if (names_equal(names[*op], name)) return true;
    }
    return false;
}

static const char *find_function(const char *name)
{
    static const char *const functions[][2] = {
        {"torch.sym_max", "builtins.max"},
        {"torch.sym_min", "builtins.min"},
        {"torch.sym_float", "builtins.float"},
        {"torch.sym_int", "builtins.int"},
        {"torch.sym_sqrt", "math.sqrt"},
        {"torch._sym_sqrt", "math.sqrt"},
        {"torch.sym_ite", "_choose"},
        {"torch.sym_sum", "builtins.sum"},
        {"_operator.abs", "builtins.abs"},
        {"math.trunc", "builtins.int"},
        {"builtins.round", "builtins.round"},
        {"round", "builtins.round"},
        {"max", "builtins.max"},
        {"min", "builtins.min"},
        {"abs", "builtins.abs"},
        {"int", "builtins.int"},
        {"float", "builtins.float"},
        {"cast_symbool_to_symint_guardless", "builtins.int"},
    };
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (names_equal(functions[i][0], name)) return functions[i][1];
    }
    return names_after(name, "math.") ? name : NULL;
}

Var *emit_number_operator(Importer *im, const char *name, const Vars *operands)
{
    Lowering *fn = &im->fn;
    const char *function = find_function(name);
    Operator op;
    if (function && operator_exists(fn, function)) return call_operator(fn, function, operands->items, operands->count);
    if (names_equal(name, "torch.sym_not") && operands->count == 1)
        return emit_not(fn, emit_truth(fn, operands->items[0]));
    if (find_python_operator(names_after(name, "_operator."), &op)) {
        bool is_unary = op == OPERATOR_NEGATE || op == OPERATOR_PLUS || op == OPERATOR_INVERT;
        if (is_unary && operands->count == 1) return emit_unary(fn, op, operands->items[0]);
        if (!is_unary && operands->count > 1) return emit_folded(fn, op, operands);
    }
    return refuse(fn, fn->span, "the operator %s is not supported", name);
}

static Var *report_unknown(Importer *im, const Ast *expression)
{
    Span span = expression->span;
    return refuse(im, (Span){0}, "a condition on its inputs has '%.*s', which tsi cannot check",
                  (int)(span.end - span.start), span.source->text + span.start);
}

static const Structure *find_part(const Structure *whole, const char *key, int64_t index)
{
    for (int i = 0; whole && i < whole->count; i++) {
        const Structure *part = &whole->parts[i];
        bool is_by_position = whole->kind != STRUCTURE_DICT || !part->key;
        if (key ? names_equal(part->key, key) : is_by_position && (part->key ? i : part->index) == index) return part;
    }
    return NULL;
}

/* The `a` of L['a'], or NULL. */
static const char *argument_name(const Ast *path)
{
    bool is_of_all =
        path->kind == AST_SUBSCRIPT && path->value->kind == AST_NAME && names_equal(path->value->text, "L");
    return is_of_all && path->right->kind == AST_STRING ? path->right->text : NULL;
}

/* A guard follows the parameters of the original `forward`, which may have had *args and **kwargs. */
static const Structure *find_spread(Importer *im, const char *parameter, const Ast *key)
{
    if (key->kind == AST_STRING) return find_part(&im->arguments, key->text, 0);
    if (names_equal(parameter, "flat_args")) return key->integer < im->leaf_count ? im->leaves[key->integer] : NULL;
    const char *name = names_format(im->arena, im->err, "%s_%" PRIu64, parameter, key->integer);
    return name ? find_part(&im->arguments, name, 0) : NULL;
}

/* NULL unless it is a path such as L['batch']['ids'][0]. */
static const Structure *find_input(Importer *im, const Ast *path)
{
    if (argument_name(path)) return find_part(&im->arguments, argument_name(path), 0);
    if (path->kind == AST_ATTRIBUTE) return find_part(find_input(im, path->value), path->text, 0);
    const Ast *key = path->kind == AST_SUBSCRIPT ? path->right : NULL;
    if (key && key->kind == AST_UNARY && key->op == OPERATOR_NEGATE && key->value->kind == AST_INTEGER)
        return find_part(find_input(im, path->value), NULL, (int64_t)-key->value->integer);
    if (!key || (key->kind != AST_STRING && key->kind != AST_INTEGER)) return NULL;
    const Structure *whole = find_input(im, path->value);
    if (!whole && argument_name(path->value)) return find_spread(im, argument_name(path->value), key);
    return key->kind == AST_STRING ? find_part(whole, key->text, 0) : find_part(whole, NULL, (int64_t)key->integer);
}

static Var *note_read(Reading *reading, const char *label, Var *value)
{
    Importer *im = reading->im;
    if (!label || !value) return NULL;
    if (value->type->kind != TYPE_INT || names_find(&reading->seen, label)) return value;
    bool ok = names_put(im->arena, &reading->seen, label, value, im->err) &&
              vars_push(&im->fn, &reading->labels, emit_string(&im->fn, label)) &&
              vars_push(&im->fn, &reading->values, value);
    return ok ? value : NULL;
}

/* The tensor of `PATH.method()`, or NULL. */
static const Structure *find_receiver(Importer *im, const Ast *call, const char *method)
{
    if (call->kind != AST_CALL || call->value->kind != AST_ATTRIBUTE || !names_equal(call->value->text, method))
        return NULL;
    const Structure *input = find_input(im, call->value->value);
    return input && input->type->kind == TYPE_TENSOR ? input : NULL;
}

static Var *lower_path_or_size(Reading *reading, const Ast *expression)
{
    Importer *im = reading->im;
    const Structure *input = find_input(im, expression);
    if (input && input->kind == STRUCTURE_LEAF && input->type->kind != TYPE_TENSOR)
        return note_read(reading, input->label, input->var);
    if (expression->kind != AST_SUBSCRIPT || expression->right->kind != AST_INTEGER)
        return report_unknown(im, expression);
    int64_t dim = (int64_t)expression->right->integer;
    if ((input = find_receiver(im, expression->value, "stride")))
        return CALL(&im->fn, "Tensor.stride", input->var, emit_int(&im->fn, dim));
    if (!(input = find_receiver(im, expression->value, "size"))) return report_unknown(im, expression);
    Var *size = CALL(&im->fn, "Tensor.size", input->var, emit_int(&im->fn, dim));
    return note_read(reading, names_format(im->arena, im->err, "dimension %" PRId64 " of %s", dim, input->label), size);
}

/* As emit_number_operator knows it. */
static const char *callee_name(Importer *im, const Ast *callee)
{
    static const char *const sympy[][2] = {
        {"Add", "_operator.add"},
        {"Mul", "_operator.mul"},
        {"FloorDiv", "_operator.floordiv"},
        {"Mod", "_operator.mod"},
        {"PythonMod", "_operator.mod"},
        {"Pow", "_operator.pow"},
        {"Max", "max"},
        {"Min", "min"},
        {"Integer", "int"},
    };
    if (callee->kind == AST_ATTRIBUTE && callee->value->kind == AST_NAME)
        return names_format(im->arena, im->err, "%s.%s", callee->value->text, callee->text);
    for (size_t i = 0; callee->kind == AST_NAME && i < COUNT_OF(sympy); i++) {
        if (names_equal(sympy[i][0], callee->text)) return sympy[i][1];
    }
    return callee->kind == AST_NAME ? callee->text : "";
}

static Var *lower_function(Reading *reading, const Ast *call)
{
    Importer *im = reading->im;
    const Structure *input = find_receiver(im, call, "storage_offset");
    if (input) return CALL(&im->fn, "Tensor.storage_offset", input->var);
    const char *name = callee_name(im, call->value);
    if (!name) return NULL;
    if (names_equal(name, "Symbol") && call->count > 0 && call->items[0]->kind == AST_STRING) {
        Var *symbol = names_find(&im->symbols, call->items[0]->text);
        return symbol ? symbol : report_unknown(im, call);
    }
    Vars operands = {0};
    for (int i = 0; i < call->count; i++) {
        if (!vars_push(&im->fn, &operands, lower(reading, call->items[i]))) return NULL;
    }
    return emit_number_operator(im, name, &operands);
}

/* An arm that is not taken may divide by zero. */
static Var *lower_choice(Reading *reading, const Ast *condition, const Ast *if_true, const Ast *if_false)
{
    Lowering *fn = &reading->im->fn;
    Var *truth = emit_truth(fn, lower(reading, condition));
    Join join;
    if (!join_open(fn, &join, NODE_IF, &truth, 1)) return NULL;
    for (int arm = 0; arm < 2; arm++) {
        const Ast *chosen = arm == 0 ? if_true : if_false;
        if (arm == 1) join_enter_else(fn, &join);
        /* The message could not see what an arm reads. */
        Var *value = chosen ? lower(&(Reading){.im = reading->im}, chosen) : truth;
        if (!if_true || !if_false) value = emit_truth(fn, value);
        if (!value || !join_exit(fn, &join, value)) return NULL;
    }
    return join_close_with_value(fn, &join, type_simple(TYPE_SCALAR));
}

static Var *lower_links(Reading *reading, const Ast *comparison)
{
    Lowering *fn = &reading->im->fn;
    Var *left = lower(reading, comparison->left), *all = NULL;
    for (int i = 0; left && i < comparison->count; i++) {
        Var *right = lower(reading, comparison->items[i]->value);
        Var *holds = emit_binary(fn, comparison->items[i]->op, left, right);
        if (!(all = i == 0 ? holds : emit_binary(fn, OPERATOR_BIT_AND, all, holds))) return NULL;
        left = right;
    }
    return all;
}

static Var *lower(Reading *reading, const Ast *expression)
{
    Lowering *fn = &reading->im->fn;
    Var *operand;
    switch (expression->kind) {
    case AST_BOOL:
    case AST_INTEGER:
    case AST_FLOAT:
    case AST_STRING:
        return lower_expression(fn, expression, NULL);
    case AST_UNARY:
        operand = lower(reading, expression->value);
        return operand ? emit_unary(fn, expression->op, operand) : NULL;
    case AST_BINARY:
        operand = lower(reading, expression->left);
        return operand ? emit_binary(fn, expression->op, operand, lower(reading, expression->right)) : NULL;
    case AST_COMPARISON:
        return lower_links(reading, expression);
    case AST_NOT:
        return emit_not(fn, emit_truth(fn, lower(reading, expression->value)));
    case AST_AND:
        return lower_choice(reading, expression->left, expression->right, NULL);
    case AST_OR:
        return lower_choice(reading, expression->left, NULL, expression->right);
    case AST_CONDITIONAL:
        return lower_choice(reading, expression->condition, expression->left, expression->right);
    case AST_CALL:
        return lower_function(reading, expression);
    case AST_NAME:
        if (!names_equal(expression->text, "inf")) return report_unknown(reading->im, expression);
        return emit_constant(fn, type_simple(TYPE_FLOAT), value_float(INFINITY));
    default:
        return lower_path_or_size(reading, expression);
    }
}

Var *lower_size_expression(Importer *im, const Ast *expression)
{
    return lower(&(Reading){.im = im}, expression);
}

/* With `x` for L['x']. */
static const char *readable_guard(Importer *im, const char *code)
{
    Text text = {0};
    for (const char *start, *end; (start = strstr(code, "L['")) && (end = strstr(start + 3, "']")); code = end + 2) {
        text_append(&text, code, start - code);
        text_append(&text, start + 3, end - (start + 3));
    }
    text_puts(&text, code);
    const char *kept = arena_string(im->arena, text_string(&text), text.length, im->err);
    text_free(&text);
    return kept;
}

bool emit_guard(Importer *im, const char *code)
{
    Lowering *fn = &im->fn;
    Reading reading = {.im = im};
    const Ast *condition = parse_condition(im, code);
    const char *readable = condition ? readable_guard(im, code) : NULL;
    Var *holds = readable ? emit_truth(fn, lower(&reading, condition)) : NULL;
    Join join;
    if (!join_open(fn, &join, NODE_IF, &holds, 1) || !join_exit(fn, &join, NULL)) return false;
    text_printf(&im->exported->requirements, "  %s\n", readable);
    join_enter_else(fn, &join);
    Var *labels = emit_list(fn, reading.labels.items, reading.labels.count, NULL);
    Var *values = emit_list(fn, reading.values.items, reading.values.count, NULL);
    Var *message = CALL(fn, "_describe_broken_guard", emit_string(fn, readable), labels, values);
    return emit_raise(fn, "RuntimeError", message) && join_close(fn, &join);
}
