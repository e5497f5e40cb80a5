/* safetensors.h: a header's length, the header in JSON, then the elements. */
#pragma once

#include "io/file.h"
#include "runtime/value/value.h"

bool safetensors_matches(const Storage *file);
/* Adds each tensor to `dict` as a view of the file, or if tsi lacks its kind as a placeholder, which names `path`. */
bool safetensors_parse(Storage *file, const char *path, List *dict, Error *err);
bool safetensors_write(NewFile *file, const List *dict, Error *err);
bool safetensors_check_dtype(DType dtype, Error *err);
