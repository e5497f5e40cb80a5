/* readout.h: elements as numbers on the host. */
#pragma once

#include "batch/rules/primitive.h"

/* Each example's one element, as a bool, int or float. Brings the tensor back from its device in one transfer. */
bool tensor_item(Call *call, Tensor *tensor, Value *result, Error *err);
