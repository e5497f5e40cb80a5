/* effects.h: what a node may do besides giving its result. Nested blocks are not looked into. */
#pragma once

#include "ir/alias.h"
#include "runtime/backend/pointwise.h"

bool node_may_fail(const Node *node);
/* A write, a print or a random draw, or a call, which may hold any of them. */
bool node_has_effects(const Node *node);
/* An operator that gives the same outcome wherever it runs, and whose result may stand for any number of runs. */
bool node_is_pure(const Node *node, const Alias *aliases);
