/* batch_check.h: that batching gives each example, byte for byte, what it gets alone. */
#pragma once

#include "cli/options.h"
#include "model/binder.h"

/* Over the examples in the file, or over several without arguments if `examples` is NULL.
 * A difference is written to `report`, and also makes this false. */
bool check_batching(Binder *binder, const char *examples, const RunnerOptions *options, Text *report, Error *err);
