/* sample_rates.h: refuses audio of several sample rates, unless the caller asked for them. */
#pragma once

#include "api/library.h"

/* Of the audio that the model was loaded with, and that in these values, any of which may be NULL. */
bool check_sample_rates(const tsi_model *model, const tsi_value *const *values, size_t count, Error *err);
