#include "batch/rules/device.h"

#include <stdio.h>

#include "batch/rules/copy.h"

typedef struct {
    char text[24];
} DeviceName;

static DeviceName device_name(Device device)
{
    DeviceName name = {"cpu"};
    if (device != DEVICE_CPU) snprintf(name.text, sizeof name.text, "cuda:%d", device);
    return name;
}

bool call_device(const Call *call, int arg, Device *device, Error *err)
{
    if (call->args[arg].kind == VALUE_NONE) return true;
    Device asked = (Device)call->args[arg].i, current = call->ctx->backend->device;
    if (asked != DEVICE_CPU && asked != current) {
        return error_set(err, "the script asks for %s, but this run is on %s; pass --device %s",
                         device_name(asked).text, device_name(current).text, device_name(asked).text);
    }
    *device = asked;
    return true;
}

bool device_choose(Tensor *const *tensors, int count, uint32_t indices, bool first_stays, Device *device, Error *err)
{
    const Tensor *fixed = NULL;
    *device = DEVICE_CPU;
    for (int i = 0; i < count; i++) {
        const Tensor *tensor = tensors[i];
        bool is_guest = tensor->device == DEVICE_CPU && (tensor->rank == 0 || (i < 32 && (indices >> i & 1)));
        if (tensor->device != DEVICE_CPU) *device = tensor->device;
        if (tensor->uncommitted || is_guest) continue;
        if (fixed && fixed->device != tensor->device) {
            return error_set(err, "expected all tensors to be on one device, but found %s and %s",
                             device_name(fixed->device).text, device_name(tensor->device).text);
        }
        fixed = tensor;
    }
    if (first_stays || fixed) *device = first_stays ? tensors[0]->device : fixed->device;
    return true;
}

/* Whether moving its storage moves the active examples' elements and little else. */
static bool fills_its_storage(const Context *ctx, const Tensor *tensor)
{
    const Storage *storage = tensor->storage;
    if (!storage || tensor->offsets || tensor->shape_step || tensor->negated) return false;
    if (storage->cohort && (storage->starts || storage->cohort->count != ctx->active->count)) return false;
    Layout layout;
    tensor_layout(tensor, ALL_EXAMPLES, &layout);
    return layout_is_dense(&layout) && layout_numel(&layout) * dtype_size(tensor->dtype) == storage->size;
}

Tensor *tensor_on_device(Call *call, Tensor *tensor, Device device, Error *err)
{
    if (tensor->device == device) return tensor_retain(tensor);
    if (!call_check_stored(call, tensor, err)) return NULL;
    Context *ctx = call->ctx;
    Tensor *dense = fills_its_storage(ctx, tensor) ? tensor_retain(tensor)
                                                   : tensor_clone(call, tensor, tensor->dtype, ORDER_KEEP, err);
    if (!dense) return NULL;
    TensorParts parts = {.dtype = dense->dtype, .rank = dense->rank, .shape = dense->shape};
    parts.shape_step = dense->shape_step;
    parts.storage = storage_transfer(ctx, dense->storage, device, err);
    Tensor *moved = parts.storage ? tensor_from_parts(ctx, &parts, err) : NULL;
    storage_release(parts.storage);
    tensor_release(dense);
    return moved;
}
