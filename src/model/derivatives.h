/* derivatives.h: the prelude's derivatives, each compiled when a tape first asks for it. Threads may share them. */
#pragma once

#include "grad/tape.h"
#include "interp/interp.h"

Formulas *formulas_new(Error *err);
void formulas_free(Formulas *formulas); /* Accepts NULL. */
