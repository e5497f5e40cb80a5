/* array_splitter.h: finds the items of one JSON array, in text that arrives in pieces.
 * It follows only strings and brackets, so an item is not yet known to be valid. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Start from `{0}`. */
typedef struct {
    enum { BEFORE_ARRAY, BEFORE_FIRST_ITEM, BEFORE_ITEM, IN_ITEM, AFTER_ITEM, AFTER_ARRAY } state;
    bool in_string, is_escaped;
    size_t depth;
    int64_t line_breaks; /* Those passed so far. */
} ArraySplitter;

/* Moves `*at` up to the next item, after which the state is IN_ITEM, or else to `end`. */
bool array_splitter_find_start(ArraySplitter *splitter, const char **at, const char *end, Error *err);
/* Moves `*at` past the item, after which the state is AFTER_ITEM, or else to `end`. */
bool array_splitter_find_end(ArraySplitter *splitter, const char **at, const char *end, Error *err);
