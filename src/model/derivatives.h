/* derivatives.h: the prelude's derivatives, each compiled when a tape first asks for it. Threads may share them. */
#pragma once

#include "grad/tape.h"
#include "interp/interp.h"

Formulas *formulas_new(Error *err);
void formulas_free(Formulas *formulas); /* Accepts NULL. */

/* As interp_run, on a tape if the code has a use for one. `*tape` is made when it is first needed. */
bool run_with_tape(Context *ctx, Tape **tape, Formulas *formulas, const Code *code, const Value *args, Value *result,
                   Error *err);
