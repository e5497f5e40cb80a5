/* join.h: cat, for other primitives. */
#pragma once

#include "batch/rules/primitive.h"

/* `cat([first, second], dim)` of the call's three arguments. */
bool cat_pair(Call *call, Value *result, Error *err);
