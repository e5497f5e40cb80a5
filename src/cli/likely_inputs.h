/* likely_inputs.h: tells by its content that a file about to be written may be an input of the job.
 * This is for inputs that destinations.h would learn of too late, or never. */
#pragma once

#include "ir/ir.h"

/* Lines are written as the job goes, so it would be too late to refuse when a later example names the file. */
bool check_holds_no_tensors(const char *path, const char *name, Error *err);
/* For examples from a pipe, whose other end cannot be seen. `out` is the path of --out, or NULL. */
bool check_holds_no_examples(const char *out, const Function *entry, Error *err);
