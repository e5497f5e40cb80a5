/* format.h: values as Python with PyTorch prints them, for ctx->example. `ctx` is NULL for a host value. */
#pragma once

#include "runtime/context.h"

bool format_repr(Context *ctx, Value value, Text *out, Error *err);
bool format_str(Context *ctx, Value value, Text *out, Error *err);
/* The shortest text that reads back as the same double: "0.1", "2.0", "1e+16", "inf", "nan". */
void format_float(double number, Text *out);
