/* error_place.h: tells a failure in the user's terms: their line and its callers, and the operator that they called. */
#pragma once

#include "ir/ir.h"

typedef struct {
    Error *failure;
    bool is_placed;
    Span in_prelude; /* The outermost place in the prelude, below the user's line. It may be nowhere. */
} ErrorPlace;

void error_place_add(ErrorPlace *place, const Site *site); /* The innermost first. */
/* If `failed` is a part of a composite, and its message names no operator, puts the composite's name before that. */
void error_place_name_operator(const ErrorPlace *place, const Node *failed);
