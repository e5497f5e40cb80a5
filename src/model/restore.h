/* restore.h: the one piece of an archive's code that runs while it is loaded. */
#pragma once

#include "import/torchscript/saved.h"

/* Runs each __setstate__ on the CPU, and makes what they leave the model's slots. */
bool restore_state(SavedModel *saved, Error *err);
