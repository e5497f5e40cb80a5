/* guards.c: the checks on the inputs. Sizes are written into the graph, so without them a result could be wrong.
 * A size is a number, a symbol such as s0, or an expression such as 2*s0 + 1. A symbol takes its value from the first
 * size that gives it one, and all others must agree. */
#include <inttypes.h>

#include "import/export/importer.h"

/* PyTorch assumes at export that a dynamic size is not 0 or 1, but then lets those pass. */
enum { ASSUMED_MINIMUM = 2 };

/* A size of an input, or an input that is a dynamic int. */
typedef struct {
    const char *label;
    Var *var;
    const Ast *expression;
} Size;

typedef struct {
    Size *items;
    size_t count, capacity;
    NameTable givers; /* By symbol: the size that gave it its value. */
} Sizes;

/* `scale * symbol + shift` */
typedef struct {
    const char *symbol;
    int64_t scale, shift;
} Line;

static bool is_call_of(const Ast *call, const char *name, int count)
{
    return call->kind == AST_CALL && call->count >= count && call->value->kind == AST_NAME &&
           names_equal(call->value->text, name);
}

static bool read_integer(const Ast *call, int64_t *number)
{
    if (!is_call_of(call, "Integer", 1)) return false;
    bool is_negative = call->items[0]->kind == AST_UNARY && call->items[0]->op == OPERATOR_NEGATE;
    const Ast *digits = is_negative ? call->items[0]->value : call->items[0];
    if (digits->kind != AST_INTEGER || digits->integer > INT32_MAX) return false;
    *number = is_negative ? -(int64_t)digits->integer : (int64_t)digits->integer;
    return true;
}

/* Takes the integer off a sum or product of two, and gives the rest. */
static const Ast *peel(const Ast *expression, const char *name, int64_t *number)
{
    if (!is_call_of(expression, name, 2) || expression->count > 2) return expression;
    if (read_integer(expression->items[0], number)) return expression->items[1];
    return read_integer(expression->items[1], number) ? expression->items[0] : expression;
}

/* Those are the only sizes that PyTorch lets one derive from a symbol. */
static bool read_line(const Ast *expression, Line *line)
{
    *line = (Line){.scale = 1};
    const Ast *symbol = peel(peel(expression, "Add", &line->shift), "Mul", &line->scale);
    if (!is_call_of(symbol, "Symbol", 1) || symbol->items[0]->kind != AST_STRING) return false;
    line->symbol = symbol->items[0]->text;
    return line->scale > 0;
}

/* As SymPy prints it, which is its key among the ranges. */
static const char *spell_line(Importer *im, const Line *line)
{
    const char *term = line->symbol;
    if (line->scale != 1) term = names_format(im->arena, im->err, "%" PRId64 "*%s", line->scale, term);
    if (!term || line->shift == 0) return term;
    return names_format(im->arena, im->err, "%s %c %" PRId64, term, line->shift < 0 ? '-' : '+', imaxabs(line->shift));
}

/* Checks a fixed size at once, and adds any other to `sizes`. */
static bool take_size(Importer *im, const json_t *described, Size size, const char *advice, Sizes *sizes)
{
    Lowering *fn = &im->fn;
    Text *requirements = &im->exported->requirements;
    const json_t *fixed = json_object_get(described, "as_int");
    if (!size.label || !size.var || !advice) return false;
    if (json_is_integer(fixed)) {
        text_printf(requirements, "%lld", json_integer_value(fixed));
        Var *label = emit_string(fn, size.label), *wanted = emit_int(fn, json_integer_value(fixed));
        return CALL(fn, "_check_exported_size", label, size.var, wanted, emit_string(fn, advice));
    }
    size.expression = parse_condition(im, text_at(json_object_get(described, "as_expr"), "expr_str"));
    if (!size.expression || !ARENA_RESERVE(im->arena, sizes->items, sizes->capacity, sizes->count + 1, im->err))
        return false;
    Line line;
    const char *spelling = read_line(size.expression, &line) ? spell_line(im, &line) : "derived";
    if (!spelling) return false;
    text_puts(requirements, spelling);
    sizes->items[sizes->count++] = size;
    return true;
}

static const json_t *description_of(const Importer *im, const char *table, const Structure *leaf)
{
    return json_object_get(json_object_get(json_object_get(im->module, "graph"), table), operand_name(leaf->operand));
}

/* The graph's views rely on the strides of the example at export. A host's tensors arrive contiguous, and are copies.
 */
static bool restore_order(Importer *im, Structure *leaf, const json_t *meta)
{
    if (im->is_argument) return true;
    leaf->var = with_exported_order(im, meta, leaf->var);
    return bind_operand(im, leaf->operand, leaf->var);
}

static bool take_tensor(Importer *im, Structure *leaf, Sizes *sizes)
{
    Lowering *fn = &im->fn;
    Text *requirements = &im->exported->requirements;
    const json_t *meta = description_of(im, "tensor_values", leaf), *shape = json_object_get(meta, "sizes");
    if (!json_is_array(shape)) return damaged(im, "it has no shape for %s", leaf->label);
    DType dtype;
    if (!pt2_dtype(json_object_get(meta, "dtype"), &dtype, im->err)) return false;
    Var *label = emit_string(fn, leaf->label);
    if (!CALL(fn, "_check_exported_rank", label, leaf->var, emit_int(fn, (int64_t)json_array_size(shape))))
        return false;
    text_printf(requirements, "%s[", dtype_name(dtype));
    for (size_t d = 0; d < json_array_size(shape); d++) {
        Size size = {.label = names_format(im->arena, im->err, "dimension %zu of %s", d, leaf->label),
                     .var = CALL(fn, "Tensor.size", leaf->var, emit_int(fn, (int64_t)d))};
        const char *advice = names_format(im->arena, im->err, "{%zu: torch.export.Dim.DYNAMIC} for %s", d, leaf->label);
        text_puts(requirements, d > 0 ? ", " : "");
        if (!take_size(im, json_array_get(shape, d), size, advice, sizes)) return false;
    }
    text_putc(requirements, ']');
    return restore_order(im, leaf, meta);
}

static bool check_constant(Importer *im, const Structure *leaf)
{
    Lowering *fn = &im->fn;
    const char *kind;
    const json_t *value = operand_parts(leaf->operand, &kind);
    if (leaf->type->kind == TYPE_NONE) {
        text_puts(&im->exported->requirements, "None");
        return true;
    }
    json_echo(value, &im->exported->requirements);
    Var *label = emit_string(fn, leaf->label);
    return CALL(fn, "_check_exported_constant", label, leaf->var, lower_operand(im, leaf->operand));
}

static bool take_leaf(Importer *im, Structure *leaf, Sizes *sizes)
{
    if (!operand_name(leaf->operand)) return check_constant(im, leaf);
    if (leaf->type->kind == TYPE_TENSOR) return take_tensor(im, leaf, sizes);
    if (leaf->type->kind != TYPE_INT)
        return refuse(im, (Span){0}, "%s is a dynamic %s, which is not supported", leaf->label,
                      spell(&im->fn, leaf->type));
    const char *advice = names_format(im->arena, im->err, "torch.export.Dim.DYNAMIC for %s", leaf->label);
    return take_size(im, description_of(im, "sym_int_values", leaf), (Size){leaf->label, leaf->var, NULL}, advice,
                     sizes);
}

static bool solve(Importer *im, Size *size, const Line *line, Sizes *sizes)
{
    Lowering *fn = &im->fn;
    Var *value = size->var;
    if (line->scale != 1 || line->shift != 0) {
        Var *label = emit_string(fn, size->label), *scale = emit_int(fn, line->scale);
        value = CALL(fn, "_solve_exported_size", label, value, scale, emit_int(fn, line->shift));
    }
    return value && names_put(im->arena, &im->symbols, line->symbol, value, im->err) &&
           names_put(im->arena, &sizes->givers, line->symbol, size, im->err);
}

/* Plain symbols go first, so that a message blames the size that is derived. */
static bool find_symbols(Importer *im, Sizes *sizes, bool only_plain)
{
    for (Size *size = sizes->items; size < sizes->items + sizes->count; size++) {
        Line line;
        if (!read_line(size->expression, &line) || names_find(&im->symbols, line.symbol)) continue;
        if (only_plain && (line.scale != 1 || line.shift != 0)) continue;
        if (!solve(im, size, &line, sizes)) return false;
    }
    return true;
}

static bool check_agreement(Importer *im, const Size *size, const Sizes *sizes)
{
    Lowering *fn = &im->fn;
    Line line;
    const Size *giver = read_line(size->expression, &line) ? names_find(&sizes->givers, line.symbol) : NULL;
    if (giver == size) return true;
    Var *label = emit_string(fn, size->label), *wanted = lower_size_expression(im, size->expression);
    return CALL(fn, "_check_exported_relation", label, size->var, wanted,
                emit_string(fn, giver ? giver->label : "the other sizes"));
}

/* Of `key`, whose value `line` turns into the size. A message gives the bounds as those of the size. */
static bool check_bounds(Importer *im, const Size *size, const char *key, const Line *line)
{
    Lowering *fn = &im->fn;
    const json_t *range = json_object_get(json_object_get(im->program, "range_constraints"), key);
    for (int is_upper = 0; is_upper < 2; is_upper++) {
        const json_t *given = json_object_get(range, is_upper ? "max_val" : "min_val");
        int64_t bound = json_integer_value(given);
        if (!json_is_integer(given) || (!is_upper && bound <= ASSUMED_MINIMUM)) continue;
        text_printf(&im->exported->requirements, "  %s %s %" PRId64 "\n", key, is_upper ? "<=" : ">=", bound);
        if (__builtin_mul_overflow(bound, line->scale, &bound) || __builtin_add_overflow(bound, line->shift, &bound))
            continue;
        Var *label = emit_string(fn, size->label), *limit = emit_int(fn, bound);
        if (!CALL(fn, "_check_exported_bound", label, size->var, limit, emit_bool(fn, is_upper))) return false;
    }
    return true;
}

/* A derived size has a range of its own, beside its symbol's. */
static bool check_range(Importer *im, const Size *size, const Sizes *sizes)
{
    Line line;
    if (!read_line(size->expression, &line)) return true;
    if (names_find(&sizes->givers, line.symbol) == size && !check_bounds(im, size, line.symbol, &line)) return false;
    const char *key = spell_line(im, &line);
    return key && (key == line.symbol || check_bounds(im, size, key, &(Line){.scale = 1}));
}

bool check_inputs(Importer *im)
{
    Sizes sizes = {0};
    for (size_t i = 0; i < im->leaf_count; i++) {
        text_printf(&im->exported->requirements, "  %s: ", im->leaves[i]->label);
        if (!take_leaf(im, im->leaves[i], &sizes)) return false;
        text_putc(&im->exported->requirements, '\n');
    }
    if (!find_symbols(im, &sizes, true) || !find_symbols(im, &sizes, false)) return false;
    for (size_t i = 0; i < sizes.count; i++) {
        if (!check_range(im, &sizes.items[i], &sizes) || !check_agreement(im, &sizes.items[i], &sizes)) return false;
    }
    const json_t *guards = json_object_get(im->program, "guards_code");
    for (size_t i = 0; i < json_array_size(guards); i++) {
        const char *code = json_text(json_array_get(guards, i));
        if (!emit_guard(im, code ? code : "")) return false;
    }
    return true;
}
