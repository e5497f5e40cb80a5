/* vmap.c: a call of torch.vmap(f) becomes a mapped call (see ir.h) of a new function, which calls f on one row.
 * Moving dimensions and cutting chunks are ordinary operators around it, written in prelude/builtins/vmap.ts. */
#include "frontend/lowering/transforms.h"

/* The inputs of the mapped call. The first is left for the number of rows. */
typedef struct {
    Vars values;
    bool *mapped;
    size_t mapped_capacity;
    Var *sizes; /* A list: each mapped tensor's number of rows. */
    Function *row_function;
} Inputs;

static const char *const mapped_argument = "an argument that vmap maps", *const mapped_result = "the result under vmap";

static bool add_input(Lowering *fn, Inputs *inputs, Var *value, bool mapped)
{
    if (!vars_push(fn, &inputs->values, value) ||
        !ARENA_RESERVE(fn->arena, inputs->mapped, inputs->mapped_capacity, inputs->values.count, fn->err))
        return false;
    inputs->mapped[inputs->values.count - 1] = mapped;
    return true;
}

/* A tuple of dimensions takes its argument apart, so that each input is mapped as a whole or not at all. */
static bool add_argument(Lowering *fn, Inputs *inputs, Var *value, Var *dims)
{
    if (!value || !dims) return false;
    const Type *type = dims->type;
    if (type->kind == TYPE_NONE) return add_input(fn, inputs, value, false);
    if (type->kind == TYPE_INT) {
        Var *moved = tree_call(fn, value, dims, mapped_argument, "_vmap_input", (Var *[]){inputs->sizes, NULL});
        return add_input(fn, inputs, moved, true);
    }
    if (type->kind != TYPE_TUPLE)
        return refuse(fn, fn->span, "in_dims must hold only ints, None and tuples of them, not %s", spell(fn, type));
    if (value->type->kind != TYPE_TUPLE || value->type->count != type->count)
        return refuse(fn, fn->span, "in_dims has %d items where the arguments are %s", type->count,
                      spell(fn, value->type));
    for (int i = 0; i < type->count; i++) {
        Var *field = emit_field(fn, value, i);
        if (!add_argument(fn, inputs, field, emit_field(fn, dims, i))) return false;
    }
    return true;
}

/* Puts an argument together again, from the row function's parameters. */
static Var *row_argument(Lowering *fn, const Type *type, const Type *dims, Var *const **params)
{
    if (dims->kind != TYPE_TUPLE) return *(*params)++;
    Vars fields = {0};
    for (int i = 0; i < type->count; i++) {
        if (!vars_push(fn, &fields, row_argument(fn, type->items[i], dims->items[i], params))) return NULL;
    }
    return emit_primitive(fn, "prim.tuple", type, fields.items, fields.count);
}

static int positional_count(const Arguments *args)
{
    int count = 0;
    while (count < args->count && !args->items[count].keyword)
        count++;
    return count;
}

/* The parameters are the number of rows, the positional arguments, the others and the seeds. */
static bool lower_row(Lowering *row, const Callable *vmap, const Arguments *args, Var *positional, Var *in_dims)
{
    Var *const *params = row->function->body->params + 1;
    Var *tuple = row_argument(row, positional->type, in_dims->type, &params);
    Arguments own = {0};
    for (int i = 0; i < args->count; i++) {
        Argument argument = args->items[i];
        argument.value = argument.keyword ? *params++ : emit_field(row, tuple, i);
        if (!arguments_push(row, &own, argument)) return false;
    }
    if (vmap->options[VMAP_RANDOMNESS] && !CALL(row, "_vmap_seed_row", *params)) return false;
    Var *result = vmap->inner->apply(row, vmap->inner, &own);
    if (result) row->function->result = result->type;
    return emit_terminator(row, NODE_RETURN, NULL, &result, 1);
}

static Function *declare_row_function(Lowering *fn, const Vars *inputs)
{
    Parameter *params = arena_alloc(fn->arena, inputs->count, sizeof *params, fn->err);
    if (!params) return NULL;
    for (int i = 0; i < inputs->count; i++)
        params[i] = (Parameter){.name = i == 0 ? "rows" : "argument", .type = inputs->items[i]->type};
    Function *function = function_new(fn->arena, "each_row", params, inputs->count, fn->err);
    if (function) function->span = fn->span;
    return function;
}

static Var *dims_for_each(Lowering *fn, Var *in_dims, int count)
{
    if (!in_dims) in_dims = emit_int(fn, 0);
    if (!in_dims || in_dims->type->kind == TYPE_TUPLE) return in_dims;
    Vars copies = {0};
    for (int i = 0; i < count; i++) {
        if (!vars_push(fn, &copies, in_dims)) return NULL;
    }
    return emit_tuple(fn, copies.items, copies.count);
}

static bool add_keywords(Lowering *fn, Inputs *inputs, const Arguments *args)
{
    for (int i = positional_count(args); i < args->count; i++) {
        if (!add_input(fn, inputs, args->items[i].value, false)) return false;
    }
    return true;
}

static bool add_captured(Lowering *fn, Inputs *inputs)
{
    Vars captured = {0};
    if (!capture_variables(fn, inputs->row_function, &captured)) return false;
    for (int i = 0; i < captured.count; i++) {
        if (!add_input(fn, inputs, captured.items[i], false)) return false;
    }
    return true;
}

/* Gives the number of rows. */
static Var *prepare(Lowering *fn, Inputs *inputs, const Callable *vmap, const Arguments *args)
{
    Vars values = {0};
    for (int i = 0; i < positional_count(args); i++) {
        if (!vars_push(fn, &values, args->items[i].value)) return NULL;
    }
    Var *positional = emit_tuple(fn, values.items, values.count);
    Var *in_dims = dims_for_each(fn, vmap->options[VMAP_IN_DIMS], values.count);
    inputs->sizes = emit_empty_list(fn, TYPE_INT);
    if (!inputs->sizes || !add_input(fn, inputs, emit_int(fn, 0), false) ||
        !add_argument(fn, inputs, positional, in_dims) || !add_keywords(fn, inputs, args))
        return NULL;
    Var *total = CALL(fn, "_vmap_row_count", inputs->sizes), *randomness = vmap->options[VMAP_RANDOMNESS];
    if (!total || (randomness && !add_input(fn, inputs, CALL(fn, "_vmap_seeds", total, randomness), true))) return NULL;
    inputs->row_function = declare_row_function(fn, &inputs->values);
    if (!inputs->row_function) return NULL;
    Lowering row = lowering_new(fn->compiler, inputs->row_function, view_of_module(fn->view.scope));
    return lower_row(&row, vmap, args, positional, in_dims) && add_captured(fn, inputs) ? total : NULL;
}

static Var *emit_chunk(Lowering *fn, const Inputs *inputs, Var *start, Var *count)
{
    Vars chunk = {0};
    if (!start || !vars_push(fn, &chunk, count)) return NULL;
    for (int i = 1; i < inputs->values.count; i++) {
        Var *input = inputs->values.items[i];
        if (inputs->mapped[i]) input = tree_call(fn, input, NULL, NULL, "_vmap_chunk", (Var *[]){start, count, NULL});
        if (!vars_push(fn, &chunk, input)) return NULL;
    }
    Var *result = emit_call(fn, inputs->row_function, chunk.items, chunk.count);
    if (result) result->node->data = inputs->mapped;
    return result;
}

typedef struct {
    const Inputs *inputs;
    Var *total, *step;
    Var *wholes; /* A list of the results' tensors. */
} Chunks;

static bool emit_later_chunk(Lowering *fn, Var *start, void *data)
{
    const Chunks *chunks = data;
    Var *count = CALL(fn, "builtins.min", chunks->step, emit_binary(fn, OPERATOR_SUBTRACT, chunks->total, start));
    Var *parts = tree_flatten(fn, emit_chunk(fn, chunks->inputs, start, count), NULL);
    return CALL(fn, "_vmap_store", chunks->wholes, parts, start);
}

static bool emit_later_chunks(Lowering *fn, Chunks *chunks, Var *result)
{
    chunks->wholes = tree_flatten(fn, result, NULL);
    Sequence starts = {.kind = SEQUENCE_RANGE, .start = chunks->step, .step = chunks->step};
    starts.length = CALL(fn, "prim.range_length", chunks->step, chunks->total, chunks->step);
    return chunks->wholes && starts.length && emit_for_each(fn, &starts, emit_later_chunk, chunks);
}

static bool check_out_dims(Lowering *fn, const Type *type)
{
    for (int i = 0; type->kind == TYPE_TUPLE && i < type->count; i++) {
        if (!check_out_dims(fn, type->items[i])) return false;
    }
    return type->kind == TYPE_INT || type->kind == TYPE_TUPLE ||
           refuse(fn, fn->span, "out_dims must hold only ints and tuples of them, not %s", spell(fn, type));
}

Var *apply_vmap(Lowering *fn, const Callable *callable, const Arguments *args)
{
    Var *out_dims = callable->options[VMAP_OUT_DIMS], *chunk_size = callable->options[VMAP_CHUNK_SIZE];
    if (out_dims && !check_out_dims(fn, out_dims->type)) return NULL;
    Inputs inputs = {0};
    Chunks chunks = {&inputs, .total = prepare(fn, &inputs, callable, args)};
    if (!chunks.total) return NULL;
    chunks.step = CALL(fn, "_vmap_step", chunks.total, chunk_size ? chunk_size : emit_none(fn));
    Var *first = emit_chunk(fn, &inputs, emit_int(fn, 0), chunks.step);
    Var *result = tree_call(fn, first, NULL, mapped_result, "_vmap_whole", (Var *[]){chunks.total, NULL});
    if (!result || (chunk_size && !emit_later_chunks(fn, &chunks, result))) return NULL;
    if (!out_dims) return result;
    if (result->type->kind == TYPE_TENSOR && out_dims->type->kind == TYPE_TUPLE && out_dims->type->count == 1)
        out_dims = emit_field(fn, out_dims, 0);
    return out_dims ? tree_call(fn, result, out_dims, mapped_result, "_vmap_output", (Var *[]){NULL}) : NULL;
}
