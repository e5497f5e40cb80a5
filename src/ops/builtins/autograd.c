/* The gradient mode, and the schemas of what the tape answers. See autograd.h. */
#include "runtime/autograd.h"

#include "ops/builtins/builtin.h"
#include "ops/inference/inference.h"

static bool read_mode(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_bool(!call->ctx->examples[call->ctx->example].no_grad));
}

static bool swap_mode(Call *call, Value *result, Error *err)
{
    if (!read_mode(call, result, err)) return false;
    call->ctx->examples[call->ctx->example].no_grad = !call->args[0].i;
    return true;
}

static bool needs_tape(Call *call UNUSED, Value *result UNUSED, Error *err)
{
    return error_set(err, "internal error: this program was compiled to run without a tape");
}

/* A derivative may use an operator that declares one, and run unrecorded. */
static bool give_result(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, value_retain(call->args[0]));
}

#define MODE(schema, function, which)                                                   \
    {                                                                                   \
        schema, .builtin = function, .flags = OP_AUTOGRAD | OP_VARIES, .variant = which \
    }
#define TAPE(schema, more_flags, which)                                                                  \
    {                                                                                                    \
        schema, .primitive = needs_tape, .flags = OP_AUTOGRAD | OP_VARIES | more_flags, .variant = which \
    }

static const Op ops[] = {
    MODE("torch.is_grad_enabled() -> bool", read_mode, AUTOGRAD_READ_MODE),
    /* Gives the mode as it was. */
    MODE("prim.swap_grad_mode(enabled: bool) -> bool", swap_mode, AUTOGRAD_SWAP_MODE),
    /* Whether the program may ask for a gradient, so that a composite can choose a form that has one. */
    TAPE("prim.is_recording() -> bool", 0, AUTOGRAD_IS_RECORDING),
    /* Unless `detaches`, only a leaf may stop. */
    TAPE("prim.track(self: Tensor, wanted: bool, detaches: bool) -> None", 0, AUTOGRAD_TRACK),
    /* `result`, with the derivatives of the operator that `schema` describes, as in "norm(self, p)". */
    {"prim.derived(result: Tensor, schema: str, *args: Any) -> Tensor", .primitive = give_result,
     .flags = OP_AUTOGRAD | OP_ALIASES | OP_STRUCTURAL, .ragged = ALL_ARGS, .variant = AUTOGRAD_DERIVED,
     .infer = infer_like_first},
    TAPE("prim.tape_moment() -> int", 0, AUTOGRAD_MOMENT),
    TAPE("Tensor.requires_grad.getter(self: Tensor) -> bool", 0, AUTOGRAD_REQUIRES_GRAD),
    TAPE("Tensor.is_leaf.getter(self: Tensor) -> bool", 0, AUTOGRAD_IS_LEAF),
    TAPE("prim.get_grad(self: Tensor) -> Optional[Tensor]", OP_ALIASES, AUTOGRAD_GET_GRAD),
    TAPE("prim.set_grad(self: Tensor, grad: Optional[Tensor]) -> None", 0, AUTOGRAD_SET_GRAD),
    TAPE("prim.retain_grad(self: Tensor) -> None", 0, AUTOGRAD_RETAIN_GRAD),
    /* Whether any of the tensors depends on one that required a gradient before `moment`. */
    TAPE("prim.predates(outputs: List[Tensor], moment: int) -> bool", 0, AUTOGRAD_PREDATES),
    /* With `stacked`, each seed and each result has one more dimension, at the front. */
    TAPE("prim.differentiate(outputs: List[Tensor], seeds: List[Tensor], retain: bool, create: bool, stacked: bool, "
         "inputs: List[Tensor]) -> List[Gradient]",
         OP_ALIASES, AUTOGRAD_DIFFERENTIATE),
    TAPE("prim.accumulate(outputs: List[Tensor], seeds: List[Tensor], retain: bool, create: bool) -> None", 0,
         AUTOGRAD_ACCUMULATE),
};
OP_FAMILY(builtin_autograd, ops);
