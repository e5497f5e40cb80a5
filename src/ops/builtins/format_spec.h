/* format_spec.h: Python's format specifications, "[[fill]align][sign][z][#][0][width][grouping][.precision][type]". */
#pragma once

#include <string.h>

#include "ops/builtins/characters.h"

/* What was not given is 0 in a char, and -1 in a wider field. */
typedef struct {
    int32_t fill;
    char align, sign, grouping, type;
    bool drops_zero_sign, alternate, pads_with_zeros;
    int64_t width, precision;
    int64_t min_digits; /* What a precision means for an int after `%`. */
} FormatSpec;

static inline FormatSpec spec_default(void)
{
    return (FormatSpec){.fill = -1, .width = -1, .precision = -1, .min_digits = -1};
}

static inline bool is_among(char character, const char *set)
{
    return character != '\0' && strchr(set, character);
}

/* Takes the next character if it is in the set; else gives 0. */
static inline char take(const char *text, size_t *at, const char *set)
{
    return is_among(text[*at], set) ? text[(*at)++] : '\0';
}

/* Reads digits at text[*at], if there are any. The text ends with a NUL. */
bool spec_read_number(const char *text, size_t *at, int64_t *number, Error *err);

bool spec_write_text(const FormatSpec *spec, const Text *text, Text *out, Error *err);
bool spec_write_number(const FormatSpec *spec, Value number, Text *out, Error *err);

/* As str, repr or ascii, for a conversion of 's', 'r' or 'a'. */
bool write_converted(Context *ctx, Value value, char conversion, Text *out, Error *err);
/* As the field "{value!conversion:spec}". The conversion may be 0. A NUL follows the spec's `length` bytes. */
bool write_field(Context *ctx, Value value, char conversion, const char *spec, size_t length, Text *out, Error *err);
