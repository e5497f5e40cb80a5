/* mapping.h: the two ends of a mapped call (see ir.h). In between, its rows are the active examples. */
#pragma once

#include "batch/rules/rows_carry.h"

/* Enters `args[0]` rows for each active example, and replaces the arguments with what the rows see. */
Rows *mapping_begin(Context *ctx, const bool *mapped, Value *args, int count, Error *err);
/* Leaves the rows, whose failures have their places already, and releases them. */
bool mapping_leave(Context *ctx, Rows *rows, Error *err);
/* The same, and replaces the rows' result with their parents'. */
bool mapping_end(Context *ctx, Rows *rows, Value *result, Error *err);
