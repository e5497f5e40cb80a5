/* shared_constants.h: a constant of the module is built afresh at each use, which only a write can tell from Python's
 * one object. The front end refuses the writes that it can trace to a constant. For any other that may reach one, as
 * through a container, the root builds that constant once and hands it down as a further argument. */
#pragma once

#include "ir/ir.h"

/* Rewrites `root`, which nothing may call, and all that it calls. */
bool share_written_constants(Function *root, Error *err);
