/* op.h: the operator table. Everything that a program does, but calls and control flow, is one of these.
 *
 * A schema is a Python signature with a qualified name: "torch.select(self: Tensor, dim: int, index: int) -> Tensor".
 * Overloads repeat the name, and are tried in table order, before those of the prelude. T, K and V are type
 * variables; Scalar is a bool, int or float; Operand is a Tensor or a Scalar. Arguments arrive in schema order, with
 * defaults filled in; `*rest: Any` arrives as that many more. The namespaces are:
 *   torch, F, linalg, math, unicodedata   as imported. With a first parameter `self`, torch.NAME is a method too
 *   Tensor, str, list, dict, device       methods only. A name that ends in `.getter` is an attribute
 *   builtins, operator                    Python's own: builtins.len, operator.add, operator.getitem
 *   prim                                  for the compiler and the prelude
 * An operator has exactly one result, which may be None, a tuple or a list. */
#pragma once

#include "runtime/context.h"

enum {
    OP_WRITES = 1 << 0,         /* Changes its first argument. */
    OP_ALIASES = 1 << 1,        /* Its result may be, view, hold or be held by something mutable in its arguments. */
    OP_STRUCTURAL = 1 << 2,     /* Never looks into the items of a container, or at the arguments named in `ragged`. */
    OP_VARIES = 1 << 3,         /* Each example gets its own call, in program order: print, random numbers. */
    OP_TOTAL = 1 << 4,          /* Cannot fail, so it may go if its result is unused. */
    OP_SHOWS_STORAGE = 1 << 12, /* Tells which storage its first argument lies in, or how large that is. */
    OP_POINTWISE = 1 << 5,      /* `variant` is its PointwiseOp. */
    OP_TAKES_PREFIXES =
        1 << 15,           /* Its `over_lanes` takes a list with prefixes as its first argument: see list_prefixes.h. */
    OP_NEW_LIST = 1 << 16, /* Its result is a list that nothing else holds. */
    OP_APPENDS = 1 << 17,  /* Its result may be its first argument, a string, grown in place: see Call.spent. */
    OP_STOPS_EARLY = 1 << 18, /* It may look at few of a container's items, and needs no dict to be in order. */
    OP_AUTOGRAD = 1 << 8,     /* `variant` is its AutogradOp. */
};

#define ARG(index) (1u << (index))
#define ALL_ARGS 0xFFFFFFFFu /* Bit 31 stands for all later arguments too. */

typedef struct Op Op;

typedef struct {
    Context *ctx;
    const Op *op;
    const Type *type; /* The static type of the result. */
    const void *data; /* Of this use of the operator: see Node.data. */
    const Value *args;
    int count;
    bool ragged;      /* A number, or a list of numbers, differs between examples. */
    uint64_t *groups; /* See primitive.h. */
    uint32_t spent;   /* Arguments that are tensors or strings which nothing will use again, one bit each. */
} Call;

/* A builtin is written for one example, on host values. It runs once, with ctx->example at ALL_EXAMPLES, if nothing
 * that it looks at varies; else once for each example, with its arguments already through value_for.
 * With OP_WRITES, its first argument is safe to write in place.
 * A primitive is written for all active examples at once: see primitive.h. */
typedef bool (*OpFunction)(Call *call, Value *result, Error *err);

struct Op {
    const char *schema;
    OpFunction builtin;
    OpFunction primitive;
    unsigned flags;
    unsigned ragged; /* Arguments that may differ between examples within one call. */
    int variant;     /* Lets several operators share a function. */
    /* Optional: the builtin for all examples in one loop. If it returns false, they go one by one. */
    OpFunction over_lanes;
};

/* A file's operators. The families are listed in op_families.def. */
typedef struct {
    const Op *ops;
    size_t count;
} OpFamily;

#define OP_FAMILY(name, ops) const OpFamily name##_family = {ops, sizeof ops / sizeof *ops}

size_t op_count(void);
const Op *op_at(size_t index);
size_t op_name_length(const Op *op); /* The qualified name starts the schema. */
bool op_is_named(const Op *op, const char *name);
const Op *op_find(const char *name); /* Its first overload, or NULL. */

/* Runs an operator for the active examples. Those that it fails are recorded and leave ctx->active; if none is left,
 * the result is None. Returns false only if the whole batch cannot go on, as when memory runs out. */
bool op_apply(Context *ctx, const Op *op, const Type *type, const void *data, const Value *args, int count,
              Value *result, Error *err);
/* The same, for a caller that owns a reference to each argument and is about to release them all. */
bool op_apply_last(Context *ctx, const Op *op, const Type *type, const void *data, const Value *args, int count,
                   Value *result, Error *err);

/* Hands over a reference as the result. */
static inline bool give(Value *result, Value value)
{
    *result = value;
    return true;
}
