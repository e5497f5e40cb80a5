/* characters.h: strings are stored as bytes, but scripts index them by character. */
#pragma once

#include "ops/builtins/builtin.h"
#include "runtime/value/string_index.h"
#include "runtime/value/unicode.h"

/* Bytes [start, end) of a string, on character boundaries. */
typedef struct {
    size_t start, end;
} Extent;

static inline Extent whole_extent(const String *string)
{
    return (Extent){0, string->length};
}

bool substring(Value string, Extent extent, Value *result, Error *err);
void append_extent(Text *out, const String *string, Extent extent);
bool append_fill(Text *out, int32_t character, size_t count, Error *err);
bool append_code(Text *out, int64_t code, Error *err); /* Checks that it is a character. */
bool only_character(Value string, int32_t *character, Error *err);

/* The first or last occurrence of `needle` within `range`. */
bool find_first(const String *string, Extent range, const String *needle, Extent *match);
bool find_last(const String *string, Extent range, const String *needle, Extent *match);

enum { END_LEFT = 1, END_RIGHT = 2, END_BOTH = END_LEFT | END_RIGHT };
/* Drops the characters in `set`, or white space if that is NULL, from the given ends. */
Extent trim(const String *string, Extent extent, const String *set, int ends);
