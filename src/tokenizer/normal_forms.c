/* Unicode's four normal forms, with each character's origin. utf8proc has the tables. */
#include <stdlib.h>
#include <utf8proc.h>

#include "base/memory.h"
#include "tokenizer/normalizer.h"

typedef struct {
    int32_t character;
    int32_t class;  /* Its combining class. */
    int32_t change; /* See rewriter_put. */
    uint32_t position;
} Part;

typedef struct {
    Part *items;
    size_t count, capacity;
} Parts;

static bool decompose(Chars text, int form, Parts *parts, Error *err)
{
    for (size_t at = 0; at < text.length;) {
        int32_t pieces[MAX_EXPANSION] = {char_next(text.bytes, &at)};
        bool is_normalized = char_is_normalized(pieces[0]);
        int count = is_normalized ? unicode_expand(pieces[0], form, pieces) : 1;
        if (!check_text_length(parts->count, err)) return false;
        if (!ARRAY_RESERVE(parts->items, parts->capacity, parts->count + count, err)) return false;
        for (int i = 0; i < count; i++, parts->count++) {
            int32_t class = is_normalized ? utf8proc_get_property(pieces[i])->combining_class : 0;
            parts->items[parts->count] = (Part){pieces[i], class, i > 0, (uint32_t)parts->count};
        }
    }
    return true;
}

static int compare_marks(const void *first, const void *second)
{
    const Part *a = first, *b = second;
    return a->class != b->class ? a->class - b->class : a->position < b->position ? -1 : 1;
}

static void order_marks(Parts *parts)
{
    for (size_t start = 0, end = 0; start < parts->count; start = ++end) {
        while (end < parts->count && parts->items[end].class != 0)
            end++;
        if (end - start > 1) qsort(parts->items + start, end - start, sizeof *parts->items, compare_marks);
    }
}

static bool join(Part *starter, const Part *next)
{
    /* U+11A7 is a vowel, which some versions of utf8proc take for a final consonant. */
    if (next->character < 0x300 || next->character == 0x11A7) return false;
    int32_t pair[] = {starter->character, next->character};
    if (utf8proc_normalize_utf32(pair, 2, UTF8PROC_COMPOSE | UTF8PROC_STABLE) != 1) return false;
    if (!char_is_normalized(next->character) || char_is_new(starter->character)) return false;
    starter->character = pair[0];
    starter->change += next->change - 1;
    return true;
}

/* A character joins the last starter, unless one of its class or higher stands between them. */
static void compose(Parts *parts)
{
    Part *starter = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < parts->count; i++) {
        Part part = parts->items[i];
        const Part *last = starter ? &parts->items[kept - 1] : NULL;
        if (last && (last == starter || last->class < part.class) && join(starter, &part)) continue;
        if (part.class == 0) starter = &parts->items[kept];
        parts->items[kept++] = part;
    }
    parts->count = kept;
}

static bool is_ascii(int32_t character)
{
    return character < 0x80;
}

bool apply_normal_form(const NormalizerStep *step, Aligned in, AlignedText *out, Error *err)
{
    if (skip_forward(in.text, 0, is_ascii) == in.text.length) {
        aligned_append(out, in);
        return true;
    }
    Parts parts = {0};
    bool ok = decompose(in.text, step->form, &parts, err);
    if (ok) order_marks(&parts);
    if (ok && (step->form & UTF8PROC_COMPOSE)) compose(&parts);
    Rewriter rewriter = {.from = in, .to = out};
    for (size_t i = 0; ok && i < parts.count; i++)
        rewriter_put(&rewriter, parts.items[i].character, parts.items[i].change);
    mem_free(parts.items);
    return ok;
}
