/* The dtypes, ranks and sizes of new tensors. */
#include "base/memory.h"
#include "ops/inference/inference.h"

static int either(int a, int b)
{
    return a == UNKNOWN ? b : a;
}

static Fact with_indices(Inference *inference, TensorFact values)
{
    ContainerFact *pair = inference_sequence(inference, VALUE_TUPLE, 2);
    if (!pair) return fact_any();
    pair->items[0] = pair->items[1] = fact_tensor(values);
    pair->items[1].tensor.dtype = DTYPE_INT64;
    return fact_container(pair);
}

Fact infer_like_first(Inference *inference)
{
    return fact_tensor(tensor_argument(inference, 0));
}

Fact infer_dtype_of_first(Inference *inference)
{
    return fact_tensor(tensor_fact_new(tensor_argument(inference, 0).dtype, UNKNOWN));
}

Fact infer_to(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    if (!fact_is_none(inference->args[1])) tensor.dtype = known_dtype(inference->args[1]);
    return fact_tensor(tensor);
}

Fact infer_full(Inference *inference)
{
    return fact_tensor(known_shape(inference->args[0], known_dtype(inference->args[2])));
}

Fact infer_full_like(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    tensor.dtype = known_dtype(inference->args[2]);
    return fact_tensor(tensor);
}

Fact infer_iota(Inference *inference)
{
    TensorFact tensor = tensor_fact_new(DTYPE_INT64, 1);
    int64_t count;
    if (known_int(inference->args[0], &count)) tensor.size[0] = size_fact(count);
    return fact_tensor(tensor);
}

/* A number, or a list of numbers. */
Fact infer_from_lists(Inference *inference)
{
    const Type *type = inference->types[0];
    const ContainerFact *list = known_sequence(inference->args[0]);
    bool is_list = type->kind == TYPE_LIST;
    if (is_list) type = type->items[0];
    TensorFact tensor =
        tensor_fact_new(known_dtype(inference->args[1]), type_is_plain_number(type) ? is_list : UNKNOWN);
    if (list && tensor.rank == 1) tensor.size[0] = list->count;
    if (!fact_is_none(inference->args[1]) || (is_list && tensor.size[0] <= 0)) return fact_tensor(tensor);
    if (type->kind == TYPE_INT) tensor.dtype = DTYPE_INT64;
    if (type->kind == TYPE_FLOAT) tensor.dtype = DTYPE_FLOAT32;
    return fact_tensor(tensor);
}

/* The pieces of a list. If their number is unknown, one stands for all. */
typedef struct {
    const Fact *facts;
    int count;
    bool is_counted;
} Pieces;

static Pieces pieces_of(Fact list)
{
    const ContainerFact *known = known_sequence(list);
    if (known) return (Pieces){known->items, known->count, true};
    return list.kind == FACT_CONTAINER ? (Pieces){&list.container->each, 1, false} : (Pieces){0};
}

static int common_dtype(Pieces pieces)
{
    int dtype = pieces.count > 0 ? tensor_fact_of(pieces.facts[0]).dtype : UNKNOWN;
    for (int i = 1; i < pieces.count; i++) {
        if (tensor_fact_of(pieces.facts[i]).dtype != dtype) return UNKNOWN;
    }
    return dtype;
}

/* An empty vector may be joined to anything, so only a piece of another rank tells that of the result. */
Fact infer_cat(Inference *inference)
{
    Pieces pieces = pieces_of(inference->args[0]);
    TensorFact joined = tensor_fact_new(UNKNOWN, pieces.count > 0 ? 1 : UNKNOWN);
    for (int i = 0; i < pieces.count && joined.rank <= 1; i++) {
        TensorFact piece = tensor_fact_of(pieces.facts[i]);
        if (piece.rank != 1) joined = piece;
    }
    joined.dtype = common_dtype(pieces);
    int dim = known_dim(inference->args[1], joined.rank);
    if (dim == UNKNOWN) return fact_tensor(tensor_fact_new(joined.dtype, joined.rank));
    int64_t total = pieces.is_counted ? 0 : UNKNOWN;
    for (int i = 0; i < pieces.count && total != UNKNOWN; i++) {
        TensorFact piece = tensor_fact_of(pieces.facts[i]);
        total = piece.rank == joined.rank && piece.size[dim] != UNKNOWN ? total + piece.size[dim] : UNKNOWN;
    }
    joined.size[dim] = size_fact(total);
    return fact_tensor(joined);
}

Fact infer_stack(Inference *inference)
{
    Pieces pieces = pieces_of(inference->args[0]);
    TensorFact stacked = tensor_fact_of(pieces.count > 0 ? pieces.facts[0] : fact_any());
    stacked.dtype = common_dtype(pieces);
    int dim = known_dim(inference->args[1], stacked.rank + 1);
    tensor_fact_insert(&stacked, dim, pieces.is_counted ? pieces.count : UNKNOWN);
    return fact_tensor(stacked);
}

Fact infer_gather(Inference *inference)
{
    TensorFact gathered = tensor_argument(inference, 2);
    gathered.dtype = tensor_argument(inference, 0).dtype;
    return fact_tensor(gathered);
}

Fact infer_index_select(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0), index = tensor_argument(inference, 2);
    int dim = known_dim(inference->args[1], tensor.rank);
    if (dim == UNKNOWN) return fact_tensor(tensor_fact_new(tensor.dtype, tensor.rank));
    tensor.size[dim] = size_fact(tensor_fact_product(index, 0, index.rank));
    return fact_tensor(tensor);
}

Fact infer_index(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0), unknown = tensor_fact_new(tensor.dtype, UNKNOWN);
    const ContainerFact *indices = known_sequence(inference->args[1]);
    if (!indices || tensor.rank == UNKNOWN) return fact_tensor(unknown);
    int rank = tensor.rank, index_rank = 0;
    for (int i = 0; i < indices->count; i++) {
        if (fact_is_none(indices->items[i])) continue;
        TensorFact index = tensor_fact_of(indices->items[i]);
        if (indices->items[i].may_be_none || index.dtype != DTYPE_INT64 || index.rank == UNKNOWN)
            return fact_tensor(unknown);
        index_rank = (int)max_i64(index_rank, index.rank);
        rank--;
    }
    return fact_tensor(tensor_fact_new(tensor.dtype, rank + index_rank));
}

Fact infer_nonzero(Inference *inference)
{
    TensorFact coordinates = tensor_fact_new(DTYPE_INT64, 2);
    coordinates.size[1] = tensor_argument(inference, 0).rank;
    return fact_tensor(coordinates);
}

/* An empty list of dimensions means all of them. */
static TensorFact reduced(TensorFact tensor, Fact dims, Fact keepdim)
{
    const ContainerFact *list = known_sequence(dims);
    int64_t keeps;
    if (!known_int(keepdim, &keeps)) return tensor_fact_new(tensor.dtype, UNKNOWN);
    if (tensor.rank == 0 || (list && list->count == 0 && !keeps)) return tensor_fact_new(tensor.dtype, 0);
    uint32_t chosen = list && list->count == 0 ? UINT32_MAX : 0;
    for (int i = 0; i < (list ? list->count : 1); i++) {
        int dim = known_dim(list ? list->items[i] : dims, tensor.rank);
        if (dim == UNKNOWN) return tensor_fact_new(tensor.dtype, keeps ? tensor.rank : UNKNOWN);
        chosen |= 1u << dim;
    }
    for (int d = tensor.rank - 1; d >= 0; d--) {
        if (!(chosen >> d & 1)) continue;
        tensor.size[d] = 1;
        if (!keeps) tensor_fact_remove(&tensor, d);
    }
    return tensor;
}

Fact infer_reduce(Inference *inference)
{
    TensorFact values = reduced(tensor_argument(inference, 0), inference->args[2], inference->args[3]);
    return inference->op->id == ID_REDUCE_INDEX ? with_indices(inference, values) : fact_tensor(values);
}

Fact infer_sort(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    int dim = known_dim(inference->args[1], tensor.rank);
    int64_t count;
    if (dim == UNKNOWN) return with_indices(inference, tensor_fact_new(tensor.dtype, tensor.rank));
    if (!known_int(inference->args[3], &count)) {
        tensor.size[dim] = UNKNOWN;
    } else if (count >= 0) {
        tensor.size[dim] = size_fact(count);
    }
    return with_indices(inference, tensor);
}

Fact infer_scan_index(Inference *inference)
{
    return with_indices(inference, tensor_argument(inference, 0));
}

static TensorFact batch_of(TensorFact matrices)
{
    matrices.rank = matrices.rank == UNKNOWN ? UNKNOWN : (int)max_i64(matrices.rank - 2, 0);
    return matrices;
}

static TensorFact product_of(TensorFact left, TensorFact right)
{
    TensorFact product = tensor_fact_broadcast(batch_of(left), batch_of(right));
    product.dtype = either(left.dtype, right.dtype);
    if (left.rank > 1) tensor_fact_insert(&product, product.rank, left.size[left.rank - 2]);
    if (right.rank > 1) tensor_fact_insert(&product, product.rank, right.size[right.rank - 1]);
    return product;
}

Fact infer_matmul(Inference *inference)
{
    return fact_tensor(product_of(tensor_argument(inference, 0), tensor_argument(inference, 1)));
}

Fact infer_linear(Inference *inference)
{
    TensorFact weight = tensor_argument(inference, 1);
    weight.size[1] = weight.size[0];
    return fact_tensor(product_of(tensor_argument(inference, 0), weight));
}

Fact infer_attention(Inference *inference)
{
    TensorFact keys = tensor_argument(inference, 1);
    return fact_tensor(product_of(product_of(tensor_argument(inference, 0), keys), tensor_argument(inference, 2)));
}

/* From a list of one number, or of one for each dimension. */
static int64_t spacing_along(Fact spacing, int axis)
{
    const ContainerFact *list = known_sequence(spacing);
    int at = list && list->count == 1 ? 0 : axis;
    int64_t number;
    return list && at < list->count && known_int(list->items[at], &number) ? size_fact(number) : UNKNOWN;
}

Fact infer_convolution(Inference *inference)
{
    enum { STRIDE = 3, PADDING, DILATION };
    TensorFact input = tensor_argument(inference, 0), weight = tensor_argument(inference, 1);
    TensorFact result = tensor_fact_new(either(input.dtype, weight.dtype), either(input.rank, weight.rank));
    if (weight.rank < 3 || result.rank != weight.rank) return fact_tensor(result);
    if (weight.size[1] > 0) result.size[1] = weight.size[0];
    if (input.rank == UNKNOWN) return fact_tensor(result);
    result.size[0] = input.size[0];
    for (int d = 2; d < result.rank; d++) {
        int64_t stride = spacing_along(inference->args[STRIDE], d - 2);
        int64_t padding = spacing_along(inference->args[PADDING], d - 2);
        int64_t dilation = spacing_along(inference->args[DILATION], d - 2);
        if (input.size[d] == UNKNOWN || weight.size[d] <= 0 || stride <= 0 || padding < 0 || dilation <= 0) continue;
        result.size[d] = size_fact((input.size[d] + 2 * padding - 1 - (weight.size[d] - 1) * dilation) / stride + 1);
    }
    return fact_tensor(result);
}
