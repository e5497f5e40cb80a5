/* json_memory.h: tells whether Jansson ran out of memory on this thread.
 * Its parser calls that a syntax error, or goes on with part of a token missing. So between these two calls one failed
 * allocation fails all later ones, which ends the parse. Jansson's other users in the process see no change. */
#pragma once

#include <stdbool.h>

typedef struct {
    bool ran_out;
} JsonMemory;

void json_memory_begin(JsonMemory *memory);
void json_memory_end(void);
