#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

/* Makes the text `extra` bytes longer, and returns where they go. */
static char *extend(Text *text, size_t extra)
{
    Error ignored;
    if (text->failed || extra >= SIZE_MAX - text->length ||
        !ARRAY_RESERVE(text->data, text->capacity, text->length + extra + 1, &ignored)) {
        text->failed = true;
        return NULL;
    }
    char *place = text->data + text->length;
    text->length += extra;
    text->data[text->length] = '\0';
    return place;
}

void text_append(Text *text, const char *bytes, size_t length)
{
    char *place = extend(text, length);
    if (place && length > 0) memcpy(place, bytes, length);
}

void text_puts(Text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_putc(Text *text, char byte)
{
    char *place = extend(text, 1);
    if (place) *place = byte;
}

void text_repeat(Text *text, char byte, size_t count)
{
    char *place = extend(text, count);
    if (place) memset(place, byte, count);
}

void text_printf(Text *text, const char *format, ...)
{
    char small[128];
    va_list args;
    va_start(args, format);
    int length = vsnprintf(small, sizeof small, format, args);
    va_end(args);
    if (length < 0) {
        text->failed = true;
    } else if ((size_t)length < sizeof small) {
        text_append(text, small, length);
    } else {
        char *place = extend(text, length);
        va_start(args, format);
        if (place) vsnprintf(place, (size_t)length + 1, format, args);
        va_end(args);
    }
}

const char *text_string(const Text *text)
{
    return text->data ? text->data : "";
}

void text_clear(Text *text)
{
    text->length = 0;
    text->failed = false;
    if (text->data) text->data[0] = '\0';
}

void text_free(Text *text)
{
    mem_free(text->data);
    *text = (Text){0};
}
