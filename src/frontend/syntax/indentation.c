/* indentation.c: indentation, brackets and comments, which give a source its line structure. */
#include <string.h>

#include "frontend/syntax/reader.h"

static Indent measure(const char *space, size_t length)
{
    Indent indent = {0};
    for (size_t i = 0; i < length; i++) {
        if (space[i] == '\f') {
            indent = (Indent){0};
        } else {
            indent.wide = space[i] == '\t' ? (indent.wide / 8 + 1) * 8 : indent.wide + 1;
            indent.narrow++;
        }
    }
    return indent;
}

static bool report_mixed(Reader *reader, Span span)
{
    return reader_fail(reader, span, "the indentation mixes tabs and spaces inconsistently");
}

bool reader_indent(Reader *reader, const char *space, size_t length, Span first_token)
{
    Indent indent = measure(space, length);
    Indent *indents = reader->indents;
    if (indent.wide > indents[reader->indent_count].wide) {
        if (indent.narrow <= indents[reader->indent_count].narrow) return report_mixed(reader, first_token);
        if (reader->indent_count == MAX_INDENTS)
            return reader_fail(reader, first_token, "more than %d levels of indentation", MAX_INDENTS);
        indents[++reader->indent_count] = indent;
        reader->pending_indents = 1;
        return true;
    }
    while (indent.wide < indents[reader->indent_count].wide) {
        reader->indent_count--;
        reader->pending_indents--;
    }
    if (indent.wide != indents[reader->indent_count].wide)
        return reader_fail(reader, first_token, "this line's indentation matches no enclosing block");
    return indent.narrow == indents[reader->indent_count].narrow || report_mixed(reader, first_token);
}

bool reader_open(Reader *reader, Nest nest)
{
    if (reader->nest_count == MAX_BRACKETS)
        return reader_fail(reader, nest.span, "more than %d brackets are open", MAX_BRACKETS);
    reader->nests[reader->nest_count++] = nest;
    return true;
}

bool reader_close_bracket(Reader *reader, char closer, Span span)
{
    const Nest *nest = reader_nest(reader);
    if (!nest || nest->kind != NEST_BRACKET) return reader_fail(reader, span, "this '%c' closes nothing", closer);
    int expected = nest->opener == '(' ? ')' : nest->opener == '[' ? ']' : '}';
    if (closer != expected) {
        return reader_fail(reader, span, "this '%c' does not match the '%c' on line %d", closer, nest->opener,
                           span_position(nest->span).line);
    }
    reader->nest_count--;
    return true;
}

bool reader_report_unclosed(Reader *reader)
{
    const Nest *nest = reader_nest(reader);
    if (nest->kind == NEST_STRING) return reader_fail(reader, nest->span, "this string has no closing quote");
    return reader_fail(reader, nest->span, "this '%c' is never closed",
                       nest->kind == NEST_BRACKET ? nest->opener : '{');
}

/* Moves past blanks and then `word`, if that is what comes next. */
static bool skip_word(Span *span, const char *word)
{
    while (span->start < span->end && strchr(" \t\f", *span_text(*span)))
        span->start++;
    size_t length = strlen(word);
    if (span->end - span->start < length || memcmp(span_text(*span), word, length) != 0) return false;
    span->start += length;
    return true;
}

bool reader_comment(Reader *reader, Span comment)
{
    TypeComments *comments = reader->comments;
    if (!comments || !skip_word(&comment, "#") || !skip_word(&comment, "type:") || skip_word(&comment, "ignore"))
        return true;
    if (!ARENA_RESERVE(reader->arena, comments->spans, comments->capacity, comments->count + 1, reader->err)) {
        reader->failed = true;
        return false;
    }
    comments->spans[comments->count++] = comment;
    return true;
}
