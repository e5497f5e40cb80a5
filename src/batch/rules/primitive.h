/* primitive.h: writing an operator for all active examples at once.
 * Before a primitive runs, the examples are grouped so that they agree on everything but the sizes, strides and
 * elements of tensors, and the numbers in the arguments that Op.ragged names. Tensor arguments arrive as one Tensor.
 * (With OP_STRUCTURAL, the ragged arguments arrive untouched.)
 * Returning false fails all active examples, unless Call.groups is set: then the primitive is run again for each set
 * of living examples with equal keys in it. So a primitive writes nothing until it has checked everything. */
#pragma once

#include "runtime/op.h"

/* Sets Call.groups, to zeros by lane, if it is not yet set. Fill in the keys, then return false. */
uint64_t *call_groups(Call *call, Error *err);
/* Fails one example with `err`, and asks for another run without it. False if that error must end the batch. */
bool call_fail(Call *call, int example, Error *err);
/* Fails the examples whose elements have been freed. A job does this for its inputs. */
bool call_check_stored(Call *call, const Tensor *tensor, Error *err);
/* The tensors or other values in `value` as a primitive's argument would arrive. May set Call.groups. */
bool call_regroup(Call *call, Value value, bool ragged, Value *result, Error *err);

/* Runs a primitive as op_apply does, but as a step of another operator, whose scratch memory stays. */
bool primitive_apply(const Call *call, Value *result, Error *err);

/* Lanes remember the tensor that was last made of them. Any other value does not. The second gives its `tensor`. */
Tensor *lanes_kept_tensor(const Context *ctx, Value value);
Tensor *lanes_keep_tensor(const Context *ctx, Value value, Tensor *tensor);

typedef bool (*ExampleFunction)(Call *call, const void *data, Value *result, Error *err);
bool call_each_finish(Call *call, Lanes *lanes, int failures, bool ok, Value *result);

/* Runs `function` once if nothing `varies`, else for each active example, with ctx->example set.
 * It is inline so that `function` can be, since this loop is most of the cost of a varying number. */
static inline __attribute__((always_inline)) bool call_each(Call *call, bool varies, ExampleFunction function,
                                                            const void *data, Value *result, Error *err)
{
    if (!varies) return function(call, data, result, err);
    Context *ctx = call->ctx;
    const Cohort *active = ctx->active;
    Lanes *lanes = lanes_new(ctx->active, err);
    if (!lanes) return false;
    int failures = 0;
    for (int lane = 0; lane < active->count; lane++) {
        Value *own = &lanes->values[lane];
        ctx->example = active->examples[lane];
        if (!function(call, data, own, err)) {
            *own = value_none();
            if (err->kind == ERROR_MEMORY) return call_each_finish(call, lanes, failures, false, result);
            context_fail(ctx, ctx->example, err);
            failures++;
        } else if (own->kind == VALUE_LANES) {
            /* A function that passes on an item of a container may give it as it lies there. */
            Value whole = *own;
            *own = value_retain(lanes_get(whole.lanes, ctx->example));
            value_release(whole);
        }
    }
    return call_each_finish(call, lanes, failures, true, result);
}

/* Any active example: the one to ask about what all agree on. */
static inline int call_first(const Call *call)
{
    return call->ctx->active->examples[0];
}

static inline int64_t call_int(const Call *call, int arg, int example)
{
    return value_for(call->args[arg], example).i;
}

static inline Tensor *call_optional_tensor(const Call *call, int arg)
{
    return call->args[arg].kind == VALUE_TENSOR ? call->args[arg].tensor : NULL;
}

/* A List[int] argument as the sizes of `shape`. */
bool call_sizes(const Call *call, int arg, int example, Layout *shape, Error *err);
/* A List[int] argument as a set of dimensions, one bit each. */
bool call_dims(const Call *call, int arg, int rank, uint32_t *dims, Error *err);
bool call_dtype(const Call *call, int arg, DType *dtype, Error *err);
/* The position of a str argument among `choices`, which end with NULL. */
bool call_choice(const Call *call, int arg, const char *const *choices, int *choice, Error *err);

/* Hands over a tensor as the result; false if it is NULL. */
static inline bool return_tensor(Tensor *tensor, Value *result)
{
    if (tensor) *result = value_tensor(tensor);
    return tensor != NULL;
}

/* Hands over two tensors as a tuple, or releases them. */
bool return_pair(Context *ctx, Tensor *first, Tensor *second, Value *result, Error *err);

/* Whether a primitive's regrouped arguments hold a nested tensor. If so, the second stands in for the primitive.
 * `given` are the arguments before they were regrouped. The operator library defines both. */
bool nested_is_involved(const Call *call);
bool nested_apply(Call *call, const Value *given, Value *result, Error *err);
/* Stands in for a builtin of which an argument is a complex number, as any Scalar may be. The library defines it too.
 */
bool builtin_on_complex(Call *call, Value *result, Error *err);
