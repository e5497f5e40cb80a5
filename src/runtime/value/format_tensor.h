/* format_tensor.h: a tensor as PyTorch prints it with its default options, for ctx->example. */
#pragma once

#include "runtime/context.h"

bool format_tensor(Context *ctx, const Tensor *tensor, Text *out, Error *err);
