/* device.h: which device an operator runs on, and moving tensors there. */
#pragma once

#include "batch/rules/primitive.h"

/* An Optional[device] argument; `*device` is left alone if it is None. Only the CPU and --device can be used. */
bool call_device(const Call *call, int arg, Device *device, Error *err);

/* Whether that argument pins a new tensor down. The device of an uncommitted tensor does not. */
static inline bool call_pins_device(const Call *call, int arg)
{
    return call->args[arg].kind != VALUE_NONE && !call->args[arg].member;
}

/* An uncommitted tensor follows the others, and so may a 0-d tensor or an index (a bit of `indices`) on the CPU.
 * With `first_stays`, the first tensor is written, so it cannot follow. Any other mix is an error. */
bool device_choose(Tensor *const *tensors, int count, uint32_t indices, bool first_stays, Device *device, Error *err);

/* The tensor itself if it is there already; else a copy, made in one transfer for all active examples. */
Tensor *tensor_on_device(Call *call, Tensor *tensor, Device device, Error *err);
