/* Operators that give one view. */
#include <inttypes.h>

#include "base/memory.h"
#include "batch/rules/copy.h"
#include "batch/rules/view.h"
#include "ops/inference/inference.h"
#include "ops/nested/rules.h"

#define VIEW_RULE(name)                                                                                       \
    static bool name(const Call *call, __attribute__((unused)) const void *data, int example, Layout *layout, \
                     Error *err)

/* The dimension that argument `arg` names, of a tensor that must have one. */
static bool existing_dim(const Call *call, int arg, int example, const Layout *layout, int *dim, Error *err)
{
    if (!dim_wrap(call_int(call, arg, example), layout->rank, dim, err)) return false;
    return layout->rank > 0 || error_set(err, "a 0-d tensor cannot be indexed; use item()");
}

VIEW_RULE(select_rule)
{
    int dim;
    return existing_dim(call, 1, example, layout, &dim, err) &&
           layout_select(layout, dim, call_int(call, 2, example), err);
}

VIEW_RULE(slice_rule)
{
    int dim;
    Value start = value_for(call->args[2], example), stop = value_for(call->args[3], example);
    return existing_dim(call, 1, example, layout, &dim, err) &&
           layout_slice(layout, dim, start, stop, call_int(call, 4, example), err);
}

VIEW_RULE(transpose_rule)
{
    int a, b;
    if (!dim_wrap(call_int(call, 1, example), layout->rank, &a, err) ||
        !dim_wrap(call_int(call, 2, example), layout->rank, &b, err))
        return false;
    if (a == b) return true;
    layout_move(layout, a, b);
    layout_move(layout, a < b ? b - 1 : b + 1, a);
    return true;
}

VIEW_RULE(permute_rule)
{
    const List *order = call->args[1].list;
    if (order->count != (size_t)layout->rank)
        return error_set(err, "permute: got an order of length %zu for a %d-d tensor", order->count, layout->rank);
    uint32_t distinct;
    if (!call_dims(call, 1, layout->rank, &distinct, err)) return false;
    Layout source;
    layout_copy(&source, layout);
    for (int d = 0; d < source.rank; d++) {
        int64_t from = (value_for(order->items[d], example).i + source.rank) % source.rank;
        layout->size[d] = source.size[from];
        layout->stride[d] = source.stride[from];
    }
    return true;
}

VIEW_RULE(unsqueeze_rule)
{
    int dim;
    if (!dim_wrap(call_int(call, 1, example), layout->rank + 1, &dim, err)) return false;
    return layout_insert(layout, dim, 1, dim < layout->rank ? layout->size[dim] * layout->stride[dim] : 1, err);
}

VIEW_RULE(squeeze_rule)
{
    uint32_t dims = UINT32_MAX;
    if (call->count > 1 && call->args[1].kind >= VALUE_TUPLE) {
        if (!call_dims(call, 1, layout->rank, &dims, err)) return false;
    } else if (call->count > 1) {
        int dim;
        if (!dim_wrap(call_int(call, 1, example), layout->rank, &dim, err)) return false;
        dims = 1u << dim;
    }
    for (int d = layout->rank - 1; d >= 0; d--) {
        if ((dims >> d & 1) && layout->size[d] == 1) layout_remove(layout, d);
    }
    return true;
}

VIEW_RULE(expand_rule)
{
    Layout shape;
    if (!call_sizes(call, 1, example, &shape, err)) return false;
    for (int back = 1; back <= shape.rank && back <= layout->rank; back++) {
        if (shape.size[shape.rank - back] == -1) shape.size[shape.rank - back] = layout->size[layout->rank - back];
    }
    return layout_check_sizes(&shape, err) && layout_expand(layout, &shape, err);
}

VIEW_RULE(diagonal_rule)
{
    int rows, columns;
    if (!existing_dim(call, 2, example, layout, &rows, err) || !existing_dim(call, 3, example, layout, &columns, err))
        return false;
    if (rows == columns) return error_set(err, "diagonal: its two dimensions are both %d", rows);
    int64_t offset = call_int(call, 1, example), height = layout->size[rows], width = layout->size[columns];
    int64_t size = max_i64(offset >= 0 ? min_i64(height, width - offset) : min_i64(height + offset, width), 0);
    if (size > 0) layout->offset += offset >= 0 ? offset * layout->stride[columns] : -offset * layout->stride[rows];
    int64_t stride = layout->stride[rows] + layout->stride[columns];
    layout_remove(layout, (int)max_i64(rows, columns));
    layout_remove(layout, (int)min_i64(rows, columns));
    return layout_insert(layout, layout->rank, size, stride, err);
}

VIEW_RULE(unfold_rule)
{
    int dim;
    if (!dim_wrap(call_int(call, 1, example), layout->rank, &dim, err)) return false;
    int64_t window = call_int(call, 2, example), step = call_int(call, 3, example);
    int64_t size = layout->rank > 0 ? layout->size[dim] : 1, stride = layout->rank > 0 ? layout->stride[dim] : 1;
    if (step <= 0) return error_set(err, "unfold: the step must be positive, but is %" PRId64, step);
    if (window < 0 || window > size)
        return error_set(err, "a window of %" PRId64 " does not fit in a dimension of size %" PRId64, window, size);
    if (layout->rank > 0) {
        layout->size[dim] = (size - window) / step + 1;
        if (step <= size) layout->stride[dim] *= step;
    }
    return layout_insert(layout, layout->rank, window, stride, err) && layout_check_sizes(layout, err);
}

VIEW_RULE(as_strided_rule)
{
    Layout sizes, strides;
    if (!call_sizes(call, 1, example, &sizes, err) || !call_sizes(call, 2, example, &strides, err) ||
        !layout_check_sizes(&sizes, err))
        return false;
    if (sizes.rank != strides.rank) return error_set(err, "as_strided: needs as many strides as sizes");
    Value offset = value_for(call->args[3], example);
    sizes.offset = offset.kind == VALUE_NONE ? layout->offset : offset.i;
    const Tensor *tensor = call->args[0].tensor;
    int64_t room = (int64_t)(storage_size(tensor_storage(tensor, example), example) / dtype_size(tensor->dtype));
    bool empty = layout_numel(&sizes) == 0, fits = sizes.offset >= 0 && sizes.offset <= room - !empty;
    int64_t last = sizes.offset;
    for (int d = 0; fits && d < sizes.rank; d++) {
        int64_t reach;
        sizes.stride[d] = strides.size[d];
        fits = sizes.stride[d] >= 0 && !__builtin_mul_overflow(sizes.size[d] - 1, sizes.stride[d], &reach) &&
               (empty || reach < room - last);
        if (fits && !empty) last += reach;
        if (empty || sizes.size[d] == 1) sizes.stride[d] = min_i64(sizes.stride[d], room);
    }
    if (!fits) return error_set(err, "as_strided: the view does not lie within its %" PRId64 " stored elements", room);
    layout_copy(layout, &sizes);
    return true;
}

VIEW_RULE(alias_rule)
{
    (void)call, (void)example, (void)layout, (void)err;
    return true;
}

enum { SELECT, SLICE, TRANSPOSE, PERMUTE, UNSQUEEZE, SQUEEZE, EXPAND, DIAGONAL, UNFOLD, AS_STRIDED, ALIAS };

static bool view(Call *call, Value *result, Error *err)
{
    static const ViewRule rules[] = {
        [SELECT] = select_rule,   [SLICE] = slice_rule,           [TRANSPOSE] = transpose_rule,
        [PERMUTE] = permute_rule, [UNSQUEEZE] = unsqueeze_rule,   [SQUEEZE] = squeeze_rule,
        [EXPAND] = expand_rule,   [DIAGONAL] = diagonal_rule,     [UNFOLD] = unfold_rule,
        [ALIAS] = alias_rule,     [AS_STRIDED] = as_strided_rule,
    };
    const Tensor *tensor = call->args[0].tensor;
    bool ragged = call->ragged || (call->op->variant == AS_STRIDED && tensor_varies(tensor));
    return return_tensor(tensor_view(call, tensor, rules[call->op->variant], NULL, ragged, err), result);
}

static bool become(Call *call, Value *result, Error *err)
{
    if (!tensor_replace(call->ctx, call->args[0], call->args[1], err)) return false;
    *result = value_retain(call->args[0]);
    return true;
}

#define VIEW(schema, which, more_flags, ...)                                                                    \
    {                                                                                                           \
        schema " -> Tensor", .primitive = view, .flags = OP_ALIASES | more_flags, .variant = which, __VA_ARGS__ \
    }

static const Op ops[] = {
    VIEW("torch.select(self: Tensor, dim: int, index: int)", SELECT, 0, .ragged = ALL_ARGS, .id = ID_SELECT,
         .nested = nested_select_item, .dims = ARG(1), .derivative = "select", .infer = infer_select),
    VIEW("torch.slice(self: Tensor, dim: int = 0, start: Optional[int] = None, end: Optional[int] = None, "
         "step: int = 1)",
         SLICE, 0, .ragged = ALL_ARGS, .nested = nested_along_dims, .dims = ARG(1), .derivative = "slice",
         .infer = infer_slice),
    VIEW("torch.transpose(self: Tensor, dim0: int, dim1: int)", TRANSPOSE, 0, .ragged = ALL_ARGS,
         .nested = nested_along_dims, .dims = ARG(1) | ARG(2), .derivative = "transpose", .infer = infer_transpose),
    VIEW("torch.permute(self: Tensor, dims: List[int])", PERMUTE, 0, .id = ID_PERMUTE, .nested = nested_along_dims,
         .dims = ARG(1), .derivative = "permute", .infer = infer_permute),
    VIEW("torch.unsqueeze(self: Tensor, dim: int)", UNSQUEEZE, OP_ADDS_DIM, .ragged = ALL_ARGS,
         .nested = nested_along_dims, .dims = ARG(1), .derivative = "reshape", .infer = infer_unsqueeze),
    VIEW("torch.squeeze(self: Tensor)", SQUEEZE, 0, .derivative = "reshape", .infer = infer_squeeze),
    VIEW("torch.squeeze(self: Tensor, dim: int)", SQUEEZE, 0, .nested = nested_along_dims, .dims = ARG(1),
         .derivative = "reshape", .infer = infer_squeeze),
    VIEW("torch.squeeze(self: Tensor, dim: List[int])", SQUEEZE, 0, .nested = nested_along_dims, .dims = ARG(1),
         .derivative = "reshape", .infer = infer_squeeze),
    VIEW("Tensor.expand(self: Tensor, size: List[int], *, implicit: bool = False)", EXPAND, 0, .ragged = ARG(1),
         .id = ID_EXPAND, .derivative = "identity", .infer = infer_expand),
    VIEW("torch.diagonal(self: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1)", DIAGONAL, 0, .ragged = ALL_ARGS,
         .derivative = "diagonal", .infer = infer_diagonal),
    VIEW("Tensor.unfold(self: Tensor, dimension: int, size: int, step: int)", UNFOLD, 0, .ragged = ALL_ARGS,
         .derivative = "unfold", .infer = infer_unfold),
    VIEW("torch.as_strided(self: Tensor, size: List[int], stride: List[int], storage_offset: Optional[int] = None)",
         AS_STRIDED, OP_SHOWS_LAYOUT, .ragged = ALL_ARGS, .nested = nested_whole, .derivative = "as_strided",
         .infer = infer_dtype_of_first),
    VIEW("torch.detach(self: Tensor)", ALIAS, OP_DETACHES, .nested = nested_detach, .infer = infer_like_first),
    {"prim.become(self: Tensor, view: Tensor) -> Tensor", .primitive = become,
     .flags = OP_WRITES | OP_ALIASES | OP_STRUCTURAL, .ragged = ALL_ARGS, .id = ID_BECOME, .nested = nested_whole},
};
OP_FAMILY(views, ops);
