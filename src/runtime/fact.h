/* fact.h: what is known of a value before the program runs, for every example and every time that it is computed.
 * Facts are plain data. Their strings are immortal, and their containers lie in an arena. */
#pragma once

#include "runtime/value/value.h"

enum { UNKNOWN = -1, FACT_MAX_RANK = 8, FACT_MAX_ITEMS = 4096 };

/* Any of these may be UNKNOWN. The sizes count only if the rank is known. */
typedef struct {
    int dtype, rank;
    int32_t size[FACT_MAX_RANK];
} TensorFact;

typedef enum {
    FACT_UNREACHED, /* There is no such value: an item of an empty list, or the result of what always fails. */
    FACT_CONSTANT,  /* None, a number, a dtype, an enum member or a string. */
    FACT_NUMBER,    /* Only the kind of `constant` counts. For a Scalar, as traces make of sizes. */
    FACT_TENSOR,
    FACT_CONTAINER,
    FACT_ANY,
} FactKind;

typedef struct {
    FactKind kind;
    bool may_be_none; /* Of a tensor or a container. */
    union {
        Value constant;
        TensorFact tensor;
        struct ContainerFact *container;
    };
} Fact;

typedef struct ContainerFact {
    ValueKind kind;
    bool is_size;     /* These two */
    const Type *type; /* are as in List. */
    int count;        /* Of items, which in a dict are keys and values in turn; or UNKNOWN. */
    Fact *items;
    Fact each;         /* What holds for every item, if the count is UNKNOWN. */
    const Fact **keys; /* Of a dict: its keys, which are strings, in sorted order. */

    /* For the analysis. */
    bool is_mutable;    /* The program may write to it, so this record stands for that one object. */
    bool holds_mutable; /* At any depth. */
    bool has_escaped;
    int64_t born;
} ContainerFact;

static inline Fact fact_any(void)
{
    return (Fact){.kind = FACT_ANY};
}

static inline Fact fact_constant(Value value)
{
    return (Fact){.kind = FACT_CONSTANT, .constant = value};
}

static inline Fact fact_tensor(TensorFact tensor)
{
    return (Fact){.kind = FACT_TENSOR, .tensor = tensor};
}

static inline Fact fact_container(ContainerFact *container)
{
    return (Fact){.kind = FACT_CONTAINER, .container = container};
}

static inline bool fact_is_none(Fact fact)
{
    return fact.kind == FACT_CONSTANT && fact.constant.kind == VALUE_NONE;
}

TensorFact tensor_fact_new(int dtype, int rank); /* With no size known. */
TensorFact tensor_fact_of(Fact fact);            /* All UNKNOWN for anything but a tensor. */
TensorFact tensor_fact_join(TensorFact a, TensorFact b);
bool tensor_fact_equal(TensorFact a, TensorFact b);
int32_t size_fact(int64_t size); /* UNKNOWN if it is negative or too large. */

/* Its items are zeroed. NULL if memory runs out. */
ContainerFact *container_fact_new(Arena *arena, ValueKind kind, int count, Error *err);
/* The value beside the key of a dict whose count is known, or NULL. */
const Fact *dict_fact_find(const ContainerFact *dict, const String *key);

/* The dtypes and ranks of the tensors in a host value, and where they lie in it. `with_sizes` adds their sizes and the
 * lengths of lists. Numbers and text stay unknown. */
bool fact_describe(Arena *arena, Value value, bool with_sizes, Fact *fact, Error *err);
/* Whether such a description holds for another host value. */
bool fact_covers(Fact fact, Value value);

/* One use of a primitive, for its Op.infer. That need only be right if the operator succeeds. */
typedef struct Inference {
    const struct Op *op;
    const Fact *args;
    const Type *const *types; /* Of the arguments. */
    int count;
    Arena *arena;
    Error *err;
    bool ran_out;     /* Set if memory does. */
    bool cannot_fail; /* Set by a query whose result may then be dropped. */
} Inference;
