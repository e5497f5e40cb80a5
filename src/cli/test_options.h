/* test_options.h: the command line of one test: its script, and what NAME.args adds. */
#pragma once

#include "cli/options.h"

/* Each line of the file is an option with its value, or NAME=VALUE. `path` may be NULL, for no file. The strings lie in
 * the arena. Finish with options_free, even if this fails. */
bool test_options_read(Options *options, const char *script, const char *path, Arena *arena, Error *err);
