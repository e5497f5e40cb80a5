#include "tokenizer/normalizer.h"

#include <utf8proc.h>

#include "base/memory.h"

#define UNUSED __attribute__((unused))

static bool remove_chars(const NormalizerStep *step, Aligned in, AlignedText *out, Error *err UNUSED)
{
    size_t kept = 0;
    for (size_t at = 0, next = 0; at < in.text.length; at = next) {
        if (!step->test(char_next(in.text.bytes, &next))) continue;
        aligned_append(out, aligned_slice(in, kept, at));
        kept = next;
    }
    aligned_append(out, aligned_slice(in, kept, in.text.length));
    return true;
}

typedef struct {
    Aligned in;
    AlignedText *out;
    Chars content;
} Replacing;

/* What is put in comes from the last character that it replaces. */
static bool replace_part(void *data, size_t start, size_t end, bool is_match)
{
    const Replacing *replacing = data;
    const Offsets *origins = replacing->in.origins;
    if (is_match) {
        Offsets origin = end > 0 ? origins[end - 1] : (Offsets){origins[0].start, origins[0].start};
        aligned_append_chars(replacing->out, replacing->content, origin);
    } else {
        aligned_append(replacing->out, aligned_slice(replacing->in, start, end));
    }
    return true;
}

bool replace_aligned(const Pattern *pattern, Chars content, Aligned in, AlignedText *out, Error *err)
{
    return pattern_visit(pattern, in.text, replace_part, &(Replacing){in, out, content}, err);
}

static bool replace(const NormalizerStep *step, Aligned in, AlignedText *out, Error *err)
{
    return replace_aligned(&step->pattern, step->content, in, out, err);
}

static bool lowercase(const NormalizerStep *step UNUSED, Aligned in, AlignedText *out, Error *err UNUSED)
{
    enum { DOTTED_CAPITAL_I = 0x130, DOT_ABOVE = 0x307 };
    for (size_t at = 0; at < in.text.length;) {
        Offsets origin = in.origins[at];
        int32_t character = char_next(in.text.bytes, &at);
        aligned_append_char(out, char_to_lower(character), origin);
        if (character == DOTTED_CAPITAL_I) aligned_append_char(out, DOT_ABOVE, origin);
    }
    return true;
}

static bool strip(const NormalizerStep *step, Aligned in, AlignedText *out, Error *err UNUSED)
{
    size_t start = step->left ? skip_forward(in.text, 0, char_is_space) : 0;
    size_t end = step->right ? skip_backward(in.text, in.text.length, char_is_space) : in.text.length;
    if (start < end) aligned_append(out, aligned_slice(in, start, end));
    return true;
}

static bool prepend(const NormalizerStep *step, Aligned in, AlignedText *out, Error *err UNUSED)
{
    aligned_append_chars(out, step->content, in.origins[0]);
    aligned_append(out, in);
    return true;
}

static bool spell_bytes(const NormalizerStep *step UNUSED, Aligned in, AlignedText *out, Error *err UNUSED)
{
    aligned_append_byte_level(out, in);
    return true;
}

/* The package's ranges, which leave out the first 256 of Extension E. */
static bool is_ideograph(int32_t character)
{
    static const int32_t ranges[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},  {0x20000, 0x2A6DF},
                                        {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF}, {0x2F800, 0x2FA1F}};
    for (size_t i = 0; i < COUNT_OF(ranges) && character >= ranges[i][0]; i++) {
        if (character <= ranges[i][1]) return true;
    }
    return false;
}

static bool space_ideographs(const NormalizerStep *step UNUSED, Aligned in, AlignedText *out, Error *err UNUSED)
{
    size_t done = 0;
    for (size_t at = 0, next = 0; at < in.text.length; at = next) {
        if (!is_ideograph(char_next(in.text.bytes, &next))) continue;
        aligned_append(out, aligned_slice(in, done, at));
        aligned_append_char(out, ' ', in.origins[at]);
        aligned_append(out, aligned_slice(in, at, next));
        aligned_append_char(out, ' ', in.origins[at]);
        done = next;
    }
    aligned_append(out, aligned_slice(in, done, in.text.length));
    return true;
}

static bool bert_removes(int32_t character)
{
    if (character == '\t' || character == '\n' || character == '\r') return false;
    return character == 0xFFFD || char_is_control(character);
}

static bool is_odd_space(int32_t character)
{
    return character != ' ' && char_is_space(character);
}

static bool nmt_removes(int32_t c)
{
    return (c >= 0x01 && c <= 0x08) || c == 0x0B || (c >= 0x0E && c <= 0x1F) || c == 0x7F || c == 0x8F || c == 0x9F;
}

static bool nmt_blanks(int32_t c)
{
    return c == '\t' || c == '\n' || c == '\f' || c == '\r' || c == 0x1680 || (c >= 0x200B && c <= 0x200F) ||
           c == 0x2028 || c == 0x2029 || c == 0x2581 || c == 0xFEFF || c == 0xFFFD;
}

static bool add(Loader *loader, Normalizer *normalizer, NormalizerStep step)
{
    if (!ARENA_RESERVE(&loader->arena, normalizer->steps, normalizer->capacity, normalizer->count + 1, loader->err))
        return false;
    normalizer->steps[normalizer->count++] = step;
    return true;
}

static bool add_cleaning(Loader *loader, Normalizer *normalizer, CharTest removes, CharTest blanks)
{
    return add(loader, normalizer, (NormalizerStep){remove_chars, .test = removes}) &&
           add(loader, normalizer, (NormalizerStep){replace, .pattern.test = blanks, .content = CHARS(" ")});
}

static bool add_bert(Loader *loader, const json_t *json, Normalizer *normalizer)
{
    bool cleans, spaces, lowers;
    if (!field_bool(loader, json, "clean_text", REQUIRED, &cleans) ||
        !field_bool(loader, json, "handle_chinese_chars", REQUIRED, &spaces) ||
        !field_bool(loader, json, "lowercase", REQUIRED, &lowers))
        return false;
    bool strips = lowers;
    if (!field_bool(loader, json, "strip_accents", OPTIONAL, &strips)) return false;
    if (cleans && !add_cleaning(loader, normalizer, bert_removes, is_odd_space)) return false;
    if (spaces && !add(loader, normalizer, (NormalizerStep){.apply = space_ideographs})) return false;
    if (strips && !(add(loader, normalizer, (NormalizerStep){apply_normal_form, .form = UTF8PROC_DECOMPOSE}) &&
                    add(loader, normalizer, (NormalizerStep){remove_chars, .test = char_is_nonspacing_mark})))
        return false;
    return !lowers || add(loader, normalizer, (NormalizerStep){.apply = lowercase});
}

static bool read_settings(Loader *loader, const json_t *json, NormalizerStep *step)
{
    if (step->apply == apply_chars_map) return chars_map_read(loader, json, &step->map);
    if (step->apply == prepend) return field_chars(loader, json, "prepend", REQUIRED, &step->content);
    if (step->apply == replace)
        return pattern_read(loader, json, &step->pattern) &&
               field_chars(loader, json, "content", REQUIRED, &step->content);
    return step->apply != strip || (field_bool(loader, json, "strip_left", REQUIRED, &step->left) &&
                                    field_bool(loader, json, "strip_right", REQUIRED, &step->right));
}

static bool read_step(Loader *loader, const char *type, const json_t *json, void *normalizer)
{
    static const struct {
        const char *type;
        NormalizerStep step;
    } kinds[] = {
        {"NFC", {apply_normal_form, .form = UTF8PROC_COMPOSE}},
        {"NFD", {apply_normal_form, .form = UTF8PROC_DECOMPOSE}},
        {"NFKC", {apply_normal_form, .form = UTF8PROC_COMPOSE | UTF8PROC_COMPAT}},
        {"NFKD", {apply_normal_form, .form = UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT}},
        {"StripAccents", {remove_chars, .test = char_is_mark}},
        {"Lowercase", {.apply = lowercase}},
        {"Strip", {.apply = strip}},
        {"Prepend", {.apply = prepend}},
        {"Replace", {.apply = replace}},
        {"ByteLevel", {.apply = spell_bytes}},
        {"Precompiled", {.apply = apply_chars_map}},
    };
    if (strcmp(type, "BertNormalizer") == 0) return add_bert(loader, json, normalizer);
    if (strcmp(type, "Nmt") == 0) return add_cleaning(loader, normalizer, nmt_removes, nmt_blanks);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        NormalizerStep step = kinds[i].step;
        if (strcmp(type, kinds[i].type) == 0)
            return read_settings(loader, json, &step) && add(loader, normalizer, step);
    }
    return refuse_type(loader, type);
}

bool normalizer_read(Loader *loader, const json_t *root, Normalizer *normalizer)
{
    return read_steps(loader, root, "normalizer", "normalizers", read_step, normalizer);
}

bool normalizer_apply(const Normalizer *normalizer, AlignedText *text, AlignedText *spare, Error *err)
{
    if (!aligned_check(text, err)) return false;
    for (size_t i = 0; i < normalizer->count && text->length > 0; i++) {
        const NormalizerStep *step = &normalizer->steps[i];
        spare->length = 0;
        if (!step->apply(step, aligned_view(text), spare, err) || !aligned_check(spare, err)) return false;
        AlignedText used = *text;
        *text = *spare;
        *spare = used;
    }
    return true;
}
