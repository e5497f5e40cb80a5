/* The unicodedata module. */
#include <string.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "ops/builtins/characters.h"

static bool category(Call *call, Value *result, Error *err)
{
    int32_t character;
    if (!only_character(call->args[0], &character, err)) return false;
    return string_new(utf8proc_category_string(character), 2, result, err);
}

static int combining_class(int32_t character)
{
    return utf8proc_get_property(character)->combining_class;
}

static bool combining(Call *call, Value *result, Error *err)
{
    int32_t character;
    if (!only_character(call->args[0], &character, err)) return false;
    return give(result, value_int(combining_class(character)));
}

static bool normal_form(Value name, utf8proc_option_t *options, Error *err)
{
    static const struct {
        const char *name;
        int options;
    } forms[] = {
        {"NFC", UTF8PROC_COMPOSE},
        {"NFD", UTF8PROC_DECOMPOSE},
        {"NFKC", UTF8PROC_COMPOSE | UTF8PROC_COMPAT},
        {"NFKD", UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT},
    };
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        *options = forms[i].options | UTF8PROC_STABLE;
        if (name.string->length == strlen(forms[i].name) && strcmp(name.string->bytes, forms[i].name) == 0) return true;
    }
    return error_about(NULL, "the normal forms are NFC, NFD, NFKC and NFKD, but got", name, err);
}

typedef struct {
    int32_t *items;
    size_t count, capacity;
} Characters;

static bool decompose(const String *string, utf8proc_option_t options, Characters *out, Error *err)
{
    for (size_t at = 0; at < string->length;) {
        if (!check_string_bytes(out->count, 1, err)) return false;
        if (!ARRAY_RESERVE(out->items, out->capacity, out->count + MAX_EXPANSION, err)) return false;
        out->count += unicode_expand(utf8_next(string->bytes, &at), options, out->items + out->count);
    }
    return true;
}

/* A stable counting sort by combining class. utf8proc's own ordering is quadratic in a long run of marks. */
static bool sort_marks(int32_t *marks, size_t count, Error *err)
{
    size_t starts[UINT8_MAX + 2] = {0};
    int32_t *sorted = mem_alloc(count, sizeof *sorted, err);
    if (!sorted) return false;
    for (size_t i = 0; i < count; i++)
        starts[combining_class(marks[i]) + 1]++;
    for (size_t class = 1; class < COUNT_OF(starts); class ++)
        starts[class] += starts[class - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[combining_class(marks[i])]++] = marks[i];
    memcpy(marks, sorted, count * sizeof *marks);
    mem_free(sorted);
    return true;
}

static bool order_marks(Characters *characters, Error *err)
{
    for (size_t start = 0, end = 0; start < characters->count; start = ++end) {
        while (end < characters->count && combining_class(characters->items[end]) != 0)
            end++;
        if (end - start > 1 && !sort_marks(characters->items + start, end - start, err)) return false;
    }
    return true;
}

static bool normalize(Call *call, Value *result, Error *err)
{
    const String *string = call->args[1].string;
    utf8proc_option_t options;
    if (!normal_form(call->args[0], &options, err)) return false;
    if (string->characters == string->length) return give(result, value_retain(call->args[1]));
    Characters characters = {0};
    Text text = {0};
    bool ordered = decompose(string, options, &characters, err) && order_marks(&characters, err);
    if (ordered && characters.items) {
        utf8proc_ssize_t count =
            utf8proc_normalize_utf32(characters.items, (utf8proc_ssize_t)characters.count, options);
        for (utf8proc_ssize_t i = 0; i < count; i++)
            utf8_append(&text, characters.items[i]);
    }
    mem_free(characters.items);
    return give_text(ordered, &text, result, err);
}

static const Op ops[] = {
    {"unicodedata.category(character: str) -> str", .builtin = category},
    {"unicodedata.combining(character: str) -> int", .builtin = combining},
    {"unicodedata.normalize(form: str, text: str) -> str", .builtin = normalize},
};
OP_FAMILY(builtin_unicodedata, ops);
