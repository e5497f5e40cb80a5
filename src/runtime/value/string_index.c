#include "runtime/value/string_index.h"

#include "base/memory.h"
#include "runtime/value/unicode.h"

enum { STRIDE = 32 }; /* Characters between entries. */

typedef struct {
    size_t character, byte;
} Cursor;

/* It has room for all that the string may grow to, and is filled as far as it has been needed. */
typedef struct StringIndex {
    Cursor last; /* The place last asked for, so that a walk costs one step for each character. */
    size_t count;
    size_t offsets[];
} StringIndex;

static size_t index_bytes(const String *string)
{
    size_t characters = string->characters + (string->capacity ? string->capacity - string->length : 0);
    return sizeof(StringIndex) + (characters / STRIDE + 1) * sizeof(size_t);
}

static bool needs_index(const String *string)
{
    return string->characters != string->length && string->characters > STRIDE;
}

static size_t skip(const String *string, size_t byte, size_t characters)
{
    while (characters > 0)
        characters -= !utf8_continues(string->bytes[++byte]);
    return byte;
}

/* A string's end is left out, since bytes that are appended may continue its last character. */
static void fill(const String *string, StringIndex *index)
{
    if (index->count == 0) index->offsets[index->count++] = 0;
    for (; index->count * STRIDE < string->characters; index->count++)
        index->offsets[index->count] = skip(string, index->offsets[index->count - 1], STRIDE);
}

/* NULL if it has none. Without memory for one, indexing is merely slow. */
static StringIndex *index_of(String *string)
{
    if (string->refs == 0 || !needs_index(string)) return string->index;
    Error ignored;
    if (!string->index) string->index = mem_zeroed(1, index_bytes(string), &ignored);
    if (string->index) fill(string, string->index);
    return string->index;
}

bool string_index_constant(Arena *arena, String *string, Error *err)
{
    if (!needs_index(string)) return true;
    string->index = arena_alloc(arena, 1, index_bytes(string), err);
    if (string->index) fill(string, string->index);
    return string->index != NULL;
}

size_t character_offset(String *string, size_t character)
{
    if (character == 0 || string->characters == string->length) return character;
    if (character == string->characters) return string->length;
    StringIndex *index = index_of(string);
    if (!index) return skip(string, 0, character);
    Cursor from = {character / STRIDE * STRIDE, index->offsets[character / STRIDE]};
    if (index->last.character > from.character && index->last.character <= character) from = index->last;
    size_t byte = skip(string, from.byte, character - from.character);
    if (string->refs > 0) index->last = (Cursor){character, byte};
    return byte;
}

size_t character_index(String *string, size_t offset)
{
    if (offset == 0 || string->characters == string->length) return offset;
    const StringIndex *index = index_of(string);
    if (!index) return utf8_count(string->bytes, offset);
    size_t low = 0, high = index->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (index->offsets[middle] <= offset) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low * STRIDE + utf8_count(string->bytes + index->offsets[low], offset - index->offsets[low]);
}
