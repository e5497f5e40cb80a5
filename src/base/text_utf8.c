/* Apart from text.c, which the CUDA module links without utf8proc. */
#include <utf8proc.h>

#include "base/text.h"

size_t utf8_valid_length(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length) {
        utf8proc_int32_t character;
        utf8proc_ssize_t size = utf8proc_iterate((const utf8proc_uint8_t *)bytes + at, length - at, &character);
        if (size <= 0) break;
        at += size;
    }
    return at;
}
