/* advance.h: takes the examples in a loop through many turns at once, as a circuit.
 * Each example stops at the start of the first turn that the circuit cannot complete for it, usually its last. The
 * interpreter carries on from there, so only the time taken shows whether this happened. */
#pragma once

#include "ir/ir.h"

/* `loop` has Node.is_traceable. `slots` are the frame's variables by id, and `carried` the values that start the turn,
 * which are replaced. Sets `gained` if this was worth the trouble. Fails only if memory runs out. */
bool loop_advance(Context *ctx, const Function *function, const Node *loop, const Value *slots, Value *carried,
                  bool *gained, Error *err);
