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
#include "runtime/fact.h"

enum {
    /* Effects */
    OP_WRITES = 1 << 0,  /* Changes its first argument. */
    OP_ALIASES = 1 << 1, /* Its result may be, view, hold or be held by something mutable in its arguments. */
    OP_VARIES = 1 << 2,  /* Each example gets its own call, in program order: print, random numbers. */
    OP_TOTAL = 1 << 3,   /* Cannot fail, so it may go if its result is unused. */
    /* What it looks at */
    OP_STRUCTURAL = 1 << 4,     /* Never looks into the items of a container, or at the arguments named in `ragged`. */
    OP_STOPS_EARLY = 1 << 5,    /* It may look at few of a container's items, and needs no dict to be in order. */
    OP_SHOWS_LAYOUT = 1 << 6,   /* What it does depends on the strides, offset or identity of its first argument. */
    OP_SHOWS_STORAGE = 1 << 7,  /* Tells which storage its first argument lies in, or how large that is. */
    OP_TAKES_PREFIXES = 1 << 8, /* Its `over_lanes` takes a list with prefixes first: see list_prefixes.h. */
    OP_FALLS_BACK = 1 << 17,    /* A primitive that is written for one example, and so always takes the fallback. */
    OP_TAKES_FLOAT8 = 1 << 24, /* It only moves or converts elements. So do views and queries, which need not say so. */
    OP_MULTIPLIES = 1 << 27,   /* A matrix product of its first two arguments, which batches may run as one. */
    /* Its result */
    OP_NEW_LIST = 1 << 9,      /* A list that nothing else holds. */
    OP_APPENDS = 1 << 10,      /* May be its first argument, a string, grown in place: see Call.spent. */
    OP_ADDS_DIM = 1 << 11,     /* Has one more dimension, which the argument `dim` names. */
    OP_MAKES_NESTED = 1 << 12, /* A nested tensor over the storage of a dense one. */
    OP_DETACHES = 1 << 13,     /* A constant for gradients, whatever its arguments. */
    OP_ONLY_PLANS = 1 << 20,   /* Has the right dtype and sizes, but one element that means nothing. */
    /* What `variant` is */
    OP_POINTWISE = 1 << 14,    /* Its PointwiseOp. */
    OP_AUTOGRAD = 1 << 15,     /* Its AutogradOp. */
    OP_READS_NUMBER = 1 << 16, /* The ValueKind as which it reads a tensor's one element; VALUE_NONE for its own. */
};

/* Only for an operator that other code makes, or means in particular. All overloads of its name have the same.
 * What several operators have in common is a flag. */
// clang-format off
typedef enum {
    ID_NONE,
    /* Containers and control */
    ID_TUPLE, ID_LIST, ID_DICT, ID_OBJECT, ID_FIELD, ID_ATTRIBUTE, ID_TUPLE_TO_LIST, ID_IS, ID_ISINSTANCE, ID_HAS_KIND,
    ID_RAISE, ID_EMIT,
    /* Python's operators */
    ID_ADD, ID_MUL, ID_LT, ID_NOT, ID_GETITEM, ID_CONTAINS, ID_LEN,
    /* A dict's views, and what reads the dict in their place */
    ID_DICT_KEYS, ID_DICT_VALUES, ID_DICT_ITEMS, ID_LISTED_KEY, ID_LISTED_VALUE, ID_LISTED_ITEM, ID_DICT_LENGTH,
    ID_DICT_HAS,
    /* What passes join, and what they make of it */
    ID_FUSED, ID_ASSIGNED, ID_MATMUL, ID_MATMUL_THEN, ID_LINEAR, ID_LINEAR_THEN, ID_CONVOLUTION, ID_CONVOLUTION_THEN,
    ID_REDUCE, ID_REDUCE_OF, ID_REDUCE_INDEX, ID_REDUCE_INDEX_OF, ID_CAT, ID_CAT_PAIR, ID_GROW, ID_COMPACT, ID_EXPAND,
    ID_RESHAPE, ID_RESHAPED_SIZES, ID_ATTENTION, ID_GROUPED_ATTENTION, ID_SOFTMAX, ID_MATMUL_SIZES, ID_FUSED_SIZES,
    ID_SOFTMAX_SIZES, ID_LINEAR_SIZES, ID_CONVOLUTION_SIZES, ID_CONTIGUOUS, ID_SPELLED_ATTENTION, ID_SAFE_SOFTMAX,
    ID_FUSED_PAIR,
    /* Views and writes */
    ID_VIEW, ID_SELECT, ID_PERMUTE, ID_SUBSCRIPT, ID_ASSIGN_SUBSCRIPT, ID_ADD_SUBSCRIPT, ID_ASSIGN_RESULT,
    ID_ASSIGN_OUT, ID_BECOME, ID_RESIZE_STORAGE, ID_CHECK_STORED,
    /* Making and measuring tensors */
    ID_CLONE, ID_TO, ID_NUMBER_TENSOR, ID_RANDOM, ID_MANUAL_SEED, ID_NEST, ID_IS_NESTED, ID_TOLIST, ID_IS_CONTIGUOUS, ID_NUMEL,
    ID_COMMON_SIZE,
    ID_COUNT
} OpId;
// clang-format on

#define AS_GATE(operation) ((operation) + 1) /* For Op.gate, where 0 is none. */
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
    OpId id;
    unsigned flags;
    unsigned ragged; /* Arguments that may differ between examples within one call. */
    int variant;     /* Lets several operators share a function. */
    /* Optional: the builtin for all examples in one loop. If it returns false, they go one by one. */
    OpFunction over_lanes;
    int gate; /* Optional: the operation of a circuit that gives the same bits as the builtin does on numbers. */
    Fact (*infer)(Inference *inference); /* Optional: what is known of a primitive's result before it runs. */
    /* Stands in for the primitive if an argument is a nested tensor, which is otherwise refused: see nested/rules.h. */
    OpFunction nested;
    unsigned dims; /* For that: the arguments that are dimensions, or lists of them. */
    /* NAME, where the prelude's `_d_NAME_P` is the derivative by parameter P: see grad/rules.h. NULL if it has none. */
    const char *derivative;
};

/* A file's operators. The families are listed in ops/families.def. */
typedef struct {
    const Op *ops;
    size_t count;
} OpFamily;

#define OP_FAMILY(name, ops) const OpFamily name##_family = {ops, sizeof ops / sizeof *ops}

size_t op_count(void);
const Op *op_at(size_t index);
size_t op_name_length(const Op *op); /* The qualified name starts the schema. */
const Op *op_find(OpId id);          /* Its first overload. */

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
