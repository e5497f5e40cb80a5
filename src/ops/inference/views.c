/* The ranks and sizes of views. */
#include "base/memory.h"
#include "batch/rules/view.h"
#include "ops/inference/inference.h"

enum { MAX_PARTS = 64 };

static void forget_size(TensorFact *tensor, int dim)
{
    if (dim == UNKNOWN) {
        *tensor = tensor_fact_new(tensor->dtype, tensor->rank);
    } else {
        tensor->size[dim] = UNKNOWN;
    }
}

Fact infer_select(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    tensor_fact_remove(&tensor, known_dim(inference->args[1], tensor.rank));
    return fact_tensor(tensor);
}

/* `bounds` are the start, the stop and the step. */
static int32_t sliced_size(int32_t size, const Fact *bounds)
{
    int64_t step = 1;
    Error ignored;
    bool has_step = fact_is_none(bounds[2]) || known_int(bounds[2], &step);
    if (size == UNKNOWN || !has_step || bounds[0].kind != FACT_CONSTANT || bounds[1].kind != FACT_CONSTANT)
        return UNKNOWN;
    Layout layout = {.rank = 1, .size = {size}, .stride = {1}};
    if (!layout_slice(&layout, 0, bounds[0].constant, bounds[1].constant, step, &ignored)) return UNKNOWN;
    return size_fact(layout.size[0]);
}

Fact infer_slice(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    int dim = known_dim(inference->args[1], tensor.rank);
    if (dim == UNKNOWN) {
        forget_size(&tensor, dim);
    } else {
        tensor.size[dim] = sliced_size(tensor.size[dim], &inference->args[2]);
    }
    return fact_tensor(tensor);
}

Fact infer_transpose(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0), swapped = tensor;
    int a = known_dim(inference->args[1], tensor.rank), b = known_dim(inference->args[2], tensor.rank);
    if (a == UNKNOWN || b == UNKNOWN) return fact_tensor(tensor_fact_new(tensor.dtype, tensor.rank));
    swapped.size[a] = tensor.size[b];
    swapped.size[b] = tensor.size[a];
    return fact_tensor(swapped);
}

Fact infer_permute(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    const ContainerFact *order = known_sequence(inference->args[1]);
    TensorFact permuted = tensor_fact_new(tensor.dtype, order ? order->count : tensor.rank);
    for (int d = 0; order && d < permuted.rank; d++) {
        int from = known_dim(order->items[d], tensor.rank);
        if (from != UNKNOWN) permuted.size[d] = tensor.size[from];
    }
    return fact_tensor(permuted);
}

Fact infer_unsqueeze(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    tensor_fact_insert(&tensor, known_dim(inference->args[1], tensor.rank + 1), 1);
    return fact_tensor(tensor);
}

/* One bit for each dimension that the arguments name. */
static bool squeezed_dims(const Inference *inference, int rank, uint32_t *dims)
{
    *dims = inference->count == 1 ? UINT32_MAX : 0;
    if (inference->count == 1) return true;
    const ContainerFact *list = known_sequence(inference->args[1]);
    for (int i = 0; i < (list ? list->count : 1); i++) {
        int dim = known_dim(list ? list->items[i] : inference->args[1], rank);
        if (dim == UNKNOWN) return false;
        *dims |= 1u << dim;
    }
    return true;
}

Fact infer_squeeze(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0), unknown = tensor_fact_new(tensor.dtype, UNKNOWN);
    uint32_t dims;
    if (!squeezed_dims(inference, tensor.rank, &dims)) return fact_tensor(unknown);
    for (int d = tensor.rank - 1; d >= 0; d--) {
        if (!(dims >> d & 1)) continue;
        if (tensor.size[d] == UNKNOWN) return fact_tensor(unknown);
        if (tensor.size[d] == 1) tensor_fact_remove(&tensor, d);
    }
    return fact_tensor(tensor);
}

Fact infer_expand(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0), expanded = known_shape(inference->args[1], tensor.dtype);
    const ContainerFact *sizes = known_sequence(inference->args[1]);
    for (int back = 1; back <= tensor.rank && back <= expanded.rank; back++) {
        int64_t asked = 0;
        int32_t own = tensor.size[tensor.rank - back];
        known_int(sizes->items[expanded.rank - back], &asked);
        if (asked == -1 || own > 1) expanded.size[expanded.rank - back] = own;
    }
    return fact_tensor(expanded);
}

Fact infer_diagonal(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    return fact_tensor(tensor_fact_new(tensor.dtype, tensor.rank - 1));
}

Fact infer_unfold(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    int dim = known_dim(inference->args[1], tensor.rank);
    int64_t window = UNKNOWN, step = 0, size = dim == UNKNOWN ? UNKNOWN : tensor.size[dim];
    known_int(inference->args[2], &window);
    known_int(inference->args[3], &step);
    forget_size(&tensor, dim);
    if (window >= 0 && step > 0 && size >= window) tensor.size[dim] = size_fact((size - window) / step + 1);
    tensor_fact_insert(&tensor, tensor.rank, size_fact(window));
    return fact_tensor(tensor);
}

/* The one size that is unknown follows from the others, whether it was -1 or not. */
Fact infer_reshape(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0), shaped = known_shape(inference->args[1], tensor.dtype);
    int64_t elements = tensor_fact_product(tensor, 0, tensor.rank);
    for (int d = 0; elements != UNKNOWN && d < shaped.rank; d++) {
        if (shaped.size[d] != UNKNOWN) continue;
        shaped.size[d] = 1;
        int64_t others = tensor_fact_product(shaped, 0, shaped.rank);
        shaped.size[d] = others > 0 ? size_fact(elements / others) : UNKNOWN;
        break;
    }
    return fact_tensor(shaped);
}

Fact infer_flatten(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    if (tensor.rank == 0) tensor_fact_insert(&tensor, 0, 1);
    int first = known_dim(inference->args[1], tensor.rank), last = known_dim(inference->args[2], tensor.rank);
    if (first == UNKNOWN || last < first) return fact_tensor(tensor_fact_new(tensor.dtype, UNKNOWN));
    tensor.size[first] = size_fact(tensor_fact_product(tensor, first, last + 1));
    for (; last > first; last--)
        tensor_fact_remove(&tensor, last);
    return fact_tensor(tensor);
}

static bool holds_positions(TensorFact index)
{
    return index.rank != UNKNOWN && (index.dtype == DTYPE_INT64 || index.dtype == DTYPE_INT32);
}

/* With index tensors, only the rank is followed. See subscript.c for the pattern. */
Fact infer_subscript(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0), unknown = tensor_fact_new(tensor.dtype, UNKNOWN);
    if (tensor.rank == UNKNOWN || inference->args[1].kind != FACT_CONSTANT) return fact_tensor(unknown);
    const char *pattern = inference->args[1].constant.string->bytes;
    int taken = 0, dim = 0, index_rank = 0;
    for (const char *letter = pattern; *letter; letter++)
        taken += *letter != 'n' && *letter != 'e';
    int skipped = tensor.rank - taken;
    const Fact *item = &inference->args[2];
    for (const char *letter = pattern; skipped >= 0 && tensor.rank != UNKNOWN && *letter; letter++) {
        if (*letter == 'n') {
            tensor_fact_insert(&tensor, dim++, 1);
        } else if (*letter == 'e') {
            dim += skipped;
            skipped = 0;
        } else if (*letter == 's') {
            tensor.size[dim] = sliced_size(tensor.size[dim], item);
            dim++;
            item += 3;
        } else {
            TensorFact index = *letter == 't' ? tensor_fact_of(*item) : tensor_fact_new(DTYPE_INT64, 0);
            if (!holds_positions(index)) return fact_tensor(unknown);
            index_rank = (int)max_i64(index_rank, index.rank);
            tensor_fact_remove(&tensor, dim);
            item++;
        }
    }
    if (skipped < 0 || tensor.rank == UNKNOWN) return fact_tensor(unknown);
    return fact_tensor(index_rank > 0 ? tensor_fact_new(tensor.dtype, tensor.rank + index_rank) : tensor);
}

static Fact list_of_any_length(Inference *inference, TensorFact each)
{
    ContainerFact *list = inference_sequence(inference, VALUE_LIST, UNKNOWN);
    if (list) list->each = fact_tensor(each);
    return list ? fact_container(list) : fact_any();
}

/* Parts of `length` along `dim`, of which the last may be shorter. */
static Fact cut_evenly(Inference *inference, TensorFact tensor, int dim, int64_t length)
{
    int64_t size = dim == UNKNOWN ? UNKNOWN : tensor.size[dim];
    forget_size(&tensor, dim);
    if (size <= 0 || length <= 0 || size / length >= MAX_PARTS) return list_of_any_length(inference, tensor);
    ContainerFact *list = inference_sequence(inference, VALUE_LIST, (int)(size / length + (size % length != 0)));
    for (int i = 0; list && i < list->count; i++) {
        tensor.size[dim] = size_fact(min_i64(length, size - i * length));
        list->items[i] = fact_tensor(tensor);
    }
    return list ? fact_container(list) : fact_any();
}

Fact infer_split(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    int dim = known_dim(inference->args[2], tensor.rank);
    const ContainerFact *sizes = known_sequence(inference->args[1]);
    int64_t length = UNKNOWN;
    known_int(inference->args[1], &length);
    if (!sizes || dim == UNKNOWN) return cut_evenly(inference, tensor, dim, length);
    ContainerFact *list = inference_sequence(inference, VALUE_LIST, sizes->count);
    for (int i = 0; list && i < list->count; i++) {
        tensor.size[dim] = known_int(sizes->items[i], &length) ? size_fact(length) : UNKNOWN;
        list->items[i] = fact_tensor(tensor);
    }
    return list ? fact_container(list) : fact_any();
}

Fact infer_chunk(Inference *inference)
{
    TensorFact tensor = tensor_argument(inference, 0);
    int dim = known_dim(inference->args[2], tensor.rank);
    int64_t chunks, length = UNKNOWN;
    if (dim != UNKNOWN && tensor.size[dim] > 0 && known_int(inference->args[1], &chunks) && chunks > 0)
        length = (tensor.size[dim] - 1) / chunks + 1;
    return cut_evenly(inference, tensor, dim, length);
}

Fact infer_unbind(Inference *inference)
{
    return list_of_any_length(inference, infer_select(inference).tensor);
}
