#include "batch/rules/primitive.h"

#include <inttypes.h>
#include <string.h>

uint64_t *call_groups(Call *call, Error *err)
{
    Context *ctx = call->ctx;
    if (!call->groups) call->groups = arena_alloc(&ctx->scratch, ctx->active->count, sizeof *call->groups, err);
    return call->groups;
}

bool call_fail(Call *call, int example, Error *err)
{
    if (err->kind == ERROR_MEMORY) {
        call->groups = NULL;
        return false;
    }
    context_fail(call->ctx, example, err);
    return call_groups(call, err) != NULL;
}

bool call_check_stored(Call *call, const Tensor *tensor, Error *err)
{
    const Cohort *active = call->ctx->active;
    bool may_be_short = call->ctx->has_resized && (!tensor->storage || tensor->storage->resized);
    if (!may_be_short && tensor->dtype != DTYPE_PLACEHOLDER) return true;
    for (int lane = 0; lane < active->count; lane++) {
        int example = active->examples[lane];
        if (!tensor_check_stored(tensor, example, err) && !call_fail(call, example, err)) return false;
    }
    return !call->groups;
}

bool call_each_finish(Call *call, Lanes *lanes, int failures, bool ok, Value *result)
{
    Context *ctx = call->ctx;
    const Cohort *active = ctx->active;
    ctx->example = ALL_EXAMPLES;
    /* The lanes of the failed must not make a value look varying. */
    int survivor = 0;
    while (failures > 0 && survivor < active->count && ctx->examples[active->examples[survivor]].failure)
        survivor++;
    for (int lane = 0; failures > 0 && survivor < active->count && lane < active->count; lane++) {
        if (ctx->examples[active->examples[lane]].failure && lanes->values[lane].kind == VALUE_NONE)
            lanes->values[lane] = value_retain(lanes->values[survivor]);
    }
    Value value = lanes_finish(lanes);
    if (ok) {
        *result = value;
    } else {
        value_release(value);
    }
    return ok;
}

bool call_sizes(const Call *call, int arg, int example, Layout *shape, Error *err)
{
    const List *list = value_for(call->args[arg], example).list;
    shape->rank = 0;
    shape->offset = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!layout_insert(shape, shape->rank, value_for(list->items[i], example).i, 0, err)) return false;
    }
    return true;
}

bool call_dims(const Call *call, int arg, int rank, uint32_t *dims, Error *err)
{
    const List *list = call->args[arg].list;
    *dims = 0;
    for (size_t i = 0; i < list->count; i++) {
        int dim;
        if (!dim_wrap(value_for(list->items[i], call_first(call)).i, rank, &dim, err)) return false;
        if (*dims >> dim & 1) return error_set(err, "dimension %d is named more than once", dim);
        *dims |= 1u << dim;
    }
    return true;
}

bool call_dtype(const Call *call, int arg, DType *dtype, Error *err)
{
    int64_t number = call->args[arg].i;
    if (!dtype_is_valid(number)) return error_set(err, "%" PRId64 " is not a dtype that tsi supports", number);
    *dtype = (DType)number;
    return true;
}

bool call_choice(const Call *call, int arg, const char *const *choices, int *choice, Error *err)
{
    const char *name = call->args[arg].string->bytes;
    for (*choice = 0; choices[*choice]; ++*choice) {
        if (strcmp(choices[*choice], name) == 0) return true;
    }
    return error_set(err, "'%s' is not one of this operator's modes", name);
}

bool return_pair(Context *ctx, Tensor *first, Tensor *second, Value *result, Error *err)
{
    if (!list_new(ctx, VALUE_TUPLE, 2, result, err)) {
        tensor_release(first);
        tensor_release(second);
        return false;
    }
    result->list->items[0] = value_tensor(first);
    result->list->items[1] = value_tensor(second);
    result->list->count = 2;
    return true;
}
