/* extremes.h: searching with a vector across neighbouring positions. */
#pragma once

#include "cpu/matrix.h"

/* The plane has values, indices, an input and perhaps an addend. Does nothing, and is false, unless the positions are
 * adjacent and one of those two is the same for all of them. */
bool find_across(const Plane *plane, Worker *worker, bool greatest);
