/* What the prelude makes nested tensors with, and takes them apart with. See nested.h. */
#include "ops/nested/nested.h"

#include "ops/nested/rules.h"

/* The prelude vouches for the table. */
static bool nest(Call *call, Value *result, Error *err)
{
    int64_t rank = call->args[2].i;
    if (rank > MAX_RANK) return error_set(err, "a tensor may have at most %d dimensions", MAX_RANK);
    return return_tensor(nested_new(call, call->args[0].tensor, (int)rank, call->args[1].tensor, call->args[3].i, err),
                         result);
}

static bool components(Call *call, Value *result, Error *err)
{
    Tensor *table = call->args[0].tensor->components;
    return table ? return_tensor(tensor_retain(table), result) : error_set(err, "this needs a nested tensor");
}

static bool is_jagged(Call *call, Value *result, Error *err)
{
    (void)err;
    *result = value_bool(call->args[0].tensor->jagged);
    return true;
}

static bool is_nested(Call *call, Value *result, Error *err)
{
    (void)err;
    *result = value_bool(call->args[0].tensor->components != NULL);
    return true;
}

/* Results for components belong to one example each, so the first of these counts as varying. The second is for the
 * branches of the prelude that only a nested tensor takes: see passes/flat_tensors.c. */
static const Op ops[] = {
    {"prim.nest(holder: Tensor, components: Tensor, rank: int, jagged: bool) -> Tensor", .primitive = nest,
     .flags = OP_ALIASES | OP_SHOWS_STORAGE | OP_VARIES | OP_MAKES_NESTED, .id = ID_NEST, .nested = nested_whole,
     .derivative = "nest"},
    {"prim.nest_again(holder: Tensor, components: Tensor, rank: int, jagged: bool) -> Tensor", .primitive = nest,
     .flags = OP_ALIASES | OP_SHOWS_STORAGE | OP_MAKES_NESTED, .nested = nested_whole, .derivative = "nest"},
    {"prim.components(self: Tensor) -> Tensor", .primitive = components, .nested = nested_whole},
    {"prim.common_size(self: Tensor, dim: int) -> int", .primitive = components, .id = ID_COMMON_SIZE,
     .nested = nested_measure, .dims = ARG(1)},
    {"prim.is_jagged(self: Tensor) -> bool", .primitive = is_jagged, .flags = OP_TOTAL, .nested = nested_whole},
    {"Tensor.is_nested.getter(self: Tensor) -> bool", .primitive = is_nested, .flags = OP_TOTAL, .id = ID_IS_NESTED,
     .nested = nested_whole},
};
OP_FAMILY(nesting, ops);
