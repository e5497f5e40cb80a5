#include "ops/inference/inference.h"

bool known_int(Fact fact, int64_t *number)
{
    if (fact.kind != FACT_CONSTANT || !is_number(fact.constant) || fact.constant.kind == VALUE_FLOAT) return false;
    *number = fact.constant.i;
    return true;
}

int known_dim(Fact fact, int rank)
{
    int64_t dim;
    if (!known_int(fact, &dim) || rank <= 0 || dim < -rank || dim >= rank) return UNKNOWN;
    return (int)(dim < 0 ? dim + rank : dim);
}

int known_dtype(Fact fact)
{
    int64_t dtype;
    return known_int(fact, &dtype) && dtype_is_valid(dtype) ? (int)dtype : UNKNOWN;
}

const ContainerFact *known_sequence(Fact fact)
{
    if (fact.kind != FACT_CONTAINER || fact.may_be_none || fact.container->count == UNKNOWN) return NULL;
    return fact.container->kind == VALUE_LIST || fact.container->kind == VALUE_TUPLE ? fact.container : NULL;
}

TensorFact known_shape(Fact sizes, int dtype)
{
    const ContainerFact *list = known_sequence(sizes);
    TensorFact tensor = tensor_fact_new(dtype, list ? list->count : UNKNOWN);
    for (int d = 0; list && d < tensor.rank; d++) {
        int64_t size;
        if (known_int(list->items[d], &size)) tensor.size[d] = size_fact(size);
    }
    return tensor;
}

void tensor_fact_insert(TensorFact *tensor, int dim, int32_t size)
{
    if (tensor->rank == UNKNOWN || dim == UNKNOWN || tensor->rank == FACT_MAX_RANK) {
        *tensor = tensor_fact_new(tensor->dtype, tensor->rank == UNKNOWN ? UNKNOWN : tensor->rank + 1);
        return;
    }
    for (int d = tensor->rank++; d > dim; d--)
        tensor->size[d] = tensor->size[d - 1];
    tensor->size[dim] = size;
}

void tensor_fact_remove(TensorFact *tensor, int dim)
{
    if (tensor->rank <= 0 || dim == UNKNOWN) {
        *tensor = tensor_fact_new(tensor->dtype, tensor->rank - 1);
        return;
    }
    tensor->rank--;
    for (int d = dim; d < tensor->rank; d++)
        tensor->size[d] = tensor->size[d + 1];
}

TensorFact tensor_fact_broadcast(TensorFact a, TensorFact b)
{
    if (a.rank == UNKNOWN || b.rank == UNKNOWN) return tensor_fact_new(a.dtype, UNKNOWN);
    TensorFact both = tensor_fact_new(a.dtype, a.rank > b.rank ? a.rank : b.rank);
    for (int back = 1; back <= both.rank; back++) {
        int32_t left = back <= a.rank ? a.size[a.rank - back] : 1, right = back <= b.rank ? b.size[b.rank - back] : 1;
        both.size[both.rank - back] = left == 1 || (left == UNKNOWN && right != 1) ? right : left;
    }
    return both;
}

int64_t tensor_fact_product(TensorFact tensor, int first, int end)
{
    int64_t product = tensor.rank == UNKNOWN ? UNKNOWN : 1;
    for (int d = first; d < end && product != UNKNOWN; d++)
        product = tensor.size[d] == UNKNOWN ? UNKNOWN : size_fact(product * tensor.size[d]);
    return product;
}

ContainerFact *inference_sequence(Inference *inference, ValueKind kind, int count)
{
    ContainerFact *container = container_fact_new(inference->arena, kind, count, inference->err);
    inference->ran_out |= !container;
    return container;
}
