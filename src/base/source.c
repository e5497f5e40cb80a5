#include "base/source.h"

Position span_position(Span span)
{
    const Source *source = span.source;
    size_t start = span.start < source->length ? span.start : source->length;
    Position position = {.line = 1 + source->lines_before, .column = 1};
    for (size_t i = 0; i < start; i++) {
        if (source->text[i] == '\n') {
            position.line++;
            position.column = 1;
            position.line_start = i + 1;
        } else if ((source->text[i] & 0xC0) != 0x80) {
            position.column++;
        }
    }
    size_t end = position.line_start;
    while (end < source->length && source->text[end] != '\n' && source->text[end] != '\r')
        end++;
    position.line_end = end;
    return position;
}

Span site_in_user_code(const Site *site)
{
    while (site && (!site->span.source || site->span.source->is_prelude))
        site = site->caller;
    return site ? site->span : (Span){0};
}
