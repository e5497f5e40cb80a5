/* varying.h: finds which values are shared, and where examples may part ways.
 * A variable is shared if it is equal for all examples that are active wherever it is used. */
#pragma once

#include "ir/ir.h"

/* Sets Var.varying and Node.divergent throughout `root` and all that it calls. It starts from the `varying` that the
 * root's parameters have. Nothing may call the root. */
bool mark_varying(Function *root, Error *err);
