#include "ops/builtins/characters.h"

#include <string.h>

#include "base/memory.h"

bool substring(Value string, Extent extent, Value *result, Error *err)
{
    if (extent.end - extent.start == string.string->length) return give(result, value_retain(string));
    return string_new(string.string->bytes + extent.start, extent.end - extent.start, result, err);
}

void append_extent(Text *out, const String *string, Extent extent)
{
    text_append(out, string->bytes + extent.start, extent.end - extent.start);
}

bool append_fill(Text *out, int32_t character, size_t count, Error *err)
{
    size_t bytes = 1 + (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    if (!check_string_bytes(bytes, count, err) || !check_string_bytes(out->length + bytes * count, 1, err))
        return false;
    if (bytes == 1) text_repeat(out, (char)character, count);
    for (size_t i = 0; bytes > 1 && i < count; i++)
        utf8_append(out, character);
    return true;
}

bool append_code(Text *out, int64_t code, Error *err)
{
    if (!unicode_is_valid(code)) return error_set(err, "%lld is not the code of a Unicode character", (long long)code);
    utf8_append(out, (int32_t)code);
    return true;
}

bool only_character(Value string, int32_t *character, Error *err)
{
    size_t at = 0;
    *character = utf8_next(string.string->bytes, &at);
    return string.string->characters == 1 || error_about(NULL, "expected a string of one character", string, err);
}

bool find_first(const String *string, Extent range, const String *needle, Extent *match)
{
    const char *found = memmem(string->bytes + range.start, range.end - range.start, needle->bytes, needle->length);
    if (!found) return false;
    *match = (Extent){found - string->bytes, found - string->bytes + needle->length};
    return true;
}

bool find_last(const String *string, Extent range, const String *needle, Extent *match)
{
    for (size_t end = range.end + 1; end-- > range.start + needle->length;) {
        if (memcmp(string->bytes + end - needle->length, needle->bytes, needle->length) != 0) continue;
        *match = (Extent){end - needle->length, end};
        return true;
    }
    return false;
}

static bool is_in_set(const String *string, Extent character, const String *set)
{
    if (set) return memmem(set->bytes, set->length, string->bytes + character.start, character.end - character.start);
    return unicode_is(utf8_next(string->bytes, &character.start), CLASS_SPACE);
}

Extent trim(const String *string, Extent extent, const String *set, int ends)
{
    for (size_t next = extent.start; (ends & END_LEFT) && next < extent.end; extent.start = next) {
        utf8_next(string->bytes, &next);
        if (!is_in_set(string, (Extent){extent.start, next}, set)) break;
    }
    for (size_t last = extent.end; (ends & END_RIGHT) && last > extent.start; extent.end = last) {
        utf8_previous(string->bytes, &last);
        if (last < extent.start || !is_in_set(string, (Extent){last, extent.end}, set)) break;
    }
    return extent;
}
