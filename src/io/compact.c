#include "io/compact.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/host_tensor.h"

/* Tensors are visited in order of address, so that nothing needs the bytes behind the sweep but the views it kept. */
typedef struct {
    const Storage *file;
    size_t swept; /* Bytes before this are kept or gone. */
    size_t max_copied, copied;
} Sweep;

static int compare_views(const Tensor *a, const Tensor *b)
{
    uintptr_t x = (uintptr_t)tensor_data(a, ALL_EXAMPLES), y = (uintptr_t)tensor_data(b, ALL_EXAMPLES);
    if (x != y) return x < y ? -1 : 1;
    if (a->dtype != b->dtype) return (int)a->dtype - (int)b->dtype;
    if (a->rank != b->rank) return a->rank - b->rank;
    return memcmp(a->shape, b->shape, 2 * sizeof *a->shape * a->rank);
}

static int compare_places(const void *left, const void *right)
{
    const Value *const *a = left, *const *b = right;
    return compare_views((*a)->tensor, (*b)->tensor);
}

static void discard_up_to(Sweep *sweep, size_t end)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), base = (uintptr_t)sweep->file->data;
    uintptr_t first = (base + sweep->swept + page - 1) / page * page, last = (base + end) / page * page;
    if (first >= last) return;
    madvise(sweep->file->data + (first - base), last - first, MADV_DONTNEED);
    sweep->swept = last - base;
}

static Tensor *copy_view(Sweep *sweep, const Tensor *view, const Layout *layout, Error *err)
{
    size_t bytes;
    if (shape_bytes(layout, view->dtype, &bytes) && bytes <= sweep->max_copied - sweep->copied) {
        sweep->copied += bytes;
        return tensor_to_host(NULL, view, ALL_EXAMPLES, err);
    }
    error_set(err, "its expanded tensors would take more than the limit of %zu MiB for a file of its size",
              sweep->max_copied >> 20);
    return NULL;
}

static Tensor *compact(Sweep *sweep, const Tensor *view, Error *err)
{
    Layout layout;
    tensor_layout(view, ALL_EXAMPLES, &layout);
    size_t start = (uintptr_t)tensor_data(view, ALL_EXAMPLES) - (uintptr_t)sweep->file->data;
    bool is_in_file = start < sweep->file->size;
    if (is_in_file) discard_up_to(sweep, start);
    if (!layout_is_contiguous(&layout)) return copy_view(sweep, view, &layout, err);

    size_t width = dtype_size(view->dtype), bytes = host_tensor_bytes(view);
    if (is_in_file && start + bytes > sweep->swept) sweep->swept = start + bytes;
    Storage *storage = storage_within(view->storage, layout.offset * width, bytes, err);
    layout_make_contiguous(&layout);
    Tensor *tensor = storage ? tensor_new(NULL, storage, view->dtype, &layout, err) : NULL;
    storage_release(storage);
    return tensor;
}

static bool sweep_places(Sweep *sweep, Value **places, size_t count, Error *err)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && compare_places(&places[first], &places[end]) == 0;)
            end++;
        Tensor *tensor = compact(sweep, places[first]->tensor, err);
        if (!tensor) return false;
        for (size_t i = first; i < end; i++) {
            value_release(*places[i]);
            *places[i] = value_tensor(tensor_retain(tensor));
        }
        tensor_release(tensor);
    }
    discard_up_to(sweep, sweep->file->size);
    return true;
}

bool tensors_compact(Value *values, size_t count, Storage *file, size_t max_copied, Error *err)
{
    Value **places = mem_alloc(count, sizeof(Value *), err);
    if (!places) return false;
    size_t tensors = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind == VALUE_TENSOR) places[tensors++] = &values[i];
    }
    qsort(places, tensors, sizeof(Value *), compare_places);
    bool ok = sweep_places(&(Sweep){.file = file, .max_copied = max_copied}, places, tensors, err);
    mem_free(places);
    return ok;
}
