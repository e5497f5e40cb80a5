/* nested.h: an operator on a nested tensor is recorded as it runs: the components go to rows, the operator runs there,
 * and its results come back. So it needs no derivative of its own, and the gradient of a nested tensor is nested. */
#pragma once

#include "ops/nested/nested.h"

extern const NestedRoute taped_route;
