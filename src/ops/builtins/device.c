#include <stdlib.h>
#include <string.h>

#include "ops/builtins/builtin.h"

enum { MAX_DEVICE_INDEX = 127 };

static const char *device_type(Device device)
{
    return device == DEVICE_CPU ? "cpu" : "cuda";
}

static bool names_type(const String *name, size_t length, const char *type)
{
    return length == strlen(type) && memcmp(name->bytes, type, length) == 0;
}

/* A bare "cuda" is the GPU that the inputs are on, or else the first. */
static Device default_gpu(const Context *ctx)
{
    return ctx && ctx->backend && ctx->backend->device != DEVICE_CPU ? ctx->backend->device : 0;
}

static bool make_device(Call *call, Value *result, Error *err)
{
    const String *name = call->args[0].string;
    Value index = call->args[1];
    size_t type_length = strcspn(name->bytes, ":");
    bool is_cpu = names_type(name, type_length, "cpu"), is_known = is_cpu || names_type(name, type_length, "cuda");
    if (type_length < name->length) {
        const char *digits = name->bytes + type_length + 1;
        size_t count = strspn(digits, "0123456789");
        is_known = is_known && index.kind == VALUE_NONE && count > 0 && type_length + 1 + count == name->length;
        index = value_int(strtoll(digits, NULL, 10));
    }
    if (!is_known) return error_about(call->ctx, "a device is cpu, cuda or cuda:N, but got", call->args[0], err);
    if (index.kind == VALUE_NONE) index = value_int(default_gpu(call->ctx));
    if (index.i < 0 || index.i > MAX_DEVICE_INDEX) return error_about(call->ctx, "invalid device index", index, err);
    return give(result, (Value){.kind = VALUE_DEVICE, .i = is_cpu ? DEVICE_CPU : index.i});
}

static bool same_device(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, call->args[0]);
}

static bool get_type(Call *call, Value *result, Error *err)
{
    const char *type = device_type((Device)call->args[0].i);
    return string_new(type, strlen(type), result, err);
}

static bool get_index(Call *call, Value *result, Error *err UNUSED)
{
    return give(result, call->args[0].i == DEVICE_CPU ? value_none() : value_int(call->args[0].i));
}

static const Op ops[] = {
    {"torch.device(type: str, index: Optional[int] = None) -> device", .builtin = make_device},
    {"torch.device(device: device) -> device", .builtin = same_device, .flags = OP_TOTAL},
    {"device.type.getter(self: device) -> str", .builtin = get_type, .flags = OP_TOTAL},
    {"device.index.getter(self: device) -> Optional[int]", .builtin = get_index, .flags = OP_TOTAL},
};
OP_FAMILY(builtin_device, ops);
