#include "ops/primitives/readout.h"

#include <inttypes.h>
#include <math.h>

#include "batch/rules/device.h"
#include "batch/rules/negated.h"
#include "ops/inference/inference.h"

typedef struct {
    const Tensor *tensor; /* On the CPU. */
    ValueKind kind;       /* Of the numbers to give. */
} Readout;

static ValueKind natural_kind(DType dtype)
{
    if (dtype == DTYPE_BOOL) return VALUE_BOOL;
    if (dtype_is_complex(dtype)) return VALUE_COMPLEX;
    return dtype_is_float(dtype) ? VALUE_FLOAT : VALUE_INT;
}

static bool read_number(const Readout *readout, const char *element, Value *result, Error *err)
{
    DType dtype = readout->tensor->dtype;
    if (readout->kind == VALUE_COMPLEX) return element_load_complex(dtype, element, result, err);
    if (dtype_is_complex(dtype) && element_load_float(dtype_of_parts(dtype), element + dtype_size(dtype) / 2) != 0) {
        if (readout->kind == VALUE_BOOL) return give(result, value_bool(true));
        return error_set(err, "a number with an imaginary part cannot be converted to a real one");
    }
    if (readout->kind == VALUE_INT && dtype_category(dtype) < CATEGORY_FLOAT) {
        *result = value_int(element_load_int(dtype, element));
        return element_check_int(dtype, element, err);
    }
    double number = element_load_float(dtype, element);
    if (readout->kind == VALUE_INT && !(number >= -0x1p63 && number < 0x1p63))
        return error_set(err, "%g cannot be converted to an int", number);
    *result = readout->kind == VALUE_FLOAT  ? value_float(number)
              : readout->kind == VALUE_BOOL ? value_bool(number != 0)
                                            : value_int((int64_t)number);
    return true;
}

static bool item_of_example(Call *call, const void *data, Value *result, Error *err)
{
    const Readout *readout = data;
    const Tensor *tensor = readout->tensor;
    int example = call->ctx->example;
    if (tensor->rank > 0) {
        Layout layout;
        tensor_layout(tensor, example, &layout);
        int64_t numel = layout_numel(&layout);
        if (numel != 1) {
            return error_set(err, "only a tensor of one element converts to a number or a bool; this has %" PRId64,
                             numel);
        }
    }
    return read_number(readout, tensor_data(tensor, example), result, err);
}

static bool nested_list(Context *ctx, const Readout *readout, const Layout *layout, int dim, const char *first,
                        Value *result, Error *err)
{
    if (dim == layout->rank) return read_number(readout, first, result, err);
    Value items;
    if (!list_new(ctx, VALUE_LIST, layout->size[dim], &items, err)) return false;
    int64_t step = layout->stride[dim] * (int64_t)dtype_size(readout->tensor->dtype);
    for (int64_t i = 0; i < layout->size[dim]; i++, items.list->count++) {
        if (!nested_list(ctx, readout, layout, dim + 1, first + i * step, &items.list->items[i], err)) {
            value_release(items);
            return false;
        }
    }
    *result = items;
    return true;
}

static bool list_of_example(Call *call, const void *data, Value *result, Error *err)
{
    const Readout *readout = data;
    Layout layout = {0};
    tensor_layout(readout->tensor, call->ctx->example, &layout);
    return nested_list(call->ctx, readout, &layout, 0, tensor_data(readout->tensor, call->ctx->example), result, err);
}

static bool read_out(Call *call, Tensor *tensor, ValueKind kind, ExampleFunction function, Value *result, Error *err)
{
    if (!context_may_read(call->ctx, err) || !call_check_stored(call, tensor, err)) return false;
    Tensor *resolved = tensor_resolve(call, tensor, err);
    Tensor *host = resolved ? tensor_on_device(call, resolved, DEVICE_CPU, err) : NULL;
    tensor_release(resolved);
    /* Scattered elements are fetched together, rather than waited for in turn. */
    const Cohort *active = call->ctx->active;
    for (int lane = 0; host && host->cohort && lane < active->count; lane++)
        __builtin_prefetch(tensor_data(host, active->examples[lane]));
    Readout readout = {host, kind};
    bool ok = host && call_each(call, tensor_varies(host), function, &readout, result, err);
    tensor_release(host);
    return ok;
}

bool tensor_item(Call *call, Tensor *tensor, Value *result, Error *err)
{
    return read_out(call, tensor, natural_kind(tensor->dtype), item_of_example, result, err);
}

static bool item(Call *call, Value *result, Error *err)
{
    if (call->op->variant == VALUE_NONE) return tensor_item(call, call->args[0].tensor, result, err);
    return read_out(call, call->args[0].tensor, call->op->variant, item_of_example, result, err);
}

static Fact infer_item(Inference *inference)
{
    int dtype = tensor_argument(inference, 0).dtype;
    Value number = {.kind = dtype == UNKNOWN ? VALUE_NONE : natural_kind(dtype)};
    return value_is_number(number) ? (Fact){FACT_NUMBER, .constant = number} : fact_any();
}

/* The annotation says how deep the lists go and what they hold; the tensor must agree. */
static bool to_list(Call *call, Value *result, Error *err)
{
    Tensor *tensor = call->args[0].tensor;
    ValueKind kind = natural_kind(tensor->dtype);
    const Type *type = call->type;
    int depth = 0;
    for (; type->kind == TYPE_LIST; type = type->items[0])
        depth++;
    bool is_open = type->kind == TYPE_ANY;
    if (is_open ? depth > tensor->rank : depth != tensor->rank) {
        return error_set(err, "tolist: the result's type nests List %d deep, but the tensor is %d-d", depth,
                         tensor->rank);
    }
    TypeKind natural = kind == VALUE_FLOAT ? TYPE_FLOAT : kind == VALUE_INT ? TYPE_INT : TYPE_BOOL;
    if (kind == VALUE_COMPLEX) natural = TYPE_COMPLEX;
    if (!is_open && type->kind != TYPE_SCALAR && type->kind != natural) {
        return error_set(err, "tolist: the tensor is %s, so the result's type must hold %s", dtype_name(tensor->dtype),
                         type_simple(natural)->name);
    }
    return read_out(call, tensor, kind, list_of_example, result, err);
}

static const Op ops[] = {
    {"Tensor.item(self: Tensor) -> Scalar", .primitive = item, .flags = OP_READS_NUMBER, .variant = VALUE_NONE,
     .infer = infer_item},
    {"builtins.int(self: Tensor) -> int", .primitive = item, .flags = OP_READS_NUMBER, .variant = VALUE_INT},
    {"builtins.float(self: Tensor) -> float", .primitive = item, .flags = OP_READS_NUMBER, .variant = VALUE_FLOAT},
    {"builtins.complex(self: Tensor) -> complex", .primitive = item, .variant = VALUE_COMPLEX},
    {"builtins.bool(self: Tensor) -> bool", .primitive = item, .flags = OP_READS_NUMBER, .variant = VALUE_BOOL},
    {"Tensor.tolist(self: Tensor) -> Any", .primitive = to_list, .id = ID_TOLIST},
};
OP_FAMILY(readout, ops);
