/* source.h: program text, and places in it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *name;
    const char *text; /* UTF-8 */
    size_t length;
    bool is_prelude;  /* Errors skip such places and name the user's line instead. */
    int lines_before; /* If it is only a part of its file. */
} Source;

/* Bytes [start, end) of a source. A span without a source is nowhere. */
typedef struct {
    const Source *source;
    uint32_t start, end;
} Span;

/* Where a node came from, and the calls that it was inlined through. */
typedef struct Site {
    Span span;
    const struct Site *caller;
} Site;

Span site_in_user_code(const Site *site); /* The innermost, or nowhere. Accepts NULL. */

typedef struct {
    int line, column;            /* From 1. Columns count characters. */
    size_t line_start, line_end; /* Byte offsets, without the line break. */
} Position;

Position span_position(Span span);
