/* argument_facts.h: the dtypes and shapes that a program is compiled for, which its arguments must then have.
 * An example's own tensors give only their dtypes and ranks, so that those of any size share a batch. */
#pragma once

#include "batch/transform/transform.h"
#include "model/arguments.h"

/* After so many programs for one function, the next assumes nothing, and so is the last. */
enum { MAX_SPECIALIZED_PROGRAMS = 4 };

/* Facts for each parameter, for the program that `rank` others precede; the last of them was made for `previous`.
 * A shared argument keeps its sizes until they have been seen to change. `own` and `previous` may be NULL. */
const ParameterFacts *argument_facts_new(Arena *arena, const Arguments *arguments, const Argument *own, int rank,
                                         const ParameterFacts *previous, Error *err);
bool argument_facts_cover_shared(const ParameterFacts *facts, const Arguments *arguments);
bool argument_facts_cover_own(const ParameterFacts *facts, const Arguments *arguments, const Argument *own);
