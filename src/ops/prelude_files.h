/* prelude_files.h: the text of the operators that are written in the script language. */
#pragma once

#include <stdbool.h>

#include "base/source.h"

bool prelude_next(Source *source); /* Start from a zeroed Source. False after the last. */
/* Operators are in ".ts" files, the ATen table in ".table", and what Python source can import in ".py". */
bool prelude_has_extension(const Source *file, const char *extension);
