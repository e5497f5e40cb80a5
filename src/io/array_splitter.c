#include "io/array_splitter.h"

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\t' || byte == '\r';
}

static bool take_punctuation(ArraySplitter *splitter, char byte, Error *err)
{
    switch (splitter->state) {
    case BEFORE_ARRAY:
        splitter->state = BEFORE_FIRST_ITEM;
        return byte == '[' || error_set(err, "invalid JSON: '[' expected");
    case AFTER_ITEM:
        splitter->state = byte == ',' ? BEFORE_ITEM : AFTER_ARRAY;
        return byte == ',' || byte == ']' || error_set(err, "invalid JSON: ',' or ']' expected after an item");
    case AFTER_ARRAY:
        return error_set(err, "more follows the JSON array, which must be the whole file");
    default:
        if (byte != ']' || splitter->state == BEFORE_ITEM)
            return error_set(err, "invalid JSON: an item expected before '%c'", byte);
        splitter->state = AFTER_ARRAY;
        return true;
    }
}

bool array_splitter_find_start(ArraySplitter *splitter, const char **at, const char *end, Error *err)
{
    for (; *at < end; ++*at) {
        char byte = **at;
        splitter->line_breaks += byte == '\n';
        if (is_space(byte)) continue;
        bool wants_item = splitter->state == BEFORE_FIRST_ITEM || splitter->state == BEFORE_ITEM;
        if (wants_item && byte != ',' && byte != ']' && byte != '}') {
            splitter->state = IN_ITEM;
            break;
        }
        if (!take_punctuation(splitter, byte, err)) return false;
    }
    return true;
}

static void take_string_byte(ArraySplitter *splitter, char byte)
{
    splitter->in_string = byte != '"' || splitter->is_escaped;
    splitter->is_escaped = byte == '\\' && !splitter->is_escaped;
}

bool array_splitter_find_end(ArraySplitter *splitter, const char **at, const char *end, Error *err)
{
    const char *next = *at;
    for (; next < end && splitter->state == IN_ITEM; next++) {
        char byte = *next;
        bool closes = byte == '}' || byte == ']';
        if (splitter->in_string) {
            /* After a missing quote, nothing says where later items start. */
            if (byte == '\n') return error_set(err, "invalid JSON: a string is not closed on its line");
            take_string_byte(splitter, byte);
        } else if (splitter->depth == 0 && (closes || byte == ',')) {
            splitter->state = AFTER_ITEM; /* It was a number, a word or a string. */
            break;
        } else if (closes) {
            if (--splitter->depth == 0) splitter->state = AFTER_ITEM;
        } else {
            splitter->depth += byte == '{' || byte == '[';
            splitter->in_string = byte == '"';
            splitter->line_breaks += byte == '\n';
        }
    }
    *at = next;
    return true;
}
