/* The same bytes, read as another dtype. If its width differs, so does the size of the last dimension. */
#include "base/memory.h"
#include "batch/rules/view.h"
#include "ops/nested/rules.h"
#include "runtime/tensor/storage_alias.h"

typedef struct {
    DType from, to;
} Dtypes;

static bool refuse_view(const Dtypes *dtypes, const char *reason, Error *err)
{
    return error_set(err, "%s cannot be viewed as %s: %s", dtype_name(dtypes->from), dtype_name(dtypes->to), reason);
}

/* Counts a number of elements in the new width, and says whether they fill whole ones. */
static bool recount(int64_t *count, const Dtypes *dtypes)
{
    int64_t bytes, width = (int64_t)dtype_size(dtypes->to);
    if (__builtin_mul_overflow(*count, (int64_t)dtype_size(dtypes->from), &bytes)) return false;
    *count = bytes / width;
    return bytes % width == 0;
}

static bool reinterpret_rule(const Call *call, const void *data, int example, Layout *layout, Error *err)
{
    (void)call, (void)example;
    const Dtypes *dtypes = data;
    if (dtype_size(dtypes->from) == dtype_size(dtypes->to)) return true;
    int last = layout->rank - 1;
    if (last < 0 || layout->stride[last] != 1) return refuse_view(dtypes, "it needs a last stride of 1", err);
    bool fits = recount(&layout->size[last], dtypes) && recount(&layout->offset, dtypes);
    for (int dim = 0; dim < last; dim++)
        fits = fits && recount(&layout->stride[dim], dtypes);
    return fits || refuse_view(dtypes, "its last size, other strides and offset must be whole elements of that", err);
}

/* A slice of a block, or a part of a file, is aligned only for its own dtype. Moving it cannot be noticed. */
static bool align_storage(Context *ctx, Storage *storage, int example, size_t width, Error *err)
{
    storage = storage_base(storage, &example);
    if ((uintptr_t)storage_data(storage, example) % width == 0) return true;
    Cohort *cohort = storage->cohort;
    int count = cohort ? cohort->count : 1;
    size_t *sizes = mem_alloc(count, sizeof *sizes, err);
    if (!sizes) return false;
    for (int lane = 0; lane < count; lane++)
        sizes[lane] = storage_size(storage, cohort ? cohort->examples[lane] : ALL_EXAMPLES);
    bool ok = storage_resize(ctx, storage, cohort, sizes, err);
    mem_free(sizes);
    return ok;
}

static bool reinterpret(Call *call, Value *result, Error *err)
{
    const Tensor *tensor = call->args[0].tensor;
    Dtypes dtypes = {.from = tensor->dtype};
    if (!call_dtype(call, 1, &dtypes.to, err)) return false;
    if (tensor->negated && dtypes.to != dtypes.from)
        return refuse_view(&dtypes, "call resolve_conj() or resolve_neg() first", err);
    if (dtypes.to == DTYPE_BOOL && dtypes.from != DTYPE_BOOL)
        return refuse_view(&dtypes, "a bool must be 0 or 1; use != 0", err);
    size_t width = dtype_size(dtypes.to), own_width = dtype_size(dtypes.from);
    const Cohort *active = call->ctx->active;
    for (int lane = 0; width > own_width && lane < active->count; lane++) {
        int example = active->examples[lane];
        if (!align_storage(call->ctx, tensor_storage(tensor, example), example, width, err)) return false;
    }
    bool reads_offsets = width != own_width && tensor_varies(tensor);
    Tensor *view = tensor_view(call, tensor, reinterpret_rule, &dtypes, reads_offsets, err);
    if (view) view->dtype = dtypes.to;
    return return_tensor(view, result);
}

static const Op ops[] = {
    {"Tensor.view(self: Tensor, dtype: dtype) -> Tensor", .primitive = reinterpret,
     .flags = OP_ALIASES | OP_SHOWS_LAYOUT | OP_DETACHES, .id = ID_VIEW, .nested = nested_each},
};
OP_FAMILY(reinterpret, ops);
