/* Tensors over the caller's memory, and the two directions of DLPack. */
#include "api/values.h"
#include "base/memory.h"

/* The layout is DLPack's. */
struct DLManagedTensor {
    tsi_view view;
    void *manager;
    void (*deleter)(struct DLManagedTensor *self);
};

enum { CODE_OPAQUE = 3 }; /* DLPack's kDLOpaqueHandle. */

static uint8_t code_of(DType dtype)
{
    if (dtype == DTYPE_BOOL) return TSI_CODE_BOOL;
    if (dtype == DTYPE_BFLOAT16) return TSI_CODE_BFLOAT;
    if (dtype_is_float8(dtype)) return dtype == DTYPE_FLOAT8_E5M2 ? TSI_CODE_FLOAT8_E5M2 : TSI_CODE_FLOAT8_E4M3FN;
    if (dtype_is_complex(dtype)) return TSI_CODE_COMPLEX;
    if (dtype == DTYPE_PLACEHOLDER) return CODE_OPAQUE;
    if (dtype == DTYPE_UINT8 || dtype_is_wide_unsigned(dtype)) return TSI_CODE_UINT;
    return dtype_is_float(dtype) ? TSI_CODE_FLOAT : TSI_CODE_INT;
}

static bool find_dtype(const tsi_view *view, DType *dtype, Error *err)
{
    for (*dtype = 0; view->lanes == 1 && *dtype < DTYPE_LIMIT; ++*dtype) {
        bool exists = dtype_is_valid(*dtype) || *dtype == DTYPE_PLACEHOLDER;
        if (exists && code_of(*dtype) == view->code && 8 * dtype_size(*dtype) == view->bits) return true;
    }
    return error_set(err, "a tensor has a dtype that tsi lacks: DLPack code %d, %d bits, %d lanes", view->code,
                     view->bits, view->lanes);
}

static bool find_layout(const tsi_view *view, Layout *layout, Error *err)
{
    if (view->device_type != TSI_DEVICE_CPU)
        return error_set(err, "a tensor must be in host memory, but its DLPack device type is %d", view->device_type);
    if (view->ndim < 0 || (view->ndim > 0 && !view->shape)) return error_set(err, "a tensor has no shape");
    *layout = (Layout){0};
    for (int d = 0; d < view->ndim; d++) {
        if (!layout_insert(layout, d, view->shape[d], view->strides ? view->strides[d] : 0, err)) return false;
    }
    if (!layout_check_sizes(layout, err)) return false;
    if (!view->strides) layout_make_contiguous(layout);
    return view->data || layout_numel(layout) == 0 || error_set(err, "a tensor has no data");
}

static tsi_view view_of(void *data, DType dtype, int rank, const int64_t *shape)
{
    return (tsi_view){.data = data,
                      .device_type = TSI_DEVICE_CPU,
                      .ndim = rank,
                      .code = code_of(dtype),
                      .bits = 8 * dtype_size(dtype),
                      .lanes = 1,
                      .shape = shape,
                      .strides = shape + rank};
}

static Elements *elements_new(const tsi_view *view, bool may_borrow, Error *err)
{
    DType dtype;
    Layout layout;
    if (!find_dtype(view, &dtype, err) || !find_layout(view, &layout, err)) return NULL;
    size_t width = dtype_size(dtype), bytes = layout_numel(&layout) * width;
    char *first = bytes > 0 ? (char *)view->data + view->byte_offset : NULL;
    bool borrows = may_borrow && first && (uintptr_t)first % width == 0 && layout_is_contiguous(&layout);
    Storage *storage = borrows ? storage_over(first, bytes, NULL, err) : storage_new_host(bytes, err);
    Elements *elements = storage ? mem_alloc(1, sizeof *elements + 2 * sizeof(int64_t) * layout.rank, err) : NULL;
    if (!elements) {
        storage_release(storage);
        return NULL;
    }
    *elements = (Elements){.refs = 1, .dtype = dtype, .storage = storage, .is_copy = !borrows};
    if (!borrows) layout_gather(&layout, width, first, storage->data);
    layout_make_contiguous(&layout);
    layout_store(&layout, elements->shape);
    elements->view = view_of(storage->data, dtype, layout.rank, elements->shape);
    return elements;
}

Elements *elements_retain(Elements *elements)
{
    __atomic_add_fetch(&elements->refs, 1, __ATOMIC_RELAXED);
    return elements;
}

static void release_owner(Elements *elements)
{
    if (elements->release) elements->release(elements->owner);
    elements->release = NULL;
}

void elements_give_back(Elements *elements)
{
    if (elements->is_lent) release_owner(elements);
}

void elements_release(Elements *elements)
{
    if (!elements || __atomic_sub_fetch(&elements->refs, 1, __ATOMIC_ACQ_REL) > 0) return;
    storage_release(elements->storage);
    release_owner(elements);
    mem_free(elements);
}

static tsi_value *tensor_value(const tsi_view *view, bool may_borrow)
{
    if (!view) return api_refusal("a tensor is NULL");
    Error err;
    Elements *elements = elements_new(view, may_borrow, &err);
    if (!elements) return api_error(&err, TSI_REFUSED);
    tsi_value *value = api_value_new(TSI_TENSOR);
    if (api_is_error(value)) {
        elements_release(elements);
    } else {
        value->elements = elements;
    }
    return value;
}

static tsi_value *shared_tensor(const tsi_view *view, bool is_lent, void (*release)(void *owner), void *owner)
{
    tsi_value *value = tensor_value(view, true);
    if (value->kind != TSI_TENSOR) {
        if (release) release(owner);
        return value;
    }
    value->elements->is_lent = is_lent;
    value->elements->release = release;
    value->elements->owner = owner;
    return value;
}

tsi_value *tsi_tensor(const tsi_view *view, void (*release)(void *owner), void *owner)
{
    return shared_tensor(view, true, release, owner);
}

tsi_value *tsi_tensor_copy(const tsi_view *view)
{
    return tensor_value(view, false);
}

tsi_value *tsi_scalar(const void *element, uint8_t code, uint8_t bits)
{
    tsi_view view = {.data = (void *)element, .device_type = TSI_DEVICE_CPU, .code = code, .bits = bits, .lanes = 1};
    tsi_value *tensor = tsi_tensor_copy(&view);
    if (tensor->kind != TSI_TENSOR) return tensor;
    tsi_value *number = element_unpack(tensor->elements->dtype, tensor->elements->view.data);
    if (!number) return tensor;
    if (!api_is_error(number)) number->dtype = tensor->elements->dtype;
    tsi_release(tensor);
    return number;
}

tsi_value *api_host_tensor(const Tensor *host, void (*release)(void *owner), void *owner)
{
    tsi_view view = view_of(tensor_data(host, ALL_EXAMPLES), host->dtype, host->rank, host->shape);
    return shared_tensor(&view, false, release, owner);
}

const tsi_view *tsi_as_tensor(const tsi_value *value)
{
    return tsi_kind_of(value) == TSI_TENSOR ? &value->elements->view : NULL;
}

static void call_deleter(void *owner)
{
    struct DLManagedTensor *tensor = owner;
    if (tensor && tensor->deleter) tensor->deleter(tensor);
}

tsi_value *tsi_from_dlpack(struct DLManagedTensor *tensor)
{
    return tsi_tensor(tensor ? &tensor->view : NULL, call_deleter, tensor);
}

static void delete_export(struct DLManagedTensor *self)
{
    tsi_release(self->manager);
    mem_free(self);
}

struct DLManagedTensor *tsi_to_dlpack(const tsi_value *tensor)
{
    Error ignored;
    const tsi_view *view = tsi_as_tensor(tensor);
    struct DLManagedTensor *managed = view ? mem_alloc(1, sizeof *managed, &ignored) : NULL;
    if (managed) *managed = (struct DLManagedTensor){*view, tsi_retain(tensor), delete_export};
    return managed;
}
