#include "frontend/syntax/parse.h"

#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "frontend/syntax/reader.h"
#include "parser.h"

static bool looks_like_utf16(const Source *source)
{
    const char *text = source->text;
    if (source->length < 4) return false;
    if (memcmp(text, "\xFF\xFE", 2) == 0 || memcmp(text, "\xFE\xFF", 2) == 0) return true;
    return (text[0] && !text[1] && text[2] && !text[3]) || (!text[0] && text[1] && !text[2] && text[3]);
}

/* The line cannot be shown, since it is not text. */
static bool report_byte(const Source *source, size_t offset, Error *err)
{
    Position position = span_position((Span){source, offset, offset});
    uint8_t byte = source->text[offset];
    const char *cause = byte ? "is not valid UTF-8; save the file as UTF-8" : "does not belong in a text file";
    return error_set(err, "%s:%d:%d: the byte 0x%02X %s", source->name, position.line, position.column, byte, cause);
}

bool parse_check_source(const Source *source, Error *err)
{
    if (source->length > MAX_SOURCE_BYTES)
        return error_set(err, "%s: a source file may have at most %d MiB", source->name, MAX_SOURCE_BYTES >> 20);
    if (looks_like_utf16(source))
        return error_set(err, "%s: the file is encoded as UTF-16; save it as UTF-8", source->name);
    const uint8_t *bytes = (const uint8_t *)source->text;
    for (size_t offset = 0; offset < source->length;) {
        int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate(bytes + offset, source->length - offset, &character);
        if (size <= 0 || character == 0) return report_byte(source, offset, err);
        offset += size;
    }
    return true;
}

Ast *parse(Arena *arena, Span text, ParseGoal goal, TypeComments *comments, Error *err)
{
    if (text.end - text.start >= 3 && memcmp(span_text(text), "\xEF\xBB\xBF", 3) == 0) text.start += 3;
    size_t length = text.end - text.start;
    char *buffer = mem_zeroed(length + 2, 1, err);
    if (!buffer) return NULL;
    if (length > 0) memcpy(buffer, span_text(text), length);
    Reader reader = {.arena = arena, .err = err, .text = text, .buffer = buffer, .goal = goal, .comments = comments};
    reader.is_printed = goal == GOAL_PRINTED;
    if (reader.is_printed) reader.goal = GOAL_STATEMENTS;
    scanner_start(&reader, buffer, length + 2);
    bool ok = tsi_yyparse(&reader) == 0;
    text_free(&reader.string);
    mem_free(buffer);
    return ok ? reader.result : NULL;
}
