/* caller.h: a context for one call after another. Arguments are borrowed in place and results are handed over, where
 * a Worker would pack and copy them. One thread at a time may use it. */
#pragma once

#include "model/derivatives.h"
#include "schedule/runner.h"

typedef struct Caller Caller;

/* The entry for the arguments that are given, compiled for a caller that does or does not keep state. */
const Code *caller_compile(Arena *arena, const Arguments *arguments, bool keeps_state, Error *err);

/* With `keeps_state`, each call finds a saved model's attributes and the random numbers as the last one left them. */
Caller *caller_new(const RunnerOptions *options, Formulas *formulas, bool keeps_state, Error *err);
void caller_free(Caller *caller); /* Accepts NULL. */

/* Gives the task its result or failure, and its prints. An argument that is the same host value as in the entry's last
 * call is not imported again. No argument's elements are looked at after the call, unless it is given again. */
void caller_call(Caller *caller, const Code *code, const Arguments *arguments, Task *task);
