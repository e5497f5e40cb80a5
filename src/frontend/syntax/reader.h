/* reader.h: the state that the scanner and the parser in grammar/ share, and the work that their actions hand off. */
#pragma once

#include <stdalign.h>

#include "frontend/syntax/parse.h"

typedef enum {
    NEST_BRACKET,
    NEST_STRING,
    NEST_FIELD, /* The expression between an f-string's braces. */
    NEST_SPEC,  /* What follows its colon. */
} NestKind;

/* Something open. A field or spec repeats the flags of its string. */
typedef struct {
    NestKind kind;
    Span span;
    char opener; /* The bracket or quote. */
    bool triple, raw, formatted, bytes;
} Nest;

/* Indentation measured with tabs of 8 and of 1. It is consistent only if both order the lines alike. */
typedef struct {
    int wide, narrow;
} Indent;

typedef struct {
    Arena *arena;
    Error *err;
    bool failed; /* `err` is filled. */
    Span text;
    const char *buffer; /* The scanner's copy of the text. */
    void *scanner;
    ParseGoal goal;
    bool is_printed; /* The goal is then GOAL_STATEMENTS. */
    bool started, line_has_tokens;
    int last_token, token;
    Indent indents[MAX_INDENTS + 1];
    int indent_count;
    int pending_indents; /* Negative for dedents. */
    Nest nests[MAX_BRACKETS];
    int nest_count;
    Text string; /* The part of a string literal read so far. */
    uint32_t string_start;
    TypeComments *comments;
    Ast *result;
    /* Flex ends the process if it cannot allocate, so its few small structures come from here. */
    alignas(16) char pool[1024];
    size_t pool_used;
} Reader;

#define reader_fail(reader, span, ...) ((reader)->failed = true, error_at((reader)->err, span, __VA_ARGS__))

/* grammar/scanner.l. `buffer` ends in two NULs, which `size` counts. */
void scanner_start(Reader *reader, char *buffer, size_t size);

/* layout.c */
bool reader_indent(Reader *reader, const char *space, size_t length, Span first_token);
bool reader_open(Reader *reader, Nest nest);
bool reader_close_bracket(Reader *reader, char closer, Span span);
bool reader_report_unclosed(Reader *reader);
bool reader_comment(Reader *reader, Span comment);

static inline Nest *reader_nest(Reader *reader)
{
    return reader->nest_count > 0 ? &reader->nests[reader->nest_count - 1] : NULL;
}

/* literals.c */
Ast *reader_node(Reader *reader, const Ast *fields);
bool reader_append(Reader *reader, Ast *parent, Ast *item);
Ast *reader_name(Reader *reader, Span span);
Ast *reader_integer(Reader *reader, Span span);
Ast *reader_float(Reader *reader, Span span);
bool reader_open_string(Reader *reader, Span opening);
bool reader_escape(Reader *reader, Span escape);
Ast *reader_take_string(Reader *reader, Span end);
/* Adjacent pieces as one string, or as an f-string if a field is among them. */
Ast *reader_join_strings(Reader *reader, Ast *pieces);
/* The `x=` of f"{x=}". */
Ast *reader_quote(Reader *reader, Span span);
Ast *reader_dotted_name(Reader *reader, const Ast *parts);

static inline const char *span_text(Span span)
{
    return span.source->text + span.start;
}
