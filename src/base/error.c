#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Cuts an overlong message between characters, so that it stays valid UTF-8. */
static void mark_cut(char *message)
{
    size_t end = ERROR_MESSAGE_SIZE - sizeof "...";
    while (end > 0 && (message[end] & 0xC0) == 0x80)
        end--;
    memcpy(message + end, "...", sizeof "...");
}

void error_fill(Error *err, ErrorKind kind, Span span, const char *format, ...)
{
    char message[ERROR_MESSAGE_SIZE]; /* The arguments may point into the message being replaced. */
    va_list args;
    va_start(args, format);
    if (vsnprintf(message, sizeof message, format, args) >= ERROR_MESSAGE_SIZE) mark_cut(message);
    va_end(args);
    memcpy(err->message, message, strlen(message) + 1);
    err->kind = kind;
    err->span = span;
    err->step = NULL;
    err->caller_count = 0;
}

void error_prefix(Error *err, const char *format, ...)
{
    char prefix[ERROR_MESSAGE_SIZE];
    va_list args;
    va_start(args, format);
    vsnprintf(prefix, sizeof prefix, format, args);
    va_end(args);
    int caller_count = err->caller_count;
    const Site *step = err->step;
    error_fill(err, err->kind, err->span, "%s: %s", prefix, err->message);
    err->caller_count = caller_count;
    err->step = step;
}

static void write_place(Span span, Text *out)
{
    if (!span.source) return;
    Position position = span_position(span);
    text_printf(out, "%s:%d:%d: ", span.source->name, position.line, position.column);
}

static void write_marked_line(Span span, Text *out)
{
    if (!span.source) return;
    Position position = span_position(span);
    const char *text = span.source->text;
    text_printf(out, "%5d | ", position.line);
    text_append(out, text + position.line_start, position.line_end - position.line_start);
    text_puts(out, "\n      | ");
    for (size_t i = position.line_start; i < span.start && i < position.line_end; i++) {
        if ((text[i] & 0xC0) != 0x80) text_putc(out, text[i] == '\t' ? '\t' : ' ');
    }
    text_putc(out, '^');
    for (size_t i = (size_t)span.start + 1; i < span.end && i < position.line_end; i++) {
        if ((text[i] & 0xC0) != 0x80) text_putc(out, '~');
    }
    text_putc(out, '\n');
}

void error_write_line(const Error *err, Text *out)
{
    write_place(err->span, out);
    text_puts(out, err->message);
}

void error_write_report(const Error *err, Text *out)
{
    write_place(err->span, out);
    text_printf(out, "error: %s\n", err->message);
    write_marked_line(err->span, out);
    for (int i = 0; i < err->caller_count; i++) {
        write_place(err->callers[i], out);
        text_puts(out, "note: called from here\n");
        write_marked_line(err->callers[i], out);
    }
}
