/* hoist.h: moves work that depends only on shared arguments into a function of its own, to be done once. */
#pragma once

#include "batch/transform/transform.h"

/* Fills `chosen`, by node id, for the nodes of the root that setup may run, in their order, before all the others.
 * A chosen node's blocks go with it. Constants are never chosen. The root must have been through mark_varying. */
bool hoist_choose(const Function *root, bool *chosen, Error *err);

/* Splits program->body as transform.h describes, if there is anything to move. */
bool hoist_shared_work(BatchProgram *program, Error *err);
