/* analysis.h: abstract interpretation of one function, on facts in place of values.
 * It follows the branches that facts decide, and takes a loop turn by turn while they decide its end. So the prelude's
 * arithmetic on lists of sizes comes out exactly, and so does the key of each layer's weight.
 * A container that the program may write has one record for the one object. A write changes that record if it is sure
 * to happen whenever the object exists, and otherwise widens it. Once a container is handed to something that is not
 * followed, it has *escaped*, and nothing more is known of it. */
#pragma once

#include "ir/alias.h"
#include "runtime/fact.h"

/* What held at every visit. */
typedef struct {
    Fact *facts;       /* By variable id. FACT_ANY stands for a container. */
    bool *cannot_fail; /* By node id. */
    bool is_complete;  /* False if the work passed its limit. Then the others mean nothing. */
} Findings;

/* `params` may be NULL. `may_reshape` says, by alias class, whether a tensor's shape or dtype may change in place. */
bool analyze(const Function *function, const Fact *params, const Alias *aliases, const bool *may_reshape, Arena *arena,
             Findings *findings, Error *err);
