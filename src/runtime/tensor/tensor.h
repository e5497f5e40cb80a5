/* tensor.h: strided views of storage, for one example or for many.
 * A Tensor stands for one tensor per example, all of one dtype, rank and device. As a triple, its `data` is the
 * storages and offsets, its `mask` the sizes, and its `dims` those sizes that differ. Each part is kept once when it
 * is the same for all, so a shared or regular tensor costs the same for any number of examples.
 * Ownership: arguments are borrowed; a returned Tensor is a new reference. Its fields never change, but `replaced`,
 * `history` and the cache. */
#pragma once

#include "runtime/tensor/layout.h"
#include "runtime/tensor/storage.h"

struct Value;

/* What the tape knows of a tensor: see src/grad. */
typedef struct History {
    void (*destroy)(struct History *history);
} History;

typedef struct Tensor {
    uint32_t refs;
    DType dtype;
    int rank;
    Device device;
    bool uncommitted;       /* The script named no device for it, so it follows a tensor that it meets. */
    bool jagged;            /* Of a nested tensor: the layout that the script asked for. */
    bool negated;           /* It reads as the conjugate of what is stored or, if real, the negative: see negated.h. */
    bool is_parameter;      /* It requires a gradient when the program starts. */
    History *history;       /* NULL until the tape has something to note. */
    Cohort *cohort;         /* Whose lanes the tables follow; NULL if there are none. */
    Storage *storage;       /* For all examples, */
    Storage **storages;     /* or by lane. */
    int64_t offset;         /* Into the example's own storage, in elements: for all examples, */
    int64_t *offsets;       /* or by lane. */
    int shape_step;         /* 0 if `shape` is for all examples; else 2 * rank, and it is by lane. */
    uint32_t dims;          /* Bit d: size d differs between examples. */
    Cohort *owner;          /* See context_owner. */
    struct Lanes *replaced; /* What an example sees instead, after changing the shape in place; None if it has not. */
    struct Tensor *components; /* Of a nested tensor: see nested.h. */
    char **addresses;          /* By lane of the active examples, kept from a launch, */
    uint64_t addresses_epoch;  /* while Context.epoch is this. */
    int64_t shape[];           /* Sizes, then strides. */
} Tensor;

/* One layout over `storage`. `ctx` is NULL for a host value. */
Tensor *tensor_new(Context *ctx, Storage *storage, DType dtype, const Layout *layout, Error *err);
/* A contiguous tensor in new host memory, not cleared. Checks the sizes and the rank. */
Tensor *tensor_new_host(DType dtype, int rank, const int64_t *sizes, Error *err);
size_t host_tensor_bytes(const Tensor *host);

/* A tensor taken apart, by lane of the active cohort. A NULL table means the single item beside it. */
typedef struct {
    DType dtype;
    int rank;
    bool uncommitted, negated;
    Storage *storage, **storages;
    int64_t offset, *offsets;
    const int64_t *shape;
    int shape_step;
} TensorParts;

/* Keeps only the tables whose lanes really differ. */
Tensor *tensor_from_parts(Context *ctx, const TensorParts *parts, Error *err);
/* The tensors that the active examples see in a value, as one. They must agree in dtype, rank and device. */
Tensor *tensor_regroup(Context *ctx, struct Value value, Error *err);
void tensor_release(Tensor *tensor); /* Accepts NULL. */

static inline Tensor *tensor_retain(Tensor *tensor)
{
    tensor->refs++;
    return tensor;
}

/* Whether examples may see different tensors in it. If not, ALL_EXAMPLES will do for `example` below. */
static inline bool tensor_varies(const Tensor *tensor)
{
    return tensor->cohort || tensor->storage->cohort || tensor->replaced;
}

static inline Storage *tensor_storage(const Tensor *tensor, int example)
{
    return tensor->storages ? tensor->storages[cohort_lane(tensor->cohort, example)] : tensor->storage;
}

static inline int64_t tensor_offset(const Tensor *tensor, int example)
{
    return tensor->offsets ? tensor->offsets[cohort_lane(tensor->cohort, example)] : tensor->offset;
}

static inline const int64_t *tensor_sizes(const Tensor *tensor, int example)
{
    return tensor->shape +
           (tensor->shape_step ? (int64_t)cohort_lane(tensor->cohort, example) * tensor->shape_step : 0);
}

/* The first lane of `active` after `lane`, and before `end`, whose example has other sizes or strides; else `end`. */
int tensor_end_of_run(const Tensor *tensor, const Cohort *active, int lane, int end);
/* Each example's first element, for lanes [lane, end) of `active`. */
void tensor_addresses(const Tensor *tensor, const Cohort *active, int lane, int end, char **addresses);

/* The example's first element, on the tensor's device. */
static inline char *tensor_data(const Tensor *tensor, int example)
{
    char *start = storage_data(tensor_storage(tensor, example), example);
    return start + tensor_offset(tensor, example) * (int64_t)dtype_size(tensor->dtype);
}

static inline void tensor_layout(const Tensor *tensor, int example, Layout *layout)
{
    const int64_t *sizes = tensor_sizes(tensor, example);
    layout->rank = tensor->rank;
    layout->offset = tensor_offset(tensor, example);
    for (int d = 0; d < tensor->rank; d++) {
        layout->size[d] = sizes[d];
        layout->stride[d] = sizes[tensor->rank + d];
    }
}

/* The components of a nested tensor: see ops/nested/nested.h. */
static inline int64_t nested_count(const Tensor *nested, int example)
{
    return tensor_sizes(nested->components, example)[0];
}

static inline void nested_layout(const Tensor *nested, int example, int64_t index, Layout *layout)
{
    layout->rank = nested->rank - 1;
    const int64_t *row = (const int64_t *)tensor_data(nested->components, example) + index * (1 + 2 * layout->rank);
    layout->offset = row[0];
    for (int d = 0; d < layout->rank; d++) {
        layout->size[d] = row[1 + d];
        layout->stride[d] = row[1 + layout->rank + d];
    }
}

/* Fails if the example's storage has been resized, and no longer holds all the elements, or for a placeholder. */
bool tensor_check_stored(const Tensor *tensor, int example, Error *err);
/* One example's elements as a contiguous host tensor. */
Tensor *tensor_to_host(Context *ctx, const Tensor *tensor, int example, Error *err);
