/* compact.h: from strided views of a loaded file to host values, with no weight in memory twice. */
#pragma once

#include "runtime/value/value.h"

/* Makes each tensor among `values` contiguous, with a storage of just its elements. Equal views become one tensor.
 * One that is contiguous already stays where it is, and every other page of `file` goes back to the system.
 * Refuses to copy more than `max_copied` bytes, since a view can repeat its elements without end. */
bool tensors_compact(Value *values, size_t count, Storage *file, size_t max_copied, Error *err);
