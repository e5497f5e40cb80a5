/* nonzero.h: the one primitive whose shape depends on the data. Its counts come back in one transfer. */
#pragma once

#include "batch/rules/primitive.h"

Tensor *tensor_nonzero(Call *call, Tensor *tensor, Error *err);
