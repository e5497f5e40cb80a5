/* resources.h: the memory and cores that the process may use, by the machine and by its control groups.
 * Each call reads /proc and /sys anew. `root` goes before those paths, and is "" but in tests. */
#pragma once

#include <stdint.h>

/* How many more bytes it can take, short of a reserve, before the kernel must kill something. */
int64_t resources_free_memory(const char *root);
int64_t resources_cpu_quota(const char *root); /* In cores, rounded up; INT64_MAX if there is none. */
