/* Between tensors and nested lists. A float may be rounded on the way; no other number changes. */
#include <math.h>

#include "api/values.h"

static bool is_sequence(const tsi_value *value)
{
    return value->kind == TSI_LIST || value->kind == TSI_TUPLE;
}

Tensor *tensor_borrow(const Elements *elements, Error *err)
{
    Storage *origin = elements->storage, *storage = storage_over(origin->data, origin->size, origin, err);
    TensorParts parts = {
        .dtype = elements->dtype, .rank = elements->view.ndim, .storage = storage, .shape = elements->shape};
    Tensor *tensor = storage ? tensor_from_parts(NULL, &parts, err) : NULL;
    storage_release(storage);
    return tensor;
}

/* The shape that the first items suggest. */
static bool find_shape(const tsi_value *value, Layout *shape, Error *err)
{
    for (; value && is_sequence(value); value = tsi_item(value, 0)) {
        if (!layout_insert(shape, shape->rank, (int64_t)value->count, 0, err)) return false;
    }
    const tsi_view *view = tsi_as_tensor(value);
    for (int d = 0; view && d < view->ndim; d++) {
        if (!layout_insert(shape, shape->rank, view->shape[d], 0, err)) return false;
    }
    return true;
}

static bool has_shape(const tsi_value *value, const Layout *shape, int dim)
{
    if (is_sequence(value)) return dim < shape->rank && (int64_t)value->count == shape->size[dim];
    const tsi_view *view = tsi_as_tensor(value);
    if (!view) return dim == shape->rank;
    return dim + view->ndim == shape->rank && memcmp(view->shape, shape->size + dim, view->ndim * sizeof(int64_t)) == 0;
}

static DType leaf_dtype(const tsi_value *value)
{
    return value->kind == TSI_TENSOR ? value->elements->dtype : value->dtype;
}

/* Checks the shape, and widens `*dtype` to cover every leaf. */
static bool survey(const tsi_value *value, const Layout *shape, int dim, DType *dtype, Error *err)
{
    if (value->kind <= TSI_NONE || value->kind == TSI_STRING || value->kind == TSI_DICT)
        return error_set(err, "expected a number in a tensor, got %s", api_kind_name(value));
    if (!has_shape(value, shape, dim))
        return error_set(err, "the nested lists are ragged: the first ones have shape %s", layout_describe(shape).text);
    if (!is_sequence(value)) *dtype = dtype_promote(*dtype, leaf_dtype(value));
    for (size_t i = 0; i < value->count; i++) {
        if (!survey(value->items[i], shape, dim + 1, dtype, err)) return false;
    }
    return true;
}

bool integer_check_exact(int64_t integer, DType dtype, Error *err)
{
    double element;
    element_store_int(dtype, &element, integer);
    double held = element_load_float(dtype, &element);
    if (held >= -0x1p63 && held < 0x1p63 && (int64_t)held == integer) return true;
    return error_set(err, "%s cannot hold the integer %lld exactly", dtype_name(dtype), (long long)integer);
}

static bool store_int(DType dtype, char *to, int64_t integer, Error *err)
{
    element_store_int(dtype, to, integer);
    if (dtype_category(dtype) >= CATEGORY_FLOAT) return integer_check_exact(integer, dtype, err);
    bool fits = element_load_int(dtype, to) == integer && (integer >= 0 || element_load_float(dtype, to) < 0);
    return fits || error_set(err, "%lld overflows %s", (long long)integer, dtype_name(dtype));
}

static bool store_float(DType dtype, char *to, double real, Error *err)
{
    element_store_float(dtype, to, real);
    bool overflows = isfinite(real) && !isfinite(element_load_float(dtype, to));
    return !overflows || error_set(err, "%g overflows %s", real, dtype_name(dtype));
}

/* Only an unsigned element of 2^63 or more changes its sign as an int64. */
static bool exceeds_int64(DType dtype, const void *element)
{
    return element_load_int(dtype, element) < 0 && element_load_float(dtype, element) > 0;
}

static bool store_element(DType dtype, char *to, DType from, const char *element, Error *err)
{
    if (dtype_is_float(from)) return store_float(dtype, to, element_load_float(from, element), err);
    if (exceeds_int64(from, element))
        return error_set(err, "a %s of 2^63 or more cannot become %s", dtype_name(from), dtype_name(dtype));
    return store_int(dtype, to, element_load_int(from, element), err);
}

/* These two return the end of what they wrote, or NULL. */
static char *store_elements(const Elements *from, DType dtype, char *to, Error *err)
{
    const char *start = from->storage->data, *end = start + from->storage->size;
    if (from->dtype == dtype) return mempcpy(to, start, end - start);
    for (const char *element = start; element < end; element += dtype_size(from->dtype), to += dtype_size(dtype)) {
        if (!store_element(dtype, to, from->dtype, element, err)) return NULL;
    }
    return to;
}

static char *store(const tsi_value *value, DType dtype, char *to, Error *err)
{
    if (value->kind == TSI_TENSOR) return store_elements(value->elements, dtype, to, err);
    if (is_sequence(value)) {
        for (size_t i = 0; to && i < value->count; i++)
            to = store(value->items[i], dtype, to, err);
        return to;
    }
    bool ok =
        value->kind == TSI_FLOAT ? store_float(dtype, to, value->real, err) : store_int(dtype, to, value->integer, err);
    return ok ? to + dtype_size(dtype) : NULL;
}

static bool has_leaf(const tsi_value *value)
{
    return !is_sequence(value) || (value->count > 0 && has_leaf(value->items[0]));
}

Tensor *tensor_stack(const tsi_value *value, Error *err)
{
    Layout shape = {0};
    DType dtype = has_leaf(value) ? DTYPE_BOOL : DTYPE_FLOAT32;
    if (!find_shape(value, &shape, err) || !survey(value, &shape, 0, &dtype, err)) return NULL;
    Tensor *tensor = tensor_new_host(dtype, shape.rank, shape.size, err);
    if (!tensor || layout_numel(&shape) == 0 || store(value, dtype, tensor_data(tensor, ALL_EXAMPLES), err))
        return tensor;
    tensor_release(tensor);
    return NULL;
}

tsi_value *element_unpack(DType dtype, const void *element)
{
    if (dtype == DTYPE_BOOL) return tsi_bool(*(const char *)element != 0);
    if (dtype_is_float(dtype)) return tsi_float(element_load_float(dtype, element));
    if (dtype == DTYPE_COMPLEX64 || exceeds_int64(dtype, element)) return NULL;
    return tsi_int(element_load_int(dtype, element));
}

static tsi_value *unpack(const Elements *elements, int dim, const char *first)
{
    const tsi_view *view = &elements->view;
    DType dtype = elements->dtype;
    if (dim == view->ndim) {
        tsi_value *number = element_unpack(dtype, first);
        return number ? number : api_refusal("an element does not fit in an int");
    }
    tsi_value *list = tsi_list();
    for (int64_t i = 0; i < view->shape[dim] && !api_is_error(list); i++)
        list = tsi_append(list, unpack(elements, dim + 1, first + i * view->strides[dim] * dtype_size(dtype)));
    return list;
}

tsi_value *tensor_unpack(const Elements *elements)
{
    return unpack(elements, 0, elements->storage->data);
}
