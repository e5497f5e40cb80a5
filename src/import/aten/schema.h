/* schema.h: an operator's schema as PyTorch writes it, put in the form of op.h. */
#pragma once

#include "base/error.h"

/* "ns::scale.exact(Tensor x, float by=2.) -> Tensor" gives "torch.ops.ns.scale(x: Tensor, by: float = 2.) -> Tensor",
 * and the overload "exact". Whatever succeeds here can be compiled. */
bool schema_translate(const char *text, Text *schema, Text *overload, Error *err);
