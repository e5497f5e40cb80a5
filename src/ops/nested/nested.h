/* nested.h: tensors whose items along dimension 0, the components, differ in shape.
 * A nested Tensor has the storage, dtype and rank of the whole, and sizes of 0, so code that knows nothing of it
 * touches no element. Its `components` is a contiguous int64 matrix on the CPU that is never written, with a row for
 * each component: its offset in the storage, its sizes, then its strides.
 * An operator runs on the components as rows (see rows.h), for which they are an ordinary irregular triple. */
#pragma once

#include "batch/rules/primitive.h"
#include "batch/rules/rows_carry.h"

/* The size that all components have along a valid `dim` of the whole, or -1. */
int64_t nested_size(const Tensor *nested, int example, int dim);
/* Whether they are contiguous, and lie in order without gaps. */
bool nested_is_packed(const Tensor *nested, int example);

/* Over the storage of `holder`, with its dtype. */
Tensor *nested_new(Call *call, const Tensor *holder, int rank, Tensor *components, bool jagged, Error *err);
/* Component `index`, an int that may differ between examples, as a view. */
Tensor *nested_select(Call *call, const Tensor *nested, Value index, Error *err);
/* Of a packed one whose components agree in their last size: all its vectors of that size, as a matrix.
 */
Tensor *nested_as_matrix(Call *call, const Tensor *nested, Error *err);
/* The other way, for a new matrix with as many rows, of any length. */
Tensor *nested_from_matrix(Call *call, const Tensor *model, const Tensor *matrix, Error *err);

/* RowsCarriers, for a row for each component. With the second, views of one of the parent's storages stay views. */
bool nested_to_rows(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);
bool nested_from_rows(Context *ctx, Rows *rows, Value tensors, Value *result, Error *err);

/* The steps by which an operator runs on components. The tape has its own, which record them. */
typedef struct NestedRoute {
    RowsCarrier share, spread, to_rows, from_rows;
    bool (*apply)(const Call *call, Value *result, Error *err);
    /* Told of each argument that call_regroup has made anew. */
    bool (*note_regrouped)(Context *ctx, Value given, Value regrouped, Error *err);
} NestedRoute;

const NestedRoute *nested_route(const Call *call);

/* How a primitive runs on the components. */
typedef struct {
    bool broadcasts; /* A dense tensor of the nested ones' rank has an item for each component. */
    bool listed;     /* All arguments but the last reach it as one list. */
    int least_rank;
} Componentwise;

/* `each` has the arguments as they apply to one component. */
bool nested_run(Call *call, const Call *each, Componentwise how, Value *result, Error *err);
