/* prelude_files.h: the text of the operators that are written in the script language. */
#pragma once

#include <stdbool.h>

#include "base/source.h"

bool prelude_next(Source *source);         /* Start from a zeroed Source. False after the last. */
bool prelude_is_table(const Source *file); /* It holds rows of the ATen table, and no code. */
