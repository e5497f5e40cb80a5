/* text.h: a growing byte string. Start from `Text text = {0}`.
 * Running out of memory is sticky: appends then do nothing, so check `failed` once, at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *data; /* NUL-terminated, or NULL before the first append. */
    size_t length, capacity;
    bool failed;
} Text;

void text_append(Text *text, const char *bytes, size_t length);
void text_puts(Text *text, const char *string);
void text_putc(Text *text, char byte);
void text_repeat(Text *text, char byte, size_t count);
void text_printf(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *text_string(const Text *text); /* Never NULL. */
void text_clear(Text *text);
void text_free(Text *text);

size_t utf8_valid_length(const char *bytes, size_t length); /* Bytes before the first that is not valid. */
