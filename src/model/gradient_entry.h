/* gradient_entry.h: an entry that also gives the gradient of its result by some of its inputs. */
#pragma once

#include "ir/ir.h"

enum { MAX_GRADIENT_INPUTS = 16 };

/* A path leads to a tensor by dots, through keys, fields and positions: "data.positions", "1.energy". */
typedef struct {
    const char *inputs[MAX_GRADIENT_INPUTS]; /* Paths that start with a parameter. */
    int count;                               /* 0 if no gradient is asked for. */
    const char *output;                      /* A path within the result; NULL for the result itself. */
} GradientRequest;

/* It has the parameters of `entry`. It returns the result, and a dict from each input's path to the gradient of the
 * sum of the output's elements. */
const Function *gradient_entry(Arena *arena, const Function *entry, const GradientRequest *request, Error *err);
