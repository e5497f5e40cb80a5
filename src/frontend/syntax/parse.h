/* parse.h: text to syntax tree. */
#pragma once

#include "frontend/syntax/ast.h"

enum { MAX_SOURCE_BYTES = 4 << 20, MAX_INDENTS = 100, MAX_BRACKETS = 200 };

typedef enum {
    GOAL_STATEMENTS,   /* A block. */
    GOAL_EXPRESSION,   /* As in a quoted annotation. */
    GOAL_SIGNATURE,    /* "(parameters) -> type": a function with no name or body. */
    GOAL_TYPE_COMMENT, /* "(types) -> type": a pair. */
    GOAL_PRINTED,      /* A block of an archive's code. TorchScript has fewer keywords than Python. */
} ParseGoal;

/* What follows each `# type:`, in source order. */
typedef struct {
    Span *spans;
    size_t count, capacity;
} TypeComments;

/* Checks that a source is UTF-8 text within the size limit. */
bool parse_check_source(const Source *source, Error *err);
/* Parses part of a source that has been checked. `comments` may be NULL. */
Ast *parse(Arena *arena, Span text, ParseGoal goal, TypeComments *comments, Error *err);
