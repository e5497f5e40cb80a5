/* extra_files.h: the files that `extra_files` put in a saved model, such as its configuration. */
#pragma once

#include "base/error.h"
#include "runtime/tensor/storage.h"

/* `file` is the whole zip file, or NULL for a model that is none. Errors name `path`. */
bool extra_file_names(Storage *file, const char *path, Text *names, Error *err); /* Each with a NUL after it. */
bool extra_file_read(Storage *file, const char *path, const char *name, Text *contents, Error *err);
