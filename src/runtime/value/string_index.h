/* string_index.h: from characters to bytes and back, in constant time.
 * A long string that is not ASCII gets a table of offsets when it is first indexed. */
#pragma once

#include "runtime/value/value.h"

size_t character_offset(String *string, size_t character); /* `character` may be the string's length. */
size_t character_index(String *string, size_t offset);     /* How many characters start before `offset`. */

/* Threads share an immortal string, so it gets its table at once. */
bool string_index_constant(Arena *arena, String *string, Error *err);
