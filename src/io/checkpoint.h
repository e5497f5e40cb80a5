/* checkpoint.h: the tensors in a file that torch.save wrote, in the zip or the older format. */
#pragma once

#include "runtime/value/value.h"

/* True also of an archive, so that it is refused by name. Fails only for want of memory. */
bool checkpoint_recognize(Storage *file, bool *is_checkpoint, Error *err);
/* Gives the state dict as a Dict[str, Tensor], or the Tensor that the file holds alone. A tensor of a kind that tsi
 * lacks becomes a placeholder, as with `marks_others` does a value that is no tensor. Errors name `path`.
 * The bytes of `file` are used up. `result` is the caller's to release, also after a failure. */
bool checkpoint_parse(Storage *file, const char *path, bool marks_others, Value *result, Error *err);
/* Likewise, but the tensors keep their strides, and those that shared a storage still do. */
bool checkpoint_parse_views(Storage *file, const char *path, Value *result, Error *err);
